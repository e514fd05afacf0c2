// Jobs and mappings take effect in order, and failures spread only to what depends on them.
#include "tests/graph/common.h"

#include <unistd.h>

#define ENDLESS KERNELS "graph endless(long y[]) { while (true) add(y, 1); }"

GRAPH_TEST(order, jobs_follow_each_other) {
    pp_array *x = LONGS(1, 1, 1, 1);
    for (int k = 0; k < 20; k++) {
        pp_job *jobs[2];
        OK(START(&jobs[0], KERNELS, "add", ARG_ARRAY("y", make_slice(x, k % 2, 3)), ARG_INT("a", 1)));
        OK(START(&jobs[1], KERNELS, "twice", ARG_ARRAY("x", make_slice(x, 2, 3)),
                 ARG_ARRAY("y", make_slice(x, 3, 4))));
    }
    EXPECT_LONGS(x, 11, 21, 21, 42);
}

GRAPH_TEST(order, an_endless_graph_holds_up_only_its_dependents) {
    pp_array *x = LONGS(0, 0), *busy = make_slice(x, 0, 1), *other = make_slice(x, 1, 2), *y = LONGS(0);
    pp_job *endless, *waiting, *cancelled;
    OK(START(&endless, ENDLESS, NULL, ARG_ARRAY("y", busy)));
    OK(START(&cancelled, KERNELS, "twice", ARG_ARRAY("x", other), ARG_ARRAY("y", busy)));
    OK(START(&waiting, KERNELS, "twice", ARG_ARRAY("x", busy), ARG_ARRAY("y", y)));
    int64_t s;
    OK(RUN(KERNELS, "total", ARG_ARRAY("x", other), ARG_RESULT("s", &s)));

    OK(pp_job_cancel(cancelled));
    cr_assert_eq(pp_job_wait(cancelled, PP_FOREVER), PP_ECANCELED);
    cr_assert_eq(pp_job_wait(waiting, 20), PP_EPENDING);
    OK(pp_job_cancel(endless));
    FAILS(pp_job_wait(waiting, PP_FOREVER), PP_ECANCELED, "left unfinished by a job that failed");
    EXPECT_LONGS(other, 0);
}

CPU_TEST(order, a_loop_without_steps_can_be_cancelled) {
    pp_job *job;
    OK(START(&job, "graph g(long k) { while (true) k++; }", NULL, ARG_INT("k", 0)));
    cr_assert_eq(pp_job_wait(job, 10), PP_EPENDING);
    OK(pp_job_cancel(job));
    cr_assert_eq(pp_job_wait(job, PP_FOREVER), PP_ECANCELED);
}

GRAPH_TEST(order, a_failure_marks_what_it_would_have_written) {
    pp_array *x = LONGS(1, 2, 3, 4), *y = LONGS(0, 0, 0, 0), *spared = make_slice(x, 3, 4);
    int64_t data[4];
    FAILS(RUN(KERNELS, "poke", ARG_ARRAY("y", make_slice(x, 0, 3)), ARG_INT("at", 7)), PP_EFAULT, "index 7");
    FAILS(RUN(KERNELS, "twice", ARG_ARRAY("x", x), ARG_ARRAY("y", y)), PP_EFAULT, "in poke: index 7");
    FAILS(pp_array_read(y, data), PP_EFAULT, "failed: test.pp");
    EXPECT_LONGS(spared, 4);

    OK(RUN(KERNELS, "twice", ARG_ARRAY("x", spared), ARG_ARRAY("y", make_slice(x, 1, 2))));
    EXPECT_LONGS(make_slice(x, 1, 2), 8);
    FAILS(pp_array_read(make_slice(x, 0, 1), data), PP_EFAULT, "index 7");
    FAILS(pp_array_read(make_slice(x, 2, 3), data), PP_EFAULT, "index 7");
    OK(pp_array_write(x, (int64_t[]){5, 6, 7, 8}));
    OK(RUN(KERNELS, "twice", ARG_ARRAY("x", x), ARG_ARRAY("y", y)));
    EXPECT_LONGS(y, 10, 12, 14, 16);
}

GRAPH_TEST(order, a_mapping_turns_away_what_conflicts_with_it) {
    pp_array *x = LONGS(1, 2), *first = make_slice(x, 0, 1);
    void *data;
    int64_t s;
    OK(pp_array_map(first, PP_READ, &data));
    OK(RUN(KERNELS, "total", ARG_ARRAY("x", x), ARG_RESULT("s", &s)));
    OK(RUN(KERNELS, "add", ARG_ARRAY("y", make_slice(x, 1, 2)), ARG_INT("a", 1)));
    FAILS(RUN(KERNELS, "add", ARG_ARRAY("y", x), ARG_INT("a", 1)), PP_EBUSY, "'y' is mapped");
    FAILS(pp_array_map(x, PP_WRITE, &data), PP_EBUSY, "mapped");
    OK(pp_array_unmap(first));
    OK(RUN(KERNELS, "add", ARG_ARRAY("y", x), ARG_INT("a", 1)));
    EXPECT_LONGS(x, 2, 4);
}

// Run all at once, the turns would take 6 GiB.
Test(order, running_ahead_takes_little_memory, .timeout = 600) {
    g_autofree char *config = NULL;
    close(g_file_open_tmp("ppd-test-XXXXXX", &config, NULL));
    cr_assert(g_file_set_contents(config, "[limits]\nhost_bytes = 512M\n", -1, NULL));
    session_begin(DAEMON_START("--no-gpu", "--config", config), PP_CPU);
    unlink(config);
    int64_t all;
    OK(RUN(KERNELS "graph g(out long all) {\n"
                   "    for (int k = 0; k < 48; k++) {\n"
                   "        long t[1 << 24], s;\n"
                   "        add[100000](t, k); total(t[0:99999], s); all += s;\n"
                   "    }\n"
                   "}",
           NULL, ARG_RESULT("all", &all)));
    cr_assert_eq(all, 47 * 48 / 2 * 99999);
    session_end();
}
