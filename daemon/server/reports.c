// The view inside. A client sees the machine, and what belongs to the users that it oversees.
#include "daemon/server/connection.h"
#include "daemon/server/tree.h"

#include <unistd.h>

static msgpack_object seconds_since(const struct server *server, uint64_t then) {
    return tree_real((double)(uv_now(server->services->loop) - then) / 1000);
}

static int compare_users(const void *a, const void *b) {
    uid_t first = ((const struct user *)a)->account.user, second = ((const struct user *)b)->account.user;
    return (first > second) - (first < second);
}

GList *visible_users(const struct connection *viewer) {
    g_autoptr(GList) all = g_hash_table_get_values(viewer->server->users);
    GList *users = NULL;
    for (GList *link = all; link; link = link->next)
        if (connection_oversees(viewer, ((struct user *)link->data)->account.user))
            users = g_list_prepend(users, link->data);
    return g_list_sort(users, compare_users);
}

static msgpack_object list_devices(const struct services *services, msgpack_zone *zone) {
    msgpack_object list = tree_list(zone, MAX_DEVICES);
    for (int i = 0; i < services->devices.count; i++) {
        const struct device *device = services->devices.list[i];
        tree_append(&list, TREE_MAP(zone, {"name", tree_word(device->name)},
                                    {"model", tree_text(zone, device->model)},
                                    {"memory_bytes", tree_number(device->memory_size)},
                                    {"used_bytes", tree_number(memory_used(services->memory, device))},
                                    {"error", tree_text(zone, device->lost.message)}));
    }
    return list;
}

static msgpack_object list_users(const struct connection *viewer, msgpack_zone *zone) {
    g_autoptr(GList) users = visible_users(viewer);
    msgpack_object list = tree_list(zone, g_list_length(users));
    for (GList *link = users; link; link = link->next) {
        const struct user *user = link->data;
        msgpack_object resources = tree_list(zone, RESOURCE_COUNT);
        for (int i = 0; i < RESOURCE_COUNT; i++)
            tree_append(&resources, TREE_MAP(zone, {"name", tree_word(resource_names[i])},
                                             {"used", tree_number(user->account.used[i])},
                                             {"limit", tree_number(user->account.limit[i])}));
        tree_append(&list,
                    TREE_MAP(zone, {"uid", tree_number(user->account.user)},
                             {"jobs_done", tree_number(user->tally.done)},
                             {"jobs_failed", tree_number(user->tally.failed)}, {"resources", resources}));
    }
    return list;
}

static msgpack_object command_of(pid_t pid, msgpack_zone *zone) {
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
    g_autofree char *command = NULL;
    return tree_text(zone, g_file_get_contents(path, &command, NULL, NULL) ? g_strchomp(command) : "");
}

static msgpack_object list_clients(const struct connection *viewer, msgpack_zone *zone) {
    msgpack_object list = tree_list(zone, viewer->server->connections.length);
    for (GList *link = viewer->server->connections.head; link; link = link->next) {
        const struct connection *client = link->data;
        if (connection_oversees(viewer, client->peer.uid))
            tree_append(&list, TREE_MAP(zone, {"id", tree_number((uint64_t)client->id)},
                                        {"uid", tree_number(client->peer.uid)},
                                        {"pid", tree_number((uint64_t)client->peer.pid)},
                                        {"command", command_of(client->peer.pid, zone)},
                                        {"arrays", tree_number(handle_count(client, &array_class))},
                                        {"jobs", tree_number(g_hash_table_size(client->tickets))},
                                        {"jobs_done", tree_number(client->tally.done)},
                                        {"jobs_failed", tree_number(client->tally.failed)}));
    }
    return list;
}

int serve_status(const struct request *request, struct error *error) {
    (void)error;
    const struct server *server = request->connection->server;
    msgpack_zone *zone = request->zone;
    return request_reply_tree(request, TREE_MAP(zone, {"version", tree_word(PPD_VERSION)},
                                                {"pid", tree_number((uint64_t)getpid())},
                                                {"uptime_seconds", seconds_since(server, server->started)},
                                                {"draining", tree_flag(server->state != SERVING)},
                                                {"no_gpu", tree_text(zone, server->services->no_gpu.message)},
                                                {"connections", tree_number(server->connections.length)},
                                                {"jobs", tree_number(server->jobs)},
                                                {"devices", list_devices(server->services, zone)},
                                                {"users", list_users(request->connection, zone)},
                                                {"clients", list_clients(request->connection, zone)}));
}

int serve_names(const struct request *request, struct error *error) {
    (void)error;
    GTree *names = request->connection->server->names;
    msgpack_zone *zone = request->zone;
    msgpack_object list = tree_list(zone, (size_t)g_tree_nnodes(names));
    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node)) {
        const struct name *name = g_tree_node_value(node);
        if (!name_access(name, request->connection) && !connection_oversees(request->connection, name->user))
            continue;
        const struct view *view = &name->array->view;
        msgpack_object shape = tree_list(zone, MAX_RANK);
        for (int axis = 0; axis < view->rank; axis++)
            tree_append(&shape, tree_number((uint64_t)view->shape[axis]));
        tree_append(&list, TREE_MAP(zone, {"name", tree_word(g_tree_node_key(node))},
                                    {"type", tree_word(spell_type(view->type, zone))}, {"shape", shape},
                                    {"bytes", tree_number(view_size(view))}, {"uid", tree_number(name->user)},
                                    {"gid", tree_number(name->group)}, {"mode", tree_number(name->mode)}));
    }
    return request_reply_tree(request, TREE_MAP(zone, {"names", list}));
}

static int compare_tickets(const void *a, const void *b) {
    int64_t first = ((const struct ticket *)a)->id, second = ((const struct ticket *)b)->id;
    return (first > second) - (first < second);
}

int serve_jobs(const struct request *request, struct error *error) {
    (void)error;
    const struct server *server = request->connection->server;
    msgpack_zone *zone = request->zone;
    g_autoptr(GList) tickets = NULL;
    for (GList *link = server->connections.head; link; link = link->next) {
        const struct connection *client = link->data;
        if (connection_oversees(request->connection, client->peer.uid))
            tickets = g_list_concat(g_hash_table_get_values(client->tickets), tickets);
    }
    tickets = g_list_sort(tickets, compare_tickets);
    msgpack_object list = tree_list(zone, server->jobs);
    for (GList *link = tickets; link; link = link->next) {
        const struct ticket *ticket = link->data;
        const struct connection *client = ticket->connection;
        tree_append(&list, TREE_MAP(zone, {"id", tree_number((uint64_t)ticket->id)},
                                    {"client", tree_number((uint64_t)client->id)},
                                    {"uid", tree_number(client->peer.uid)},
                                    {"pid", tree_number((uint64_t)client->peer.pid)},
                                    {"entry", tree_text(zone, job_name(ticket->job))},
                                    {"priority", tree_integer(ticket->priority)},
                                    {"device", tree_word(device_words[ticket->placement])},
                                    {"seconds", seconds_since(server, ticket->started)}));
    }
    return request_reply_tree(request, TREE_MAP(zone, {"jobs", list}));
}
