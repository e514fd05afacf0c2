// Each NAME.c here runs the kernels of NAME.pp.
#pragma once

#include "tests/support/harness.h"

// Runs a kernel of the .pp file that the including file names as PROGRAM.
#define KERNEL(entry, ...) RUN(source_of(PROGRAM), entry, __VA_ARGS__)

static inline const char *source_of(const char *name) {
    g_autofree char *path = g_strdup_printf("tests/cases/%s.pp", name);
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s from the working directory",
              path);
    return g_intern_string(text);
}

// An array whose element `i` is `value`.
#define ARRAY_WITH(type, c_type, length, value)                   \
    ({                                                            \
        g_autofree c_type *values_ = g_new(c_type, (length) + 1); \
        for (int64_t i = 0; i < (length); i++)                    \
            values_[i] = (c_type)(value);                         \
        make_array(type, length, values_);                        \
    })

// Element `i`, in row-major order, is `value`.
#define EXPECT_EACH(array, c_type, value)                                                                 \
    do {                                                                                                  \
        const c_type *got_ = contents(array);                                                             \
        for (int64_t i = 0, n_ = (int64_t)(pp_array_bytes(array) / sizeof *got_); i < n_; i++)            \
            if (got_[i] != (c_type)(value))                                                               \
                cr_assert_fail("element %ld of %ld in %s is %.17g, not %.17g", (long)i, (long)n_, #array, \
                               (double)got_[i], (double)(c_type)(value));                                 \
    } while (0)

// An array of this shape, full of DIRT.
enum { DIRT = 0x5a5a5a5a };
#define DIRTY(type, ...) \
    dirty(make_shaped(type, G_N_ELEMENTS(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__}, NULL))
static inline pp_array *dirty(pp_array *array) {
    g_autofree char *bytes = g_strnfill(pp_array_bytes(array), (char)DIRT);
    OK(pp_array_write(array, bytes));
    return array;
}

// Runs the next statement with `name` as each of these numbers.
#define FOR_EACH(name, ...)                                                                       \
    for (int64_t name##_list[] = {__VA_ARGS__}, name##_at = 0, name;                              \
         name##_at < (int64_t)G_N_ELEMENTS(name##_list) && (name = name##_list[name##_at], true); \
         name##_at++)

// On each side of the sizes of warps, blocks and tiles.
#define AWKWARD_LENGTHS 0, 1, 2, 31, 33, 127, 129, 255, 257, 1023, 1025, 4095, 4097, 32769, 300007
