#include "tests/support/harness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

char *build_path(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(program);
    g_autofree char *root = g_path_get_dirname(bin);
    return g_build_filename(root, relative, NULL);
}

static GStrv daemon_command(const char *socket, const char *const *options) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const char *wrapper = getenv("PPD_TEST_WRAPPER");
    g_auto(GStrv) words = NULL;
    if (wrapper && g_shell_parse_argv(wrapper, NULL, &words, NULL))
        g_strv_builder_addv(command, (const char **)words);
    g_autofree char *program = build_path("bin/ppd");
    g_autofree char *cache = build_path("test-cache");
    g_strv_builder_add_many(command, program, "--socket", socket, "--cache-dir", cache, NULL);
    g_strv_builder_addv(command, (const char **)options);
    return g_strv_builder_end(command);
}

struct daemon daemon_start(const char *const *options) {
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *socket = g_strdup_printf("/tmp/ppd-test-%s.sock", unique);
    return daemon_start_at(socket, options);
}

struct daemon daemon_start_at(const char *socket, const char *const *options) {
    struct daemon daemon;
    g_strlcpy(daemon.socket, socket, sizeof daemon.socket);
    g_auto(GStrv) command = daemon_command(daemon.socket, options);
    daemon.pid = fork();
    cr_assert_geq(daemon.pid, 0);
    if (daemon.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execvp(command[0], command);
        _exit(127);
    }
    pp_client *client;
    while (pp_connect(daemon.socket, &client) < 0) {
        cr_assert_eq(waitpid(daemon.pid, NULL, WNOHANG), 0, "ppd ended before it answered");
        g_usleep(2000);
    }
    pp_disconnect(client);
    return daemon;
}

void daemon_stop(struct daemon *daemon) {
    if (!daemon->pid)
        return;
    int status;
    kill(daemon->pid, SIGTERM);
    cr_assert_eq(waitpid(daemon->pid, &status, 0), daemon->pid);
    daemon->pid = 0;
    cr_assert_eq(status, 0, "ppd ended with wait status %#x", status);
}
