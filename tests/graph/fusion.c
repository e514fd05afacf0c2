// What is fused, and why the rest is not.
#include "tests/graph/common.h"

static json_object *explain_body(const char *body, pp_array *x, pp_job **job) {
    g_autofree char *source = g_strconcat(
        KERNELS "kernel running(index i, long y[], scan(+) long s) { y[i] = inclusive(s, y[i]); }\n"
                "graph g(long x[], out long s) { long t[len(x)], u[len(x)];",
        body, "}", NULL);
    pp_call *call = call_of(program_of(source), NULL);
    OK(pp_call_set_array(call, "x", x));
    return explained(call, job);
}

GRAPH_TEST(fusion, six_steps_take_one_pass) {
    pp_call *call =
        call_of(program_of(KERNELS "graph g(const long x[], out long s, out long squares, out long low,\n"
                                   "        out long high, out long n) {\n"
                                   "    long t[len(x)];\n"
                                   "    twice(x, t); sum(t, s); dot(t, t, squares);\n"
                                   "    minimum(t, low); maximum(t, high); count(t, 4, n);\n"
                                   "}"),
                NULL);
    OK(pp_call_set_array(call, "x", LONGS(2, -1, 2, 5)));
    for (int fused = 0; fused < 2; fused++) {
        pp_job *job;
        pp_call_set_fusion(call, fused);
        json_object *root = explained(call, &job);
        cr_assert(result_of(job, "s") == 16 && result_of(job, "squares") == 136 &&
                  result_of(job, "low") == -2 && result_of(job, "high") == 10 && result_of(job, "n") == 2);
        EXPECT_AT(root, "/steps/0/stages/5/name", fused ? "count" : "");
        EXPECT_AT(root, "/totals/bytes_read", fused ? "32" : "192");
        EXPECT_AT(root, "/totals/bytes_written", fused ? "0" : "32");
        json_object_put(root);
    }
}

GRAPH_TEST(fusion, flag_scan_and_scatter_are_one_kernel) {
    pp_call *call = call_of(
        program_of("kernel flag(index i, const long x[], long keep[]) { keep[i] = x[i] > 0; }\n"
                   "kernel place(index i, const long x[], const long keep[], const long at[], long y[]) {\n"
                   "    if (keep[i]) y[at[i]] = x[i];\n"
                   "}\n"
                   "graph g(const long x[], long y[]) {\n"
                   "    long keep[len(x)], at[len(x)];\n"
                   "    flag(x, keep); exclusive_scan(keep, at); place(x, keep, at, y);\n"
                   "}"),
        NULL);
    pp_array *y = LONGS(0, 0, 0);
    pp_job *job;
    OK(pp_call_set_array(call, "x", LONGS(3, -1, 4, -1, 5)));
    OK(pp_call_set_array(call, "y", y));
    json_object *root = explained(call, &job);
    EXPECT_LONGS(y, 3, 4, 5);
    EXPECT_AT(root, "/totals/steps", "1");
    EXPECT_AT(root, "/totals/bytes_written", "24");
    json_object_put(root);
}

GRAPH_TEST(fusion, a_temporary_that_fuses_away_takes_no_memory) {
    int64_t s;
    const char *source = "struct wide { long v[8]; };\n"
                         "kernel make(index i, wide t[]) { t[i] = (wide){{1}}; }\n"
                         "kernel use(index i, const wide t[], reduce(+) long s) { s += t[i].v[0]; }\n"
                         "graph g(out long s) { wide t[1L << 40]; make[999](t); use[999](t, s); }";
    OK(RUN(source, NULL, ARG_RESULT("s", &s)));
    cr_assert_eq(s, 999);
}

CPU_TEST(fusion, a_launch_moves_past_independent_ones) {
    pp_job *job;
    json_object *root =
        explain_body("twice(x, t); add(u[1:], 1); total(t, s); x[0] = u[1];", LONGS(1, 2), &job);
    EXPECT_AT(root, "/steps/0/stages/1/name", "total");
    EXPECT_AT(root, "/steps/1/after/0", "");
    cr_assert_eq(result_of(job, "s"), 6);
    json_object_put(root);
}

CPU_TEST(fusion, says_why_steps_stay_apart) {
    static const char *const cases[][2] = {
        {"twice(x, t); shift(u, t);", "one index uses what another writes"},
        {"twice(x, t); total(t[1:], s);", "their ranges differ"},
        {"total(x, s); add(x, s);", "it waits for that step to finish"},
        {"running(x, s); running(x, s);", "both scan"},
        {"for (int k = 0; k < 2; k++) add(x, k);", "they are turns of one loop"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        pp_job *job;
        json_object *root = explain_body(cases[k][0], LONGS(1, 2), &job);
        EXPECT_AT(root, "/steps/1/apart/why", cases[k][1]);
        EXPECT_AT(root, "/steps/1/after/0", "0");
        json_object_put(root);
    }
}

CPU_TEST(fusion, shows_the_copy_that_an_overlap_takes) {
    pp_job *job;
    json_object *root = explain_body("shift(x, x);", LONGS(1, 2), &job);
    EXPECT_AT(root, "/steps/0/why", "a const argument overlaps one that is written");
    json_object_put(root);
}

CPU_TEST(fusion, parts_that_do_not_overlap_are_independent) {
    pp_job *job;
    json_object *root =
        explain_body("add[0:2](x, 1); add[2:3](x, 1); add(x[3:], 1); total(x, s);", LONGS(0, 0, 0, 0), &job);
    EXPECT_AT(root, "/steps/1/after/0", "");
    EXPECT_AT(root, "/steps/2/after/0", "");
    cr_assert_str_neq(text_at(root, "/steps/3/after/2"), "");
    json_object_put(root);
}

GRAPH_TEST(fusion, hides_no_fault) {
    FAILS(RUN("kernel divide(index i, const long x[], long y[]) { y[i] = 1 / x[i]; }\n"
              "graph g(const long x[], out long s) { long unused[len(x)]; divide(x, unused); sum(x, s); }",
              NULL, ARG_ARRAY("x", LONGS(1, 0))),
          PP_EFAULT, "in divide: integer division by zero");
}

GRAPH_TEST(fusion, an_endless_loop_hides_no_earlier_fault) {
    FAILS(RUN("kernel check(index i, const long next[]) { assert(next[i] > i, \"cycle\"); }\n"
              "kernel walk(index i, const long next[], long d[]) { for (long k = i; k >= 0; k = next[k]) "
              "d[i]++; }\n"
              "graph g(const long next[], out long d[len(next)]) { check(next); walk(next, d); }",
              NULL, ARG_ARRAY("next", LONGS(1, 2, 1))),
          PP_EFAULT, "cycle");
    FAILS(RUN(KERNELS "graph g(long x[], out long n) { poke(x, 5); while (true) n++; }", NULL,
              ARG_ARRAY("x", LONGS(1))),
          PP_EFAULT, "index 5");
}
