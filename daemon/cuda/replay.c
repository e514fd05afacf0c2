// Dependent launches follow each other several times faster inside a CUDA graph. When a stream is given the
// same run of kernels again, as by a prepared graph or the turns of a loop, the run becomes one, and later
// runs only update the arguments that have changed.
#include "daemon/cuda/gpu.h"
#include "daemon/log.h"

#include <string.h>

enum {
    MIN_BATCH = 4,
    SIGHTINGS = 3, // before a run is worth the time that it takes to build its graph
};

struct replay {
    const struct stream *stream; // launches of one graph wait for each other, so streams do not share them
    int size, sightings;
    CUgraph graph;
    CUgraphExec executable;
    struct node {
        CUfunction function;
        CUgraphNode handle;
        struct pass pass;
        void *packed;
    } nodes[];
};

static void replay_free(struct replay *replay) {
    if (replay->executable)
        driver.cuGraphExecDestroy(replay->executable);
    if (replay->graph)
        driver.cuGraphDestroy(replay->graph);
    for (int i = 0; i < replay->size; i++)
        g_free(replay->nodes[i].packed);
    g_free(replay);
}

void replays_forget(struct gpu *gpu) {
    pthread_mutex_lock(&gpu->replay_lock);
    for (int i = 0; i < REPLAY_COUNT; i++)
        g_clear_pointer(&gpu->replays[i], replay_free);
    pthread_mutex_unlock(&gpu->replay_lock);
}

static bool matches(const struct replay *replay, const struct stream *stream) {
    if (replay->stream != stream || replay->size != stream->batch_size)
        return false;
    for (int i = 0; i < replay->size; i++)
        if (replay->nodes[i].function != stream->batch[i].function)
            return false;
    return true;
}

static struct replay *replay_for(struct stream *stream) {
    struct replay **replays = stream->gpu->replays;
    int at = 0;
    while (at < REPLAY_COUNT - 1 && replays[at] && !matches(replays[at], stream))
        at++;
    struct replay *replay = replays[at];
    if (!replay || !matches(replay, stream)) {
        g_clear_pointer(&replay, replay_free);
        replay = g_malloc0(sizeof *replay + stream->batch_size * sizeof(struct node));
        replay->stream = stream;
        replay->size = stream->batch_size;
        for (int i = 0; i < replay->size; i++)
            replay->nodes[i].function = stream->batch[i].function;
    }
    memmove(replays + 1, replays, at * sizeof *replays);
    return replays[0] = replay;
}

static bool is_current(const struct node *node, const struct kernel_launch *launch) {
    const struct pass *a = &node->pass, *b = &launch->pass;
    return node->packed && a->pieces == b->pieces && a->threads[0] == b->threads[0] &&
           a->threads[1] == b->threads[1] && a->shared_size == b->shared_size &&
           !memcmp(node->packed, launch->packed, launch->size);
}

// Adds a node to the graph that is being built, or updates it in the one that has been.
static int set_node(struct replay *replay, int i, struct kernel_launch *launch, struct error *error) {
    struct node *node = &replay->nodes[i];
    if (is_current(node, launch))
        return 0;
    node->pass = launch->pass;
    node->packed = memcpy(node->packed ? node->packed : g_malloc(launch->size), launch->packed, launch->size);
    CUDA_KERNEL_NODE_PARAMS parameters = {
        .func = launch->function,
        .gridDimX = launch->pass.pieces,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = launch->pass.threads[0],
        .blockDimY = launch->pass.threads[1],
        .blockDimZ = 1,
        .sharedMemBytes = launch->pass.shared_size,
        .kernelParams = (void *[]){launch->packed},
    };
    if (replay->executable)
        return CU(error, cuGraphExecKernelNodeSetParams, replay->executable, node->handle, &parameters);
    return CU(error, cuGraphAddKernelNode, &node->handle, replay->graph, i ? &node[-1].handle : NULL, i > 0,
              &parameters);
}

static int launch_graph(struct replay *replay, struct stream *stream, struct error *error) {
    int status = replay->graph ? 0 : CU(error, cuGraphCreate, &replay->graph, 0);
    for (int i = 0; i < replay->size && !status; i++)
        status = set_node(replay, i, &stream->batch[i], error);
    if (!status && !replay->executable)
        status = CU(error, cuGraphInstantiateWithFlags, &replay->executable, replay->graph, 0);
    return status ? status : CU(error, cuGraphLaunch, replay->executable, stream->handle);
}

// The driver may wait for running kernels as it builds, updates or destroys a graph, so none may be endless.
bool replay_batch(struct stream *stream) {
    struct gpu *gpu = stream->gpu;
    if (stream->batch_size < MIN_BATCH || gpu->gate.long_flights || gpu->device.lost.code ||
        stream->batch[0].flight->operation->error.code || pthread_mutex_trylock(&gpu->replay_lock))
        return false;
    struct replay *replay = replay_for(stream);
    SCOPED_ERROR error = {0};
    bool launched = false;
    if (replay->sightings >= 0 && (replay->sightings = MIN(replay->sightings + 1, SIGHTINGS)) == SIGHTINGS)
        launched = launch_graph(replay, stream, &error) == 0;
    if (error.code) {
        log_line(LOG_WARNING, "%s launches a run of kernels one by one: %s", gpu->name, error.message);
        replay->sightings = -1;
    }
    pthread_mutex_unlock(&gpu->replay_lock);
    return launched;
}
