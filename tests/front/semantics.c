// C's rules, end to end. Each paragraph of semantics.txt is statements that assert what they should give.
// They use `one`, a parameter, to keep their arithmetic from being done while checking.
#include "tests/front/front.h"
#include "tests/support/harness.h"

// Every paragraph stays on its own line numbers, so that a failure points into the file.
static char *semantics_between(const char *start, const char *end) {
    g_auto(GStrv) paragraphs = read_paragraphs("tests/front/semantics.txt");
    g_autofree char *blocks = g_strjoinv("\n} {\n", paragraphs);
    return g_strdup_printf("%s {%s\n} %s", start, blocks, end);
}

static void expect_all_to_hold(const char *start, const char *end) {
    g_autofree char *source = semantics_between(start, end);
    int reached = 0;
    OK(RUN(source, NULL, ARG_INT("given", 1), ARG_RESULT("reached", &reached)));
    cr_assert_eq(reached, 1);
}

#define LAUNCH_ONCE "reached += 1; } graph g(int given, out int reached) { k[1](given, reached); }"

DEVICE_TEST(semantics, in_a_kernel) {
    expect_all_to_hold("kernel k(index i, int one, reduce(+) int reached) {", LAUNCH_ONCE);
}

CPU_TEST(semantics, with_constants_folded) {
    expect_all_to_hold("kernel k(index i, int given, reduce(+) int reached) { const int one = 1;",
                       LAUNCH_ONCE);
}

CPU_TEST(semantics, in_a_graph) {
    expect_all_to_hold("graph g(int given, out int reached) { int one = given;", "reached = 1; }");
}

DEVICE_TEST(semantics, functions_take_values_and_arrays) {
    const char *source =
        "kernel k(index i, int y[][]) {\n"
        "    int own[2][2] = {{1, 2}, {3, 4}};\n"
        "    box<int> b = {5};\n"
        "    bump(own[1]); bump(y[i]); change(b);\n"
        "    y[i][1] = total(own[1]) + total(primes) + open(b) + power<3>(2) + nothing();\n"
        "}\n"
        "const int primes[] = {2, 3, 5};\n"
        "struct box<T> { T value; };\n"
        "void bump(int a[2]) { a[0] += 10; }\n"
        "void change(box<int> b) { b.value = 0; }\n"
        "int nothing(void);\n"
        "static inline int nothing(void) {}\n"
        "T open<T>(box<T> b) { return b.value; }\n"
        "T total<T>(T a[]) { T sum; for (int k = 0; k < len(a); k++) sum += a[k]; return sum; }\n"
        "int power<int N>(int a) { static if (N) return a * power<N - 1>(a); else return 1; }";
    pp_array *y = make_shaped(PP_I32, 2, (int64_t[]){2, 2}, NULL);
    OK(RUN(source, "k", ARG_ARRAY("y", y)));
    EXPECT_ARRAY(y, int32_t, 10, 40, 10, 40);
}

DEVICE_TEST(semantics, a_graph_passes_tables_and_initialized_arrays) {
    long total = 0;
    OK(RUN("const int table[] = {1, 2, 3};\n"
           "graph g(int a = 4, out long total) {\n"
           "    int m[2][2] = {{a, 10}, {100}};\n"
           "    long first, second;\n"
           "    sum(table, first); sum(m, second);\n"
           "    total = first + second;\n"
           "}",
           NULL, ARG_RESULT("total", &total)));
    cr_assert_eq(total, 120);
}

DEVICE_TEST(semantics, printf_formats_as_in_c) {
    const char *text;
    OK(RUN("kernel k(index i, int a) {\n"
           "    printf(\"%d|%5ld|%-4x|%u|%c|%.2f|%g|\", a, 1L << 40, 255, a, 'z', 1.f / 3, -NAN);\n"
           "    printf(\"%-4s|%.2s|100%%\" \"\\n\", \"%d\", \"abc\");\n"
           "}",
           NULL, ARG_INT("a", -2), ARG_RANGE(1), ARG_PRINTED(&text)));
    cr_assert_str_eq(text, "-2|1099511627776|ff  |4294967294|z|0.33|nan|%d  |ab|100%\n");
}

DEVICE_TEST(semantics, a_constant_that_faults_does_so_only_when_it_runs) {
    const char *source =
        "kernel k(index i, int a) { int t[2]; if (a == 1) a = 1 / 0; if (a == 2) t[2] = 1; }";
    OK(RUN(source, NULL, ARG_INT("a", 0), ARG_RANGE(1)));
    FAILS(RUN(source, NULL, ARG_INT("a", 1), ARG_RANGE(1)), PP_EFAULT, "division by zero");
    FAILS(RUN(source, NULL, ARG_INT("a", 2), ARG_RANGE(1)), PP_EFAULT, "index 2");
}

// These are small enough to be inlined.
DEVICE_TEST(semantics, functions_that_take_arrays_evaluate_their_arguments_once_and_in_order) {
    const char *source = "int at(const int x[], long k) { if (k < 0) return -1; else if (k >= len(x)) return "
                         "-2; return x[k]; }\n"
                         "int later(const int x[], long k) { long first = k++; k++; long second = k; k = 0; "
                         "return x[first] * 10 + at(x, second); }\n"
                         "int count(int y[]) { int calls; calls++; return y[0] += calls; }\n"
                         "int twice(const int x[], int a, long k) { if (k) return a + a + x[k]; }\n"
                         "void put(int y[], long k, int v) { y[k] = v; }\n"
                         "kernel k(index i, const int x[], int y[]) {\n"
                         "    long k = 0;\n"
                         "    put(y, 1, at(x, i - 1) * 100 + at(x, i + 4) * 10 + at(x, i));\n"
                         "    put(y, 2, later(x, k) + k);\n"
                         "    put(y, 3, twice(x, count(y), 1) + twice(x, count(y), 0));\n"
                         "    while (count(y) < 5) k++;\n"
                         "    put(y, k + 2, k++);\n"
                         "}";
    pp_array *y = make_array(PP_I32, 5, NULL);
    OK(RUN(source, NULL, ARG_ARRAY("x", ARRAY_OF(PP_I32, int32_t, 1, 2, 3, 4)), ARG_ARRAY("y", y),
           ARG_RANGE(1)));
    EXPECT_ARRAY(y, int32_t, 5, -119, 13, 4, 2);
}
