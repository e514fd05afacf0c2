// Actions are what a control program issues. They gather in the job's window, so that they can be fused.
#pragma once

#include "daemon/graph/run.h"

// X(ID, its name where it has no kernel's), with the operands
#define ACTIONS(X)                                                            \
    X(STEP, "step")       /* a kernel's arguments */                          \
    X(SORT, "sort")       /* keys, and perhaps values */                      \
    X(ZERO, "zero")       /* an array */                                      \
    X(COPY, "copy")       /* from and to, which do not overlap */             \
    X(LOAD, "load")       /* an array, with the output that gets its bytes */ \
    X(STORE, "store")     /* an array, with the input that has its bytes */   \
    X(COMPUTE, "compute") /* a formula's inputs, then its output; without a formula it only waits */

#define ACTION_ID(id, name) ACTION_##id,
enum action_kind { ACTIONS(ACTION_ID) };
#undef ACTION_ID

struct action {
    struct issue issue;
    enum action_kind kind;
    uint64_t order;
    struct site site;
    const struct formula *formula;
    const char *why;              // for a copy that the program does not ask for
    struct future *gate, *signal; // of explicit edges; either may be NULL
    struct operand operands[];
};

// The action owns its operands' futures, and holds their arrays.
struct action *action_new(const struct job *job, enum action_kind kind, int operand_count);

const char *action_kind_name(enum action_kind kind);
const char *action_name(const struct action *action); // in the user's terms

// Makes a future that the operand's action will settle, and returns a reference to it.
struct future *operand_promise(struct operand *operand, size_t size);

void action_issue(struct job *job, struct action *action);
void action_abandon(struct action *action); // instead of issuing it
void action_free(struct action *action);    // once it has left the window

// An explicit edge leads from the actions that a signal stands for to those that are issued behind a gate.
void gate_open(struct job *job, struct future *const *signals, int count, bool will_signal);
struct future *gate_close(struct job *job); // returns the signal, if one was announced

// Turns all that is in the window into tasks, or else forgets it.
void window_flush(struct job *job);
void window_discard(struct job *job);
