// What a daemon does when a GPU runs out of memory or fails.
#include "tests/devices/rig.h"

#include <glib/gstdio.h>
#include <unistd.h>

enum { LENGTH = 60 << 18 }; // 60 MiB of i32

static const char copy_and_sum[] =
    "kernel k(index i, int y[], const int x[], reduce(+) long s) { y[i] = x[i] + 1; s += y[i]; }";

TestSuite(failures, .timeout = 600);

static int sum_on(pp_device device, pp_array *x, int64_t *total) {
    pp_client_set_device(test_client, device);
    return pp_reduce(x, "+", PP_I64, total);
}

static void check_step_too_large(int code, const char *text) {
    pp_array *x = make_array(PP_I32, LENGTH, NULL), *y = make_array(PP_I32, LENGTH, NULL);
    int64_t sum = 0;
    FAILS(RUN(copy_and_sum, NULL, ARG_ARRAY("y", y), ARG_ARRAY("x", x)), code, text);
    pp_client_set_device(test_client, test_device = PP_AUTO);
    OK(RUN(copy_and_sum, NULL, ARG_ARRAY("y", y), ARG_ARRAY("x", x), ARG_RESULT("s", &sum)));
    cr_assert_eq(sum, LENGTH);
    session_end();
}

static void check_limit(void) {
    g_autofree char *config = NULL;
    close(g_file_open_tmp("ppd-test-XXXXXX", &config, NULL));
    cr_assert(g_file_set_contents(config, "[limits]\ngpu_bytes = 100M\n", -1, NULL));
    struct daemon daemon = DAEMON_START("--config", config);
    g_unlink(config);
    g_clear_pointer(&config, g_free);
    session_begin(daemon, PP_GPU);
    check_step_too_large(PP_ELIMIT, "gpu_bytes");
}

Test(failures, gpu_limit_on_a_gpu) {
    check_limit();
}

Test(failures, gpu_limit_on_the_double) {
    use_double_in_daemons();
    check_limit();
}

Test(failures, gpu_memory_runs_out) {
    use_double_in_daemons();
    g_setenv("PPD_DOUBLE_MEMORY", "104857600", true);
    session_begin(DAEMON_START(NULL), PP_GPU);
    check_step_too_large(PP_ENOMEM, "out of memory");
}

Test(failures, a_refused_call_fails_only_its_job) {
    use_double_in_daemons();
    static const char *const calls[] = {"cuModuleLoadData", "cuLaunchKernel"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_setenv("PPD_DOUBLE_REFUSE", calls[i], true);
        session_begin(DAEMON_START(NULL), PP_GPU);
        pp_array *x = ARRAY_OF(PP_I32, int32_t, 1, 2, 3);
        int64_t total;
        int gpus;
        FAILS(sum_on(PP_GPU, x, &total), PP_ENOMEM, calls[i]);
        OK(pp_client_gpus(test_client, &gpus));
        OK(sum_on(PP_CPU, x, &total));
        cr_assert(gpus == 1 && total == 6);
        session_end();
    }
}

Test(failures, work_goes_on_after_a_fatal_error) {
    use_double_in_daemons();
    g_setenv("PPD_DOUBLE_FAULT", "2", true);
    session_begin(DAEMON_START(NULL), PP_GPU);
    pp_array *both = ARRAY_OF(PP_I32, int32_t, 1, 2, 3), *only_there = make_array(PP_I32, 3, NULL);
    int64_t total;
    OK(pp_fill(only_there, &(int32_t){5}));
    FAILS(sum_on(PP_GPU, both, &total), PP_EDEVICE, "gpu0 has failed");
    int gpus;
    OK(pp_client_gpus(test_client, &gpus));
    cr_assert_eq(gpus, 0);
    FAILS(sum_on(PP_AUTO, only_there, &total), PP_EDEVICE, "lost");
    OK(sum_on(PP_AUTO, both, &total));
    cr_assert_eq(total, 6);
    OK(pp_fill(only_there, &(int32_t){5}));
    EXPECT_ARRAY(only_there, int32_t, 5, 5, 5);
    session_end();
}

// By its 500th launch the loop is being replayed, with many launches in flight.
Test(failures, a_fatal_error_ends_a_loop) {
    use_double_in_daemons();
    g_setenv("PPD_DOUBLE_FAULT", "500", true);
    session_begin(DAEMON_START(NULL), PP_GPU);
    FAILS(RUN("kernel turn(index i, int y[], const int x[]) { y[i] = x[(i + 1) % len(x)]; }\n"
              "graph g(int x[], int y[]) { for (int t = 0; t < 1000; t++) { turn(y, x); turn(x, y); } }",
              NULL, ARG_ARRAY("x", make_array(PP_I32, 100, NULL)),
              ARG_ARRAY("y", make_array(PP_I32, 100, NULL))),
          PP_EDEVICE, "gpu0 has failed");
    session_end();
}
