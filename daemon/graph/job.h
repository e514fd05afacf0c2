// Jobs and mappings, as the server sees them. All on the loop thread.
#pragma once

#include "daemon/jit/jit.h"
#include "daemon/memory/memory.h"
#include "kernels/program.h"

struct scheduler;
struct job;

struct scheduler *scheduler_new(uv_loop_t *loop, struct spinner *spinner, const struct devices *devices,
                                struct memory *memory, struct jit *jit);
void scheduler_free(struct scheduler *scheduler); // once every job and mapping has ended

// A job fails with PP_EDEADLINE once a step of its has kept a device from others for this long. 0 is never.
void scheduler_set_watchdog(struct scheduler *scheduler, int seconds);

// A step that has run.
struct span {
    uint64_t start, end; // by uv_hrtime
    int64_t job;
    uid_t user;
    int16_t device, track; // see struct operation
    int32_t stages;
    char name[32]; // of the first stage
};

// Gives the latest spans, in no order, and returns how many there are. They last until the scheduler next
// runs.
int scheduler_trace(const struct scheduler *scheduler, const struct span **spans);

enum placement { PLACE_AUTO, PLACE_CPU, PLACE_GPU };

// An array (view.buffer), a value (`value`), or with neither just the choice of a result's type.
struct argument {
    const char *name;
    struct view view; // `type` is set for all three
    const void *value;
    bool literal;   // a bare i64, u64 or f64: it takes its parameter's type, and may round to a float
    bool read_only; // the client may not write this array
};

// Nothing in it is needed once job_submit has returned.
struct job_request {
    struct account *account;
    struct slab *slab; // for small `out` arrays
    struct program *program;
    const char *entry;
    const struct argument *arguments;
    int argument_count;
    int axes; // 0 unless a range is given
    struct range range;
    enum placement placement;
    int priority; // among its account's jobs; higher goes first
    int64_t id;   // for spans
    bool unfused; // each launch runs as a step of its own
    bool explain; // see job_explanation

    // Each is called from the loop, never within job_submit or job_cancel.
    void (*done)(struct job *job, void *data);        // once, when nothing of the job is running any more
    void (*needs_cores)(struct job *job, void *data); // its client had better sleep than spin; may be NULL
    void *data;
};

// A job that is refused never completes; one that is accepted completes exactly once.
int job_submit(struct scheduler *scheduler, const struct job_request *request, struct job **job,
               struct error *error);

const char *job_name(const struct job *job); // its entry's

// Fails the job with this cause, unless it has failed or finished already.
void job_cancel(struct job *job, int code, const char *message);

// A result of rank 0 (`value`) or an `out` array (view.buffer).
struct result {
    const char *name;
    struct view view;
    const void *value;
};

// These hold from `done` until job_free. Results are in the order of their parameters.
const struct error *job_error(const struct job *job); // NULL on success
const struct result *job_results(const struct job *job, int *count);
const char *job_printed(const struct job *job);
const char *job_explanation(const struct job *job); // JSON, as docs/graphs.md describes it, or NULL
void job_free(struct job *job);                     // in `done` or later

// A client's hold on the host's copy of a view. It is ordered like a job, and later jobs that conflict with
// it are refused. `ready` is called once, from the loop, unless the mapping is ended first; end a failed one
// too.
struct mapping;
struct mapping *mapping_begin(struct scheduler *scheduler, struct account *account, const struct view *view,
                              enum use use,
                              void (*ready)(void *data, void *address, const struct error *error),
                              void *data);
void mapping_end(struct mapping *mapping);
