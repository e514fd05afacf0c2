// Jobs that lean on a backend's own machinery: stopping, replaying, and its pools.
#include "tests/support/harness.h"

static const char endless[] = "kernel k(index i, const int x[], reduce(+) long s) {\n"
                              "    long n = x[i];\n"
                              "    while (n >= 0) n = (n + 1) % 1000;\n"
                              "    s += n;\n"
                              "}";

static void check_sum(void) {
    int64_t total = 0;
    OK(pp_reduce(ARRAY_OF(PP_I32, int32_t, 1, 2, 3), "+", PP_I64, &total));
    cr_assert_eq(total, 6);
}

// The other job needs a new kernel and new memory, so on a GPU it is waiting in the driver when the cancel
// comes.
DEVICE_TEST(jobs, cancel_ends_an_endless_step_that_others_wait_behind) {
    enum { LENGTH = 1 << 20 };
    int64_t sum = 0;
    pp_array *ending = make_array(PP_I32, LENGTH, NULL);
    OK(pp_fill(ending, &(int32_t){-1}));
    OK(RUN(endless, NULL, ARG_ARRAY("x", ending)));

    pp_job *stuck, *other;
    OK(START(&stuck, endless, NULL, ARG_ARRAY("x", make_array(PP_I32, LENGTH, NULL))));
    cr_assert_eq(pp_job_wait(stuck, 100), PP_EPENDING);
    pp_array *y = make_array(PP_I32, LENGTH, NULL);
    OK(START(&other, "kernel k(index i, int y[]) { y[i] = 7; }", NULL, ARG_ARRAY("y", y)));
    cr_assert_eq(pp_job_wait(stuck, 500), PP_EPENDING);
    if (test_device == PP_CPU)
        OK(pp_job_wait(other, PP_FOREVER));
    OK(pp_job_cancel(stuck));
    FAILS(pp_job_wait(stuck, PP_FOREVER), PP_ECANCELED, "");
    OK(pp_job_wait(other, PP_FOREVER));
    cr_assert_eq(((int32_t *)contents(y))[LENGTH - 1], 7);

    OK(RUN(endless, NULL, ARG_ARRAY("x", ending), ARG_RESULT("s", &sum)));
    cr_assert_eq(sum, -LENGTH);
    check_sum();
}

DEVICE_TEST(jobs, a_replayed_loop_sees_each_turns_arguments) {
    enum { LENGTH = 1000, TURNS = 2000 };
    static const char source[] =
        "kernel turn(index i, unsigned y[], const unsigned x[], unsigned t) { y[i] = 3 * x[(i + 1) % len(x)] "
        "+ t; }\n"
        "graph g(unsigned x[], unsigned y[], unsigned turns) {\n"
        "    for (unsigned t = 0; t < turns; t++) { turn(y, x, t); turn(x, y, 1); }\n"
        "}";
    uint32_t expected[LENGTH], between[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        expected[i] = i * i;
    pp_array *x = make_array(PP_U32, LENGTH, expected), *y = make_array(PP_U32, LENGTH, NULL);
    for (int job = 0; job < 2; job++) {
        OK(RUN(source, NULL, ARG_ARRAY("x", x), ARG_ARRAY("y", y), ARG_INT("turns", TURNS)));
        for (uint32_t t = 0; t < TURNS; t++) {
            for (int i = 0; i < LENGTH; i++)
                between[i] = 3 * expected[(i + 1) % LENGTH] + t;
            for (int i = 0; i < LENGTH; i++)
                expected[i] = 3 * between[(i + 1) % LENGTH] + 1;
        }
        EXPECT_BYTES(x, expected, sizeof expected);
    }
}

// More of them than a GPU has print buffers or streams, with faults in between.
DEVICE_TEST(jobs, each_of_many_jobs_gets_its_own_text_and_outcome) {
    enum { JOBS = 60 };
    pp_array *x = ARRAY_OF(PP_I32, int32_t, 10, 20);
    pp_job *jobs[JOBS];
    for (int k = 0; k < JOBS; k++)
        OK(START(&jobs[k], "kernel k(index i, const int x[], int n) { printf(\"%d\\n\", n + x[n % 3]); }",
                 NULL, ARG_RANGE(1), ARG_ARRAY("x", x), ARG_INT("n", k)));
    for (int k = 0; k < JOBS; k++) {
        if (k % 3 == 2) {
            FAILS(pp_job_wait(jobs[k], PP_FOREVER), PP_EFAULT, "index 2");
            continue;
        }
        const char *text;
        g_autofree char *expected = g_strdup_printf("%d\n", k + 10 + k % 3 * 10);
        OK(pp_job_printed(jobs[k], &text));
        cr_assert_str_eq(text, expected);
    }
    check_sum();
}

DEVICE_TEST(jobs, a_new_array_is_zeros_where_an_old_one_was) {
    enum { LENGTH = 1 << 20 };
    for (int turn = 0; turn < 6; turn++) {
        pp_array *x;
        int32_t *elements;
        int64_t total;
        OK(pp_array_new(test_client, PP_I32, LENGTH, &x));
        if (turn % 2) {
            OK(pp_array_map(x, PP_WRITE, (void **)&elements));
            elements[turn] = turn;
            OK(pp_array_unmap(x));
        }
        OK(pp_reduce(x, "+", PP_I64, &total));
        cr_assert_eq(total, turn % 2 * turn);
        OK(pp_fill(x, &(int32_t){1}));
        cr_assert_eq(((int32_t *)contents(x))[LENGTH - 1], 1);
        pp_array_free(x);
    }
}

// On a GPU these come to share launches, once the kernel has been compiled for that in the background.
DEVICE_TEST(jobs, small_jobs_that_arrive_together_keep_their_own_arguments) {
    enum { JOBS = 30, LENGTH = 100 };
    static const char source[] =
        "kernel k(index i, const int x[], int at, reduce(+) long s) { s += x[at] + i; }";
    int32_t elements[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        elements[i] = 1000 * i;
    pp_program *program;
    pp_call *calls[JOBS];
    pp_array *x = make_array(PP_I32, LENGTH, elements);
    OK(pp_program_new(test_client, "test.pp", source, strlen(source), &program));
    for (int k = 0; k < JOBS; k++) {
        OK(pp_call_new(test_client, program, NULL, &calls[k]));
        OK(pp_call_set_array(calls[k], "x", x));
        OK(pp_call_set_int(calls[k], "at", k == 7 ? LENGTH : k));
    }
    for (int round = 0; round < (test_device == PP_GPU ? 400 : 4); round++) {
        pp_job *jobs[JOBS];
        for (int k = 0; k < JOBS; k++)
            OK(pp_call_launch(calls[k], &jobs[k]));
        for (int k = 0; k < JOBS; k++) {
            int64_t sum = 0;
            int status = pp_job_result(jobs[k], "s", &sum, sizeof sum);
            if (k == 7 ? status != PP_EFAULT : sum != LENGTH * elements[k] + LENGTH * (LENGTH - 1) / 2)
                cr_assert_fail("job %d of round %d gave %d and %ld", k, round, status, sum);
            pp_job_free(jobs[k]);
        }
        g_usleep(4000);
    }
}
