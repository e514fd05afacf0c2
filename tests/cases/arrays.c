// Ranges, shapes, and arguments that overlap.
#include "tests/cases/cases.h"

#define PROGRAM "arrays"

static pp_array *counting(int64_t length) {
    return ARRAY_WITH(PP_I32, int32_t, length, i);
}

static pp_array *counting_rows(int64_t rows, int64_t width) {
    return make_shaped(PP_I32, 2, (int64_t[]){rows, width}, contents(counting(rows * width)));
}

DEVICE_TEST(arrays, stencil_over_the_interior) {
    FOR_EACH (rows, 2, 3, 67)
        FOR_EACH (width, 2, 3, 35, 1027) {
            pp_array *x = counting_rows(rows, width), *y = counting_rows(rows, width);
            const int64_t lo[] = {1, 1}, hi[] = {rows - 1, width - 1};
            // The second run reads and writes one array.
            OK(KERNEL("stencil", ARG_BOX(2, lo, hi), ARG_ARRAY("x", x), ARG_ARRAY("y", y)));
            OK(KERNEL("stencil", ARG_BOX(2, lo, hi), ARG_ARRAY("x", x), ARG_ARRAY("y", x)));
            EXPECT_EACH(y, int32_t, i / width % (rows - 1) && i % width % (width - 1) ? 4 * i : i);
            EXPECT_BYTES(x, contents(y), pp_array_bytes(y));
        }
}

DEVICE_TEST(arrays, the_first_array_gives_the_range) {
    FOR_EACH (depth, 0, 1, 5, 300) {
        pp_array *y = DIRTY(PP_I64, 7, 33, depth, 3);
        OK(KERNEL("number_cells", ARG_ARRAY("y", y)));
        EXPECT_EACH(y, int64_t, i);
    }
}

DEVICE_TEST(arrays, indices_far_from_zero) {
    const int64_t far = INT64_C(1) << 40, lo[] = {-far, INT32_MAX - 9, far},
                  hi[] = {-far + 70, INT32_MAX + 9L, far + 131};
    int64_t low[3], high[3], n;
    OK(KERNEL("index_extremes", ARG_BOX(3, lo, hi), ARG_RESULT("low", &low), ARG_RESULT("high", &high),
              ARG_RESULT("n", &n)));
    cr_assert_eq(n, 70L * 18 * 131);
    for (int axis = 0; axis < 3; axis++)
        cr_assert(low[axis] == lo[axis] && high[axis] == hi[axis] - 1);
}

DEVICE_TEST(arrays, const_shows_the_values_from_before) {
    FOR_EACH (n, 2, 1000, 300001) {
        pp_array *up = counting(n), *down = counting(n), *reversed = counting(n), *same = counting(n);
        OK(KERNEL("move", ARG_ARRAY("y", make_slice(up, 1, n)), ARG_ARRAY("x", make_slice(up, 0, n - 1))));
        OK(KERNEL("move", ARG_ARRAY("y", make_slice(down, 0, n - 1)),
                  ARG_ARRAY("x", make_slice(down, 1, n))));
        OK(KERNEL("reverse", ARG_ARRAY("y", reversed), ARG_ARRAY("x", reversed)));
        OK(KERNEL("write_then_read", ARG_ARRAY("y", same), ARG_ARRAY("x", same)));
        EXPECT_EACH(up, int32_t, MAX(i - 1, 0));
        EXPECT_EACH(down, int32_t, MIN(i + 1, n - 1));
        EXPECT_EACH(reversed, int32_t, n - 1 - i);
        EXPECT_EACH(same, int32_t, i - 1);

        OK(KERNEL("count_into_input", ARG_ARRAY("x", reversed), ARG_ARRAY("counts", reversed)));
        EXPECT_EACH(reversed, int32_t, 1);
    }
}

DEVICE_TEST(arrays, two_writable_names_for_one_array) {
    pp_array *a = counting(5000), *b = counting(5000);
    OK(KERNEL("two_names", ARG_ARRAY("a", a), ARG_ARRAY("b", b)));
    EXPECT_EACH(a, int32_t, 5);
    EXPECT_EACH(b, int32_t, i + 2);
    OK(KERNEL("two_names", ARG_ARRAY("a", a), ARG_ARRAY("b", a)));
    EXPECT_EACH(a, int32_t, 15);
}

DEVICE_TEST(arrays, rows_passed_to_a_function) {
    pp_array *y = counting_rows(300, 37);
    OK(KERNEL("add_first_row", ARG_ARRAY("y", y), ARG_ARRAY("x", y)));
    EXPECT_EACH(y, int32_t, i + (i / 37 + 1) * (i % 37));
}

DEVICE_TEST(arrays, a_race_leaves_a_written_value) {
    pp_array *y = ARRAY_OF(PP_I64, int64_t, 1, 2, 3);
    OK(KERNEL("race", ARG_RANGE(1000000), ARG_ARRAY("y", y)));
    EXPECT_ARRAY(y, int64_t, 7, 7, 3);
}

DEVICE_TEST(arrays, any_nonzero_byte_is_true) {
    pp_array *y = DIRTY(PP_I32, 1024);
    int64_t n;
    OK(KERNEL("count_flags", ARG_ARRAY("flags", ARRAY_WITH(PP_BOOL, uint8_t, 1024, i)), ARG_ARRAY("y", y),
              ARG_RESULT("n", &n)));
    EXPECT_EACH(y, int32_t, i % 256 ? 5 : 2);
    cr_assert_eq(n, 1020);
}

DEVICE_TEST(arrays, what_is_not_written_is_kept) {
    enum { N = 5001 };
    pp_array *y[] = {DIRTY(PP_I32, N), DIRTY("{a:i32,b:i32}", N), DIRTY("vec<i32,2>", N), DIRTY(PP_I32, N),
                     DIRTY(PP_I32, N), DIRTY(PP_I32, N),          DIRTY(PP_I32, N)};
    OK(KERNEL("write_some", ARG_ARRAY("branch", y[0]), ARG_ARRAY("field", y[1]), ARG_ARRAY("lane", y[2]),
              ARG_ARRAY("loop", y[3]), ARG_ARRAY("operand", y[4]), ARG_ARRAY("chosen", y[5]),
              ARG_ARRAY("late", y[6])));
    for (size_t k = 0; k < G_N_ELEMENTS(y); k++)
        EXPECT_EACH(y[k], int32_t, i % 2 ? 1 : DIRT);

    pp_array *longer = DIRTY(PP_I32, N);
    OK(KERNEL("move", ARG_BOX(1, (int64_t[]){3}, (int64_t[]){N - 2}), ARG_ARRAY("y", longer),
              ARG_ARRAY("x", counting(N))));
    EXPECT_EACH(longer, int32_t, i >= 3 && i < N - 2 ? i : DIRT);
}

DEVICE_TEST(arrays, an_index_sees_its_own_writes) {
    pp_array *y = DIRTY(PP_I32, 5001);
    OK(KERNEL("read_back", ARG_ARRAY("y", y), ARG_ARRAY("pairs", DIRTY(PP_I32, 10002)), ARG_INT("zero", 0)));
    EXPECT_EACH(y, int32_t, i + 1);
    OK(KERNEL("read_back_local", ARG_ARRAY("y", dirty(y)), ARG_INT("zero", 0)));
    EXPECT_EACH(y, int32_t, i + 1);
}

DEVICE_TEST(arrays, subscripts_wrap_like_any_integer) {
    pp_array *y = DIRTY(PP_I32, 5001);
    OK(KERNEL("wrapping", ARG_ARRAY("y", y), ARG_ARRAY("x", counting(5001)),
              ARG_INT("big", INT64_C(1) << 32)));
    EXPECT_EACH(y, int32_t, 3 * i + i % 256);
}

// Too large for the cache, so that they are written past it. The first column is left out.
DEVICE_TEST(arrays, large_outputs) {
    enum { ROWS = 1501, WIDTH = 1403 };
    pp_array *a = DIRTY(PP_I32, ROWS, WIDTH), *b = DIRTY(PP_U8, ROWS, WIDTH);
    pp_array *c = make_shaped("vec<f32,3>", 2, (int64_t[]){ROWS, WIDTH}, NULL);
    OK(KERNEL("large_outputs", ARG_BOX(2, ((int64_t[]){0, 1}), ((int64_t[]){ROWS, WIDTH})), ARG_ARRAY("a", a),
              ARG_ARRAY("b", b), ARG_ARRAY("c", c)));
    EXPECT_EACH(a, int32_t, i % WIDTH ? i : DIRT);
    EXPECT_EACH(b, uint8_t, i % WIDTH ? i : DIRT);
    EXPECT_EACH(c, float, i / 3 % WIDTH ? i / 3 % 1000 : 0);
}

DEVICE_TEST(arrays, an_offset_from_a_large_value) {
    pp_array *y = DIRTY(PP_I32, 5000);
    OK(KERNEL("shifted", ARG_ARRAY("y", y), ARG_ARRAY("x", counting(5001))));
    EXPECT_EACH(y, int32_t, i + 1);
}
