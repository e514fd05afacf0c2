// The kernel cache and the compilers, seen through a daemon whose `cc` is a script.
#include "tests/devices/rig.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[] = "/tmp/ppd-test-XXXXXX";

// Each real run leaves its process number in `runs`, and first does what `mischief` says.
static const char script[] = "#!/bin/sh\n"
                             "PATH=${PATH#*:}\n"
                             "case $* in *-shared*) echo $$ >>$HOME/runs; . $HOME/mischief; esac\n"
                             "exec cc \"$@\"\n";

// It lasts until the next call but three.
static const char *at_home(const char *name) {
    static char paths[4][200];
    static int next;
    char *path = paths[next++ % 4];
    g_snprintf(path, sizeof paths[0], "%s/%s", home, name);
    return path;
}

static void put(const char *name, const char *text) {
    cr_assert(g_file_set_contents_full(at_home(name), text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
}

static void make_home(void) {
    cr_assert(g_mkdtemp(home) && mkdir(at_home("tmp"), 0700) == 0);
    put("cc", script);
    put("runs", "");
    put("mischief", "");
    put("config", "");
    g_autofree char *path = g_strconcat(home, ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);
    g_setenv("HOME", home, true);
    g_setenv("TMPDIR", at_home("tmp"), true);
    g_unsetenv("PPD_CHECK_CUDA");
    g_unsetenv("PPD_KEEP_SOURCE");
}

static void remove_home(void) {
    cr_expect_eq(rmdir(at_home("tmp")), 0, "a compiler left files behind");
    g_spawn_sync(NULL, (char *[]){"rm", "-r", home, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                 NULL, NULL);
}

TestSuite(cache, .init = make_home, .fini = remove_home, .timeout = 600);

static void begin(void) {
    session_begin(DAEMON_START("--no-gpu", "--cache-dir", at_home("cache"), "--config", at_home("config")),
                  PP_CPU);
}

// How many compilers have started, and the last one's process number.
static int runs(pid_t *last) {
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(at_home("runs"), &text, NULL, NULL));
    int count = 0;
    for (char *line = text; strchr(line, '\n'); line++, count++) {
        pid_t process = g_ascii_strtoll(line, &line, 10);
        if (last)
            *last = process;
    }
    return count;
}

static GPtrArray *entries(void) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(at_home("cache"), 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));)
        g_ptr_array_add(paths, g_build_filename(at_home("cache"), name, NULL));
    return paths;
}

static int start_kernel(pp_job **job, int addend) {
    g_autofree char *source = g_strdup_printf("kernel k(index i, int x[]) { x[i] += %d; }", addend);
    return START(job, source, NULL, ARG_ARRAY("x", ARRAY_OF(PP_I32, int32_t, 1)));
}

static void run_kernel(int addend) {
    g_autofree char *source = g_strdup_printf("kernel k(index i, int x[]) { x[i] += %d; }", addend);
    pp_array *x = ARRAY_OF(PP_I32, int32_t, 1);
    OK(RUN(source, NULL, ARG_ARRAY("x", x)));
    EXPECT_ARRAY(x, int32_t, 1 + addend);
}

Test(cache, compiles_once_for_all_who_wait_and_for_later_daemons) {
    begin();
    pp_job *jobs[5];
    for (int i = 0; i < 5; i++)
        OK(start_kernel(&jobs[i], 2));
    for (int i = 0; i < 5; i++)
        OK(pp_job_wait(jobs[i], PP_FOREVER));
    session_end();
    begin();
    run_kernel(2);
    session_end();
    cr_assert_eq(runs(NULL), 1);
    struct stat status;
    cr_assert(stat(at_home("cache"), &status) == 0 && (status.st_mode & 0777) == 0700);
}

Test(cache, a_damaged_entry_is_compiled_again) {
    begin();
    run_kernel(2);
    run_kernel(3);
    g_autoptr(GPtrArray) paths = entries();
    cr_assert_eq(paths->len, 2);
    // One takes the other's place, and the other is cut short, under a daemon that has both loaded.
    g_autofree char *bytes = NULL;
    size_t size;
    cr_assert(g_file_get_contents(paths->pdata[0], &bytes, &size, NULL) &&
              g_file_set_contents(paths->pdata[1], bytes, size, NULL) && truncate(paths->pdata[0], 100) == 0);
    for (int daemons = 0; daemons < 3; daemons++) {
        if (daemons)
            begin();
        run_kernel(2);
        run_kernel(3);
        session_end();
        cr_assert_eq(runs(NULL), daemons ? 4 : 2);
    }
}

Test(cache, stays_within_its_size_and_spares_other_files) {
    put("config", "[daemon]\ncache_bytes = 1K\n");
    begin();
    put("cache/notes", "not the daemon's");
    run_kernel(2);
    session_end();
    g_autoptr(GPtrArray) paths = entries();
    cr_assert(paths->len == 1 && g_str_has_suffix(paths->pdata[0], "notes"));
}

Test(cache, jobs_run_when_it_cannot_be_written) {
    begin();
    cr_assert_eq(rmdir(at_home("cache")), 0);
    run_kernel(2);
    session_end();
}

Test(cache, keeps_sources_on_request) {
    g_setenv("PPD_KEEP_SOURCE", "1", true);
    begin();
    run_kernel(2);
    session_end();
    g_autoptr(GPtrArray) paths = entries();
    cr_assert(paths->len == 2 &&
              g_str_has_suffix(paths->pdata[0], ".c") != g_str_has_suffix(paths->pdata[1], ".c"));
}

Test(cache, a_compiler_that_crashes_or_hangs_fails_only_that_job) {
    put("config", "[limits]\ncompile_seconds = 1\n");
    begin();
    pp_job *job;
    put("mischief", "echo its own words; kill -SEGV $$");
    OK(start_kernel(&job, 2));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ESYSTEM, "the compiler failed");
    cr_assert(!strstr(pp_error(), "its own words"));
    put("mischief", "touch $TMPDIR/litter; sleep 1000");
    OK(start_kernel(&job, 2));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ELIMIT, "compile_seconds");
    session_end();
}

Test(cache, a_compiler_that_nobody_waits_for_is_killed) {
    begin();
    put("mischief", "touch $HOME/asleep; sleep 1000");
    pp_job *job;
    pid_t compiler = 0;
    OK(start_kernel(&job, 2));
    while (access(at_home("asleep"), F_OK) < 0 || !runs(&compiler))
        g_usleep(2000);
    OK(pp_job_cancel(job));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_ECANCELED, "");
    for (int patience = 2000; kill(compiler, 0) == 0; patience--) {
        cr_assert_gt(patience, 0);
        g_usleep(5000);
    }
    put("mischief", "");
    run_kernel(2);
    session_end();
}
