// Where `auto` puts work. The simulated GPUs report no times, so these choices do not depend on the machine's
// load.
#include "tests/graph/common.h"

enum { LARGE = 1 << 22 };

static bool ran_on_a_gpu(pp_call *call, pp_device device) {
    pp_job *job;
    pp_call_set_device(call, device);
    json_object *root = explained(call, &job);
    bool gpu = g_str_has_prefix(text_at(root, "/steps/0/device"), "gpu");
    json_object_put(root);
    return gpu;
}

static pp_call *total_of(pp_array *x) {
    pp_call *call = call_of(program_of(KERNELS), "total");
    OK(pp_call_set_array(call, "x", x));
    return call;
}

static pp_array *written_array(int64_t length) {
    g_autofree int64_t *zeros = g_new0(int64_t, length);
    return make_array(PP_I64, length, zeros);
}

SIMULATED_TEST(placement, small_work_stays_on_the_cpu) {
    pp_call *call = total_of(LONGS(1, 2, 3));
    for (int k = 0; k < 50; k++)
        cr_assert_not(ran_on_a_gpu(call, PP_AUTO));
}

SIMULATED_TEST(placement, data_stays_on_the_gpu_that_has_it) {
    pp_array *x = LONGS(1, 2, 3);
    OK(RUN(KERNELS, "add", ARG_ARRAY("y", x), ARG_INT("a", 1)));
    cr_assert(ran_on_a_gpu(total_of(x), PP_AUTO));
    EXPECT_LONGS(x, 2, 3, 4);
}

SIMULATED_TEST(placement, data_that_is_used_again_and_again_moves) {
    pp_call *call = total_of(written_array(LARGE));
    cr_assert_not(ran_on_a_gpu(call, PP_AUTO));
    for (int k = 0; k < 30; k++)
        ran_on_a_gpu(call, PP_AUTO);
    cr_assert(ran_on_a_gpu(call, PP_AUTO));
}

SIMULATED_TEST(placement, one_graph_uses_every_device) {
    pp_call *call = call_of(program_of(KERNELS "graph g(long n, long small[], out long s) {\n"
                                               "    long a[n], b[n], t;\n"
                                               "    add(a, 1); add(b, 2); add(small, 3);\n"
                                               "    total(a[1:], s); total(b[1:], t); s += t;\n"
                                               "}"),
                            NULL);
    pp_job *job;
    OK(pp_call_set_int(call, "n", LARGE));
    OK(pp_call_set_array(call, "small", LONGS(1)));
    pp_call_set_device(call, PP_AUTO);
    json_object *root = explained(call, &job);
    cr_assert_eq(result_of(job, "s"), 3 * (LARGE - 1));
    EXPECT_AT(root, "/steps/0/device", "gpu0");
    EXPECT_AT(root, "/steps/1/device", "gpu1");
    EXPECT_AT(root, "/steps/2/device", "cpu");
    EXPECT_AT(root, "/totals/bytes_moved", "0");
    json_object_put(root);
}

Test(placement, asking_for_a_gpu_without_one_is_an_error, .timeout = 600) {
    session_begin(DAEMON_START("--no-gpu"), PP_CPU);
    pp_client_set_device(test_client, PP_GPU);
    FAILS(RUN(KERNELS, "total", ARG_ARRAY("x", LONGS(1))), PP_EDEVICE, "asks for a GPU");
    session_end();
}

// Placement takes these loops to be long. With n = 1 they are not, and with a large n they never end.
#define NESTED                                                                                 \
    "kernel nested(index i, long y[], long n) {\n"                                             \
    "    for (long a = 0; a < n; a++) for (long b = 0; b < n; b++)\n"                          \
    "        for (long c = 0; c < n; c++) for (long d = 0; d < n; d++) y[i] = 3 * y[i] + 1;\n" \
    "}"

SIMULATED_TEST(placement, steps_that_are_held_back_get_their_turn) {
    enum { HOGS = 5, LENGTH = 4096 };
    pp_call *call = call_of(program_of(NESTED), NULL);
    pp_job *hogs[HOGS];
    OK(pp_call_set_int(call, "n", INT64_MAX));
    for (int k = 0; k < HOGS; k++) {
        OK(pp_call_set_array(call, "y", make_array(PP_I64, LENGTH, NULL)));
        OK(pp_call_launch(call, &hogs[k]));
    }
    OK(pp_call_set_int(call, "n", 1));
    for (int priority = 1; priority >= -1; priority--) {
        pp_array *y = make_array(PP_I64, LENGTH, NULL);
        OK(pp_call_set_array(call, "y", y));
        pp_call_set_priority(call, priority);
        finished_job(call);
        EXPECT_LONGS(make_slice(y, LENGTH - 1, LENGTH), 1);
    }
    for (int k = HOGS; k-- > 0;) {
        OK(pp_job_cancel(hogs[k]));
        cr_assert_eq(pp_job_wait(hogs[k], PP_FOREVER), PP_ECANCELED);
    }
}
