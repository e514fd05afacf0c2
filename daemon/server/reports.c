// The view inside. A client sees the machine, and what belongs to the users that it oversees.
#include "daemon/server/connection.h"

#include <unistd.h>

// Replies are built as trees of msgpack objects, in the request's zone.

static void *allocate(msgpack_zone *zone, size_t size) {
    void *memory = msgpack_zone_malloc(zone, size);
    if (!memory)
        g_error("out of memory");
    return memory;
}

static msgpack_object number(uint64_t value) {
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = value};
}

static msgpack_object flag(bool value) {
    return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = value};
}

static msgpack_object seconds_since(const struct server *server, uint64_t then) {
    return (msgpack_object){MSGPACK_OBJECT_FLOAT64,
                            .via.f64 = (double)(uv_now(server->services->loop) - then) / 1000};
}

static msgpack_object word(const char *lasting) {
    return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(lasting), lasting}};
}

// A copy in valid UTF-8, or nil for NULL.
static msgpack_object text(msgpack_zone *zone, const char *value) {
    if (!value)
        return (msgpack_object){MSGPACK_OBJECT_NIL};
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    size_t size = strlen(valid) + 1;
    return word(memcpy(allocate(zone, size), valid, size));
}

struct entry {
    const char *key;
    msgpack_object value;
};

static msgpack_object record(msgpack_zone *zone, const struct entry *entries) {
    uint32_t count = 0;
    while (entries[count].key)
        count++;
    msgpack_object_kv *pairs = allocate(zone, count * sizeof *pairs);
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (msgpack_object_kv){word(entries[i].key), entries[i].value};
    return (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {count, pairs}};
}

#define RECORD(zone, ...) record(zone, (struct entry[]){__VA_ARGS__, {0}})

static msgpack_object list_with_room(msgpack_zone *zone, size_t room) {
    return (msgpack_object){MSGPACK_OBJECT_ARRAY,
                            .via.array.ptr = allocate(zone, room * sizeof(msgpack_object))};
}

static void append(msgpack_object *list, msgpack_object element) {
    list->via.array.ptr[list->via.array.size++] = element;
}

static int reply(const struct request *request, msgpack_object report) {
    channel_reply_object(request->connection->channel, &request->route, &report);
    return 0;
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
    msgpack_object list = list_with_room(zone, MAX_DEVICES);
    for (int i = 0; i < services->devices.count; i++) {
        const struct device *device = services->devices.list[i];
        append(&list, RECORD(zone, {"name", word(device->name)}, {"model", text(zone, device->model)},
                             {"memory_bytes", number(device->memory_size)},
                             {"used_bytes", number(memory_used(services->memory, device))},
                             {"error", text(zone, device->lost.message)}));
    }
    return list;
}

static msgpack_object list_users(const struct connection *viewer, msgpack_zone *zone) {
    g_autoptr(GList) users = visible_users(viewer);
    msgpack_object list = list_with_room(zone, g_list_length(users));
    for (GList *link = users; link; link = link->next) {
        const struct user *user = link->data;
        msgpack_object resources = list_with_room(zone, RESOURCE_COUNT);
        for (int i = 0; i < RESOURCE_COUNT; i++)
            append(&resources,
                   RECORD(zone, {"name", word(resource_names[i])}, {"used", number(user->account.used[i])},
                          {"limit", number(user->account.limit[i])}));
        append(&list,
               RECORD(zone, {"uid", number(user->account.user)}, {"jobs_done", number(user->tally.done)},
                      {"jobs_failed", number(user->tally.failed)}, {"resources", resources}));
    }
    return list;
}

static msgpack_object command_of(pid_t pid, msgpack_zone *zone) {
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
    g_autofree char *command = NULL;
    return text(zone, g_file_get_contents(path, &command, NULL, NULL) ? g_strchomp(command) : "");
}

static msgpack_object list_clients(const struct connection *viewer, msgpack_zone *zone) {
    msgpack_object list = list_with_room(zone, viewer->server->connections.length);
    for (GList *link = viewer->server->connections.head; link; link = link->next) {
        const struct connection *client = link->data;
        if (connection_oversees(viewer, client->peer.uid))
            append(&list,
                   RECORD(zone, {"id", number((uint64_t)client->id)}, {"uid", number(client->peer.uid)},
                          {"pid", number((uint64_t)client->peer.pid)},
                          {"command", command_of(client->peer.pid, zone)},
                          {"arrays", number(handle_count(client, &array_class))},
                          {"jobs", number(g_hash_table_size(client->tickets))},
                          {"jobs_done", number(client->tally.done)},
                          {"jobs_failed", number(client->tally.failed)}));
    }
    return list;
}

int serve_status(const struct request *request, struct error *error) {
    (void)error;
    const struct server *server = request->connection->server;
    msgpack_zone *zone = request->zone;
    return reply(request,
                 RECORD(zone, {"version", word(PPD_VERSION)}, {"pid", number((uint64_t)getpid())},
                        {"uptime_seconds", seconds_since(server, server->started)},
                        {"draining", flag(server->state != SERVING)},
                        {"no_gpu", text(zone, server->services->no_gpu.message)},
                        {"connections", number(server->connections.length)}, {"jobs", number(server->jobs)},
                        {"devices", list_devices(server->services, zone)},
                        {"users", list_users(request->connection, zone)},
                        {"clients", list_clients(request->connection, zone)}));
}

int serve_names(const struct request *request, struct error *error) {
    (void)error;
    GTree *names = request->connection->server->names;
    msgpack_zone *zone = request->zone;
    msgpack_object list = list_with_room(zone, (size_t)g_tree_nnodes(names));
    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node)) {
        const struct name *name = g_tree_node_value(node);
        if (!name_access(name, request->connection) && !connection_oversees(request->connection, name->user))
            continue;
        const struct view *view = &name->array->view;
        msgpack_object shape = list_with_room(zone, MAX_RANK);
        for (int axis = 0; axis < view->rank; axis++)
            append(&shape, number((uint64_t)view->shape[axis]));
        append(&list, RECORD(zone, {"name", word(g_tree_node_key(node))},
                             {"type", word(spell_type(view->type, zone))}, {"shape", shape},
                             {"bytes", number(view_size(view))}, {"uid", number(name->user)},
                             {"gid", number(name->group)}, {"mode", number(name->mode)}));
    }
    return reply(request, RECORD(zone, {"names", list}));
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
    msgpack_object list = list_with_room(zone, server->jobs);
    for (GList *link = tickets; link; link = link->next) {
        const struct ticket *ticket = link->data;
        const struct connection *client = ticket->connection;
        append(&list,
               RECORD(zone, {"id", number((uint64_t)ticket->id)}, {"client", number((uint64_t)client->id)},
                      {"uid", number(client->peer.uid)}, {"pid", number((uint64_t)client->peer.pid)},
                      {"entry", text(zone, ticket->entry)}, {"device", word(device_words[ticket->placement])},
                      {"seconds", seconds_since(server, ticket->started)}));
    }
    return reply(request, RECORD(zone, {"jobs", list}));
}
