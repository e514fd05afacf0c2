// Prometheus's text format. No label holds text that a client chose.
#include "daemon/server/connection.h"

static void family(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP ppd_%s %s\n# TYPE ppd_%s %s\n", name, help, name, type);
}

static void write_devices(GString *out, const struct services *services) {
    static const char *const families[][2] = {
        {"device_up", "Whether the device works."},
        {"device_memory_bytes", "The device's memory."},
        {"device_used_bytes", "What ppd holds of the device's memory."},
    };
    for (size_t f = 0; f < G_N_ELEMENTS(families); f++) {
        family(out, families[f][0], "gauge", families[f][1]);
        for (int i = 0; i < services->devices.count; i++) {
            const struct device *device = services->devices.list[i];
            size_t values[] = {!device->lost.code, device->memory_size,
                               memory_used(services->memory, device)};
            g_string_append_printf(out, "ppd_%s{device=\"%s\"} %zu\n", families[f][0], device->name,
                                   values[f]);
        }
    }
}

static void write_outcomes(GString *out, const GList *users) {
    family(out, "jobs_total", "counter", "Jobs that have ended.");
    for (; users; users = users->next) {
        const struct user *user = users->data;
        for (int failed = 0; failed <= 1; failed++)
            g_string_append_printf(out, "ppd_jobs_total{uid=\"%u\",outcome=\"%s\"} %" G_GUINT64_FORMAT "\n",
                                   user->account.user, failed ? "failed" : "done",
                                   failed ? user->tally.failed : user->tally.done);
    }
}

static void write_resources(GString *out, const GList *users, bool limits) {
    const char *name = limits ? "resource_limit" : "resource_used";
    family(out, name, "gauge", limits ? "A user's limit." : "What a user holds.");
    for (; users; users = users->next) {
        const struct account *account = &((struct user *)users->data)->account;
        for (int i = 0; i < RESOURCE_COUNT; i++)
            g_string_append_printf(out, "ppd_%s{uid=\"%u\",resource=\"%s\"} %zu\n", name, account->user,
                                   resource_names[i], limits ? account->limit[i] : account->used[i]);
    }
}

int serve_metrics(const struct request *request, struct error *error) {
    (void)error;
    const struct server *server = request->connection->server;
    g_autoptr(GString) out = g_string_new(NULL);
    family(out, "connections", "gauge", "Connected clients.");
    g_string_append_printf(out, "ppd_connections %u\n", server->connections.length);
    family(out, "jobs", "gauge", "Jobs that are queued or running.");
    g_string_append_printf(out, "ppd_jobs %zu\n", server->jobs);
    write_devices(out, server->services);
    g_autoptr(GList) users = visible_users(request->connection);
    write_outcomes(out, users);
    write_resources(out, users, false);
    write_resources(out, users, true);
    return request_reply(request, &(struct message){.text = out->str});
}
