#include "tests/std/numbers.h"

#include <complex.h>

#define RESULT(pointer) ARG_RESULT("result", pointer)

static int64_t position(const char *operation, pp_array *x) {
    int64_t at;
    OK(RUN(NULL, operation, X(x), ARG_RESULT("at", &at)));
    return at;
}

static int64_t count_near(pp_array *x, double value, double tolerance) {
    int64_t n;
    OK(RUN(NULL, "count_near", X(x), ARG_FLOAT("value", value), ARG_FLOAT("tolerance", tolerance),
           ARG_RESULT("n", &n)));
    return n;
}

DEVICE_TEST(reduce, integers_accumulate_in_64_bits) {
    foreach(int64_t, n, LENGTHS) {
        g_autofree double *values = draw(n, -100, 127);
        int64_t sum = 0, squares = 0, sevens = 0, near = 0, got;
        int8_t low = INT8_MAX, high = INT8_MIN, got_low, got_high;
        for (int64_t i = 0; i < n; i++) {
            int8_t v = (int8_t)values[i];
            sum += v, squares += v * v, sevens += v == 7, near += abs(v + 90) <= 100;
            low = MIN(low, v), high = MAX(high, v);
        }
        pp_array *x = array_from(PP_I8, n, values);
        OK(RUN(NULL, "sum", X(x), RESULT(&got)));
        cr_assert_eq(got, sum);
        OK(RUN(NULL, "dot", X(x), Y(x), RESULT(&got)));
        cr_assert_eq(got, squares);
        OK(RUN(NULL, "count", X(x), ARG_INT("value", 7), ARG_RESULT("n", &got)));
        cr_assert_eq(got, sevens);
        cr_assert_eq(count_near(x, -90, 100), near);
        OK(RUN(NULL, "minmax", X(x), ARG_RESULT("low", &got_low), ARG_RESULT("high", &got_high)));
        cr_assert(got_low == low && got_high == high);
    }
    int64_t product;
    OK(RUN(NULL, "product", X(NUMBERS(PP_I32, 100000, -100000, 3)), RESULT(&product)));
    cr_assert_eq(product, -30000000000);
}

DEVICE_TEST(reduce, floats) {
    float got;
    OK(RUN(NULL, "minimum", X(NUMBERS(PP_F32, 3, -2, 5)), RESULT(&got)));
    cr_assert_eq(got, -2);
    OK(RUN(NULL, "maximum", X(NUMBERS(PP_F32, 3, NAN, 5)), RESULT(&got)));
    cr_assert(isnan(got));
    OK(RUN(NULL, "reduce<fmax>", X(NUMBERS(PP_F32, 3, NAN, 5)), RESULT(&got)));
    cr_assert_eq(got, 5);
    cr_assert_eq(count_near(NUMBERS(PP_F32, 1, 1.5, 1.75, NAN, 0.5), 1, 0.5), 3);
    cr_assert_eq(count_near(NUMBERS(PP_F32, INFINITY, -INFINITY, 1), INFINITY, 0.5), 1);

    // A running f16 sum of ones would stop at 2048.
    uint16_t half;
    OK(RUN(NULL, "sum", X(dirty(PP_F16, 4096)), RESULT(&half)));
    cr_assert_eq(half, 0x6c00);
    double wide;
    OK(RUN(NULL, "sum", X(NUMBERS(PP_F32, 0x1p30, 1)), ARG_TYPE("result", PP_F64), RESULT(&wide)));
    cr_assert_eq(wide, 0x1p30 + 1);
}

DEVICE_TEST(reduce, truth) {
    static const double tails[] = {0, 0.5};
    foreach(double, tail, tails) {
        bool got;
        OK(RUN(NULL, "all", X(NUMBERS(PP_F32, NAN, -1, tail)), RESULT(&got)));
        cr_assert_eq(got, tail != 0);
        OK(RUN(NULL, "any", X(NUMBERS(PP_F32, 0, -0.0, tail)), RESULT(&got)));
        cr_assert_eq(got, tail != 0);
    }
}

DEVICE_TEST(reduce, vectors_and_complex) {
    pp_array *points = make_array("vec<f32,3>", 3, (float[]){1, 2, 3, 1, 2, 4, 1, 2, 3});
    float sums[3], point[] = {1, 2, 3};
    OK(RUN(NULL, "sum", X(points), RESULT(&sums)));
    cr_assert(sums[0] == 3 && sums[1] == 6 && sums[2] == 10);
    int64_t n;
    OK(RUN(NULL, "count", X(points), ARG_VALUE("value", "vec<f32,3>", point), ARG_RESULT("n", &n)));
    cr_assert_eq(n, 2);
    OK(RUN(NULL, "count_near", X(points), ARG_VALUE("value", "vec<f32,3>", point), ARG_INT("tolerance", 1),
           ARG_RESULT("n", &n)));
    cr_assert_eq(n, 3);

    pp_array *z = ARRAY_OF(PP_C128, double complex, 1 + 2 * I, 3 * I);
    double complex square;
    OK(RUN(NULL, "dot", X(z), Y(z), RESULT(&square)));
    cr_assert(square == -12 + 4 * I);
}

DEVICE_TEST(reduce, takes_a_users_reducer) {
    int got;
    OK(RUN(LAST_REDUCER "graph g(const int x[], out int result) { reduce<last>(x, result); }", NULL,
           X(NUMBERS(PP_I32, 4, 0, 9, 0)), RESULT(&got)));
    cr_assert_eq(got, -9);
}

DEVICE_TEST(reduce, finds_the_first_extreme) {
    static const type_name types[] = {PP_I8, PP_U32, PP_F32, PP_F64};
    foreach(type_name, type, types) foreach(int64_t, n, LENGTHS) {
        g_autofree double *values =
            type[0] == 'u' ? draw(n, INT32_MAX - 50, INT32_MAX + 50L) : draw(n, -50, 50);
        int64_t lowest = n ? 0 : -1, highest = lowest;
        for (int64_t i = 0; i < n; i++) {
            lowest = values[i] < values[lowest] ? i : lowest;
            highest = values[i] > values[highest] ? i : highest;
        }
        pp_array *x = array_from(type, n, values);
        cr_assert_eq(position("argmin", x), lowest, "%s, %ld", type, n);
        cr_assert_eq(position("argmax", x), highest, "%s, %ld", type, n);
    }
}

DEVICE_TEST(reduce, the_first_nan_is_the_extreme_and_zeros_tie) {
    static const type_name types[] = {PP_F32, PP_F64}, operations[] = {"argmin", "argmax"};
    foreach(type_name, type, types) foreach(type_name, operation, operations) {
        cr_assert_eq(position(operation, NUMBERS(type, -INFINITY, INFINITY, -NAN, NAN)), 2);
        cr_assert_eq(position(operation, NUMBERS(type, 0.0, -0.0)), 0);
        cr_assert_eq(position(operation, NUMBERS(type, -0.0, 0.0)), 0);
        cr_assert_eq(position(operation, NUMBERS(type, INFINITY, INFINITY)), 0);
    }
}

DEVICE_TEST(reduce, refuses_bad_arguments) {
    pp_array *x = NUMBERS(PP_I8, 1, 2);
    FAILS(RUN(NULL, "dot", X(x), Y(dirty(PP_I8, 3))), PP_EFAULT, "x and y differ in length");
    FAILS(RUN(NULL, "count_near", X(x), ARG_INT("value", 1), ARG_INT("tolerance", -1)), PP_EFAULT,
          "tolerance must be");
    g_autofree double *values = draw(200, 1, 9);
    values[199] = 0;
    FAILS(RUN(NULL, "argmin", X(array_from(PP_I8, 200, values)), ARG_TYPE("at", PP_I8)), PP_EFAULT,
          "does not fit");
}
