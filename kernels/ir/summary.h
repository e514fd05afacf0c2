// What a function does to its arguments, for dependencies, fusion, placement and the emitter.
#pragma once

#include "kernels/ir/ir.h"

struct usage {
    bool reads, writes; // an array's elements; passing it to a function counts as what that function does
    // Each index touches only its own element, x[i] or m[i][j], and that element is small enough to keep in registers.
    bool own;
    bool overwrites; // own, and every index assigns the whole element before anything reads it
};

// An index of the form scale * axis + offset. Its check can be made once for the whole range.
struct affine {
    const struct expr *index;
    const struct variable *array;
    int dimension, axis;
    int64_t scale;
    const struct stmt *loop; // the parallel for whose counter is the axis; NULL for the kernel's own indices
    struct affine *next;
};

struct summary {
    struct usage *usage; // by variable id
    double cost;         // of one index, roughly in additions; a guess where there are loops
    bool bounded;        // every loop is short and has a constant count
    bool prints, scans, atomics;
    bool array_results;

    // For the emitter.
    const struct expr **definitions; // by variable id: the value of a local that is never assigned again
    bool *assigned;                  // by variable id
    struct affine *affines;
};

// Sets `function->summary`. The functions that it calls, reducers' too, must have theirs. Not for graphs.
void summarize(struct function *function, struct arena *arena);
