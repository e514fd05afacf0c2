// Ways to look at a daemon, and to talk to it, from outside the library.
#pragma once

#include "proto/message.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <unistd.h>

// Runs until it is cancelled, as x[0] stays 0.
#define ENDLESS "kernel endless(index i, long x[]) { while (atomic_load(x[0]) == 0) atomic_add(x[1], 1); }"

// Needs no compiler.
#define ADD "graph add(long a, long b = 1, out long c) { c = a + b; }"

// Waits for up to 20 seconds.
#define EVENTUALLY(condition)                                    \
    for (int tries_ = 0; !(condition); tries_++, g_usleep(2000)) \
    cr_assert_lt(tries_, 10000, "it never came true that %s", #condition)

// In a child process, where Criterion cannot report.
#define REQUIRE(condition) ((condition) ? (void)0 : child_fail(#condition, __LINE__))
_Noreturn void child_fail(const char *condition, int line);

// Runs `body` in a new process with a client of its own. Another user has the groups `user` and `user` + 1.
pid_t child_start(uid_t user, void (*body)(pp_client *client));
void child_finish(pid_t child);
void child_kill(pid_t child);

// For any process. The first gives 5050, or an error's code.
int64_t sum_to_100(pp_client *client);
int launch_endless(pp_client *client, pp_job **job);

// One request from a stock libnanomsg REQ socket. The reply lasts until the next.
const msgpack_object *stock_ask(const struct message *request);
const msgpack_object *stock_ask_bytes(const void *request, size_t size);

// A path is keys and positions, as in "users.0.uid". What is missing is NULL or -1.
const msgpack_object *look_up(const msgpack_object *object, const char *path);
int64_t number_at(const msgpack_object *object, const char *path);
bool text_has(const msgpack_object *object, const char *path, const char *text);

#define STATUS(path) number_at(stock_ask(&(struct message){VERB_STATUS}), path)

// What the daemon holds for its first user, and its sockets and arrays' memfds. Memory is kept for a user's
// next job until that user's last connection goes, so look while test_client is disconnected.
struct holdings {
    int64_t host_bytes, gpu_bytes, segments, connections, jobs, descriptors;
};
struct holdings holdings(void);
void expect_holdings(struct holdings expected);

int raw_connect(void);

// Writes this process's one config file, and gives its path.
const char *configure(const char *config);

// A session with a daemon that nobody else uses.
void own_session(const char *config, pp_device device);

#define OWN_TEST_ON(suite, name, config, device, body) \
    Test(suite, name, .timeout = 600) {                \
        own_session(config, device);                   \
        body();                                        \
        session_end();                                 \
    }
#define OWN_TEST(suite, name, config)                               \
    static void suite##_##name##_body(void);                        \
    OWN_TEST_ON(suite, name, config, PP_CPU, suite##_##name##_body) \
    static void suite##_##name##_body(void)
#define OWN_DEVICE_TEST(suite, name, config)                              \
    static void suite##_##name##_body(void);                              \
    OWN_TEST_ON(suite, name##_cpu, config, PP_CPU, suite##_##name##_body) \
    OWN_TEST_ON(suite, name##_gpu, config, PP_GPU, suite##_##name##_body) \
    static void suite##_##name##_body(void)
