// What an operator sees: limits, the config file, signals and systemd's protocols.
#include "proto/address.h"
#include "proto/descriptor.h"
#include "tests/server/probe.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

OWN_TEST(limits, memory_is_refused_when_it_is_asked_for, "[limits]\nhost_bytes = 16M\n") {
    pp_array *first = make_array(PP_U8, 10 << 20, NULL), *second;
    FAILS(pp_array_new(test_client, PP_U8, 10 << 20, &second), PP_ELIMIT, "host_bytes");
    cr_assert_eq(((char *)contents(first))[(10 << 20) - 1], 0);
    pp_array_free(first);
    OK(pp_array_new(test_client, PP_U8, 10 << 20, &second));
}

OWN_TEST(limits, a_long_request_is_answered_at_the_limit, "[limits]\nhost_bytes = 1M\n") {
    g_autofree char *spaces = g_strnfill(8 << 20, ' ');
    FAILS(RUN(spaces, NULL, ARG_RANGE(1)), PP_ELIMIT, "source_bytes");
    OK(RUN(ADD, NULL, ARG_INT("a", 1)));
}

OWN_TEST(limits, name_themselves, "[limits]\nconnections = 2\nqueued_jobs = 1\nsource_bytes = 1K\n") {
    pp_client *second, *third;
    EVENTUALLY(pp_connect(test_daemon.socket, &second) == 0);
    FAILS(pp_connect(test_daemon.socket, &third), PP_ELIMIT, "connections");
    g_autofree char *spaces = g_strnfill(1025, ' ');
    FAILS(RUN(spaces, NULL, ARG_RANGE(1)), PP_ELIMIT, "source_bytes");
    pp_job *job;
    int gpus;
    OK(launch_endless(second, &job));
    OK(pp_client_gpus(second, &gpus));
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1)), PP_ELIMIT, "queued_jobs");
    pp_disconnect(second);
    EVENTUALLY(RUN(ADD, NULL, ARG_INT("a", 1)) == 0);
}

OWN_TEST(limits, are_reloaded_on_sighup, "[limits]\nhost_bytes = 16M\n") {
    configure("[limits]\nhost_bytes = 1G\n");
    kill(test_daemon.pid, SIGHUP);
    EVENTUALLY(STATUS("users.0.resources.0.limit") == 1 << 30);
    make_array(PP_U8, 100 << 20, NULL);
}

static bool one_was_stopped(pp_job **jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (pp_job_wait(jobs[i], 0) == PP_EDEADLINE)
            return strstr(pp_error(), "watchdog_seconds = 1");
    return false;
}

OWN_TEST(limits, the_watchdog_frees_a_held_device,
         "[limits]\nwatchdog_seconds = 1\n[daemon]\nthreads = 1\n") {
    pp_array *x = make_array(PP_I32, 1 << 22, NULL);
    OK(pp_fill(x, &(int32_t){1}));
    pp_job *endless[18]; // more than there are threads to stand in for a held worker
    for (size_t i = 0; i < G_N_ELEMENTS(endless); i++)
        OK(launch_endless(test_client, &endless[i]));
    g_usleep(1000000);
    do
        OK(pp_fill(x, &(int32_t){2}));
    while (!one_was_stopped(endless, G_N_ELEMENTS(endless)));
}

static void expect_refusal(const char *option, const char *value, int exit_status, const char *cause) {
    g_autofree char *program = build_path("bin/ppd");
    g_autofree char *complaint = NULL;
    int status;
    const char *command[] = {program, "--socket", test_daemon.socket, option, value, NULL};
    cr_assert(g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, NULL, &complaint, &status, NULL));
    cr_assert(status == exit_status << 8 && strstr(complaint, cause), "status %#x: %s", status, complaint);
}

OWN_TEST(start, is_refused_with_the_cause, "") {
    expect_refusal("--config", configure("[limits]\n\nhost_byte = 1\n"), 1,
                   ":3: there is no setting 'host_byte'");
    expect_refusal("--config", configure("[limits]\nhost_bytes = 1GB\n"), 1, ":2: host_bytes must be a size");
    expect_refusal("--config", configure("[daemon]\nthreads = -1\n"), 1,
                   ":2: threads must be a whole number");
    expect_refusal("--config", configure("# a comment\nthreads\n"), 1, ":2: expected");
    expect_refusal("--config", "/nowhere/ppd.conf", 1, "cannot read /nowhere/ppd.conf");
    expect_refusal("--threads", "many", 2, "many");
    expect_refusal("--no-gpu", NULL, 1, "another daemon");
    cr_assert_eq(sum_to_100(test_client), 5050);
}

OWN_TEST(drain, lets_jobs_finish_and_takes_no_new_ones, "") {
    pp_job *job;
    pp_client *late;
    OK(launch_endless(test_client, &job));
    EVENTUALLY(STATUS("jobs") == 1);
    kill(test_daemon.pid, SIGTERM);
    EVENTUALLY(access(test_daemon.socket, F_OK) < 0);
    FAILS(pp_connect(test_daemon.socket, &late), PP_ECONNECT, "cannot reach");
    FAILS(RUN(ADD, NULL, ARG_INT("a", 1)), PP_ECONNECT, "stopping");
    FAILS(pp_job_wait(job, 50), PP_EPENDING, "");
    OK(pp_job_cancel(job));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ECANCELED, "");
    g_clear_pointer(&test_client, pp_disconnect);
    child_finish(test_daemon.pid);
    test_daemon.pid = 0;
}

OWN_TEST(drain, ends_after_its_time, "[daemon]\ndrain_seconds = 0\n") {
    pp_job *job;
    OK(launch_endless(test_client, &job));
    EVENTUALLY(STATUS("jobs") == 1);
    daemon_stop(&test_daemon);
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ECONNECT, "stopped");
}

static int64_t context_switches(void) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", test_daemon.pid);
    g_autofree char *status = NULL;
    cr_assert(g_file_get_contents(path, &status, NULL, NULL));
    const char *line = strstr(status, "State:\tS") ? strstr(status, "voluntary_ctxt_switches:") : NULL;
    return line ? g_ascii_strtoll(strchr(line, ':') + 1, NULL, 10) : -1;
}

static bool sleeps_undisturbed(void) {
    int64_t before = context_switches();
    g_usleep(200000);
    return before >= 0 && context_switches() == before;
}

OWN_TEST(idle, the_loop_sleeps, "") {
    cr_assert_eq(sum_to_100(test_client), 5050);
    EVENTUALLY(sleeps_undisturbed());
    cr_assert_eq(sum_to_100(test_client), 5050);
}

static int bound_socket(const char *path, int type) {
    struct sockaddr_un address;
    OK(socket_find(path, &address, NULL));
    int made = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(made, (struct sockaddr *)&address, sizeof address), 0);
    return made;
}

static void expect_notice(int notices, const char *wanted) {
    char notice[64] = "";
    while (!g_str_equal(notice, wanted)) {
        memset(notice, 0, sizeof notice);
        cr_assert_gt(recv(notices, notice, sizeof notice - 1, 0), 0);
    }
}

Test(systemd, activation_notices_and_watchdog, .timeout = 600) {
    g_autofree char *directory = g_dir_make_tmp("ppd-test-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(directory, "ppd.sock", NULL);
    g_autofree char *notify = g_build_filename(directory, "notify", NULL);
    g_autofree char *program = build_path("bin/ppd");
    g_autofree char *cache = build_path("test-cache");
    SCOPED_DESCRIPTOR listener = bound_socket(path, SOCK_STREAM);
    SCOPED_DESCRIPTOR notices = bound_socket(notify, SOCK_DGRAM);
    cr_assert_eq(listen(listener, 8), 0);
    struct daemon daemon = {fork()};
    if (daemon.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(dup(listener), 3);
        setenv("LISTEN_FDS", "1", true);
        setenv("LISTEN_PID", g_strdup_printf("%d", getpid()), true);
        setenv("NOTIFY_SOCKET", notify, true);
        setenv("WATCHDOG_USEC", "300000", true);
        setenv("CACHE_DIRECTORY", cache, true);
        execl(program, program, "--no-gpu", NULL);
        _exit(127);
    }
    pp_client *client;
    OK(pp_connect(path, &client));
    pp_disconnect(client);
    expect_notice(notices, "READY=1");
    expect_notice(notices, "WATCHDOG=1");
    expect_notice(notices, "WATCHDOG=1");
    kill(daemon.pid, SIGTERM);
    expect_notice(notices, "STOPPING=1");
    child_finish(daemon.pid);
    cr_assert(unlink(path) == 0 && unlink(notify) == 0 && rmdir(directory) == 0);
}
