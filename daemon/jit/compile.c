#include "daemon/jit/compile.h"

#include "daemon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LOGGED = 4096, PATIENCE_MILLISECONDS = 10 };

// A sanitized ppd, which is the GPU's compiler, maps terabytes of shadow memory.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEMORY_KIB "unlimited"
#else
#define MEMORY_KIB "2097152"
#endif

// posix_spawn cannot set limits, and setting them afterwards would race with the compiler's own children. The
// limit on CPU time ends a compiler that outlives the daemon.
static const char limit_and_run[] = "ulimit -c 0; ulimit -d " MEMORY_KIB "; ulimit -t $0; exec \"$@\"";

struct workshop {
    char *directory, *source, *output; // the compiler's temporary files go in the directory too
};

static void workshop_done(struct workshop *workshop) {
    g_autoptr(GDir) listing = workshop->directory ? g_dir_open(workshop->directory, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(workshop->directory, name, NULL);
        unlink(path);
    }
    if (listing)
        rmdir(workshop->directory);
    g_free(workshop->directory);
    g_free(workshop->source);
    g_free(workshop->output);
}

static bool workshop_open(struct workshop *workshop, GBytes *source, GError **failure) {
    if (!(workshop->directory = g_dir_make_tmp("ppd-compile-XXXXXX", failure)))
        return false;
    workshop->source = g_build_filename(workshop->directory, "source", NULL);
    workshop->output = g_build_filename(workshop->directory, "output", NULL);
    return g_file_set_contents_full(workshop->source, g_bytes_get_data(source, NULL),
                                    g_bytes_get_size(source), G_FILE_SET_CONTENTS_NONE, 0600, failure);
}

// Returns an errno value. uv_spawn would fork, which takes long in a process that maps gigabytes.
static int spawn(const struct compiler *compiler, const struct workshop *workshop, int seconds, int messages,
                 pid_t *child) {
    g_autofree char *cpu_seconds = g_strdup_printf("%ld", seconds + 1L);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sh", "-c", limit_and_run, cpu_seconds, NULL);
    g_strv_builder_addv(builder, (const char **)compiler->command);
    g_strv_builder_add(builder, workshop->output);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", workshop->directory, true);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, workshop->source, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn(child, "/bin/sh", &actions, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Waits a moment for the compiler to say something. Returns false once it has closed its end.
static bool listen_to(int messages, GString *log) {
    if (poll(&(struct pollfd){.fd = messages, .events = POLLIN}, 1, PATIENCE_MILLISECONDS) <= 0)
        return true;
    char text[MAX_LOGGED];
    ssize_t size = read(messages, text, sizeof text);
    if (size > 0 && log->len < MAX_LOGGED)
        g_string_append_len(log, text, size);
    return size != 0;
}

// It is left unreaped, so that its number still names its group.
static bool has_exited(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

static int supervise(pid_t child, int messages, int seconds, const atomic_bool *abandoned,
                     struct error *error) {
    g_autoptr(GString) log = g_string_new(NULL);
    int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    bool late = false;
    while (!*abandoned && !(late = g_get_monotonic_time() > deadline)) {
        if (listen_to(messages, log))
            continue;
        if (has_exited(child))
            break;
        g_usleep(200);
    }
    kill(-child, SIGKILL);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (*abandoned)
        return PP_ECANCELED;
    if (late)
        return error_set(error, PP_ELIMIT, "compiling a kernel took more than %d s (compile_seconds)",
                         seconds);
    g_autoptr(GError) failure = NULL;
    if (g_spawn_check_wait_status(status, &failure))
        return 0;
    log_line(LOG_WARNING, "the compiler failed: %s\n%s", failure->message, log->str);
    return error_set(error, PP_ESYSTEM,
                     "the compiler failed on a valid kernel; the daemon's log has the cause");
}

int compile(const struct compiler *compiler, GBytes *source, int seconds, const atomic_bool *abandoned,
            GBytes **image, struct error *error) {
    __attribute__((cleanup(workshop_done))) struct workshop workshop = {0};
    g_autoptr(GError) failure = NULL;
    if (!workshop_open(&workshop, source, &failure))
        return error_set(error, PP_ESYSTEM, "cannot start the compiler: %s", failure->message);
    int messages[2];
    if (pipe2(messages, O_CLOEXEC) < 0)
        return error_set(error, PP_ESYSTEM, "cannot start the compiler: pipe: %s", g_strerror(errno));
    pid_t child;
    int number = spawn(compiler, &workshop, seconds, messages[1], &child);
    close(messages[1]);
    int status = number ? error_set(error, PP_ESYSTEM, "cannot start the compiler: %s", g_strerror(number))
                        : supervise(child, messages[0], seconds, abandoned, error);
    close(messages[0]);
    if (status < 0)
        return status;
    char *bytes;
    size_t size;
    if (!g_file_get_contents(workshop.output, &bytes, &size, &failure))
        return error_set(error, PP_ESYSTEM, "the compiler made nothing: %s", failure->message);
    *image = g_bytes_new_take(bytes, size);
    return 0;
}
