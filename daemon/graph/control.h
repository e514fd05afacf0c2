// The interpreter of plans. It issues actions and goes on without their results, as far as it can.
#pragma once

#include "daemon/graph/window.h"

// control.c

enum progress {
    CONTROL_YIELDED, // it has had its share of this turn
    CONTROL_BLOCKED, // until tasks finish
    CONTROL_ENDED,   // with job->fault, if it failed
};

enum progress control_run(struct job *job);

struct frame *frame_new(const struct plan *plan, struct frame *caller);
void frame_free(struct frame *frame);

// The instruction that is running.
static inline struct site current_site(const struct job *job) {
    const struct frame *frame = job->frame;
    return frame->plan->standard ? frame->site
                                 : (struct site){frame->plan->function->name, &frame->next[-1].at};
}

static inline struct cell *cell_of(const struct job *job, const struct variable *variable) {
    return &job->frame->cells[variable->id];
}

// All that follows fails by setting job->fault.
G_GNUC_PRINTF(3, 4) int control_fault(struct job *job, int code, const char *format, ...);
int site_error(struct error *error, struct site site, int code, const char *message);

// scalars.c

// The expression's inputs must be settled.
int evaluate_integer(struct job *job, const struct expr *expr, int64_t *value);

// Where a part lies in the variable or element that it belongs to. Its indices must be settled.
int evaluate_offset(struct job *job, const struct expr *place, size_t *offset);

// Evaluates a formula now if its inputs are known, and otherwise issues it. `value` may be NULL.
int compute(struct job *job, const struct formula *formula, struct future **value);
int run_computation(struct job *job, const struct action *action, struct error *error);

// arrays.c

// The part of an array that a VIEW or an ELEMENT stands for. The caller does not hold it.
int resolve_view(struct job *job, const struct expr *view, struct array *array);
void flatten(struct array *array);

// Replaces an array that the caller holds with a copy.
int detach(struct job *job, struct array *array, bool shared, const char *why);

int do_allocate(struct job *job, const struct instruction *instruction);
int do_load(struct job *job, const struct instruction *instruction);
int do_store(struct job *job, const struct instruction *instruction);
int do_resize(struct job *job, const struct instruction *instruction);
int do_swap(struct job *job, const struct instruction *instruction);

// Before a frame returns: gives each of its caller's arrays what the parameter has come to hold.
int return_arrays(struct job *job);
