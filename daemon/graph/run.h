// A job, as the parts that run it see it.
//
//   bind.c     arguments to the entry's variables
//   control.c  interprets the plan, and runs ahead of what it issues (arrays.c, scalars.c)
//   window.c   gathers those actions, and groups them into tasks
//   task.c     takes each task to a device (place.c) once those before it allow
#pragma once

#include "daemon/graph/scheduler.h"
#include "daemon/graph/value.h"
#include "kernels/graph/fuse.h"
#include "kernels/graph/plan.h"

// A place in the user's program, for messages. All of a standard operation has the place of its call.
struct site {
    const char *name;
    const struct location *at;
    bool unplaced; // the job's entry is that operation, and `at` is in the library
};

// One call of a plan.
struct frame {
    const struct plan *plan;
    const struct instruction *next;
    struct frame *caller;
    struct site site;    // of a standard operation
    uint64_t origin;     // of the call; see struct issue
    struct array *homes; // by parameter: the caller's array, which the variable may leave by swap or resize
    struct cell cells[];
};

// The bytes of an argument, which order the job among others.
struct hold {
    const char *name;
    struct buffer *buffer;
    size_t lo, hi;
    bool writes;
    struct access access;
};

enum job_stage {
    JOB_ISSUING,  // once earlier jobs allow
    JOB_DRAINING, // its control program has ended
    JOB_FINISHED,
};

struct job {
    struct scheduler *scheduler;
    struct job_request request; // without its entry and arguments
    const char *name;
    enum job_stage stage;
    bool retired, freed; // a job that is cancelled while it waits keeps its place until its turn comes
    struct chore chore, done_notice, cores_notice;
    bool asked_for_cores;
    bool favoured; // by a share
    struct node node;
    struct hold *holds;
    int hold_count;

    struct frame *entry, *frame;
    bool throttled;  // it has run as far ahead as it may
    uint64_t issued; // actions so far, which gives each its place in the sequential order
    struct issue *window[WINDOW_SIZE];
    int window_count;
    struct future *gate;  // see DO_GATE
    GPtrArray *signals;   // futures that DO_SIGNAL will wait for, while there is one to come
    GQueue tasks;         // oldest first
    int parked;           // how many of them are TASK_PARKED
    size_t claimed_ahead; // bytes of temporaries that were first used by a task that was not the oldest

    struct error error;
    struct error fault; // the control program's; it counts once all that was issued before it has succeeded
    uint64_t failed_at;
    struct output *output;
    struct explanation *explanation;
    struct result *results;
    int result_count;
};

// Whether a parameter is one of the results.
bool is_made_by_job(const struct variable *parameter);

// Sets `entry`, `holds` and `result_count`.
int job_bind(struct job *job, const struct job_request *request, struct error *error);

// Stops all that comes after the action to blame. What comes before it runs on, as it would have in sequence,
// and a failure there takes this one's place.
void job_fail(struct job *job, uint64_t order, const struct error *cause);

static inline void job_wake(struct job *job) {
    chore_post(&job->scheduler->chores, &job->chore);
}
