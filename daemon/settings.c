#include "daemon/settings.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <sys/resource.h>

static size_t *find_setting(struct settings *settings, const char *section, const char *key) {
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (g_str_equal(section, "limits") && g_str_equal(key, resource_names[i]))
            return &settings->limit[i];
#define FIND(in, name, fallback)                              \
    if (g_str_equal(section, #in) && g_str_equal(key, #name)) \
        return &settings->name;
    SETTINGS(FIND)
    return NULL;
}

// A count, which for bytes may end in K, M, G or T.
static bool parse_amount(const char *text, bool bytes, size_t *amount) {
    static const char units[] = "KMGT";
    char *end;
    uint64_t number = g_ascii_strtoull(text, &end, 10), most = bytes ? INT64_MAX : INT32_MAX;
    const char *unit = bytes && *end ? strchr(units, *end) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    *amount = number << shift;
    return g_ascii_isdigit(*text) && !end[unit != NULL] && number <= most >> shift;
}

struct reading {
    struct settings *settings;
    FILE *file;
    int line, problem_line;
    struct error problem;
};

static char *read_line(char *line, int size, void *data) {
    struct reading *reading = data;
    reading->line++;
    return reading->problem.code ? NULL : fgets(line, size, reading->file);
}

static int read_setting(void *data, const char *section, const char *key, const char *value) {
    struct reading *reading = data;
    size_t *setting = find_setting(reading->settings, section, key);
    bool bytes = g_str_has_suffix(key, "_bytes");
    if (!setting)
        error_set(&reading->problem, PP_EINVAL, "there is no setting '%s' in [%s]", key, section);
    else if (!parse_amount(value, bytes, setting))
        error_set(&reading->problem, PP_EINVAL, "%s must be %s, not '%s'", key,
                  bytes ? "a size such as 512M" : "a whole number", value);
    else
        return true;
    reading->problem_line = reading->line;
    return false;
}

int settings_read(const char *path, struct settings *settings, struct error *error) {
#define SETTING_DEFAULT(section, key, fallback) .key = (fallback),
    *settings = (struct settings){SETTINGS(SETTING_DEFAULT)};
    for (int i = 0; i < RESOURCE_COUNT; i++)
        settings->limit[i] = SIZE_MAX;
    if (!path)
        return 0;
    struct reading reading = {settings, fopen(path, "re")};
    if (!reading.file)
        return error_set(error, PP_EINVAL, "cannot read %s: %s", path, strerror(errno));
    int line = ini_parse_stream(read_line, &reading, read_setting, &reading), status = 0;
    if (ferror(reading.file))
        status = error_set(error, PP_EINVAL, "cannot read %s: %s", path, strerror(errno));
    else if (line != 0)
        status = error_set(error, PP_EINVAL, "%s:%d: %s", path, line,
                           line == reading.problem_line ? reading.problem.message
                                                        : "expected [section] or key = value");
    fclose(reading.file);
    error_done(&reading.problem);
    return status;
}

// One user may have most of the machine, but leaves the others enough to work with.
void settings_fit(struct settings *settings, const struct devices *devices) {
    size_t host = uv_get_total_memory(), cgroup = uv_get_constrained_memory(), gpu = 0;
    if (cgroup)
        host = MIN(host, cgroup);
    for (int i = 1; i < devices->count; i++)
        gpu += devices->list[i]->memory_size;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    const size_t fitted[RESOURCE_COUNT] = {
        [RESOURCE_HOST] = host / 4 * 3,
        [RESOURCE_PINNED] = host / 2,
        [RESOURCE_GPU] = gpu / 8 * 7,
        [RESOURCE_SEGMENTS] = MIN(16384, files.rlim_cur / 3),
        [RESOURCE_CONNECTIONS] = MIN(4096, files.rlim_cur / 3),
        [RESOURCE_JOBS] = 1 << 18,
    };
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (settings->limit[i] == SIZE_MAX)
            settings->limit[i] = fitted[i];
}
