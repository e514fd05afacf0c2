// Faults, cancelling and printf.
#include "tests/cases/cases.h"

#include "proto/limits.h"

#define PROGRAM "faults"

static pp_array *zeros(int64_t length) {
    return make_array(PP_I32, length, NULL);
}

// The job failed with a message that has each of these in it.
#define EXPECT_FAULT(status, ...) expect_fault(status, (const char *[]){__VA_ARGS__, NULL})
static void expect_fault(int status, const char *const *parts) {
    for (; *parts; parts++)
        FAILS(status, PP_EFAULT, *parts);
}

static int run_faulty(int which, int64_t at) {
    return KERNEL("faulty", ARG_ARRAY("y", zeros(1234)), ARG_ARRAY("x", zeros(567)),
                  ARG_ARRAY("m", DIRTY(PP_I32, 41, 89)), ARG_ARRAY("bins", zeros(98)),
                  ARG_INT("which", which), ARG_INT("at", at));
}

DEVICE_TEST(faults, a_bad_index_is_named) {
    static const int64_t lengths[] = {1234, 567, 89, 41, 5, 3, 4, 98, 1234};
    for (int which = 0; which < (int)G_N_ELEMENTS(lengths); which++) {
        OK(run_faulty(which, lengths[which] - 1));
        FOR_EACH (at, lengths[which], -1, INT64_C(1) << 32, INT64_MIN) {
            g_autofree char *line = g_strdup_printf("test.pp:%d", 10 + which);
            g_autofree char *index = g_strdup_printf(" %ld", (long)at);
            g_autofree char *length = g_strdup_printf(" %ld", (long)lengths[which]);
            EXPECT_FAULT(run_faulty(which, at), "faulty", line, index, length);
        }
    }
    EXPECT_FAULT(run_faulty(14, 600), "faulty", "test.pp:3", "600", "567");
}

DEVICE_TEST(faults, division_and_assert) {
    EXPECT_FAULT(run_faulty(9, 0), "faulty", "test.pp:19", "zero");
    EXPECT_FAULT(run_faulty(10, 0), "test.pp:20", "zero");
    EXPECT_FAULT(run_faulty(11, 0), "test.pp:21", "zero");
    EXPECT_FAULT(run_faulty(12, 0), "faulty", "test.pp:22", "at > 0");
    EXPECT_FAULT(run_faulty(13, 0), "test.pp:23", "at is 100% \"wrong\"");
    for (int which = 9; which <= 13; which++)
        OK(run_faulty(which, 1));
}

DEVICE_TEST(faults, checks_that_leave_the_loop) {
    FOR_EACH (n, 1, 1000, 300000) {
        g_autofree char *length = g_strdup_printf(" %ld", (long)n);
        OK(KERNEL("next", ARG_ARRAY("y", zeros(n)), ARG_ARRAY("x", zeros(n + 1))));
        EXPECT_FAULT(KERNEL("next", ARG_ARRAY("y", zeros(n)), ARG_ARRAY("x", zeros(n))), length);
        EXPECT_FAULT(KERNEL("next", ARG_ARRAY("y", zeros(n)), ARG_ARRAY("x", zeros(0))), "next");
        FOR_EACH (by, -1, 1, INT64_MAX, INT64_MIN)
            EXPECT_FAULT(
                KERNEL("shifted", ARG_ARRAY("y", zeros(n)), ARG_ARRAY("x", zeros(n)), ARG_INT("by", by)),
                length);
    }
    OK(KERNEL("shifted", ARG_ARRAY("y", zeros(0)), ARG_ARRAY("x", zeros(0)), ARG_INT("by", 9)));
}

DEVICE_TEST(faults, a_bad_store_stays_inside_its_slice) {
    pp_array *whole = zeros(3000), *x = ARRAY_WITH(PP_I32, int32_t, 3000, 1);
    EXPECT_FAULT(
        KERNEL("next", ARG_RANGE(2000), ARG_ARRAY("y", make_slice(whole, 0, 1001)), ARG_ARRAY("x", x)),
        "1001");
    OK(pp_array_write(make_slice(whole, 0, 1001), (int32_t[1001]){0}));
    EXPECT_EACH(whole, int32_t, 0);
}

DEVICE_TEST(faults, code_that_does_not_run_does_not_fault) {
    pp_array *y = DIRTY(PP_I32, 5000);
    OK(KERNEL("guarded", ARG_ARRAY("y", y), ARG_ARRAY("x", zeros(5000)), ARG_INT("divisor", 0)));
    EXPECT_EACH(y, int32_t, (i < 4999) + 2 * (i > 0) + 4 * (i < 4995));
}

DEVICE_TEST(faults, in_scans_and_reducers) {
    FOR_EACH (at, 0, 500000, 999999)
        EXPECT_FAULT(KERNEL("in_scan", ARG_ARRAY("y", zeros(1000000)), ARG_INT("at", at)), "i != at");
    pp_array *y = zeros(1000000);
    OK(KERNEL("in_scan", ARG_ARRAY("y", y), ARG_INT("at", -1)));
    EXPECT_EACH(y, int32_t, i);

    EXPECT_FAULT(KERNEL("in_reducer", ARG_RANGE(90000)), "too many");
    EXPECT_FAULT(KERNEL("in_reducer", ARG_RANGE(0)), "zero");
    int64_t n;
    OK(KERNEL("in_reducer", ARG_RANGE(20), ARG_RESULT("n", &n)));
    cr_assert_eq(n, 5);
}

DEVICE_TEST(faults, in_teams) {
    EXPECT_FAULT(KERNEL("in_team", ARG_ARRAY("y", zeros(500)), ARG_INT("size", 99)), "in_team", "99");
    cr_assert_lt(KERNEL("in_team", ARG_ARRAY("y", zeros(500)), ARG_INT("size", -1)), 0);
    cr_assert_lt(KERNEL("in_team", ARG_ARRAY("y", zeros(500)), ARG_INT("size", INT64_C(1) << 62)), 0);
    OK(KERNEL("in_team", ARG_ARRAY("y", zeros(500)), ARG_INT("size", 100)));
}

DEVICE_TEST(faults, a_fault_ends_its_loop) {
    EXPECT_FAULT(KERNEL("search", ARG_ARRAY("y", DIRTY(PP_I64, 100)), ARG_ARRAY("x", zeros(777))), "777");
}

static void expect_cancelled(pp_job *job) {
    cr_assert_eq(pp_job_wait(job, 50), PP_EPENDING, "%s", pp_error());
    OK(pp_job_cancel(job));
    FAILS(pp_job_wait(job, 60000), PP_ECANCELED, "");
}

// Each kernel ends for an even seed. That run compiles it, so that the endless one is cancelled while it
// runs.
DEVICE_TEST(faults, endless_kernels_can_be_cancelled) {
    static const char *const entries[] = {"endless", "endless_scan", "endless_team", "long_loop"};
    pp_job *job;
    for (size_t k = 0; k < G_N_ELEMENTS(entries); k++) {
        OK(KERNEL(entries[k], ARG_ARRAY("y", DIRTY(PP_U64, 100000)), ARG_INT("seed", 0)));
        OK(START(&job, source_of(PROGRAM), entries[k], ARG_ARRAY("y", DIRTY(PP_U64, 100000)),
                 ARG_INT("seed", 1)));
        expect_cancelled(job);
    }
    OK(KERNEL("long_range", ARG_RANGE(1)));
    OK(START(&job, source_of(PROGRAM), "long_range", ARG_RANGE(INT64_C(1) << 42)));
    expect_cancelled(job);
    int64_t mixed;
    OK(KERNEL("long_range", ARG_RANGE(4), ARG_RESULT("mixed", &mixed)));
    cr_assert_eq(mixed, 1 ^ 4 ^ 9);
}

DEVICE_TEST(print, formats_are_cs) {
    const char *printed;
    OK(KERNEL("formats", ARG_RANGE(1), ARG_INT("n", -42), ARG_FLOAT("x", 2.5), ARG_PRINTED(&printed)));
    cr_assert_str_eq(printed, "-42   -42|-42  |-0042 4294967254 ff -1099511627776 -42 A%\n"
                              "2.500000 2.50 2.500000e+00 2.5    2.500 inf 1\n"
                              "*/ \\ \"quoted\"\n");
}

DEVICE_TEST(print, every_index_is_heard_once) {
    enum { N = 20000 };
    const char *printed;
    OK(KERNEL("numbers", ARG_RANGE(N), ARG_INT("fail", 0), ARG_PRINTED(&printed)));
    int heard[N] = {0};
    for (char *end; *printed; printed = end + 1)
        heard[strtoul(printed, &end, 10) % N]++;
    for (int i = 0; i < N; i++)
        cr_assert_eq(heard[i], 1, "%d was printed %d times", i, heard[i]);

    EXPECT_FAULT(KERNEL("numbers", ARG_RANGE(1), ARG_INT("fail", 1), ARG_PRINTED(&printed)), "!fail");
    cr_assert_str_eq(printed, "0\n");

    OK(KERNEL("numbers", ARG_RANGE(1000000), ARG_INT("fail", 0), ARG_PRINTED(&printed)));
    cr_assert(strlen(printed) > MAX_PRINTED / 4 && strlen(printed) < MAX_PRINTED + 100, "%zu bytes",
              strlen(printed));
}
