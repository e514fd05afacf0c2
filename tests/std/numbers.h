// References are written once, on doubles; these carry them to and from arrays of any real type.
#pragma once

#include "tests/support/harness.h"

#include <math.h>

// Around the edges of vectors, warps, tiles and pieces.
static const int64_t LENGTHS[] = {0, 1, 2, 33, 1023, 4097, 70001};

#define foreach(type, name, list)                                                                        \
    for (type const *name##_ = (list), *name##_end = name##_ + G_N_ELEMENTS(list); name##_ < name##_end; \
         name##_++)                                                                                      \
        for (type name = *name##_, *name##_once = &name; name##_once; name##_once = NULL)

typedef const char *type_name;

// Seeded whole numbers from `low` to `high`, with room for one more. For g_free.
double *draw(int64_t n, int64_t low, int64_t high);

// The array is a slice that starts one element in, so it is not aligned for vectors.
pp_array *array_from(const char *type, int64_t n, const double *values);
#define NUMBERS(type, ...) array_from(type, G_N_ELEMENTS(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})

// An array of ones, to show which elements are written.
pp_array *dirty(const char *type, int64_t n);

// The first n elements are `expected`, rounded to the array's type. Zeros' signs count, and all NaNs are
// alike.
#define EXPECT_VALUES(array, n, expected) expect_values(__FILE__, __LINE__, array, n, expected)
#define EXPECT_NUMBERS(array, ...) \
    EXPECT_VALUES(array, G_N_ELEMENTS(((double[]){__VA_ARGS__})), ((double[]){__VA_ARGS__}))
void expect_values(const char *file, int line, pp_array *array, int64_t n, const double *expected);

// An operator that does not commute, with a `final`: the last value that is not 0, negated.
#define LAST_REDUCER                                     \
    "reducer last {\n"                                   \
    "    int join(int a, int b) { return b ? b : a; }\n" \
    "    int final(int a) { return -a; }\n"              \
    "}\n"

#define X(array) ARG_ARRAY("x", array)
#define Y(array) ARG_ARRAY("y", array)
