// A stand-in for NVIDIA's driver, for tests of what the daemon does around kernels: it runs none.
//
// Its memory is the host's, and starts dirty. A thread carries out the streams' commands, in a random order
// that only events constrain. The environment sets it up:
//
//   PPD_DOUBLE_GPUS     how many there are; 1
//   PPD_DOUBLE_MEMORY   the bytes that are left for arrays, of the 1 GiB that each claims to have
//   PPD_DOUBLE_FAULT    the kernel launch, counted from 1, that ends in a fatal error
//   PPD_DOUBLE_REFUSE   a function that fails for lack of memory: cuLaunchKernel, cuModuleLoadData or
//   cuMemHostRegister
// NOLINTBEGIN(misc-unused-parameters)
#include <cuda.h>
#include <glib.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { MEMORY_SIZE = 1 << 30, MAX_STREAMS = 256 };

struct CUstream_st {
    GQueue commands;
    uint64_t queued, finished;
};

struct CUevent_st {
    CUstream stream;
    uint64_t position;
};

struct CUgraph_st {
    int kernels;
};

struct command {
    enum { COPY, FILL, WRITE, WAIT, KERNEL } kind;
    void *to;
    const void *from;
    size_t size;
    uint32_t value;
    struct CUevent_st event;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct CUstream_st streams[MAX_STREAMS];
static int stream_count, pending;
static long launches, fatal_launch;
static atomic_size_t allocated, granted;
static _Atomic CUresult fatal;

static long setting(const char *name, long fallback) {
    return g_getenv(name) ? g_ascii_strtoll(g_getenv(name), NULL, 10) : fallback;
}

static CUresult refusal(const char *function) {
    return g_strcmp0(g_getenv("PPD_DOUBLE_REFUSE"), function) ? fatal : CUDA_ERROR_OUT_OF_MEMORY;
}

static bool carry_out(const struct command *command) {
    switch (command->kind) {
    case COPY: memcpy(command->to, command->from, command->size); break;
    case FILL: memset(command->to, command->value, command->size); break;
    case WRITE: __atomic_store_n((uint32_t *)command->to, command->value, __ATOMIC_RELEASE); break;
    case WAIT: return command->event.stream->finished >= command->event.position;
    case KERNEL: fatal = ++launches == fatal_launch ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS; break;
    }
    return true;
}

static void *run_streams(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!pending || fatal)
            pthread_cond_wait(&changed, &lock);
        CUstream stream = &streams[g_random_int_range(0, stream_count)];
        if (stream->commands.length && carry_out(g_queue_peek_head(&stream->commands))) {
            g_free(g_queue_pop_head(&stream->commands));
            stream->finished++;
            pending--;
            pthread_cond_broadcast(&changed);
        }
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static CUresult enqueue(CUstream stream, struct command command) {
    pthread_mutex_lock(&lock);
    g_queue_push_tail(&stream->commands, g_memdup2(&command, sizeof command));
    stream->queued++;
    pending++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return fatal;
}

CUresult cuInit(unsigned flags) {
    fatal_launch = setting("PPD_DOUBLE_FAULT", 0);
    g_thread_unref(g_thread_new("streams", run_streams, NULL));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = 50 << 20; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = 227 << 10; break;
    default: *value = which == CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    if (gettid() == getpid()) // the backend's own, as it opens
        granted += size;
    if (fatal || allocated + size > granted + setting("PPD_DOUBLE_MEMORY", MEMORY_SIZE))
        return fatal ? fatal : CUDA_ERROR_OUT_OF_MEMORY;
    void *memory = memset(memalign(256, size), 0xDD, size);
    allocated += malloc_usable_size(memory);
    *address = (CUdeviceptr)memory;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    allocated -= malloc_usable_size((void *)address);
    free((void *)address);
    return fatal;
}

CUresult cuStreamQuery(CUstream stream) {
    pthread_mutex_lock(&lock);
    CUresult result = stream->commands.length && !fatal ? CUDA_ERROR_NOT_READY : fatal;
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult cuStreamSynchronize(CUstream stream) {
    pthread_mutex_lock(&lock);
    while (stream->commands.length && !fatal)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return fatal;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                        unsigned y, unsigned z, unsigned shared, CUstream stream, void **parameters,
                        void **extra) {
    return refusal(__func__) ? refusal(__func__) : enqueue(stream, (struct command){KERNEL});
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    for (int i = 0; i < ((CUgraph)executable)->kernels; i++)
        enqueue(stream, (struct command){KERNEL});
    return fatal;
}

// clang-format off
#define DOES(function, parameters, action) CUresult function parameters { action; return CUDA_SUCCESS; }
#define GIVES(function, parameters, result) CUresult function parameters { return result; }
#define ENQUEUES(function, parameters, ...) GIVES(function, parameters, enqueue(s, (struct command){__VA_ARGS__}))

DOES(cuGetErrorString, (CUresult r, const char **text), *text = r == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "injected")
DOES(cuDeviceGetCount, (int *count), *count = setting("PPD_DOUBLE_GPUS", 1))
DOES(cuDeviceGet, (CUdevice *d, int ordinal), *d = ordinal)
DOES(cuDeviceGetName, (char *name, int size, CUdevice d), g_strlcpy(name, "test double", size))
DOES(cuDeviceTotalMem, (size_t *size, CUdevice d), *size = MEMORY_SIZE)
DOES(cuDevicePrimaryCtxSetFlags, (CUdevice d, unsigned flags), )
DOES(cuDevicePrimaryCtxRetain, (CUcontext *c, CUdevice d), *c = GINT_TO_POINTER(d + 1))
DOES(cuDevicePrimaryCtxRelease, (CUdevice d), )
DOES(cuCtxSetCurrent, (CUcontext c), )
DOES(cuCtxGetLimit, (size_t *value, CUlimit limit), *value = 1024)
DOES(cuCtxSetLimit, (CUlimit limit, size_t value), )
DOES(cuCtxGetStreamPriorityRange, (int *least, int *greatest), *least = *greatest = 0)
GIVES(cuModuleLoadData, (CUmodule *m, const void *image), refusal(__func__))
DOES(cuModuleUnload, (CUmodule m), )
DOES(cuModuleGetFunction, (CUfunction *f, CUmodule m, const char *name), *f = (CUfunction)f)
DOES(cuFuncGetAttribute, (int *value, CUfunction_attribute a, CUfunction f), *value = 0)
DOES(cuFuncSetAttribute, (CUfunction f, CUfunction_attribute a, int value), )
DOES(cuMemHostAlloc, (void **address, size_t size, unsigned flags), *address = memalign(4096, size))
DOES(cuMemFreeHost, (void *address), free(address))
GIVES(cuMemHostRegister, (void *address, size_t size, unsigned flags), refusal("cuMemHostRegister"))
DOES(cuMemHostUnregister, (void *address), )
ENQUEUES(cuMemsetD8Async, (CUdeviceptr to, unsigned char v, size_t n, CUstream s), FILL, (void *)to, NULL, n, v)
ENQUEUES(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t n, CUstream s), COPY, (void *)to, from, n)
ENQUEUES(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t n, CUstream s), COPY, to, (void *)from, n)
ENQUEUES(cuMemcpyDtoDAsync, (CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s), COPY, (void *)to, (void *)from, n)
ENQUEUES(cuStreamWriteValue32, (CUstream s, CUdeviceptr to, cuuint32_t v, unsigned flags), WRITE, (void *)to, .value = v)
ENQUEUES(cuStreamWaitEvent, (CUstream s, CUevent e, unsigned flags), WAIT, .event = *e)
DOES(cuStreamCreateWithPriority, (CUstream *s, unsigned flags, int priority), pthread_mutex_lock(&lock); *s = &streams[stream_count++]; pthread_mutex_unlock(&lock))
GIVES(cuStreamDestroy, (CUstream s), cuStreamSynchronize(s))
DOES(cuEventCreate, (CUevent *e, unsigned flags), *e = g_new0(struct CUevent_st, 1))
DOES(cuEventDestroy, (CUevent e), g_free(e))
DOES(cuEventRecord, (CUevent e, CUstream s), e->stream = s; e->position = s->queued)
DOES(cuGraphCreate, (CUgraph *g, unsigned flags), *g = g_new0(struct CUgraph_st, 1))
DOES(cuGraphDestroy, (CUgraph g), g_free(g))
DOES(cuGraphAddKernelNode, (CUgraphNode *node, CUgraph g, const CUgraphNode *after, size_t n, const CUDA_KERNEL_NODE_PARAMS *p), g->kernels++)
DOES(cuGraphInstantiateWithFlags, (CUgraphExec *e, CUgraph g, unsigned long long flags), *e = (CUgraphExec)g)
DOES(cuGraphExecKernelNodeSetParams, (CUgraphExec e, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *p), )
DOES(cuGraphExecDestroy, (CUgraphExec e), )
// clang-format on
// NOLINTEND(misc-unused-parameters)
