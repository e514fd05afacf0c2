#include "daemon/cuda/gpu.h"
#include "daemon/cuda/sort.h"
#include "daemon/log.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_FRAME = 16 << 10,          // local memory is reserved for every thread that the GPU can hold
    STATIC_SHARED_ROOM = 16 << 10, // left for a kernel's own declarations
};

void gpu_enter(const struct gpu *gpu) {
    static _Thread_local CUcontext current;
    if (current != gpu->context && driver.cuCtxSetCurrent(gpu->context) == CUDA_SUCCESS)
        current = gpu->context;
}

bool gpu_require(struct gpu *gpu, CUresult result, const char *call) {
    SCOPED_ERROR cause = {0};
    if (driver_check(result, call, &cause) == 0)
        return true;
    error_set(&gpu->device.lost, PP_EDEVICE, "%s has failed, and is not used until the daemon restarts: %s",
              gpu->name, cause.message);
    log_line(LOG_ERR, "%s", gpu->device.lost.message);
    return false;
}

// A fatal error is one that every later call reports too.
int gpu_check(struct gpu *gpu, int status) {
    CUresult result =
        status < 0 && !gpu->device.lost.code ? driver.cuStreamQuery(gpu->control) : CUDA_SUCCESS;
    if (result != CUDA_ERROR_NOT_READY)
        gpu_require(gpu, result, "cuStreamQuery");
    return status;
}

// Hands the outcome of a call on a pool thread to the loop thread, which alone may declare the GPU lost.
static int report(struct gpu *gpu, int status) {
    if (status == PP_EDEVICE)
        gpu->doubt = status;
    gpu->has_news = true;
    spinner_wake(gpu->spinner);
    return status;
}

static void enter_gate(struct gpu *gpu) {
    struct gate *gate = &gpu->gate;
    pthread_mutex_lock(&gate->lock);
    gate->callers++;
    while (gate->long_flights)
        pthread_cond_wait(&gate->emptied, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
    gpu_enter(gpu);
}

static int leave_gate(struct gpu *gpu, int status) {
    pthread_mutex_lock(&gpu->gate.lock);
    gpu->gate.callers--;
    pthread_mutex_unlock(&gpu->gate.lock);
    return report(gpu, status);
}

// Local memory is grown now, because a launch that had to would wait for the whole GPU.
static int fit_function(struct gpu *gpu, CUfunction function, struct error *error) {
    int frame, shared, status;
    size_t stack;
    if ((status = CU(error, cuFuncGetAttribute, &frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)) ||
        (status = CU(error, cuFuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)) ||
        (status = CU(error, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE)))
        return status;
    if (frame > MAX_FRAME)
        return error_set(error, PP_ELIMIT, "the kernel's variables take %d bytes a thread; a GPU allows %d",
                         frame, MAX_FRAME);
    if ((size_t)frame > stack && (status = CU(error, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, frame)))
        return status;
    return CU(error, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              gpu->most_shared - shared);
}

static int load(struct device *device, GBytes *image, char **entries, void **handle, struct error *error) {
    struct gpu *gpu = gpu_of(device);
    g_autofree struct kernels *kernels =
        g_malloc0(sizeof *kernels + g_strv_length(entries) * sizeof(CUfunction));
    enter_gate(gpu);
    int status = CU(error, cuModuleLoadData, &kernels->module, g_bytes_get_data(image, NULL));
    if (status < 0)
        return leave_gate(gpu, status);
    for (int i = 0; entries[i] && !status; i++)
        if (!(status = CU(error, cuModuleGetFunction, &kernels->functions[i], kernels->module, entries[i])))
            status = fit_function(gpu, kernels->functions[i], error);
    if (status < 0)
        driver.cuModuleUnload(kernels->module);
    else
        *handle = g_steal_pointer(&kernels);
    return leave_gate(gpu, status);
}

static void unload(struct device *device, void *handle) {
    struct gpu *gpu = gpu_of(device);
    g_autofree struct kernels *kernels = handle;
    enter_gate(gpu);
    replays_forget(gpu);
    leave_gate(gpu, CU(NULL, cuModuleUnload, kernels->module));
}

static void release(struct device *device, void *address) {
    enter_gate(gpu_of(device));
    leave_gate(gpu_of(device), CU(NULL, cuMemFree, (CUdeviceptr)address));
}

// Within one process, the driver hands freed memory out again as it was left.
static int allocate(struct device *device, size_t size, void **address, struct error *error) {
    struct gpu *gpu = gpu_of(device);
    CUdeviceptr memory;
    gpu_enter(gpu);
    int status = CU(error, cuMemAlloc, &memory, size);
    if (status < 0)
        return report(gpu, status);
    if ((status = CU(error, cuMemsetD8Async, memory, 0, size, gpu->service)) ||
        (status = CU(error, cuStreamSynchronize, gpu->service))) {
        release(device, (void *)memory);
        return report(gpu, status);
    }
    *address = (void *)memory;
    return 0;
}

static int pin(struct device *device, void *host, size_t size, struct error *error) {
    gpu_enter(gpu_of(device));
    return CU(error, cuMemHostRegister, host, size, CU_MEMHOSTREGISTER_PORTABLE);
}

static void unpin(struct device *device, void *host) {
    enter_gate(gpu_of(device));
    leave_gate(gpu_of(device), CU(NULL, cuMemHostUnregister, host));
}

static void gpu_free(struct gpu *gpu) {
    replays_forget(gpu);
    for (struct stream *stream = gpu->streams; stream < gpu->streams + STREAM_COUNT; stream++) {
        for (int i = 0; i < DEPTH; i++)
            g_clear_pointer(&stream->slots[i].event, driver.cuEventDestroy);
        g_clear_pointer(&stream->handle, driver.cuStreamDestroy);
        g_free(stream->batch);
    }
    g_clear_pointer(&gpu->control, driver.cuStreamDestroy);
    g_clear_pointer(&gpu->service, driver.cuStreamDestroy);
    g_clear_pointer(&gpu->mailbox, driver.cuMemFreeHost);
    if (gpu->signals)
        driver.cuMemFree(gpu->signals);
    if (gpu->context)
        driver.cuDevicePrimaryCtxRelease(gpu->ordinal);
    compiler_done(&gpu->device.compiler);
    error_done(&gpu->device.lost);
    g_free(gpu);
}

static void close_gpu(struct device *device) {
    queue_close(gpu_of(device));
    gpu_enter(gpu_of(device));
    gpu_free(gpu_of(device));
}

static const struct backend backend = {
    .target = TARGET_CUDA,
    .orders = true,
    .load = load,
    .unload = unload,
    .prepare = flight_prepare,
    .submit = queue_submit,
    .cancel = queue_cancel,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .close = close_gpu,
};

// Leaves a failure in `error`.
static int attribute(const struct gpu *gpu, CUdevice_attribute which, struct error *error) {
    int value = 0;
    CU(error, cuDeviceGetAttribute, &value, which, gpu->ordinal);
    return value;
}

static int describe(struct gpu *gpu, struct error *error) {
    struct device *device = &gpu->device;
    CU(error, cuDeviceGetName, gpu->model, sizeof gpu->model, gpu->ordinal);
    CU(error, cuDeviceTotalMem, &device->memory_size, gpu->ordinal);
    gpu->most_shared = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, error);
    device->machine = (struct machine){
        .units = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, error),
        .cache_size = attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, error),
        .shared_size = gpu->most_shared - STATIC_SHARED_ROOM,
    };
    // Two transfers a clock, of which kernels reach about nine tenths. Some GPUs do not say, and only the
    // peak of the link could be asked for.
    double clock = attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, NULL) * 1e3;
    double width = attribute(gpu, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, NULL) / 8.0;
    device->bandwidth = MAX(0.9 * 2 * clock * width, 100e9);
    device->link_bandwidth = 25e9;
    int capability = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, error) * 10 +
                     attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, error);
    if (!attribute(gpu, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, error))
        error_set(error, PP_EDEVICE, "it cannot address the host's memory");
    return error->code ? error->code : cuda_compiler(capability, &device->compiler, error);
}

static int make_streams(struct gpu *gpu, struct error *error) {
    int ordinary, urgent, status;
    if ((status = CU(error, cuCtxGetStreamPriorityRange, &ordinary, &urgent)) ||
        (status = CU(error, cuStreamCreateWithPriority, &gpu->control, CU_STREAM_NON_BLOCKING, urgent)) ||
        (status = CU(error, cuStreamCreateWithPriority, &gpu->service, CU_STREAM_NON_BLOCKING, urgent)))
        return status;
    for (int i = 0; i < STREAM_COUNT && !status; i++) {
        struct stream *stream = &gpu->streams[i];
        stream->gpu = gpu;
        stream->index = i;
        stream->batch = g_new0(struct kernel_launch, MAX_BATCH);
        status = CU(error, cuStreamCreateWithPriority, &stream->handle, CU_STREAM_NON_BLOCKING,
                    i < ORDINARY_STREAMS ? ordinary : urgent);
    }
    return status;
}

static int start(struct gpu *gpu, struct error *error) {
    // The primary context is the one that CUB's runtime uses. Only pool threads synchronize, and should
    // sleep.
    driver.cuDevicePrimaryCtxSetFlags(gpu->ordinal, CU_CTX_SCHED_BLOCKING_SYNC);
    int status = CU(error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->ordinal);
    if (status < 0)
        return status;
    gpu_enter(gpu);
    void *mailbox, *signals;
    if ((status = make_streams(gpu, error)) ||
        (status = CU(error, cuMemHostAlloc, &mailbox, sizeof(struct mailbox), CU_MEMHOSTALLOC_DEVICEMAP)))
        return status;
    gpu->mailbox = memset(mailbox, 0, offsetof(struct mailbox, parcels));
    size_t signals_size = sizeof(struct padded_signals[STREAM_COUNT][DEPTH]);
    if ((status = allocate(&gpu->device, signals_size + STREAM_COUNT * ZEROS_SIZE, &signals, error)))
        return status;
    gpu->signals = (CUdeviceptr)signals;
    for (int i = 0; i < STREAM_COUNT; i++)
        gpu->streams[i].zeros = gpu->signals + signals_size + i * ZEROS_SIZE;
    // Loads the sort's kernels, while nobody waits. If that fails, so will sorts.
    cuda_sort(SCALAR_U32, NULL, NULL, 0, 1 << 20, NULL, &(size_t){0}, NULL);
    return 0;
}

static int open_gpu(uv_loop_t *loop, struct spinner *spinner, int ordinal, struct devices *devices,
                    struct error *error) {
    struct gpu *gpu = g_new0(struct gpu, 1);
    gpu->spinner = spinner;
    gpu->gate = (struct gate){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    gpu->replay_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gpu->device = (struct device){
        .backend = &backend, .number = devices->count, .name = gpu->name, .model = gpu->model};
    snprintf(gpu->name, sizeof gpu->name, "gpu%d", ordinal);
    int status;
    if ((status = CU(error, cuDeviceGet, &gpu->ordinal, ordinal)) || (status = describe(gpu, error)) ||
        (status = start(gpu, error)) || (status = queue_open(gpu, loop, error)))
        gpu_free(gpu);
    else
        devices->list[devices->count++] = &gpu->device;
    return status;
}

int cuda_open(uv_loop_t *loop, struct spinner *spinner, struct devices *devices, struct error *error) {
    int count, status, before = devices->count;
    if ((status = driver_load(error)) || (status = CU(error, cuDeviceGetCount, &count)))
        return status;
    for (int ordinal = 0; ordinal < count && devices->count < MAX_DEVICES; ordinal++) {
        SCOPED_ERROR failure = {0};
        if (open_gpu(loop, spinner, ordinal, devices, &failure) < 0)
            log_line(LOG_WARNING, "gpu%d is not used: %s", ordinal, failure.message);
    }
    return devices->count > before ? 0 : error_set(error, PP_EDEVICE, "the NVIDIA driver has no usable GPU");
}
