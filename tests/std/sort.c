#include "tests/std/numbers.h"

#include <stdlib.h>

#define KEYS(array) ARG_ARRAY("keys", array)
#define VALUES(array) ARG_ARRAY("values", array)

struct key_type {
    const char *name;
    int64_t low, high; // it holds every whole number between these
};

static const struct key_type KEY_TYPES[] = {
    {PP_BOOL, 0, 1},
    {PP_I8, INT8_MIN, INT8_MAX},
    {PP_U8, 0, UINT8_MAX},
    {PP_I16, INT16_MIN, INT16_MAX},
    {PP_U16, 0, UINT16_MAX},
    {PP_I32, INT32_MIN, INT32_MAX},
    {PP_U32, 0, UINT32_MAX},
    {PP_I64, -(1L << 52), 1L << 52},
    {PP_U64, 0, 1L << 52},
    {PP_F16, -2048, 2048},
    {PP_BF16, -256, 256},
    {PP_F32, -(1 << 24), 1 << 24},
    {PP_F64, -(1L << 52), 1L << 52},
};

static bool precedes(double a, double b) {
    return a < b || (!isnan(a) && isnan(b));
}

static int compare_positions(const void *a, const void *b, void *keys) {
    int64_t i = (int64_t) * (const double *)a, j = (int64_t) * (const double *)b;
    const double *key = keys;
    return precedes(key[i], key[j]) ? -1 : precedes(key[j], key[i]) ? 1 : (i > j) - (i < j);
}

// Keys with repeats, and with a type's odd values; their stable order; and the keys in that order.
struct sample {
    double *keys, *order, *sorted;
};

static void sample_done(struct sample *sample) {
    g_free(sample->keys);
    g_free(sample->order);
    g_free(sample->sorted);
}
#define SAMPLE __attribute__((cleanup(sample_done))) struct sample

static struct sample draw_sample(struct key_type type, int64_t n) {
    static const double odd[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 0.5};
    struct sample sample = {draw(n, type.low, type.high), draw(n, 0, 0), draw(n, 0, 0)};
    for (int64_t i = 0; i < n; i++) {
        if (i % 5 == 4)
            sample.keys[i] = strchr(type.name, 'f') ? odd[i % G_N_ELEMENTS(odd)] : sample.keys[i / 2];
        if (i % 7 == 1 && strcmp(type.name, PP_U64) == 0)
            sample.keys[i] = 0x1p64 - 2048 * (double)(i + 1);
        sample.order[i] = (double)i;
    }
    qsort_r(sample.order, n, sizeof(double), compare_positions, sample.keys);
    for (int64_t i = 0; i < n; i++)
        sample.sorted[i] = sample.keys[(int64_t)sample.order[i]];
    return sample;
}

// 0 to n - 1.
static pp_array *positions(const char *type, int64_t n) {
    g_autofree double *values = draw(n, 0, 0);
    for (int64_t i = 0; i < n; i++)
        values[i] = (double)i;
    return array_from(type, n, values);
}

DEVICE_TEST(sort, is_stable_with_nan_last) {
    static const type_name value_types[] = {PP_I32, PP_F64};
    foreach(struct key_type, type, KEY_TYPES) foreach(int64_t, n, LENGTHS) {
        SAMPLE sample = draw_sample(type, n);
        pp_array *x = array_from(type.name, n, sample.keys);
        OK(RUN(NULL, "sort", X(x)));
        EXPECT_VALUES(x, n, sample.sorted);
        foreach(type_name, value_type, value_types) {
            pp_array *keys = array_from(type.name, n, sample.keys), *values = positions(value_type, n);
            OK(RUN(NULL, "sort_by_key", KEYS(keys), VALUES(values)));
            EXPECT_VALUES(keys, n, sample.sorted);
            EXPECT_VALUES(values, n, sample.order);
        }
    }
}

DEVICE_TEST(sort, skips_bytes_that_all_keys_share) {
    pp_array *x = NUMBERS(PP_I64, 0x30007, 0x10007, 0x20007);
    OK(RUN(NULL, "sort", X(x)));
    EXPECT_NUMBERS(x, 0x10007, 0x20007, 0x30007);
}

DEVICE_TEST(sort, moves_values_of_any_size) {
    pp_array *keys = NUMBERS(PP_F32, 2, 1, 2, 0);
    pp_array *values = make_array("vec<i8,3>", 4, (int8_t[]){1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4});
    OK(RUN(NULL, "sort_by_key", KEYS(keys), VALUES(values)));
    EXPECT_NUMBERS(keys, 0, 1, 2, 2);
    EXPECT_ARRAY(values, int8_t, 4, 4, 4, 2, 2, 2, 1, 1, 1, 3, 3, 3);
}

DEVICE_TEST(sort, orders_and_searches) {
    foreach(int64_t, n, LENGTHS) {
        SAMPLE sample = draw_sample((struct key_type){PP_F32, -300, 300}, n);
        pp_array *x = array_from(PP_F32, n, sample.keys), *order = dirty(PP_I64, n);
        OK(RUN(NULL, "argsort", X(x), ARG_ARRAY("order", order)));
        EXPECT_VALUES(order, n, sample.order);
        EXPECT_VALUES(x, n, sample.keys);

        enum { QUERIES = 100 };
        SAMPLE queries = draw_sample((struct key_type){PP_F32, -310, 310}, QUERIES);
        double lower[QUERIES] = {0}, upper[QUERIES] = {0};
        for (int q = 0; q < QUERIES; q++)
            for (int64_t i = 0; i < n; i++) {
                lower[q] += precedes(sample.keys[i], queries.keys[q]);
                upper[q] += !precedes(queries.keys[q], sample.keys[i]);
            }
        pp_array *sorted = array_from(PP_F32, n, sample.sorted), *at = dirty(PP_I64, QUERIES);
        x = array_from(PP_F32, QUERIES, queries.keys);
        OK(RUN(NULL, "lower_bound", ARG_ARRAY("sorted", sorted), X(x), ARG_ARRAY("at", at)));
        EXPECT_VALUES(at, QUERIES, lower);
        OK(RUN(NULL, "upper_bound", ARG_ARRAY("sorted", sorted), X(x), ARG_ARRAY("at", at)));
        EXPECT_VALUES(at, QUERIES, upper);
    }
}

DEVICE_TEST(sort, refuses_wrong_lengths_and_narrow_positions) {
    pp_array *x = dirty(PP_F32, 200);
    FAILS(RUN(NULL, "sort_by_key", KEYS(dirty(PP_F32, 2)), VALUES(dirty(PP_I32, 3))), PP_EFAULT,
          "keys and values differ");
    FAILS(RUN(NULL, "argsort", X(x), ARG_ARRAY("order", dirty(PP_I64, 3))), PP_EFAULT, "x and order differ");
    FAILS(RUN(NULL, "argsort", X(x), ARG_ARRAY("order", dirty(PP_I8, 200))), PP_EFAULT, "do not fit");
    FAILS(RUN(NULL, "lower_bound", ARG_ARRAY("sorted", x), X(x), ARG_ARRAY("at", dirty(PP_I64, 3))),
          PP_EFAULT, "x and at differ");
    FAILS(RUN(NULL, "upper_bound", ARG_ARRAY("sorted", x), X(x), ARG_ARRAY("at", dirty(PP_I8, 200))),
          PP_EFAULT, "do not fit");
}
