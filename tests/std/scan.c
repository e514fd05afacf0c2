#include "tests/std/numbers.h"

#define N(pointer) ARG_RESULT("n", pointer)

DEVICE_TEST(scan, running_sums) {
    static const type_name types[][2] = {{PP_I8, PP_I32}, {PP_F64, PP_F64}, {PP_F16, PP_F16}};
    for (size_t k = 0; k < G_N_ELEMENTS(types); k++)
        foreach(int64_t, n, LENGTHS) {
            g_autofree double *values = draw(n, -90, 100), *sums = draw(n, 0, 0);
            for (int64_t i = 0; i < n; i++)
                sums[i + 1] = sums[i] + values[i];
            pp_array *x = array_from(types[k][0], n, values);
            for (int64_t extra = 0; extra <= 1; extra++) {
                pp_array *y = dirty(types[k][1], n + extra);
                OK(RUN(NULL, "exclusive_scan", X(x), Y(y)));
                EXPECT_VALUES(y, n + extra, sums);
            }
            pp_array *y = dirty(types[k][1], n);
            OK(RUN(NULL, "inclusive_scan", X(x), Y(y)));
            EXPECT_VALUES(y, n, sums + 1);
        }
}

DEVICE_TEST(scan, in_place) {
    foreach(int64_t, n, LENGTHS) {
        g_autofree double *expected = draw(n, 0, 0);
        pp_array *y = dirty(PP_I32, n + 1);
        for (int64_t i = 0; i <= n; i++)
            expected[i] = i;
        OK(RUN(NULL, "exclusive_scan", X(make_slice(y, 0, n)), Y(y)));
        EXPECT_VALUES(y, n + 1, expected);
    }
    pp_array *x = NUMBERS(PP_I32, 2, 1, 5, 3);
    OK(RUN(NULL, "inclusive_scan<max>", X(x), Y(x)));
    EXPECT_NUMBERS(x, 2, 2, 5, 5);
}

DEVICE_TEST(scan, final_applies_to_the_total_alone) {
    pp_array *y = dirty(PP_I32, 4);
    OK(RUN(LAST_REDUCER "graph g(const int x[], int y[]) { exclusive_scan<last>(x, y); }", NULL,
           X(NUMBERS(PP_I32, 4, 0, 9)), Y(y)));
    EXPECT_NUMBERS(y, 0, 4, 4, -9);
}

DEVICE_TEST(scan, compacts) {
    foreach(int64_t, n, LENGTHS) {
        g_autofree double *values = draw(n, 2, 1000), *keep = draw(n, 0, 1), *expected = draw(n, 1, 1);
        int64_t kept = 0, got;
        for (int64_t i = 0; i < n; i++)
            if (keep[i] != 0)
                expected[kept++] = values[i];
        pp_array *x = array_from(PP_F32, n, values), *flags = array_from(PP_BOOL, n, keep),
                 *y = dirty(PP_F32, n);
        OK(RUN(NULL, "compact", X(x), ARG_ARRAY("keep", flags), Y(y), N(&got)));
        cr_assert_eq(got, kept);
        EXPECT_VALUES(y, n, expected);
        OK(RUN(NULL, "compact", X(x), ARG_ARRAY("keep", flags), Y(make_slice(x, 0, kept))));
        EXPECT_VALUES(x, kept, expected);
    }
}

DEVICE_TEST(scan, works_on_runs) {
    static const int64_t mean_runs[] = {1, 3, 5000};
    foreach(int64_t, mean, mean_runs) foreach(int64_t, n, LENGTHS) {
        g_autofree double *keys = draw(n, 1, mean), *values = draw(n, 0, 100);
        g_autofree double *firsts = draw(n, 0, 0), *sums = draw(n, 0, 0);
        int64_t runs = 0, got;
        for (int64_t i = 0; i < n; i++) {
            runs += i == 0 || keys[i] == 1;
            firsts[runs - 1] = keys[i] = (double)(runs % 3);
            sums[runs - 1] += values[i];
        }
        pp_array *x = array_from(PP_I16, n, keys), *out = dirty(PP_I16, runs), *y = dirty(PP_I64, runs);
        OK(RUN(NULL, "unique", X(x), Y(out), N(&got)));
        cr_assert_eq(got, runs);
        EXPECT_VALUES(out, runs, firsts);

        out = dirty(PP_I16, runs);
        OK(RUN(NULL, "reduce_by_key", ARG_ARRAY("keys", x), X(array_from(PP_U8, n, values)),
               ARG_ARRAY("out_keys", out), Y(y), N(&got)));
        cr_assert_eq(got, runs);
        EXPECT_VALUES(out, runs, firsts);
        EXPECT_VALUES(y, runs, sums);
    }
}

DEVICE_TEST(scan, runs_follow_equality) {
    pp_array *keys = NUMBERS(PP_F32, -0.0, 0.0, NAN, NAN, 2, 2), *out = dirty(PP_F32, 4),
             *y = dirty(PP_I32, 4);
    OK(RUN(NULL, "unique", X(keys), Y(out)));
    EXPECT_NUMBERS(out, -0.0, NAN, NAN, 2);
    OK(RUN(LAST_REDUCER "graph g(const float keys[], const int x[], float firsts[], int y[], out long n) {\n"
                        "    reduce_by_key<last>(keys, x, firsts, y, n);\n"
                        "}",
           NULL, ARG_ARRAY("keys", keys), X(NUMBERS(PP_I32, 1, 2, 0, 4, 5, 0)), ARG_ARRAY("firsts", out),
           Y(y)));
    EXPECT_NUMBERS(out, -0.0, NAN, NAN, 2);
    EXPECT_NUMBERS(y, -2, 0, -4, -5);
}

DEVICE_TEST(scan, refuses_wrong_lengths) {
    pp_array *x = NUMBERS(PP_F32, 1, 2, 3);
    FAILS(RUN(NULL, "exclusive_scan", X(x), Y(dirty(PP_F32, 5))), PP_EFAULT, "or one more");
    FAILS(RUN(NULL, "exclusive_scan", X(x), Y(dirty(PP_F32, 2))), PP_EFAULT, "or one more");
    FAILS(RUN(NULL, "inclusive_scan", X(x), Y(dirty(PP_F32, 4))), PP_EFAULT, "x and y differ");
    FAILS(RUN(NULL, "compact", X(x), ARG_ARRAY("keep", dirty(PP_BOOL, 4)), Y(dirty(PP_F32, 3))), PP_EFAULT,
          "x and keep differ");
    FAILS(RUN(NULL, "compact", X(x), ARG_ARRAY("keep", dirty(PP_BOOL, 3)), Y(dirty(PP_F32, 2))), PP_EFAULT,
          "index 2 ");
    FAILS(RUN(NULL, "unique", X(x), Y(dirty(PP_F32, 2))), PP_EFAULT, "index 2 ");
    FAILS(RUN(NULL, "reduce_by_key", ARG_ARRAY("keys", dirty(PP_I16, 2)), X(dirty(PP_U8, 3)),
              ARG_ARRAY("out_keys", dirty(PP_I16, 3)), Y(dirty(PP_I64, 3))),
          PP_EFAULT, "keys and x differ");
}
