// A plan is a graph as a flat control program. A kernel that is a job's entry becomes a graph of one launch.
//
// Every expression in a plan is simple (see eval.h): reads and writes of elements have become instructions,
// and calls of functions have become steps of their own.
#pragma once

#include "kernels/program.h"

struct variables {
    const struct variable **list;
    int count;
};

// A computation that can be put off until its inputs are known.
struct formula {
    const struct expr *expr;  // simple, or an ASSERT or PRINT of simple operands
    const struct expr *place; // if set, the outcome is its variable's value with `expr` in this part
    struct variables inputs;  // the scalars that it reads, and the arrays whose lengths it reads
};

// What a launch or a call gives a parameter. A scalar that is passed in and handed back has the last two.
struct actual {
    const struct expr *view;
    struct formula value;
    const struct variable *result;
};

enum opcode {
    DO_ALLOCATE, // `variable` becomes an array of zeros, of `shape`
    DO_DROP,     // `variable` is not used again
    DO_ASSIGN,   // variable = value, or zero without one
    DO_EFFECT,   // `value`, for its fault or its output
    DO_LOAD,     // variable = expr, an ELEMENT or the whole of a VIEW
    DO_STORE,    // expr = value, for a place in an ELEMENT, or the whole of a VIEW
    DO_LAUNCH,   // `function` with `actuals`, over `lo` to `hi` or else its first array
    DO_CALL,     // `plan` with `actuals`
    DO_JUMP,     // to `target`, unless there is an `expr` and it holds
    DO_RESIZE,   // resize(variable, expr)
    DO_SWAP,     // swap(variable, other)
    DO_GATE,     // all that is issued from here to a SIGNAL follows the signals in `value.inputs`
    DO_SIGNAL,   // `variable`, if set, settles once all that was issued since the GATE has finished
    DO_RETURN,
};

struct instruction {
    enum opcode code;
    int target;
    struct location at;
    struct variables awaited; // scalars that must be known before it runs
    union {
        struct {
            const struct variable *variable, *other;
            const struct expr *expr, **shape;
            struct formula value;
        };
        struct { // of a LAUNCH or a CALL
            const struct function *function;
            const struct plan *plan;
            const struct actual *actuals; // for the parameters after the indices
            const struct expr **lo, **hi;
        };
    };
};

struct plan {
    const struct function *function;
    const struct instruction *code;
    int variable_count;  // the function's, then the plan's own
    bool standard;       // see is_standard
    const bool *resizes; // by parameter
    // In a ranged plan, the variables that its caller sets to a kernel's range.
    const struct variable *lo[MAX_AXES], *hi[MAX_AXES];
};

// The plan of a graph or a kernel, made once and kept with the program. Fails with PP_ELIMIT.
int plan_get(struct program *program, const struct function *function, bool ranged, const struct plan **plan,
             struct error *error);

// Whether a function is part of the standard library.
bool is_standard(const struct function *function);

static inline bool is_array(const struct variable *variable) {
    return variable->rank > 0;
}

static inline bool is_result(const struct variable *variable) {
    return variable->out || variable->role == ROLE_REDUCE || variable->role == ROLE_SCAN;
}
