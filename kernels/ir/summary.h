// What a function does to its arguments, for dependencies, fusion, placement and the emitter.
#pragma once

#include "kernels/ir/ir.h"

struct usage {
    bool reads, writes; // an array's elements; passing it to a function counts as what that function does
    // Each index touches only its own element, x[i] or m[i][j], and that element is small enough to keep in
    // registers.
    bool own;
    bool overwrites; // own, and every index assigns the whole element before anything reads it
};

// What the emitter knows of a local or a value parameter.
struct history {
    bool assigned;                 // after its declaration
    bool addressed;                // atomics reach it, so it must be in memory
    bool loaded;                   // it may hold what was read from an array
    const struct expr *definition; // its value, if it is never assigned
};

struct short_loop {
    const struct stmt *loop;
    const struct short_loop *next;
};

struct summary {
    struct usage *usage; // by variable id
    double cost;         // of one index, roughly in additions; a guess where there are loops
    bool bounded;        // every loop is short and has a constant count
    bool uncounted;      // some loop has no counter, and may never end
    bool prints, scans, atomics;
    bool array_results;

    // For the emitter.
    struct history *history;              // by variable id
    const struct short_loop *short_loops; // these need not look at the stop flag
    int size;                             // in nodes, with the functions that are inlined
};

enum { INLINED_SIZE = 600 }; // a function of no more than this size is inlined

// Whether an expression's value may come from an array, which a client can change at any time.
bool expr_is_loaded(const struct summary *summary, const struct expr *expr);

// The k of `for (; k < b; k += step)`, or with <=, where the body leaves k alone; else NULL.
const struct variable *loop_counter(const struct stmt *loop, int64_t *step);

// Sets `function->summary`. The functions that it calls, reducers' too, must have theirs. Not for graphs.
void summarize(struct function *function, struct arena *arena);
