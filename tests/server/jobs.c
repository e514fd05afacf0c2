#include "tests/server/probe.h"

#include <math.h>
#include <poll.h>

static pp_call *prepare(const char *source) {
    pp_program *program;
    pp_call *call;
    OK(pp_program_new(test_client, "test.pp", source, strlen(source), &program));
    OK(pp_call_new(test_client, program, NULL, &call));
    pp_program_free(program);
    return call;
}

DEVICE_TEST(jobs, one_line_operations) {
    pp_array *x = make_array(PP_I32, 5, NULL), *y = make_array(PP_I64, 5, NULL),
             *at = ARRAY_OF(PP_I64, int64_t, 4, 0);
    OK(pp_fill_sequence(x, &(int32_t){1}));
    OK(pp_inclusive_scan(x, "*", y));
    EXPECT_ARRAY(y, int64_t, 1, 2, 6, 24, 120);
    OK(pp_exclusive_scan(x, "+", y));
    EXPECT_ARRAY(y, int64_t, 0, 1, 3, 6, 10);
    OK(pp_scatter(x, at, ARRAY_OF(PP_I32, int32_t, 7, 8)));
    EXPECT_ARRAY(x, int32_t, 8, 2, 3, 4, 7);
    OK(pp_fill_selected(x, at, &(int32_t){3}));
    int64_t n;
    OK(pp_count(x, &(int32_t){3}, &n));
    cr_assert_eq(n, 3);
    double top;
    OK(pp_reduce(x, "max", PP_F64, &top));
    cr_assert_eq(top, 4);
}

CPU_TEST(jobs, identities) {
    float lanes[2];
    OK(pp_identity(test_client, "min", "vec<f32,2>", lanes));
    cr_assert(lanes[0] == INFINITY && lanes[1] == INFINITY);
    FAILS(pp_identity(test_client, "&", PP_F32, NULL), PP_ENOENT, "no identity");
    FAILS(pp_identity(test_client, "plus", PP_F32, NULL), PP_EINVAL, "'plus'");
}

CPU_TEST(jobs, a_description_follows_the_arguments) {
    pp_call *call = prepare("graph g<T>(const T x[], T y[][], T a = 1, out T s, out T z[2]) {}");
    const pp_parameter *p;
    int count;
    OK(pp_call_describe(call, &p, &count));
    cr_assert(count == 5 && !p[0].type && p[1].rank == 2 && p[2].optional && !p[1].optional);
    static const pp_role roles[] = {PP_INPUT, PP_UPDATED, PP_VALUE, PP_RESULT, PP_RESULT_ARRAY};
    OK(pp_call_set_array(call, "x", make_array(PP_F32, 1, NULL)));
    OK(pp_call_describe(call, &p, &count));
    for (int i = 0; i < count; i++)
        cr_assert(p[i].role == roles[i] && g_str_equal(p[i].type, PP_F32), "%s", p[i].name);
}

CPU_TEST(jobs, wrong_calls_name_their_cause) {
    int32_t small;
    pp_array *array;
    FAILS(RUN("kernel k(index i) { 1 + ; }", NULL, ARG_RANGE(1)), PP_ECOMPILE, "test.pp:1:");
    FAILS(RUN(ADD, "subtract", ARG_INT("a", 1)), PP_ENOENT, "subtract");
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1), ARG_INT("bee", 1)), PP_EINVAL, "bee");
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1), ARG_RESULT("c", &small)), PP_EINVAL, "8 bytes");
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1), ARG_RESULT("d", &small)), PP_ENOENT, "'d'");
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1), ARG_RESULT_ARRAY("c", &array)), PP_EINVAL, "not an array");
    FAILS(RUN("kernel k(index i) {}", NULL, ARG_RANGE(-1)), PP_EINVAL, "0:-1");
    FAILS(RUN("kernel k(index i, index j) {}", NULL, ARG_RANGE(INT64_C(1) << 40, INT64_C(1) << 40)),
          PP_ELIMIT, "2^48");
}

CPU_TEST(jobs, many_are_outstanding_at_once) {
    enum { COUNT = 50000 };
    pp_call *call = prepare(ADD);
    g_autofree pp_job **jobs = g_new(pp_job *, COUNT);
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += pp_call_set_int(call, "a", i) < 0 || pp_call_launch(call, &jobs[i]) < 0;
    cr_assert_eq(wrong, 0);
    for (int i = COUNT - 1; i >= 0; i--) {
        int64_t c;
        wrong += pp_job_result(jobs[i], "c", &c, sizeof c) < 0 || c != i + 1;
        pp_job_free(jobs[i]);
    }
    cr_assert_eq(wrong, 0);
}

DEVICE_TEST(jobs, freed_ones_still_run_in_order) {
    pp_array *x = make_array(PP_I64, 2, NULL);
    pp_call *call = prepare("kernel k(index i, long x[], long a) { x[i] = x[i] * 3 + a; }");
    OK(pp_call_set_array(call, "x", x));
    uint64_t expected = 0;
    for (uint64_t a = 0; a < 300; a++) {
        pp_job *job;
        OK(pp_call_set_int(call, "a", (int64_t)a));
        OK(pp_call_launch(call, &job));
        pp_job_free(job);
        expected = expected * 3 + a;
    }
    EXPECT_ARRAY(x, uint64_t, expected, expected);
}

OWN_TEST(jobs, results_that_nobody_takes_are_freed, "") {
    pp_call *call = prepare("graph g(out long y[4]) {}");
    for (int i = 0; i < 100; i++) {
        pp_job *job;
        OK(pp_call_launch(call, &job));
        if (i % 2)
            OK(pp_job_wait(job, PP_FOREVER));
        pp_job_free(job);
    }
    int gpus;
    EVENTUALLY(pp_client_gpus(test_client, &gpus) == 0 && STATUS("jobs") == 0 &&
               STATUS("clients.0.arrays") == 0);
}

CPU_TEST(jobs, messages_may_be_longer_than_the_ring) {
    enum { SIZE = 200000 };
    g_autofree char *padding = g_strnfill(SIZE, ' ');
    g_autofree char *source = g_strconcat(padding, "kernel k(index i) { printf(\"%09ld\\n\", i); }", NULL);
    const char *printed;
    OK(RUN(source, NULL, ARG_RANGE(SIZE / 10), ARG_PRINTED(&printed)));
    cr_assert(strlen(printed) == SIZE && strstr(printed, "000019999\n"));
}

OWN_TEST(jobs, a_client_that_does_not_read_waits_alone, "") {
    enum { COUNT = 20, SIZE = 1000000 };
    pp_call *large = prepare("struct big { char bytes[1000000]; }; graph g(out big b) {}"),
            *small = prepare(ADD);
    pp_job *jobs[COUNT], *last;
    for (int i = 0; i < COUNT; i++)
        OK(pp_call_launch(large, &jobs[i]));
    EVENTUALLY(STATUS("users.0.resources.0.used") > 16 << 20 && STATUS("clients.0.jobs_done") > 16 &&
               STATUS("jobs") == 0);
    int64_t done = STATUS("clients.0.jobs_done"), c;
    OK(pp_call_set_int(small, "a", 1));
    OK(pp_call_launch(small, &last));
    cr_assert_eq(STATUS("clients.0.jobs_done"), done);

    OK(pp_job_result(last, "c", &c, sizeof c));
    cr_assert_eq(c, 2);
    g_autofree char *bytes = g_malloc(SIZE);
    for (int i = 0; i < COUNT; i++)
        OK(pp_job_result(jobs[i], "b", bytes, SIZE));
    EVENTUALLY(STATUS("users.0.resources.0.used") < SIZE);
}

static void *sum_often(void *client) {
    for (int i = 0; i < 300; i++)
        if (sum_to_100(client) != 5050)
            return client;
    return NULL;
}

DEVICE_TEST(jobs, threads_share_a_client) {
    GThread *threads[6];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, sum_often, test_client);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        cr_expect_null(g_thread_join(threads[i]));
}

DEVICE_TEST(jobs, an_endless_one_is_cancelled) {
    pp_job *job;
    struct pollfd finished = {.events = POLLIN};
    OK(launch_endless(test_client, &job));
    OK(pp_job_descriptor(job, &finished.fd));
    FAILS(pp_job_wait(job, 0), PP_EPENDING, "not finished");
    FAILS(pp_job_wait(job, 500), PP_EPENDING, "not finished");
    cr_assert_eq(poll(&finished, 1, 0), 0);
    OK(pp_job_cancel(job));
    cr_assert_eq(poll(&finished, 1, 60000), 1);
    FAILS(pp_job_wait(job, 0), PP_ECANCELED, "cancelled");
}

CPU_TEST(jobs, a_finished_one_has_a_readable_descriptor) {
    pp_job *job;
    struct pollfd finished = {.events = POLLIN};
    OK(START(&job, ADD, NULL, ARG_INT("a", 1)));
    OK(pp_job_wait(job, PP_FOREVER));
    OK(pp_job_descriptor(job, &finished.fd));
    cr_assert(poll(&finished, 1, 0) == 1 && finished.revents & POLLIN);
}

DEVICE_TEST(jobs, a_deadline_ends_one) {
    pp_call *call = prepare(ENDLESS);
    pp_job *job;
    OK(pp_call_set_array(call, "x", make_array(PP_I64, 2, NULL)));
    pp_call_set_deadline(call, 200);
    OK(pp_call_launch(call, &job));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_EDEADLINE, "deadline");
}

OWN_DEVICE_TEST(jobs, leave_a_trace, "") {
    OK(RUN("kernel traced(index i, int x[]) { x[i] = 1; }", NULL,
           ARG_ARRAY("x", make_array(PP_I32, 8, NULL))));
    const msgpack_object *events = look_up(stock_ask(&(struct message){VERB_TRACE}), "traceEvents");
    int spans = 0, tracks = 0;
    for (uint32_t i = 0; i < events->via.array.size; i++) {
        const msgpack_object *event = &events->via.array.ptr[i];
        spans += text_has(event, "name", "traced") && number_at(event, "args.job") == 1 &&
                 number_at(event, "pid") == (test_device == PP_GPU ? 2 : 1);
        tracks += text_has(event, "name", "thread_name");
    }
    cr_assert(spans == 1 && tracks >= 1);
}

OWN_TEST(jobs, are_listed_and_cancelled_by_number, "") {
    pp_job *job;
    pp_call *call = prepare(ENDLESS);
    OK(pp_call_set_array(call, "x", make_array(PP_I64, 2, NULL)));
    pp_call_set_priority(call, -3);
    OK(pp_call_launch(call, &job));
    EVENTUALLY(STATUS("jobs") == 1);
    const msgpack_object *jobs = stock_ask(&(struct message){VERB_JOBS});
    cr_assert(text_has(jobs, "jobs.0.entry", "endless") && number_at(jobs, "jobs.0.pid") == getpid() &&
              number_at(jobs, "jobs.0.priority") == -3);
    struct message cancel = {VERB_CANCEL, .job = number_at(jobs, "jobs.0.id")};
    cr_assert_null(look_up(stock_ask(&cancel), "code"));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ECANCELED, "cancelled");
    cr_assert_eq(number_at(stock_ask(&cancel), "code"), PP_ENOENT);
    cr_assert(text_has(stock_ask(&(struct message){VERB_METRICS}), "text", "outcome=\"failed\"} 1\n"));
}
