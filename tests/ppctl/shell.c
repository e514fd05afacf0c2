#include "tests/ppctl/shell.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>

static const char functions[] =
    "show() { ppctl put shown$$ \"$@\" && ppctl ls | awk '$1 == \"shown'$$'\" { printf \"%s \", $2 }' &&"
    "         ppctl get shown$$ && ppctl rm shown$$; }\n";

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
}

// Each test is a process of its own.
static const char *scratch_directory(void) {
    if (!scratch) {
        scratch = g_dir_make_tmp("ppctl-XXXXXX", NULL);
        cr_assert(scratch && atexit(remove_scratch) == 0);
    }
    return scratch;
}

static char **environment(void) {
    g_autofree char *bin = build_path("bin"), *cache = build_path("test-cache"), *root = g_get_current_dir();
    g_autofree char *path = g_strconcat(bin, ":", g_getenv("PATH"), NULL);
    char **variables = g_environ_setenv(g_get_environ(), "PATH", path, true);
    variables = g_environ_setenv(variables, "PPD_SOCKET", test_daemon.socket, true);
    variables = g_environ_setenv(variables, "XDG_CACHE_HOME", cache, true);
    variables = g_environ_setenv(variables, "ROOT", root, true);
    variables = g_environ_setenv(variables, "ON", test_device == PP_GPU ? "gpu" : "cpu", true);
    return g_environ_setenv(variables, "PYTHON", "python3", false);
}

struct outcome shell(const char *command) {
    g_autofree char *script = g_strconcat(functions, command, NULL);
    g_auto(GStrv) variables = environment();
    char *words[] = {"/usr/bin/timeout", "120", "/bin/bash", "-o", "pipefail", "-c", script, NULL};
    struct outcome outcome;
    int status;
    cr_assert(g_spawn_sync(scratch_directory(), words, variables, 0, NULL, NULL, &outcome.out, &outcome.err,
                           &status, NULL));
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}

void outcome_done(struct outcome *outcome) {
    g_free(outcome->out);
    g_free(outcome->err);
}

void expect_output(const char *file, int line, const char *command, const char *expected) {
    SCOPED_OUTCOME outcome = shell(command);
    if (g_str_has_suffix(outcome.out, "\n"))
        outcome.out[strlen(outcome.out) - 1] = '\0';
    cr_expect(outcome.status == 0 && strcmp(outcome.out, expected) == 0,
              "%s:%d: %s\nshould print: %s\nbut ended with %d: %s%s", file, line, command, expected,
              outcome.status, outcome.out, outcome.err);
}

void expect_failure(const char *file, int line, const char *command, int status, const char *text) {
    SCOPED_OUTCOME outcome = shell(command);
    cr_expect(outcome.status == status && !*outcome.out && strstr(outcome.err, text) &&
                  !strstr(outcome.err, "Sanitizer"),
              "%s:%d: %s\nshould end with %d: %s\nbut ended with %d: %s%s", file, line, command, status, text,
              outcome.status, outcome.out, outcome.err);
}

void write_file(const char *name, const char *contents) {
    g_autofree char *path = g_build_filename(scratch_directory(), name, NULL);
    cr_assert(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
}

void run_numpy(const char *file, int line, const char *code) {
    g_autofree char *program = g_strconcat("import numpy as np\n", code, NULL);
    write_file("program.py", program);
    expect_output(file, line, "$PYTHON program.py", "");
}
