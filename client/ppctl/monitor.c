// The verbs that look inside a running daemon.
#include "client/ppctl/control.h"
#include "client/ppctl/formats/number.h"
#include "client/ppctl/formats/output.h"
#include "client/ppctl/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void print_note(const char *title, json_object *object, const char *key) {
    g_autofree char *text = member_text(object, key, SHOW_TEXT);
    if (json_object_object_get(object, key))
        printf("%s: %s\n", title, text);
}

static void print_overview(json_object *status) {
    static const struct column columns[] = {{"DEVICE", "name"},
                                            {"MODEL", "model"},
                                            {"USED", "used_bytes", SHOW_BYTES},
                                            {"MEMORY", "memory_bytes", SHOW_BYTES},
                                            {"ERROR", "error"},
                                            {0}};
    g_autofree char *version = member_text(status, "version", SHOW_TEXT);
    g_autofree char *uptime = member_text(status, "uptime_seconds", SHOW_SECONDS);
    printf("ppd %s, pid %" PRId64 ", up %s%s; connections: %" PRId64 ", jobs: %" PRId64 "\n", version,
           member_integer(status, "pid"), uptime, member_integer(status, "draining") ? ", draining" : "",
           member_integer(status, "connections"), member_integer(status, "jobs"));
    print_note("No GPU", status, "no_gpu");
    putchar('\n');
    print_listing(json_object_object_get(status, "devices"), columns, SIZE_MAX);
}

static void print_user(json_object *user) {
    static const struct column columns[] = {
        {"RESOURCE", "name"}, {"USED", "used", SHOW_COUNT}, {"LIMIT", "limit", SHOW_COUNT}, {0}};
    g_autofree char *name = member_text(user, "uid", SHOW_USER);
    printf("\nUser %s; jobs done: %" PRId64 ", failed: %" PRId64 "\n", name,
           member_integer(user, "jobs_done"), member_integer(user, "jobs_failed"));
    print_listing(json_object_object_get(user, "resources"), columns, SIZE_MAX);
}

static void print_status(json_object *status) {
    print_overview(status);
    json_object *users = json_object_object_get(status, "users");
    for (size_t i = 0; i < list_length(users); i++)
        print_user(json_object_array_get_idx(users, i));
}

int verb_status(const struct command *command, struct error *error) {
    return control_show(command, "status", print_status, error);
}

static void print_jobs(json_object *reply) {
    static const struct column columns[] = {{"ID", "id", SHOW_COUNT},   {"USER", "uid", SHOW_USER},
                                            {"PID", "pid", SHOW_COUNT}, {"PRIORITY", "priority", SHOW_COUNT},
                                            {"DEVICE", "device"},       {"TIME", "seconds", SHOW_SECONDS},
                                            {"ENTRY", "entry"},         {0}};
    print_listing(json_object_object_get(reply, "jobs"), columns, SIZE_MAX);
}

int verb_jobs(const struct command *command, struct error *error) {
    return control_show(command, "jobs", print_jobs, error);
}

int verb_cancel(const struct command *command, struct error *error) {
    int64_t id;
    if (!number_parse(command_operand(command, 0), SCALAR_TYPE(I64), &id))
        return error_set(error, PPCTL_EUSAGE, "a job's ID is a number: 'ppctl jobs' lists them");
    g_autoptr(json_object) reply = NULL;
    if (control_request(command, "cancel", "job", id, &reply, error) < 0)
        return error->code;
    command_acknowledge(command);
    return 0;
}

static void print_metrics(json_object *reply) {
    fputs(json_object_get_string(json_object_object_get(reply, "text")) ?: "", stdout);
}

int verb_metrics(const struct command *command, struct error *error) {
    return control_show(command, "metrics", print_metrics, error);
}

int verb_trace(const struct command *command, struct error *error) {
    const char *path = command_option(command, OPTION_OUTPUT) ?: "-";
    g_autoptr(json_object) trace = NULL;
    SCOPED_OUTPUT output = {0};
    if (control_request(command, "trace", NULL, 0, &trace, error) < 0 ||
        output_open(&output, path, error) < 0)
        return error->code;
    fprintf(output.file, "%s\n", json_object_to_json_string_ext(trace, JSON_C_TO_STRING_PLAIN));
    if (output_flush(&output, error) < 0 || output_commit(&output, error) < 0)
        return error->code;
    if (!is_standard_output(path))
        command_acknowledge(command);
    return 0;
}

// Adds to each client the jobs that it has done since the status of a second ago.
static void add_rates(json_object *clients, json_object *earlier) {
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < list_length(earlier); i++) {
        json_object *client = json_object_array_get_idx(earlier, i);
        g_hash_table_insert(before, GSIZE_TO_POINTER(member_integer(client, "id")), client);
    }
    for (size_t i = 0; i < list_length(clients); i++) {
        json_object *client = json_object_array_get_idx(clients, i);
        json_object *old = g_hash_table_lookup(before, GSIZE_TO_POINTER(member_integer(client, "id")));
        json_object_object_add(
            client, "rate",
            json_object_new_int64(member_integer(client, "jobs_done") - member_integer(old, "jobs_done")));
    }
}

static int busiest_first(const void *first, const void *second) {
    json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    int64_t more = member_integer(b, "rate") + member_integer(b, "jobs") - member_integer(a, "rate") -
                   member_integer(a, "jobs");
    more = more ?: member_integer(a, "id") - member_integer(b, "id");
    return (more > 0) - (more < 0);
}

static void print_top(json_object *status, size_t limit) {
    static const struct column columns[] = {{"PID", "pid", SHOW_COUNT},
                                            {"USER", "uid", SHOW_USER},
                                            {"ARRAYS", "arrays", SHOW_COUNT},
                                            {"JOBS", "jobs", SHOW_COUNT},
                                            {"JOBS/S", "rate", SHOW_COUNT},
                                            {"DONE", "jobs_done", SHOW_COUNT},
                                            {"FAILED", "jobs_failed", SHOW_COUNT},
                                            {"COMMAND", "command"},
                                            {0}};
    json_object *clients = json_object_object_get(status, "clients");
    if (list_length(clients))
        json_object_array_sort(clients, busiest_first);
    print_overview(status);
    putchar('\n');
    print_listing(clients, columns, limit);
}

static void print_top_once(json_object *status) {
    print_top(status, SIZE_MAX);
}

int verb_top(const struct command *command, struct error *error) {
    enum { OVERVIEW_LINES = 7 };
    if (!isatty(STDOUT_FILENO) || command_option(command, OPTION_JSON))
        return control_show(command, "status", print_top_once, error);
    g_autoptr(json_object) earlier = NULL;
    for (json_object *status; control_request(command, "status", NULL, 0, &status, error) == 0; sleep(1)) {
        if (earlier)
            add_rates(json_object_object_get(status, "clients"), json_object_object_get(earlier, "clients"));
        struct winsize window = {0};
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
        int room =
            window.ws_row - OVERVIEW_LINES - (int)list_length(json_object_object_get(status, "devices"));
        fputs("\033[H\033[2J", stdout);
        print_top(status, MAX(room, 5));
        fflush(stdout);
        json_object_put(earlier);
        earlier = status;
    }
    return error->code;
}
