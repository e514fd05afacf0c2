// A graph gives the result of the sequential program that it reads as.
#include "tests/graph/common.h"

GRAPH_TEST(control, loops_and_branches_on_results) {
    int64_t turns, sum;
    pp_array *x = LONGS(1, 2, 3);
    OK(RUN(KERNELS "graph g(long x[], long limit = 100, out long turns, out long sum) {\n"
                   "    do { if (sum % 2) add(x, 1); else add(x, sum + 1); total(x, sum); turns++; }\n"
                   "    while (sum < limit);\n"
                   "}",
           NULL, ARG_ARRAY("x", x), ARG_RESULT("turns", &turns), ARG_RESULT("sum", &sum)));
    cr_assert(turns == 5 && sum == 219, "%ld turns, to %ld", turns, sum);
    EXPECT_LONGS(x, 72, 73, 74);
}

CPU_TEST(control, statements) {
    int64_t s;
    OK(RUN("const long table[3] = {10, 20, 30};\n"
           "struct pair { long a; int b[2]; };\n"
           "graph g(out long s) {\n"
           "    for (long k = 0; k < 9; k++) {\n"
           "        long fresh; fresh++;\n"
           "        if (k == 1) continue;\n"
           "        if (k == 5) break;\n"
           "        switch (k) { case 0: s += fresh; case 2: s += table[k]; break; default: s += 100; }\n"
           "    }\n"
           "    pair p; p.b[s % 2] = 7; p.a = s++ + s;\n"
           "    s = p.a * 10 + p.b[1];\n"
           "    if (s > 0) return;\n"
           "    s = 0;\n"
           "}",
           NULL, ARG_RESULT("s", &s)));
    cr_assert_eq(s, (241 + 242) * 10 + 7, "%ld", s);
}

GRAPH_TEST(control, elements) {
    pp_array *y = LONGS(1, 2, 3, 4);
    OK(RUN(KERNELS "graph g(long y[]) {\n"
                   "    total(y[0:3], y[y[0]]);\n"
                   "    long k = 2;\n"
                   "    y[k++] += y[1];\n"
                   "    y[0] = k < 4 && y[k] == 4 ? y[2]++ : y[99];\n"
                   "    add(y, y[0]);\n"
                   "}",
           NULL, ARG_ARRAY("y", y)));
    EXPECT_LONGS(y, 18, 15, 19, 13);
}

GRAPH_TEST(control, functions_and_atomics) {
    int64_t s;
    pp_array *y = LONGS(1, 2, 3);
    OK(RUN("long bump(long v[], long by) { v[0] += by; return v[0] * len(v); }\n"
           "struct box { long v[2]; };\n"
           "graph g(long y[], out long s) {\n"
           "    box b;\n"
           "    s = bump(y[1:], 5) + bump(b.v, 3) + b.v[0];\n"
           "    s += atomic_fetch_add(y[2], s);\n"
           "}",
           NULL, ARG_ARRAY("y", y), ARG_RESULT("s", &s)));
    cr_assert_eq(s, 26);
    EXPECT_LONGS(y, 1, 7, 26);
}

GRAPH_TEST(control, a_function_takes_arrays_by_reference) {
    pp_array *x = LONGS(1, 2, 3, 4);
    OK(RUN("void spread(const long a[], long b[]) { for (int k = 1; k < len(b); k++) b[k] = a[k - 1]; }\n"
           "graph g(long x[]) { spread(x[0:3], x[0:3]); spread(x[2:], x[1:3]); }",
           NULL, ARG_ARRAY("x", x)));
    EXPECT_LONGS(x, 1, 1, 1, 4);
}

GRAPH_TEST(control, ranges_rows_and_empty_parts) {
    int64_t s;
    pp_array *m = make_shaped(PP_I64, 2, (int64_t[]){3, 3}, NULL);
    OK(RUN(KERNELS "kernel mark(index i, index j, long m[][]) { m[i][j] = 10 * i + j; }\n"
                   "graph g(long m[][], out long s) {\n"
                   "    mark[1:3, 1:len(m, 1)](m);\n"
                   "    add(m[0], 5); add[1](m[2], 7); add(m[1][3:], 9); add[2:1](m[1], 9);\n"
                   "    s = 4; total(m[0][1:1], s);\n"
                   "}",
           NULL, ARG_ARRAY("m", m), ARG_RESULT("s", &s)));
    cr_assert_eq(s, 0);
    EXPECT_LONGS(m, 5, 5, 5, 0, 11, 12, 7, 21, 22);
}

GRAPH_TEST(control, sizes_from_results) {
    pp_array *y, *grown;
    OK(RUN(KERNELS
           "graph fit(const long x[], out long y[1]) { long n; total(x, n); resize(y, n); add(y, n); }\n"
           "graph g(const long x[], out long y[9], out long grown[0]) {\n"
           "    fit(x, y);\n"
           "    resize(y, 2); resize(y, 4);\n"
           "    for (long k = 0; k < 6; k++) { resize(grown, k + 1); grown[k] = k + 1; }\n"
           "    resize(grown, 4); resize(grown, 5);\n"
           "}",
           NULL, ARG_ARRAY("x", LONGS(1, 2)), ARG_RESULT_ARRAY("y", &y), ARG_RESULT_ARRAY("grown", &grown)));
    EXPECT_LONGS(y, 3, 3, 0, 0);
    EXPECT_LONGS(grown, 1, 2, 3, 4, 0);
}

GRAPH_TEST(control, an_out_array_starts_at_zero_and_spares_its_input) {
    pp_array *x = LONGS(1, 2), *z = LONGS(8, 9);
    OK(RUN(KERNELS "graph f(const long x[], out long y[len(x)]) { add(y, 1); add(y, x[1]); }\n"
                   "graph g(long x[], long z[]) { f(x, z); f(x, x); }",
           NULL, ARG_ARRAY("x", x), ARG_ARRAY("z", z)));
    EXPECT_LONGS(z, 3, 3);
    EXPECT_LONGS(x, 3, 3);
}

GRAPH_TEST(control, swaps_reach_the_caller) {
    pp_array *a = LONGS(1, 2), *b = LONGS(3, 4), *y;
    OK(RUN(KERNELS
           "graph step(long v[]) { long next[len(v)]; twice(v, next); swap(v, next); }\n"
           "graph g(long a[], long b[], out long y[2]) { step(a); swap(a, b); add(y, 7); swap(y, a); }",
           NULL, ARG_ARRAY("a", a), ARG_ARRAY("b", b), ARG_RESULT_ARRAY("y", &y)));
    EXPECT_LONGS(a, 7, 7);
    EXPECT_LONGS(b, 2, 4);
    EXPECT_LONGS(y, 3, 4);
}

GRAPH_TEST(control, a_const_argument_shows_the_values_from_before) {
    pp_array *x = LONGS(1, 2, 3, 4);
    OK(RUN(KERNELS
           "kernel tally(index i, const long x[], reduce(+) long bins[]) { bins[x[i] % 2] += x[i]; }\n"
           "graph g(long x[]) { shift(x, x); twice(x[0:3], x[1:4]); tally(x, x[0:2]); }",
           NULL, ARG_ARRAY("x", x)));
    EXPECT_LONGS(x, 20, 0, 6, 8);
}

GRAPH_TEST(control, scans_that_feed_scans) {
    int64_t a, b, c, r;
    const char *printed;
    pp_array *y = LONGS(9, 1, 1, 1, 1);
    OK(RUN("kernel k(index i, long y[], scan(+) long a, scan(+) long b, scan(+) long c, reduce(+) long r) {\n"
           "    r += 1;\n"
           "    long first = inclusive(a, y[i]);\n"
           "    long second = inclusive(b, first);\n"
           "    y[i] = exclusive(c, second) + first;\n"
           "    if (i == 1) printf(\"once\");\n"
           "}",
           NULL, ARG_ARRAY("y", y), ARG_BOX(1, (int64_t[]){1}, (int64_t[]){5}), ARG_RESULT("a", &a),
           ARG_RESULT("b", &b), ARG_RESULT("c", &c), ARG_RESULT("r", &r), ARG_PRINTED(&printed)));
    cr_assert(a == 4 && b == 10 && c == 20 && r == 4);
    cr_assert_str_eq(printed, "once");
    EXPECT_LONGS(y, 9, 1, 3, 7, 14);
}

GRAPH_TEST(control, output_is_in_the_order_of_the_program) {
    const char *printed;
    FAILS(RUN(KERNELS "kernel say(index i, long v) { printf(\"k%ld \", v); }\n"
                      "graph g(long x[]) {\n"
                      "    long s; total(x, s);\n"
                      "    printf(\"%ld \", s); say[1](s); printf(\"then \");\n"
                      "    assert(s < 0, \"too large\"); printf(\"never\");\n"
                      "}",
              NULL, ARG_ARRAY("x", LONGS(1, 2)), ARG_PRINTED(&printed)),
          PP_EFAULT, "too large");
    cr_assert_str_eq(printed, "3 k3 then ");
}

CPU_TEST(control, faults_name_their_cause) {
    static const char *const cases[][2] = {
        {"x[2] = 1;", "in g: index 2 is out of range for x, which has length 2"},
        {"add(x[1:3], 1);", "slice 1:3 is out of range for x"},
        {"long t[x[0] - 5];", "t cannot have the length -4"},
        {"long t[3]; swap(t, x);", "t and x differ in shape"},
        {"long s; total(x, s); s = 1 / (s - 3);", "in g: integer division by zero"},
        {"long t[3];\n  copy(x, t);", "test.pp:7:3: in copy: "},
        {"\n scatter(x, x, x);", "test.pp:7:2: in scatter: index 2"},
        {"three(x);", "y has length 3, but the array passed for it has 2"},
        {"long t[len(x)]; poke(t, 2);", "in poke: index 2"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autofree char *source =
            g_strconcat(KERNELS "graph three(out long y[3]) {} graph g(long x[]) {", cases[k][0], "}", NULL);
        FAILS(RUN(source, NULL, ARG_ARRAY("x", LONGS(1, 2))), PP_EFAULT, cases[k][1]);
    }
    FAILS(RUN("graph g(long n) { double t[n][n]; }", NULL, ARG_INT("n", 1 << 30)), PP_ELIMIT, "t would take");
}

CPU_TEST(control, arguments_are_checked) {
    const char *source = "kernel k(index i, const float2 x[], i8 a, float b = 2, reduce(+) float s) {\n"
                         "    s += x[i].y * a * b;\n"
                         "}";
    pp_array *pairs = make_shaped(PP_F32, 2, (int64_t[]){2, 2}, (float[]){1, 2, 3, 4});
    float s;
    OK(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_FLOAT("a", 3), ARG_RESULT("s", &s)));
    cr_assert_eq(s, 36);
    OK(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_INT("a", 1), ARG_FLOAT("b", 0.1)));
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs)), PP_EINVAL, "'a' needs a value");
    FAILS(RUN(source, NULL, ARG_INT("a", 1)), PP_EINVAL, "'x' needs an array");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_INT("a", 128)), PP_EINVAL, "i8, which cannot hold");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_INT("a", 1), ARG_FLOAT("b", 1e300)), PP_EINVAL,
          "cannot hold");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_INT("a", 1), ARG_VALUE("b", PP_F64, &(double){0.1})),
          PP_EINVAL, "cannot hold");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", LONGS(1))), PP_EINVAL, "an array of vec<f32,2>, not i64");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_INT("a", 1), ARG_INT("s", 1)), PP_EINVAL,
          "is a result");
    FAILS(RUN(source, NULL, ARG_ARRAY("x", pairs), ARG_RANGE(1, 1)), PP_EINVAL, "1, not 2");
    FAILS(RUN("kernel k(index i) {}", NULL, ARG_PRINTED(&source)), PP_EINVAL, "needs a range");
    FAILS(RUN(KERNELS, "add", ARG_ARRAY("y", make_shaped(PP_I64, 2, (int64_t[]){1, 1}, NULL))), PP_EINVAL,
          "rank 1, not 2");
}

GRAPH_TEST(control, a_long_loop) {
    int64_t sum;
    OK(RUN(KERNELS "graph g(out long sum) {\n"
                   "    long x[2];\n"
                   "    for (long k = 0; k < 100000; k++) add(x, k);\n"
                   "    total(x, sum);\n"
                   "}",
           NULL, ARG_RESULT("sum", &sum)));
    cr_assert_eq(sum, INT64_C(100000) * 99999);
}

GRAPH_TEST(control, the_first_failure_in_the_program_is_the_one_reported) {
    FAILS(RUN(KERNELS
              "graph g(long x[]) { long t[2], s; total(x, s); poke(t, s); poke(x[1:], 9); x[8] = 0; }",
              NULL, ARG_ARRAY("x", LONGS(1, 2))),
          PP_EFAULT, "index 3");
}
