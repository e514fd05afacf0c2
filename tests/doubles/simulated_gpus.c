// GPUs that run the CPU's code, for tests of scheduling on a machine that has none. Linked with the daemon,
// in place of cuda_open, they make bin/ppd-simulated.
//
// Each has memory of its own, and runs what it is given late and in a random order that only `after`
// constrains.
#include "daemon/backend.h"
#include "daemon/errand.h"

enum { GPU_COUNT = 2 };

struct gpu {
    struct device device;
    struct device *cpu;
    struct spinner *spinner;
    struct watch watch;
    GRand *random;
    GPtrArray *ready; // flights that wait for nothing
};

struct flight {
    struct gpu *gpu;
    struct operation *operation, on_cpu;
    GPtrArray *followers;
    int waiting;
    bool started, canceled;
};

static struct gpu *gpu_of(struct device *device) {
    return CONTAINER_OF(device, struct gpu, device);
}

static int load(struct device *device, GBytes *image, char **entries, void **handle, struct error *error) {
    struct device *cpu = gpu_of(device)->cpu;
    return cpu->backend->load(cpu, image, entries, handle, error);
}

static void unload(struct device *device, void *handle) {
    struct device *cpu = gpu_of(device)->cpu;
    cpu->backend->unload(cpu, handle);
}

static int prepare(struct device *device, struct operation *operation, struct error *error) {
    struct device *cpu = gpu_of(device)->cpu;
    return cpu->backend->prepare(cpu, operation, error);
}

static void release_flight(struct flight *flight) {
    if (--flight->waiting > 0)
        return;
    g_ptr_array_add(flight->gpu->ready, flight);
    spinner_wake(flight->gpu->spinner);
}

static void land(struct operation *on_cpu) {
    struct flight *flight = CONTAINER_OF(on_cpu, struct flight, on_cpu);
    struct operation *operation = flight->operation;
    for (unsigned k = 0; k < flight->followers->len; k++)
        release_flight(flight->followers->pdata[k]);
    operation->error = on_cpu->error;
    operation->seconds = 0; // so that placement keeps to its model
    g_ptr_array_unref(flight->followers);
    g_free(flight);
    operation->done(operation);
}

static enum pulse start_one(struct watch *watch) {
    struct gpu *gpu = CONTAINER_OF(watch, struct gpu, watch);
    if (gpu->ready->len == 0)
        return PULSE_IDLE;
    struct flight *flight =
        g_ptr_array_steal_index_fast(gpu->ready, g_rand_int_range(gpu->random, 0, (int)gpu->ready->len));
    flight->started = true;
    if (flight->canceled)
        error_set(&flight->on_cpu.error, PP_ECANCELED, "the job was cancelled");
    if (flight->canceled || gpu->cpu->backend->submit(gpu->cpu, &flight->on_cpu))
        land(&flight->on_cpu);
    return PULSE_WORKED;
}

static bool submit(struct device *device, struct operation *operation) {
    struct flight *flight = operation->state = g_new(struct flight, 1);
    *flight =
        (struct flight){gpu_of(device), operation, *operation, g_ptr_array_new(), operation->after_count + 1};
    flight->on_cpu.done = land;
    if (operation->kind == OPERATION_UPLOAD || operation->kind == OPERATION_DOWNLOAD)
        flight->on_cpu.kind = OPERATION_COPY;
    for (int k = 0; k < operation->after_count; k++) {
        struct flight *earlier = operation->after[k]->state;
        g_assert(earlier->gpu == flight->gpu);
        g_ptr_array_add(earlier->followers, flight);
    }
    release_flight(flight);
    return false;
}

static void cancel(struct device *device, struct operation *operation) {
    struct flight *flight = operation->state;
    struct device *cpu = gpu_of(device)->cpu;
    flight->canceled = true;
    if (flight->started)
        cpu->backend->cancel(cpu, &flight->on_cpu);
}

static int allocate(struct device *device G_GNUC_UNUSED, size_t size, void **address,
                    struct error *error G_GNUC_UNUSED) {
    *address = g_aligned_alloc0(1, size, 256);
    return 0;
}

static void release(struct device *device G_GNUC_UNUSED, void *address) {
    g_aligned_free(address);
}

static int pin(struct device *device G_GNUC_UNUSED, void *host G_GNUC_UNUSED, size_t size G_GNUC_UNUSED,
               struct error *error G_GNUC_UNUSED) {
    return 0;
}

static void unpin(struct device *device G_GNUC_UNUSED, void *host G_GNUC_UNUSED) {
}

static void close_gpu(struct device *device) {
    struct gpu *gpu = gpu_of(device);
    spinner_remove(gpu->spinner, &gpu->watch);
    g_rand_free(gpu->random);
    g_ptr_array_unref(gpu->ready);
    g_free(gpu);
}

static const struct backend backend = {
    .target = TARGET_CPU,
    .orders = true,
    .load = load,
    .unload = unload,
    .prepare = prepare,
    .submit = submit,
    .cancel = cancel,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .close = close_gpu,
};

typeof(cuda_open) __wrap_cuda_open;

int __wrap_cuda_open(uv_loop_t *loop G_GNUC_UNUSED, struct spinner *spinner, struct devices *devices,
                     struct error *error G_GNUC_UNUSED) {
    static const char *const names[GPU_COUNT] = {"gpu0", "gpu1"};
    for (int k = 0; k < GPU_COUNT; k++) {
        struct gpu *gpu = g_new(struct gpu, 1);
        struct device device = {
            &backend,          devices->count,         names[k],
            "simulated",       .machine.units = 100,   .memory_size = 1 << 30,
            .bandwidth = 2e12, .link_bandwidth = 1e10, .compiler = devices->list[0]->compiler};
        *gpu = (struct gpu){device,      devices->list[0],        spinner,
                            {start_one}, g_rand_new_with_seed(k), g_ptr_array_new()};
        spinner_add(spinner, &gpu->watch);
        devices->list[devices->count++] = &gpu->device;
    }
    return 0;
}
