#include "tests/devices/rig.h"

#include <dlfcn.h>

struct rig rig;

static char *double_path(void) {
    char *path = build_path("lib/doubles/libcuda.so.1");
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    g_free(path);
    cr_skip_test("built without CUDA");
}

void use_double_in_daemons(void) {
    g_autofree char *path = double_path(), *directory = g_path_get_dirname(path);
    g_setenv("LD_LIBRARY_PATH", directory, true);
}

void rig_open(enum rig_gpus gpus) {
    // Once it is loaded, the double answers to the driver's name.
    g_autofree char *path = gpus == DOUBLE_GPUS ? double_path() : NULL;
    cr_assert(!path || dlopen(path, RTLD_NOW), "%s", dlerror());
    rig.loop = uv_default_loop();
    rig.spinner = spinner_new(rig.loop);
    SCOPED_ERROR error = {0};
    cr_assert_eq(cpu_open(rig.loop, rig.spinner, 2, &rig.devices, &error), 0, "%s", error.message);
    int status = gpus == NO_GPUS ? 0 : cuda_open(rig.loop, rig.spinner, &rig.devices, &error);
    cr_assert(status == 0 || gpus == REAL_GPUS, "%s", error.message);
    rig.memory = memory_new(rig.loop, &rig.devices);
    for (size_t i = 0; i < G_N_ELEMENTS(rig.accounts); i++)
        memset(rig.accounts[i].limit, 0x7F, sizeof rig.accounts[i].limit);
    if (status < 0) {
        error_done(&error);
        rig_close();
        cr_skip_test("no GPU");
    }
}

void rig_close(void) {
    memory_free(rig.memory);
    while (rig.devices.count) {
        struct device *device = rig.devices.list[--rig.devices.count];
        device->backend->close(device);
    }
    spinner_close(rig.spinner);
    uv_run(rig.loop, UV_RUN_DEFAULT);
    cr_assert_eq(uv_loop_close(rig.loop), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(rig.accounts); i++)
        for (int resource = 0; resource < RESOURCE_COUNT; resource++)
            cr_assert_eq(rig.accounts[i].used[resource], 0, "%s is still charged", resource_names[resource]);
}

struct buffer *rig_buffer(struct account *account, size_t size, bool shared, struct slab *slab) {
    struct buffer *buffer;
    SCOPED_ERROR error = {0};
    cr_assert_eq(buffer_new(rig.memory, account, size, shared, slab, &buffer, &error), 0, "%s",
                 error.message);
    return buffer;
}

static void settle(struct lease *lease, const struct error *error) {
    struct loan *loan = CONTAINER_OF(lease, struct loan, lease);
    cr_assert_eq(loan->status, LEASE_PENDING);
    loan->status = error ? error->code : LEASE_READY;
    g_strlcpy(loan->message, error ? error->message : "", sizeof loan->message);
}

void loan_begin(struct loan *loan, int device, struct account *account, struct claim first,
                struct claim second) {
    *loan = (struct loan){{rig.devices.list[device], account, loan->claims, 2, .ready = settle},
                          {first, second},
                          LEASE_PENDING};
    SCOPED_ERROR error = {0};
    int status = lease_begin(rig.memory, &loan->lease, &error);
    if (status != LEASE_PENDING)
        settle(&loan->lease, status < 0 ? &error : NULL);
}

int loan_wait(struct loan *loan) {
    RUN_UNTIL(loan->status != LEASE_PENDING);
    return loan->status;
}

void loan_end(struct loan *loan) {
    if (loan->status >= 0)
        lease_end(rig.memory, &loan->lease);
}

static void note_done(struct operation *operation) {
    operation->done = NULL;
}

static int exchange(int number, struct claim claim, void *bytes) {
    struct loan loan;
    loan_begin(&loan, number, &rig.accounts[0], claim, (struct claim){0});
    if (loan_wait(&loan) < 0)
        return loan.status;
    bool writes = claim.use == USE_OVERWRITE;
    void *there = loan.claims[0].address;
    struct operation operation = {
        .kind = number == 0 ? OPERATION_COPY
                : writes    ? OPERATION_UPLOAD
                            : OPERATION_DOWNLOAD,
        .move = {writes ? there : bytes, writes ? bytes : there, claim.size},
        .estimate = claim.size * 1e-10,
        .done = note_done,
    };
    struct device *device = loan.lease.device;
    if (!device->backend->submit(device, &operation))
        RUN_UNTIL(!operation.done);
    cr_assert_eq(operation.error.code, 0, "%s", operation.error.message);
    loan_end(&loan);
    return 0;
}

int rig_write(int device, struct buffer *buffer, size_t offset, const void *bytes, size_t size) {
    return exchange(device, (struct claim){buffer, offset, size, USE_OVERWRITE}, (void *)bytes);
}

int rig_read(int device, struct buffer *buffer, size_t offset, void *bytes, size_t size) {
    return exchange(device, (struct claim){buffer, offset, size, USE_READ}, bytes);
}
