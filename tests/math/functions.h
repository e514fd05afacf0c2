// The math functions as this program compiled them, each beside its reference. Every f32, i32 and bool
// operand or result is carried in a double, which holds it exactly.
#pragma once

#include <glib.h>
#include <mpfr.h>

enum precision { SINGLE, DOUBLE, PRECISIONS };

struct operands {
    double x, y;
};

struct math_function {
    const char *name, *signature; // as in OPERATORS
    double bound;                 // in ulp; 0 asks for the correctly rounded result
    double reach[PRECISIONS];     // half of the samples are no larger than this
    double (*compute[PRECISIONS])(double x, double y);
    void (*reference)(mpfr_t result, mpfr_t x, mpfr_t y);
};

extern const struct math_function math_functions[];
extern const int math_function_count;
extern const char *const precision_names[PRECISIONS];

const struct math_function *math_function_named(const char *name);

// The nearest number of that precision.
double narrow(enum precision precision, double x);

// Special values, or all pairs of them, and then `count` seeded ones, as struct operands.
GArray *math_samples(const struct math_function *function, enum precision precision, int count);
