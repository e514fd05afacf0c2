#include "daemon/services.h"

int services_start(struct services *s, const char *cache_directory, bool use_gpus, struct error *error) {
    s->loop = uv_default_loop();
    s->spinner = spinner_new(s->loop);
    int status = cpu_open(s->loop, s->spinner, (int)s->settings.threads, &s->devices, error);
    if (status < 0)
        return status;
    if (use_gpus)
        cuda_open(s->loop, s->spinner, &s->devices, &s->no_gpu);
    else
        error_set(&s->no_gpu, PP_EDEVICE, "ppd was started with --no-gpu");
    settings_fit(&s->settings, &s->devices);

    struct jit_settings jit = {cache_directory, s->settings.cache_bytes, (int)s->settings.compile_seconds};
    if ((status = jit_new(s->loop, &jit, &s->jit, error)) < 0 ||
        (status = program_new_standard(&s->standard, error)) < 0)
        return status;
    s->memory = memory_new(s->loop, &s->devices);
    s->scheduler = scheduler_new(s->loop, s->spinner, &s->devices, s->memory, s->jit);
    scheduler_set_watchdog(s->scheduler, (int)s->settings.watchdog_seconds);
    return 0;
}

void services_stop(struct services *s) {
    g_clear_pointer(&s->scheduler, scheduler_free);
    g_clear_pointer(&s->jit, jit_free);
    g_clear_pointer(&s->memory, memory_free);
    g_clear_pointer(&s->standard, program_unref);
    while (s->devices.count > 0) {
        struct device *device = s->devices.list[--s->devices.count];
        device->backend->close(device);
    }
    error_done(&s->no_gpu);
    spinner_close(s->spinner);
    uv_run(s->loop, UV_RUN_DEFAULT);
    uv_loop_close(s->loop);
}

int services_charge(const struct services *services, struct account *account, size_t size,
                    struct error *error) {
    if (size > account_room(account, RESOURCE_HOST))
        memory_trim(services->memory, account);
    return account_charge(account, RESOURCE_HOST, size, error);
}
