// Tests against a real daemon.
//
//     DEVICE_TEST(reduce, doubles) {
//         long total;
//         OK(RUN("kernel k(index i, const int x[], int a, reduce(+) long s) { s += a * x[i]; }", NULL,
//                ARG_ARRAY("x", ARRAY_OF(PP_I32, int32_t, 1, 2, 3)), ARG_INT("a", 2), ARG_RESULT("s",
//                &total)));
//         cr_assert_eq(total, 12);
//     }
//
// $PPD_TEST_SOCKET makes these tests use a running daemon. $PPD_TEST_WRAPPER goes before the command of each
// daemon that is started.
#pragma once

#include "ppclient.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

// A file of the build, such as "bin/ppctl", found from the test program's own place. For g_free.
char *build_path(const char *relative);

struct daemon {
    pid_t pid; // 0 for $PPD_TEST_SOCKET's
    char socket[108];
};

// Starts ppd on a private socket, with the kernel cache that all tests share, and waits until it answers. It
// inherits the environment, and ends with the test's process. Later options override earlier ones.
struct daemon daemon_start(const char *const *options);
#define DAEMON_START(...) daemon_start((const char *[]){__VA_ARGS__, NULL})
struct daemon daemon_start_at(const char *socket, const char *const *options);

// Asserts that it ends cleanly, which under ASan means without leaks.
void daemon_stop(struct daemon *daemon);

// The session that the helpers below use. Handles need no freeing: session_end disconnects.
extern struct daemon test_daemon;
extern pp_client *test_client;
extern pp_device test_device;

// Connects to a daemon that session_end will stop. Skips the test if `device` is a GPU and there is none.
void session_begin(struct daemon daemon, pp_device device);
void session_end(void);
void session_run(pp_device device, void (*body)(void));

#define SESSION_TEST(suite, name, device, body) \
    Test(suite, name, .timeout = 600) {         \
        session_run(device, body);              \
    }

// A test with a session on the CPU alone.
#define CPU_TEST(suite, name)                                \
    static void suite##_##name##_body(void);                 \
    SESSION_TEST(suite, name, PP_CPU, suite##_##name##_body) \
    static void suite##_##name##_body(void)

// Two tests, NAME_cpu and NAME_gpu.
#define DEVICE_TEST(suite, name)                                   \
    static void suite##_##name##_body(void);                       \
    SESSION_TEST(suite, name##_cpu, PP_CPU, suite##_##name##_body) \
    SESSION_TEST(suite, name##_gpu, PP_GPU, suite##_##name##_body) \
    static void suite##_##name##_body(void)

#define OK(call)                                                               \
    do {                                                                       \
        int status_ = (call);                                                  \
        cr_assert(status_ == 0, "%s gave %d: %s", #call, status_, pp_error()); \
    } while (0)

// The call fails with this code, and a message that contains `text`.
#define FAILS(call, code, text)                                                                             \
    do {                                                                                                    \
        int status_ = (call);                                                                               \
        cr_assert(status_ == (code) && strstr(pp_error(), text), "expected %s with \"%s\", but got %d: %s", \
                  #code, text, status_, status_ ? pp_error() : "success");                                  \
    } while (0)

// A NULL `data` gives zeros.
pp_array *make_array(const char *type, int64_t length, const void *data);
pp_array *make_shaped(const char *type, int rank, const int64_t *shape, const void *data);
pp_array *make_slice(pp_array *array, int64_t lo, int64_t hi);
#define ARRAY_OF(type, c_type, ...) \
    make_array(type, sizeof((c_type[]){__VA_ARGS__}) / sizeof(c_type), (c_type[]){__VA_ARGS__})

// A copy of the elements, which lasts until the session ends.
void *contents(pp_array *array);

// Compares bits, and reports the first element that differs.
#define EXPECT_BYTES(array, expected, size) expect_bytes(__FILE__, __LINE__, array, expected, size)
#define EXPECT_ARRAY(array, c_type, ...) \
    EXPECT_BYTES(array, ((c_type[]){__VA_ARGS__}), sizeof((c_type[]){__VA_ARGS__}))
void expect_bytes(const char *file, int line, pp_array *array, const void *expected, size_t size);

struct test_argument {
    enum {
        GIVE_END,
        GIVE_ARRAY,
        GIVE_INT,
        GIVE_FLOAT,
        GIVE_VALUE,
        GIVE_TYPE,
        GIVE_RANGE,
        TAKE_RESULT,
        TAKE_ARRAY,
        TAKE_PRINTED
    } kind;
    const char *name, *type;
    const void *in;
    void *out;
    int64_t integer;
    double real;
    const int64_t *lo, *hi;
};

#define ARG_(...) ((struct test_argument){__VA_ARGS__})
#define ARG_ARRAY(name, array) ARG_(GIVE_ARRAY, name, .out = (array))
#define ARG_INT(name, value) ARG_(GIVE_INT, name, .integer = (value))
#define ARG_FLOAT(name, value) ARG_(GIVE_FLOAT, name, .real = (value))
#define ARG_VALUE(name, type, pointer) ARG_(GIVE_VALUE, name, type, .in = (pointer))
#define ARG_TYPE(name, type) ARG_(GIVE_TYPE, name, type)
#define ARG_BOX(axes, from, to) ARG_(GIVE_RANGE, .integer = (axes), .lo = (from), .hi = (to))
#define ARG_RANGE(...) \
    ARG_BOX(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), NULL, ((int64_t[]){__VA_ARGS__}))
#define ARG_RESULT(name, pointer) ARG_BYTES(name, pointer, sizeof *(pointer))
#define ARG_BYTES(name, pointer, size) ARG_(TAKE_RESULT, name, .out = (pointer), .integer = (size))
#define ARG_RESULT_ARRAY(name, array_pointer) ARG_(TAKE_ARRAY, name, .out = (array_pointer))
#define ARG_PRINTED(text_pointer) ARG_(TAKE_PRINTED, .out = (text_pointer))

// RUN compiles `source` as test.pp (NULL: the standard library), runs `entry` (NULL: the last one), waits,
// and stores the results. START only launches. Both give the first error's code.
#define RUN(source, entry, ...) run_job(source, entry, (struct test_argument[]){__VA_ARGS__, {GIVE_END}})
#define START(job, source, entry, ...) \
    start_job(job, source, entry, (struct test_argument[]){__VA_ARGS__, {GIVE_END}})
int run_job(const char *source, const char *entry, const struct test_argument *arguments);
int start_job(pp_job **job, const char *source, const char *entry, const struct test_argument *arguments);
