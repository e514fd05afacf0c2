// What the files of the CUDA back end share.
//
//   device.c  opens GPUs, and makes the calls that block
//   queue.c   gives operations to streams, in order, and sees them finish
//   flight.c  the commands of one operation, and its outcome
//   stream.c  commands on one stream;  replay.c  a run of launches as one CUDA graph
#pragma once

#include "daemon/backend.h"
#include "daemon/cuda/driver.h"
#include "daemon/errand.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
    STREAM_COUNT = 20,
    ORDINARY_STREAMS = 12, // the rest have a higher priority
    DEPTH = 128,           // operations in flight on one stream
    MAX_BATCH = 32,        // launches that are held back, to be replayed as a graph
    REPLAY_COUNT = 64,
    SMALL_RESULTS = 960,
    PARCEL_COUNT = 64,
    PARCEL_SIZE = 512 << 10,
    ZEROS_SIZE = 2 << 20, // for each stream
};

struct kernels {
    CUmodule module;
    int64_t lone_launches; // that could have been in a convoy
    CUfunction functions[];
};

// Host memory that the GPU reads and writes, at the same addresses.
struct mailbox {
    struct {
        alignas(64) unsigned low_bits; // of the number of the last marked flight that has finished
    } reached[STREAM_COUNT];
    struct {
        alignas(64) struct report report;
        alignas(64) char results[SMALL_RESULTS];
    } slots[STREAM_COUNT][DEPTH];
    char parcels[PARCEL_COUNT][PARCEL_SIZE]; // for large results and values, and what is printed
};

// A line of the GPU's cache each, as every block of a launch reads and counts there.
struct padded_signals {
    alignas(128) struct signals signals;
};

// An operation, from `submit` to `done`.
struct flight {
    struct operation *operation;
    uint64_t needs[STREAM_COUNT]; // the last flight of each stream that it follows
    int blockers;                 // flights that it follows, and that are on no stream yet
    GSList *followers;            // flights that count this one among their blockers
    GList link;                   // in the backlog
    bool canceled, is_long;
    CUfunction convoy; // set if it may share a launch with other such flights

    struct stream *stream; // once it is on one
    uint64_t number;
    double due; // the sum of the stream's estimates, up to and with this one
    int commands;
    bool signals; // it sets report.finished itself
    bool has_event;
    uint64_t parcels; // a bit for each
    struct step_places places;
};

struct kernel_launch {
    struct flight *flight;
    CUfunction function;
    struct pass pass;
    size_t size;
    alignas(16) char packed[MAX_PACKED];
};

// A stream's flights are numbered upwards, and have the slot number % DEPTH.
struct stream {
    struct gpu *gpu;
    int index;
    CUstream handle;
    uint64_t issued, retired, marked; // numbers
    int commands;
    double due, due_at_checkpoint;
    uint64_t since, queried; // times: of the last progress, and of the last word from the driver
    struct slot_state {
        struct flight *flight;
        CUevent event;
        uint32_t stops; // a launch's serial is one more than this
        bool dirty;     // its signals' counters may not be zero
    } slots[DEPTH];
    CUdeviceptr zeros; // small scratch that must start as zeros is cut from here, and cleared in bulk
    size_t zeros_used;
    int batch_size;
    struct kernel_launch *batch;
    CUfunction convoy; // set if the batch is of independent flights, for one launch of this
};

// Freeing and loading wait for every running kernel, and keep other threads out of the driver meanwhile.
// Behind a long kernel that would stall the loop thread, and leave no way to cancel, so such calls and long
// flights take turns.
struct gate {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    int callers;      // that wait or are in such a call
    int long_flights; // only the loop thread changes it
};

struct gpu {
    struct device device;
    char name[16], model[128];
    CUdevice ordinal;
    CUcontext context;
    CUstream control, service; // for stop flags alone; for zeroing new memory
    int most_shared;
    struct mailbox *mailbox;
    CUdeviceptr signals; // padded_signals, by stream and slot, and then the streams' zeros
    struct gate gate;
    atomic_bool has_news; // the backlog is worth another look
    atomic_int doubt;     // the error of a call that failed on another thread

    pthread_mutex_t replay_lock;
    struct replay *replays[REPLAY_COUNT]; // the one used last comes first

    // The loop thread's own.
    struct spinner *spinner;
    struct watch watch;
    uv_poll_t alarm; // of a timerfd, which has the streams looked at while the loop sleeps
    int alarm_descriptor;
    struct stream streams[STREAM_COUNT];
    unsigned busy;  // a bit for each stream with flights
    GQueue backlog; // flights without blockers that wait for room
    uint64_t taken_parcels;
};

static inline struct gpu *gpu_of(struct device *device) {
    return CONTAINER_OF(device, struct gpu, device);
}

// device.c

void gpu_enter(const struct gpu *gpu); // makes its context the calling thread's

// Declares the GPU lost unless the result is success, and returns whether it is.
bool gpu_require(struct gpu *gpu, CUresult result, const char *call);

// After a call has failed, finds out whether the GPU is lost. Returns `status`.
int gpu_check(struct gpu *gpu, int status);

// A call on the loop thread. It is left out once the GPU is lost.
#define COMMAND(gpu, error, ...) \
    ((gpu)->device.lost.code ? PP_EDEVICE : gpu_check(gpu, CU(error, __VA_ARGS__)))

// For calls without which the order of work, or its end, would be unknown.
#define VITAL_COMMAND(gpu, function, ...) \
    ((void)((gpu)->device.lost.code || gpu_require(gpu, driver.function(__VA_ARGS__), #function)))

// queue.c

int queue_open(struct gpu *gpu, uv_loop_t *loop, struct error *error);
void queue_close(struct gpu *gpu);
bool queue_submit(struct device *device, struct operation *operation);
void queue_cancel(struct device *device, struct operation *operation);

// flight.c

int flight_prepare(struct device *device, struct operation *operation, struct error *error);
bool flight_take_parcels(struct gpu *gpu, struct flight *flight);
void flight_issue(struct flight *flight);
void flight_stop(struct flight *flight);
void flight_collect(struct flight *flight);

// stream.c

static inline struct slot_state *slot_of(struct stream *stream, uint64_t number) {
    return &stream->slots[number % DEPTH];
}

// It starts at the next flush.
void stream_launch(struct stream *stream, struct flight *flight, const struct pass *pass, const void *packed,
                   size_t size);

CUstream stream_flush(struct stream *stream);  // the handle, for a command that follows
void stream_mark(struct stream *stream);       // has the end of its last flight reported
void stream_checkpoint(struct stream *stream); // that, and lets other streams wait for it
void stream_follow(struct stream *stream, struct stream *other, uint64_t number);
uint64_t stream_progress(struct stream *stream,
                         uint64_t now); // the last flight that is known to have finished

// replay.c

bool replay_batch(struct stream *stream); // false if the launches must be made one by one
void replays_forget(struct gpu *gpu);     // blocks
