// A task is one action, or several that are fused, on its way through a device.
#pragma once

#include "daemon/graph/window.h"

enum task_state {
    TASK_WAITING, // for its predecessors
    TASK_PARKED,  // for older tasks to give memory back, or to get started
    TASK_COMPILING,
    TASK_COMPILED,
    TASK_HELD, // for its share of the device
    TASK_ADMITTED,
    TASK_LEASING,
    TASK_LEASED,
    TASK_RUNNING,
    TASK_FINISHED,
};

struct choice {
    struct device *device; // NULL if it would be better to wait
    double seconds;        // once its data is there
    double modelled;       // the same, from its size and its kernels' costs alone
};

struct task {
    struct job *job;
    GList link;
    struct node node;
    struct chore chore;
    enum task_state state;
    bool holds_module, holds_early_module, holds_lease;
    bool stopped;     // its outcome no longer counts
    bool avoids_gpus; // one has turned it down

    struct action *actions[MAX_STAGES];
    int action_count;
    struct recipe *recipe; // of a step
    bool unbounded;        // it has a loop that may take any time
    // By slot, or without a recipe by operand. Only those that are touched have a claim.
    int slot_count, slot_capacity;
    struct footprint *footprints;
    struct binding *bindings;
    struct access *accesses;

    uint64_t number; // in its job's explanation
    struct choice choice;
    struct share *share;
    GList share_link, lane_link;
    uint64_t since; // the tick at which it entered its lane
    struct jit_request compilation, early_compilation;
    struct lease lease;
    struct operation operation;
};

// assemble.c. Takes over the actions, whose operands no longer count as holders.
// `crowded` says that independent work comes right after it. Gives NULL if the task has run already.
struct task *task_new(struct job *job, struct action *const *actions, int count, bool crowded);
void task_free(struct task *task);

// Adds a task to its job. One that waits for nothing may start `at_once`. Returns false if it is gone
// already.
bool task_enter(struct task *task, bool at_once);

// While one step is compiled, idle cores can compile those that come next, for the same device.
void compile_ahead(const struct task *task);

void task_admit(struct task *task);

// It ends as soon as it can, and so do those that follow it.
void task_stop(struct task *task);

static inline uint64_t task_order(const struct task *task) {
    return task->actions[0]->order;
}

static inline struct lane *lane_of(const struct task *task) {
    return &task->job->scheduler->lanes[task->lease.device->number];
}

// trace.c

void trace_task(const struct task *task); // once its device has finished it

// place.c

// If `following` is set, the task's predecessors are still running there, and it can go nowhere else yet.
int place_task(const struct task *task, struct device *following, struct choice *choice, struct error *error);

// Learns from a step that has run.
void note_timing(const struct task *task);

bool has_gpu(const struct devices *devices);
