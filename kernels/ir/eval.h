// Evaluates simple expressions on the host, with the bits that compiled code gives: constants while checking,
// and a graph's sizes, conditions and scalar arithmetic while it runs.
#pragma once

#include "kernels/ir/ir.h"

// Where variables come from. Without one, only constants can be evaluated.
struct environment {
    const void *(*value)(const struct variable *variable, void *data);
    int64_t (*length)(const struct variable *variable, int dimension, void *data);
    void *data;
};

enum { MAX_COMPUTED = 256 }; // bytes in the largest vector

// Whether `expr` has no effect, calls no function, reads no element of a run-time array, and does no
// arithmetic on more than MAX_COMPUTED bytes at once.
bool expr_is_simple(const struct expr *expr);

// Writes a simple expression's value. Fails with PP_EFAULT on a division by zero or a bad index.
int eval(const struct expr *expr, const struct environment *environment, void *value, struct error *error);
