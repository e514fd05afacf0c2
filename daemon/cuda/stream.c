// A stream says how far it has come in host memory: a step that `signals` does so itself, at no cost, and a
// mark is a command that writes a flight's number. Either one vouches for all earlier flights, so most need
// neither.
#include "daemon/cuda/gpu.h"

#include <string.h>

enum { QUERY_NANOSECONDS = 1000000 };

static bool fits_batch(const struct stream *stream, const struct flight *flight, const struct pass *pass,
                       size_t size) {
    if (stream->batch_size == MAX_BATCH || stream->convoy != flight->convoy)
        return false;
    return !flight->convoy || ((stream->batch_size + 1) * size <= MAX_PACKED &&
                               pass->threads[0] == stream->batch[0].pass.threads[0] &&
                               pass->threads[1] == stream->batch[0].pass.threads[1]);
}

void stream_launch(struct stream *stream, struct flight *flight, const struct pass *pass, const void *packed,
                   size_t size) {
    if (!fits_batch(stream, flight, pass, size))
        stream_flush(stream);
    stream->convoy = flight->convoy;
    struct kernel_launch *launch = &stream->batch[stream->batch_size++];
    launch->flight = flight;
    launch->function =
        ((const struct kernels *)flight->operation->step.module->handle)->functions[pass->entry];
    launch->pass = *pass;
    launch->size = size;
    memcpy(launch->packed, packed, size);
}

static int launch_grid(struct stream *stream, CUfunction function, int64_t blocks, const struct pass *pass,
                       void *packed, struct error *error) {
    return COMMAND(stream->gpu, error, cuLaunchKernel, function, blocks, 1, 1, pass->threads[0],
                   pass->threads[1], 1, pass->shared_size, stream->handle, (void *[]){packed}, NULL);
}

static void launch_one(struct stream *stream, struct kernel_launch *launch) {
    struct error *error = &launch->flight->operation->error;
    if (error->code ||
        launch_grid(stream, launch->function, launch->pass.pieces, &launch->pass, launch->packed, error) < 0)
        launch->flight->signals = false;
}

// A block for each step, with their arguments one after another. False if they must be launched one by one.
static bool launch_convoy(struct stream *stream) {
    alignas(16) char packed[MAX_PACKED];
    const struct kernel_launch *batch = stream->batch;
    for (int i = 0; i < stream->batch_size; i++)
        memcpy(packed + i * batch->size, batch[i].packed, batch->size);
    return launch_grid(stream, stream->convoy, stream->batch_size, &batch->pass, packed, NULL) == 0;
}

CUstream stream_flush(struct stream *stream) {
    bool launched = stream->batch_size > 1 && (stream->convoy ? launch_convoy(stream) : replay_batch(stream));
    for (int i = 0; i < stream->batch_size && !launched; i++)
        launch_one(stream, &stream->batch[i]);
    stream->batch_size = 0;
    stream->convoy = NULL;
    return stream->handle;
}

static unsigned *reached_of(const struct stream *stream) {
    return &stream->gpu->mailbox->reached[stream->index].low_bits;
}

void stream_mark(struct stream *stream) {
    stream_flush(stream);
    // Marks carry 32 bits of the number, so there must be one now and then.
    bool overdue = stream->issued - stream->marked > UINT32_MAX / 4;
    if (stream->marked == stream->issued || (slot_of(stream, stream->issued)->flight->signals && !overdue))
        return;
    stream->marked = stream->issued;
    VITAL_COMMAND(stream->gpu, cuStreamWriteValue32, stream->handle, (CUdeviceptr)reached_of(stream),
                  (uint32_t)stream->marked, CU_STREAM_WRITE_VALUE_DEFAULT);
}

static CUevent record_event(struct stream *stream) {
    struct slot_state *last = slot_of(stream, stream->issued);
    stream_flush(stream);
    if (!last->event)
        VITAL_COMMAND(stream->gpu, cuEventCreate, &last->event, CU_EVENT_DISABLE_TIMING);
    if (!last->flight->has_event)
        VITAL_COMMAND(stream->gpu, cuEventRecord, last->event, stream->handle);
    last->flight->has_event = true;
    return last->event;
}

void stream_checkpoint(struct stream *stream) {
    stream_mark(stream);
    record_event(stream);
    stream->due_at_checkpoint = stream->due;
}

void stream_follow(struct stream *stream, struct stream *other, uint64_t number) {
    while (number < other->issued && !slot_of(other, number)->flight->has_event)
        number++;
    CUevent event = number < other->issued ? slot_of(other, number)->event : record_event(other);
    VITAL_COMMAND(stream->gpu, cuStreamWaitEvent, stream_flush(stream), event, CU_EVENT_WAIT_DEFAULT);
}

// Only the driver knows of a fatal error, or that a step which was stopped has ended.
static bool has_drained(struct stream *stream, uint64_t now) {
    if (now < stream->queried + QUERY_NANOSECONDS)
        return false;
    stream->queried = now;
    CUresult result = driver.cuStreamQuery(stream->handle);
    return result != CUDA_ERROR_NOT_READY && gpu_require(stream->gpu, result, "cuStreamQuery");
}

uint64_t stream_progress(struct stream *stream, uint64_t now) {
    if (stream->gpu->device.lost.code || has_drained(stream, now))
        return stream->issued;
    uint32_t behind = (uint32_t)stream->marked - __atomic_load_n(reached_of(stream), __ATOMIC_ACQUIRE);
    uint64_t finished = MAX(stream->retired, stream->marked - behind);
    for (uint64_t number = finished + 1; number <= stream->issued; number++) {
        const struct flight *flight = slot_of(stream, number)->flight;
        if (!flight->signals)
            continue;
        if (!__atomic_load_n(&flight->places.report->finished, __ATOMIC_ACQUIRE))
            break;
        finished = number;
    }
    return finished;
}
