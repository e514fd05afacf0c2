// Reducers, array results and scans.
#include "tests/cases/cases.h"

#define PROGRAM "results"

DEVICE_TEST(results, reducer_defaults) {
    struct {
        int64_t count;
        double sum;
        int16_t steps[2];
    } a, b;
    FOR_EACH (n, AWKWARD_LENGTHS) {
        pp_array *running = DIRTY(PP_I64, n);
        int64_t c, d, evens = (n + 1) / 2;
        OK(KERNEL("defaults", ARG_ARRAY("running", running), ARG_RESULT("a", &a), ARG_RESULT("b", &b),
                  ARG_RESULT("c", &c), ARG_RESULT("d", &d)));
        cr_assert(a.count == n && 2 * a.sum == n * (n - 1) && a.steps[0] == (int16_t)n &&
                  a.steps[1] == (int16_t)-n);
        cr_assert(b.count == 3 * evens && (n == 0 || b.sum == evens - 1));
        cr_assert_eq(c, 0);
        cr_assert_eq(d, n ? n - 500001 : -1000000000);
        EXPECT_EACH(running, int64_t, 500000 - i);
    }
}

enum { COUNTS = 9998 };
#define LARGE "{last:i64,counts:i32[9998]}"
struct large {
    int64_t last;
    int32_t counts[COUNTS];
};

static struct large large_total(int64_t n) {
    struct large total = {n};
    for (int64_t i = 0; i < n; i++)
        total.counts[i * 97 % COUNTS]++;
    return total;
}

DEVICE_TEST(results, large_accumulator) {
    FOR_EACH (n, 0, 1, 33, 1025) {
        struct large got, expected = large_total(n);
        OK(KERNEL("reduce_large", ARG_RANGE(n), ARG_RESULT("total", &got)));
        cr_assert_arr_eq(&got, &expected, sizeof got);

        pp_array *y = DIRTY(PP_I64, n);
        OK(KERNEL("scan_large", ARG_ARRAY("y", y), ARG_RESULT("total", &got)));
        cr_assert_arr_eq(&got, &expected, sizeof got);
        EXPECT_EACH(y, int64_t, i + (i > 1));
    }
}

DEVICE_TEST(results, large_accumulator_in_a_team) {
    pp_array *y = DIRTY(PP_I64, 5);
    OK(KERNEL("team_large", ARG_ARRAY("y", y), ARG_INT("width", 131)));
    EXPECT_EACH(y, int64_t, i + 131 + 1);
}

DEVICE_TEST(results, large_accumulators_in_an_array) {
    struct large expected[] = {large_total(100), large_total(100)};
    expected[0].last = expected[1].last = 5050;
    pp_array *bins = DIRTY(LARGE, 2);
    OK(KERNEL("large_bins", ARG_RANGE(200), ARG_ARRAY("bins", bins)));
    EXPECT_BYTES(bins, expected, sizeof expected);
}

DEVICE_TEST(results, large_value_as_an_argument) {
    struct large value = large_total(500), expected[3] = {value, value, value};
    pp_array *y = DIRTY(LARGE, 3);
    OK(KERNEL("pass_large", ARG_ARRAY("y", y), ARG_VALUE("value", LARGE, &value)));
    for (int i = 0; i < 3; i++)
        expected[i].counts[i]++;
    EXPECT_BYTES(y, expected, sizeof expected);
}

DEVICE_TEST(results, large_local_arrays) {
    pp_array *y = DIRTY(PP_I64, 300);
    OK(KERNEL("local_arrays", ARG_ARRAY("y", y)));
    EXPECT_EACH(y, int64_t, 2 * (100 * i + 4950000) + 100);
}

static void expect_bins(int64_t n, int64_t bins) {
    enum { F16_2048 = 0x6800 };
    pp_array *counts = DIRTY(PP_F32, bins), *tops = DIRTY(PP_I16, bins), *marks = DIRTY(PP_U8, bins);
    pp_array *seen = DIRTY(PP_BOOL, bins), *pairs = DIRTY("vec<f64,2>", bins), *halves = DIRTY(PP_F16, bins);
    pp_array *spans = DIRTY("{low:i32,high:i32}", bins);
    OK(KERNEL("bins", ARG_RANGE(n), ARG_ARRAY("counts", counts), ARG_ARRAY("tops", tops),
              ARG_ARRAY("marks", marks), ARG_ARRAY("seen", seen), ARG_ARRAY("pairs", pairs),
              ARG_ARRAY("halves", halves), ARG_ARRAY("spans", spans)));

    g_autofree int64_t *hits = g_new0(int64_t, bins);
    for (int64_t i = 0; i < n; i++)
        hits[i % bins]++;
    EXPECT_EACH(counts, float, hits[i]);
    EXPECT_EACH(tops, int16_t, hits[i] ? i - 30000 : INT16_MIN);
    EXPECT_EACH(marks, uint8_t, hits[i] % 2);
    EXPECT_EACH(seen, uint8_t, hits[i] > 0);
    EXPECT_EACH(pairs, double, hits[i >> 1]);
    // 2048 + 1 + 1 is the next f16 only if the sum is kept in f32.
    EXPECT_EACH(halves, uint16_t, hits[i] ? F16_2048 + (hits[i] > 2) : 0);
    EXPECT_EACH(spans, int32_t,
                !hits[i / 2] ? (i % 2 ? 0 : 1000000000) : i / 2 + i % 2 * ((hits[i / 2] - 1) * bins + 1));
}

DEVICE_TEST(results, arrays_of_each_kind) {
    FOR_EACH (bins, 1, 7, 256, 5000, 60001)
        FOR_EACH (n, 0, 100, 200003)
            expect_bins(n, bins);
}

DEVICE_TEST(results, arrays_of_each_rank) {
    pp_array *two = DIRTY(PP_I64, 2, 3), *three = DIRTY(PP_I64, 2, 3, 4), *four = DIRTY(PP_I64, 2, 3, 4, 5);
    OK(KERNEL("ranks", ARG_RANGE(120000), ARG_ARRAY("two", two), ARG_ARRAY("three", three),
              ARG_ARRAY("four", four)));
    EXPECT_EACH(two, int64_t, 20000 * i);
    EXPECT_EACH(three, int64_t, 5000 * i);
    EXPECT_EACH(four, int64_t, 1000 * i);
}

static int64_t triangle(int64_t n) {
    return n * (n + 1) / 2;
}

DEVICE_TEST(results, dependent_scans) {
    FOR_EACH (n, AWKWARD_LENGTHS) {
        pp_array *y = DIRTY(PP_I64, n);
        int64_t a, b, c, all;
        OK(KERNEL("dependent", ARG_ARRAY("y", y), ARG_RESULT("a", &a), ARG_RESULT("b", &b),
                  ARG_RESULT("c", &c), ARG_RESULT("all", &all)));
        cr_assert(a == n && b == triangle(n - 1) && all == triangle(n), "over %ld", (long)n);
        cr_assert_eq(c, n ? triangle((n - 1) & ~1) : INT64_MIN);
        EXPECT_EACH(y, int64_t, triangle(i & ~1));
    }
}

DEVICE_TEST(results, effects_before_a_scan_happen_once) {
    pp_array *counts = DIRTY(PP_I32, 3);
    const char *printed;
    OK(KERNEL("before_scan", ARG_RANGE(300000), ARG_ARRAY("counts", counts), ARG_PRINTED(&printed)));
    EXPECT_EACH(counts, int32_t, 100000);
    cr_assert_str_eq(printed, "once\n");
}

DEVICE_TEST(results, compaction_fills_its_array_exactly) {
    FOR_EACH (length, AWKWARD_LENGTHS) {
        pp_array *kept = DIRTY(PP_I64, (length + 2) / 3);
        int64_t n;
        OK(KERNEL("keep_thirds", ARG_RANGE(length), ARG_ARRAY("kept", kept), ARG_RESULT("n", &n)));
        cr_assert_eq(n, (length + 2) / 3);
        EXPECT_EACH(kept, int64_t, 3 * i);
    }
}

// Longer than the stretch by which a scan's first pass runs ahead.
DEVICE_TEST(results, a_long_scan_over_its_own_array) {
    pp_array *x = ARRAY_WITH(PP_I32, int32_t, 9000001, 2);
    OK(KERNEL("scan_own_array", ARG_ARRAY("x", x)));
    EXPECT_EACH(x, int32_t, 2 * i + 2);
}

static int keep_each(int64_t length, pp_array *const y[4]) {
    return KERNEL("keep_each", ARG_ARRAY("x", ARRAY_WITH(PP_I32, int32_t, length, i)), ARG_ARRAY("a", y[0]),
                  ARG_ARRAY("b", y[1]), ARG_ARRAY("c", y[2]), ARG_ARRAY("d", y[3]));
}

DEVICE_TEST(results, compaction_of_each_size) {
    FOR_EACH (length, AWKWARD_LENGTHS, 9000000) {
        int64_t n = length * 2 / 3;
        pp_array *y[] = {DIRTY(PP_U8, n), DIRTY(PP_I16, n), DIRTY(PP_F32, n), DIRTY(PP_I64, n + 9)};
        OK(keep_each(length, y));
        EXPECT_EACH(y[0], uint8_t, 1 + i + i / 2);
        EXPECT_EACH(y[1], int16_t, 1 + i + i / 2);
        EXPECT_EACH(y[2], float, 1 + i + (i >> 1));
        EXPECT_EACH(y[3], int64_t, i < n ? 1 + i + i / 2 : DIRT + ((int64_t)DIRT << 32));
    }
    pp_array *y[] = {DIRTY(PP_U8, 900), DIRTY(PP_I16, 900), DIRTY(PP_F32, 599), DIRTY(PP_I64, 900)};
    FAILS(keep_each(900, y), PP_EFAULT, "index 599");
}

DEVICE_TEST(results, stores_that_only_resemble_a_compaction) {
    enum { N = 50000 };
    pp_array *holes = DIRTY(PP_I32, N), *shifted = DIRTY(PP_I32, 2 * N);
    OK(KERNEL("keep_unevenly", ARG_RANGE(N / 25, 50), ARG_ARRAY("holes", holes),
              ARG_ARRAY("shifted", shifted)));
    EXPECT_EACH(holes, int32_t, i % 150 != 50 ? 2 * i : DIRT);
    const int32_t *got = contents(shifted);
    for (int at = 0; at < N; at++) {
        bool moved = at % 350 >= 175;
        cr_assert(got[moved ? 2 * N - 1 - at : at] == 2 * at && got[moved ? at : 2 * N - 1 - at] == DIRT);
    }
}

// Turns x into its exclusive scan by the one tree, and gives the total.
#define DEFINE_TREE_SCAN(name, T)                          \
    static T name(T *x, int64_t length) {                  \
        if (length == 1) {                                 \
            T total = x[0];                                \
            x[0] = 0;                                      \
            return total;                                  \
        }                                                  \
        g_autofree T *pairs = g_new0(T, (length + 1) / 2); \
        for (int64_t i = 0; i < length; i++)               \
            pairs[i / 2] += x[i];                          \
        T total = name(pairs, (length + 1) / 2);           \
        for (int64_t i = length - 1; i >= 0; i--)          \
            x[i] = pairs[i / 2] + (i % 2 ? x[i - 1] : 0);  \
        return total;                                      \
    }
DEFINE_TREE_SCAN(scan_floats, float)
DEFINE_TREE_SCAN(scan_doubles, double)

#define EXPECT_TREE(type, T, tree_scan, length, skipped)                                                  \
    do {                                                                                                  \
        g_autoptr(GRand) random = g_rand_new_with_seed(1);                                                \
        pp_array *x = ARRAY_WITH(type, T, length, g_rand_double_range(random, -1, 1)),                    \
                 *marks = DIRTY(PP_U8, length);                                                           \
        pp_array *y = make_slice(DIRTY(type, (length) + (skipped)), skipped, (length) + (skipped));       \
        T sum, scanned, *expected = contents(x), total = tree_scan(expected, length);                     \
        OK(KERNEL("plain_sum", ARG_ARRAY("x", x), ARG_ARRAY("marks", marks), ARG_RESULT("total", &sum))); \
        OK(KERNEL("plain_scan", ARG_ARRAY("x", x), ARG_ARRAY("y", y), ARG_RESULT("total", &scanned)));    \
        cr_assert(sum == total && scanned == total, "over %ld", (long)(length));                          \
        EXPECT_BYTES(y, expected, (length) * sizeof(T));                                                  \
        EXPECT_EACH(marks, uint8_t, i);                                                                   \
    } while (0)

DEVICE_TEST(results, plain_float_sums_follow_the_tree) {
    FOR_EACH (length, 64, 128, 192, 4096, 4097, 65536 + 320, 300007) {
        EXPECT_TREE(PP_F32, float, scan_floats, length, length % 3);
        EXPECT_TREE(PP_F64, double, scan_doubles, length, length % 3);
    }
    FOR_EACH (skipped, 0, 1)
        EXPECT_TREE(PP_F64, double, scan_doubles, 4200001, skipped);
}
