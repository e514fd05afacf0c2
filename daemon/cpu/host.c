#include "daemon/cpu/host.h"

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

// The first group of `pattern` in a small file, or NULL.
static char *find_in_file(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    return g_match_info_fetch(match, 1);
}

// The tightest quota from the daemon's cgroup up to the root, in cores, rounded up.
static int quota_cores(void) {
    uint64_t cores = INT_MAX;
    g_autofree char *group = find_in_file("/proc/self/cgroup", "^0::(.*)$");
    for (char *end = group ? strchr(group, 0) : NULL; end; end = strrchr(group, '/')) {
        *end = 0;
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/cpu.max", NULL);
        g_autofree char *limit = find_in_file(path, "^([1-9][0-9]* [1-9][0-9]*)$");
        if (limit) {
            char *rest;
            uint64_t quota = g_ascii_strtoull(limit, &rest, 10), period = g_ascii_strtoull(rest, NULL, 10);
            cores = MIN(cores, (quota + period - 1) / period);
        }
    }
    return cores;
}

int host_cores(void) {
    cpu_set_t mask;
    int allowed =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    int quota = quota_cores();
    return MIN(allowed, quota);
}

size_t host_cache_size(void) {
    long size = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return size > 0 ? size : 512 << 10;
}

char *host_model(void) {
    char *model = find_in_file("/proc/cpuinfo", "^model name\\s*: (.*)$");
    return model ? model : g_strdup("CPU");
}

int host_compiler(struct compiler *compiler, struct error *error) {
    // With -###, cc names its version and all that "native" stands for.
    g_autofree char *description = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char *[]){"cc", "-march=native", "-###", "-E", "-xc", "/dev/null", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &description,
                      &status, &failure) ||
        !g_spawn_check_wait_status(status, &failure))
        return error_set(error, PP_ESYSTEM, "kernels need a working C compiler, cc: %s", failure->message);

    // Without a C library or start files, linking is quick. The daemon's own libc and libm resolve what is
    // left.
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "cc", "-O3", "-march=native", "-pipe", "-fPIC", "-shared", "-nostdlib",
                            NULL);
    g_strv_builder_addv(command, (const char **)target_flags(TARGET_CPU));
    g_strv_builder_add_many(command, "-xc", "-", "-lgcc", "-o", NULL);
    compiler->command = g_strv_builder_end(command);
    g_autofree char *flags = g_strjoinv(" ", compiler->command);
    compiler->identity = g_strconcat(description, flags, NULL);
    return 0;
}
