// What one process does, or has done to it, is no other's concern.
#include "tests/server/probe.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

static void keep_summing(pp_client *client) {
    for (;;)
        REQUIRE(sum_to_100(client) == 5050);
}

DEVICE_TEST(processes, one_bad_index_fails_one_job) {
    cr_assert_eq(sum_to_100(test_client), 5050);
    pid_t other = child_start(getuid(), keep_summing);
    for (int i = 0; i < 20; i++)
        FAILS(pp_fill_selected(make_array(PP_I32, 8, NULL), ARRAY_OF(PP_I64, int64_t, 8), &(int32_t){1}),
              PP_EFAULT, "8");
    child_kill(other);
}

static void hold_everything(pp_client *client) {
    for (;;) {
        pp_array *large;
        pp_job *job;
        void *data;
        int descriptor;
        REQUIRE(sum_to_100(client) == 5050);
        REQUIRE(pp_array_new(client, PP_U8, 1 << 20, &large) == 0 &&
                pp_array_map(large, PP_WRITE, &data) == 0);
        REQUIRE(launch_endless(client, &job) == 0 && pp_job_descriptor(job, &descriptor) == 0);
        pause();
    }
}

OWN_DEVICE_TEST(processes, all_is_freed_when_a_client_is_killed, "") {
    g_clear_pointer(&test_client, pp_disconnect);
    struct holdings start = holdings();
    pid_t first = child_start(getuid(), hold_everything);
    EVENTUALLY(STATUS("clients.0.jobs_done") == 1 && STATUS("jobs") == 1);
    g_usleep(500000);
    child_kill(first);

    pid_t other = child_start(getuid(), keep_summing);
    for (unsigned long delay = 1; delay < 100000; delay += delay / 2 + 1) {
        pid_t victim = child_start(getuid(), hold_everything);
        g_usleep(delay);
        child_kill(victim);
    }
    child_kill(other);
    expect_holdings(start);
}

DEVICE_TEST(processes, an_array_may_be_freed_while_in_use) {
    pp_array *x = make_array(PP_I32, 1 << 20, NULL);
    pp_job *fill, *sum;
    OK(START(&fill, NULL, "fill", ARG_ARRAY("x", x), ARG_INT("value", 3)));
    OK(START(&sum, NULL, "sum", ARG_ARRAY("x", x)));
    pp_array_free(x);
    int64_t result;
    OK(pp_job_result(sum, "result", &result, sizeof result));
    cr_assert_eq(result, 3 << 20);
}

static void use_the_parents_handles(pp_client *client) {
    REQUIRE(sum_to_100(test_client) == PP_ECONNECT && strstr(pp_error(), "fork"));
    pp_disconnect(test_client);
    REQUIRE(sum_to_100(client) == 5050);
}

DEVICE_TEST(processes, a_forked_child_connects_again) {
    pp_array *x = ARRAY_OF(PP_I32, int32_t, 1, 2);
    child_finish(child_start(getuid(), use_the_parents_handles));
    EXPECT_ARRAY(x, int32_t, 1, 2);
    cr_assert_eq(sum_to_100(test_client), 5050);
}

OWN_TEST(processes, the_daemons_death_is_an_error, "") {
    const int32_t *data;
    pp_job *job;
    struct pollfd finished = {.events = POLLIN};
    OK(pp_array_map(ARRAY_OF(PP_I32, int32_t, 42), PP_READ, (void **)&data));
    OK(launch_endless(test_client, &job));
    OK(pp_job_descriptor(job, &finished.fd));
    child_kill(test_daemon.pid);
    test_daemon.pid = 0;
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ECONNECT, "stopped");
    cr_assert_eq(poll(&finished, 1, 0), 1);
    cr_assert_eq(sum_to_100(test_client), PP_ECONNECT);
    cr_assert_eq(*data, 42);

    // The next daemon takes over the socket that it left.
    test_daemon = daemon_start_at(test_daemon.socket, (const char *[]){"--no-gpu", NULL});
}

Test(processes, a_private_daemon_ends_with_its_client) {
    g_autofree char *program = build_path("bin/ppd");
    g_autofree char *cache = build_path("test-cache");
    pp_client *client;
    FAILS(pp_connect_private((const char *[]){"/nowhere/ppd", NULL}, &client), PP_ECONNECT, "/nowhere/ppd");
    OK(pp_connect_private((const char *[]){program, "--no-gpu", "--cache-dir", cache, NULL}, &client));
    cr_assert_eq(sum_to_100(client), 5050);
    pp_disconnect(client);
    cr_assert_eq(waitpid(-1, NULL, WNOHANG), -1);
}

CPU_TEST(processes, the_example_finds_the_daemon_by_its_variable) {
    g_autofree char *program = build_path("bin/example-sum");
    g_autofree char *output = NULL;
    setenv("PPD_SOCKET", test_daemon.socket, true);
    cr_assert(g_spawn_sync(NULL, (char *[]){program, NULL}, NULL, 0, NULL, NULL, &output, NULL, NULL, NULL));
    cr_assert_str_eq(output, "5050\n");
}

enum { ALICE = 61001, BOB = 61000, CAROL = 62000 }; // Bob is also in Alice's group

static void publish_three(pp_client *client) {
    static const char *const names[] = {"private", "group", "everyone"};
    static const unsigned modes[] = {0600, 0660, 0644};
    for (int i = 0; i < 3; i++) {
        pp_array *x;
        REQUIRE(pp_array_from(client, PP_I32, 1, &i, &x) == 0 &&
                pp_array_publish(x, names[i], modes[i]) == 0);
    }
}

static void open_as_outsider(pp_client *client) {
    pp_array *x;
    int32_t value = 0;
    REQUIRE(pp_array_open(client, "private", &x) == PP_EACCES);
    REQUIRE(pp_array_open(client, "everyone", &x) == 0 && pp_array_read(x, &value) == 0 && value == 2);
    REQUIRE(pp_array_write(x, &value) == PP_EACCES && pp_array_unpublish(client, "everyone") == PP_EACCES);
    if (getuid() == BOB)
        REQUIRE(pp_array_open(client, "group", &x) == 0 && pp_array_write(x, &value) == 0);
    else
        REQUIRE(pp_array_open(client, "group", &x) == PP_EACCES);
}

OWN_TEST(users, modes_decide_who_opens_a_named_array, "") {
    child_finish(child_start(ALICE, publish_three));
    child_finish(child_start(BOB, open_as_outsider));
    child_finish(child_start(CAROL, open_as_outsider));
    pp_array *x;
    OK(pp_array_open(test_client, "group", &x));
    EXPECT_ARRAY(x, int32_t, 2);
    OK(pp_array_unpublish(test_client, "private"));
}

// The kernel records the effective user when a socket connects.
static const msgpack_object *ask_as(uid_t user, const struct message *request) {
    cr_assert_eq(seteuid(user), 0);
    const msgpack_object *reply = stock_ask(request);
    cr_assert_eq(seteuid(0), 0);
    return reply;
}

OWN_TEST(users, see_and_cancel_only_their_own_jobs, "") {
    pid_t alice = child_start(ALICE, hold_everything);
    int64_t job;
    EVENTUALLY(text_has(stock_ask(&(struct message){VERB_JOBS}), "jobs.0.entry", "endless"));
    job = number_at(ask_as(ALICE, &(struct message){VERB_JOBS}), "jobs.0.id");
    cr_assert_gt(job, 0);
    cr_assert_null(look_up(ask_as(BOB, &(struct message){VERB_JOBS}), "jobs.0"));
    const msgpack_object *status = ask_as(BOB, &(struct message){VERB_STATUS});
    cr_assert(number_at(status, "clients.0.uid") == BOB && number_at(status, "users.0.uid") == BOB &&
              !look_up(status, "users.1"));
    cr_assert_eq(number_at(ask_as(BOB, &(struct message){VERB_CANCEL, .job = job}), "code"), PP_ENOENT);
    cr_assert_null(look_up(ask_as(ALICE, &(struct message){VERB_CANCEL, .job = job}), "code"));
    child_kill(alice);
}

static void leave_ones_behind(pp_client *client) {
    for (int64_t length = 100; length < 3000000; length *= 30) {
        pp_array *x;
        REQUIRE(pp_array_new(client, PP_U8, length, &x) == 0 && pp_fill(x, &(uint8_t){1}) == 0);
        pp_array_free(x);
    }
}

static void find_only_zeros(pp_client *client) {
    for (int64_t length = 100; length < 3000000; length *= 30) {
        pp_array *x;
        int64_t zeros;
        REQUIRE(pp_array_new(client, PP_U8, length, &x) == 0 && pp_count(x, &(uint8_t){0}, &zeros) == 0 &&
                zeros == length);
    }
}

OWN_DEVICE_TEST(users, find_nothing_that_others_left, "") {
    child_finish(child_start(ALICE, leave_ones_behind));
    child_finish(child_start(BOB, find_only_zeros));
}
