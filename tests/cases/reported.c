// Inputs that have broken other libraries.
#include "tests/cases/cases.h"

#include <math.h>

#define PROGRAM "reported"

enum { F16_NEGATIVE_INFINITY = 0xfc00, F16_MINUS_2 = 0xc000, F16_MINUS_3 = 0xc200 };

// Runs `body` against a daemon of its own, with that many threads.
static void with_threads(const char *threads, void (*body)(void)) {
    session_begin(DAEMON_START("--no-gpu", "--threads", threads), PP_CPU);
    body();
    session_end();
}

DEVICE_TEST(reported, empty_range_gives_the_identity) {
    pp_array *counts = DIRTY(PP_I64, 3), *lows = DIRTY(PP_I32, 3);
    double product = -1;
    int64_t count = -1;
    int32_t top = -1;
    OK(KERNEL("every_result", ARG_RANGE(0), ARG_ARRAY("counts", counts), ARG_ARRAY("lows", lows),
              ARG_RESULT("product", &product), ARG_RESULT("count", &count), ARG_RESULT("top", &top)));
    cr_assert(product == 1 && count == 1 && top == INT32_MIN);
    EXPECT_EACH(counts, int64_t, 1);
    EXPECT_EACH(lows, int32_t, INT32_MAX);

    FOR_EACH (teams, 0, 3) {
        OK(KERNEL("every_team_result", ARG_RANGE(teams), ARG_ARRAY("counts", dirty(counts)),
                  ARG_ARRAY("tops", lows), ARG_INT("width", 0), ARG_RESULT("teams", &count)));
        cr_assert_eq(count, teams + 1);
    }
    EXPECT_EACH(counts, int64_t, 1);
    EXPECT_EACH(lows, int32_t, INT32_MIN);
}

DEVICE_TEST(reported, index_past_32_bits) {
    if (!getenv("PPD_TEST_SLOW")) {
        session_end();
        cr_skip_test("it needs 8 GiB: set PPD_TEST_SLOW");
    }
    const int64_t last = INT64_C(1) << 32;
    pp_array *x = make_array(PP_U8, last + 1, NULL);
    uint8_t *bytes;
    OK(pp_array_map(x, PP_READ_WRITE, (void **)&bytes));
    bytes[1] = bytes[last] = 1;
    OK(pp_array_unmap(x));
    OK(pp_inclusive_scan(x, "+", x));
    OK(pp_array_map(x, PP_READ, (void **)&bytes));
    cr_assert(bytes[0] == 0 && bytes[1] == 1 && bytes[last] == 2);
    cr_assert_eq(memcmp(bytes + 1, bytes + 2, last - 2), 0);
}

DEVICE_TEST(reported, many_short_rows) {
    enum { ROWS = 524281 };
    pp_array *x = make_shaped(PP_F32, 2, (int64_t[]){ROWS, 1}, contents(ARRAY_WITH(PP_F32, float, ROWS, i)));
    pp_array *y = DIRTY(PP_F32, ROWS);
    OK(KERNEL("row_sums", ARG_ARRAY("x", x), ARG_ARRAY("y", y)));
    EXPECT_EACH(y, float, i);
}

#define EXTREMES(x, results)                                                                                 \
    OK(KERNEL("extremes", ARG_ARRAY("x", x), ARG_RESULT("a", &(results)[0]), ARG_RESULT("b", &(results)[1]), \
              ARG_RESULT("c", &(results)[2]), ARG_RESULT("d", &(results)[3])))

static void expect_nan_found(int64_t length, int64_t at) {
    pp_array *x = ARRAY_WITH(PP_F32, float, length, i == at ? NAN : (float)i);
    float got[4];
    EXTREMES(x, got);
    cr_assert(isnan(got[0]) && isnan(got[1]), "a NaN at %ld was lost", (long)at);
    cr_assert(got[2] == (at == 0) && got[3] == length - 1 - (at == length - 1), "a NaN at %ld", (long)at);
    pp_array_free(x);
}

DEVICE_TEST(reported, nan_in_min_and_max) {
    for (int64_t at = 0; at < 300; at++)
        expect_nan_found(300, at);
    FOR_EACH (at, AWKWARD_LENGTHS)
        expect_nan_found(300008, at);
}

DEVICE_TEST(reported, signed_zeros_are_ordered) {
    FOR_EACH (length, 2, 5000)
        for (int order = 0; order < 4; order++) {
            int64_t odd_one = order / 2 ? length - 1 : 0;
            float got[4];
            EXTREMES(ARRAY_WITH(PP_F32, float, length, (i == odd_one) == order % 2 ? -0.0 : 0.0), got);
            cr_assert_arr_eq(got, ((float[]){-0.0F, 0, -0.0F, 0}), sizeof got);
        }
}

static void expect_first_tie(void) {
    FOR_EACH (length, 20, 1000000) {
        int64_t at = -1;
        OK(RUN(NULL, "argmax", ARG_ARRAY("x", ARRAY_WITH(PP_F32, float, length, 1)), ARG_RESULT("at", &at)));
        cr_assert_eq(at, 0);
    }
}

DEVICE_TEST(reported, the_first_tie_wins) {
    expect_first_tie();
}

Test(reported, the_first_tie_wins_on_any_threads) {
    with_threads("1", expect_first_tie);
    with_threads("2", expect_first_tie);
    with_threads("16", expect_first_tie);
}

#define EXPECT_MAX(type, c_type, a, b, expected)                   \
    do {                                                           \
        c_type got_[4];                                            \
        EXTREMES(ARRAY_OF(type, c_type, a, b), got_);              \
        cr_assert(got_[1] == (expected) && got_[3] == (expected)); \
    } while (0)

DEVICE_TEST(reported, max_of_negative_numbers) {
    EXPECT_MAX(PP_F16, uint16_t, F16_MINUS_3, F16_MINUS_2, F16_MINUS_2);
    EXPECT_MAX(PP_F16, uint16_t, F16_NEGATIVE_INFINITY, F16_NEGATIVE_INFINITY, F16_NEGATIVE_INFINITY);
    EXPECT_MAX(PP_F32, float, -3, -2, -2);
    EXPECT_MAX(PP_F32, float, -INFINITY, -INFINITY, -INFINITY);
    EXPECT_MAX(PP_F64, double, -3, -2, -2);
    EXPECT_MAX(PP_F64, double, -INFINITY, -INFINITY, -INFINITY);
}

DEVICE_TEST(reported, scan_repeats_beside_another_client) {
    enum { LENGTH = 1000003 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    pp_array *x = ARRAY_WITH(PP_F32, float, LENGTH, g_rand_double_range(random, -1, 1)),
             *y = DIRTY(PP_F32, LENGTH);
    OK(pp_inclusive_scan(x, "+", y));
    const void *first = contents(y);

    pp_client *own = test_client;
    OK(pp_connect(test_daemon.socket, &test_client));
    pp_client_set_device(test_client, test_device);
    OK(KERNEL("churn", ARG_RANGE(1)));
    for (int64_t round = 1; round <= 10; round++) {
        pp_job *job;
        OK(START(&job, source_of(PROGRAM), "churn", ARG_RANGE(round * 2000000)));
        OK(pp_inclusive_scan(x, "+", dirty(y)));
        EXPECT_BYTES(y, first, LENGTH * sizeof(float));
        OK(pp_job_wait(job, PP_FOREVER));
    }
    pp_disconnect(own);
}

DEVICE_TEST(reported, fusion_makes_no_fma) {
    pp_array *y;
    OK(KERNEL("square_less", ARG_ARRAY("a", ARRAY_WITH(PP_F32, float, 1000, 1 + 0x1p-12)),
              ARG_FLOAT("c", 1 + 0x1p-11), ARG_RESULT_ARRAY("y", &y)));
    EXPECT_BYTES(y, (float[1000]){0}, sizeof(float[1000]));
}

DEVICE_TEST(reported, scan_into_a_wider_type) {
    pp_array *y = DIRTY(PP_I32, 3);
    OK(pp_exclusive_scan(ARRAY_OF(PP_I8, int8_t, 100, 28, 1), "+", y));
    EXPECT_ARRAY(y, int32_t, 0, 100, 128);
}

static void expect_sum_of_ones(void) {
    pp_array *x = make_array(PP_F32, 1 << 25, NULL);
    float total;
    OK(pp_fill(x, &(float){1}));
    OK(pp_reduce(x, "+", PP_F32, &total));
    cr_assert_eq(total, 33554432);
}

DEVICE_TEST(reported, a_long_sum_does_not_stall) {
    expect_sum_of_ones();
}

Test(reported, a_long_sum_does_not_stall_on_one_thread) {
    with_threads("1", expect_sum_of_ones);
}

DEVICE_TEST(reported, scan_in_place) {
    pp_array *x = ARRAY_WITH(PP_I32, int32_t, 1000000, 1);
    OK(pp_exclusive_scan(x, "+", x));
    EXPECT_EACH(x, int32_t, i);
}

DEVICE_TEST(reported, scan_keeps_its_operands_in_order) {
    FOR_EACH (length, AWKWARD_LENGTHS) {
        pp_array *y = DIRTY(PP_I64, length);
        int64_t last;
        OK(KERNEL("fill_forward", ARG_ARRAY("y", y), ARG_RESULT("last", &last)));
        EXPECT_EACH(y, int64_t, i - i % 7 + 1);
        cr_assert_eq(last, length ? length - (length - 1) % 7 : 0);
    }
}

DEVICE_TEST(reported, join_sees_no_padding) {
    struct {
        int32_t mark;
        float sum;
    } total, running;
    FOR_EACH (length, AWKWARD_LENGTHS) {
        pp_array *y = DIRTY(PP_F32, length), *sums = DIRTY(PP_F32, 3);
        OK(KERNEL("wary_results", ARG_ARRAY("y", y), ARG_ARRAY("bins", DIRTY("{mark:i32,sum:f32}", 3)),
                  ARG_RESULT("total", &total), ARG_RESULT("running", &running)));
        cr_assert(total.sum == length && running.sum == length);
        EXPECT_EACH(y, float, i);

        OK(KERNEL("wary_team", ARG_ARRAY("y", sums), ARG_INT("width", length), ARG_RESULT("all", &total)));
        EXPECT_EACH(sums, float, 2 * length);
        cr_assert_eq(total.sum, 3 * length);
    }
}

DEVICE_TEST(reported, structs_of_odd_sizes) {
    const void *ones = contents(ARRAY_WITH(PP_I16, int16_t, 900, 1));
    int16_t a[3], b[9];
    OK(KERNEL("odd_sizes", ARG_ARRAY("x", make_array("{a:i16,b:i16,c:i16}", 100, ones)),
              ARG_ARRAY("y", make_array("{parts:i16[9]}", 100, ones)), ARG_RESULT("a", &a),
              ARG_RESULT("b", &b)));
    for (int k = 0; k < 9; k++)
        cr_assert(a[k % 3] == 100 && b[k] == 100);
}

DEVICE_TEST(reported, long_array_result) {
    FOR_EACH (columns, 181, 4096, 100000) {
        pp_array *sums = DIRTY(PP_I32, columns);
        OK(KERNEL("column_sums", ARG_RANGE(1000), ARG_INT("columns", columns), ARG_ARRAY("sums", sums)));
        EXPECT_EACH(sums, int32_t, 1000);
    }
}

DEVICE_TEST(reported, a_small_atomic_spares_its_neighbours) {
    pp_array *bytes = ARRAY_OF(PP_U8, uint8_t, 0xaa, 0xbb, 0xcc, 0xdd);
    OK(KERNEL("exchange_first", ARG_RANGE(1), ARG_ARRAY("bytes", bytes)));
    EXPECT_ARRAY(bytes, uint8_t, 0xff, 0xbb, 0xcc, 0xdd);
}

DEVICE_TEST(reported, an_atomic_on_nan_ends) {
    pp_array *a = DIRTY(PP_F32, 1), *b = DIRTY(PP_F64, 1), *c = DIRTY(PP_F16, 1);
    OK(KERNEL("multiply_nan", ARG_RANGE(500), ARG_ARRAY("a", a), ARG_ARRAY("b", b), ARG_ARRAY("c", c)));
    cr_assert(isnan(*(float *)contents(a)) && isnan(*(double *)contents(b)));
    cr_assert_gt(*(uint16_t *)contents(c) & 0x7fff, 0x7c00);
}
