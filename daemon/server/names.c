// Named arrays. Their memory stays charged to the user who made them.
#include "daemon/server/connection.h"

#include <inttypes.h>

enum { MAX_NAME = 255, NAME_SIZE = 4096 };

static void name_free(void *data) {
    struct name *name = data;
    account_refund(name->account, RESOURCE_HOST, name->charged);
    array_free(name->array);
    g_free(name);
}

static int compare_names(const void *a, const void *b, void *data) {
    (void)data;
    return strcmp(a, b);
}

GTree *names_new(void) {
    return g_tree_new_full(compare_names, NULL, g_free, name_free);
}

static bool is_in_group(const struct connection *connection, gid_t group) {
    for (unsigned i = 0; i < connection->groups->len; i++)
        if (g_array_index(connection->groups, gid_t, i) == group)
            return true;
    return connection->peer.gid == group;
}

enum use name_access(const struct name *name, const struct connection *connection) {
    bool owner = connection->peer.uid == name->user;
    if (!owner && connection_oversees(connection, name->user))
        return USE_UPDATE;
    unsigned bits = name->mode >> (owner ? 6 : is_in_group(connection, name->group) ? 3 : 0);
    return !(bits & 04) ? 0 : bits & 02 ? USE_UPDATE : USE_READ;
}

static int check_name(const char *text, struct error *error) {
    if (!text || !*text || strlen(text) > MAX_NAME || !g_utf8_validate(text, -1, NULL))
        return error_set(error, PP_EINVAL, "an array's name is 1 to %d bytes of UTF-8", MAX_NAME);
    return 0;
}

static struct name *find_name(const struct request *request, struct error *error) {
    const char *text = request->message.name;
    if (check_name(text, error) < 0)
        return NULL;
    struct name *name = g_tree_lookup(request->connection->server->names, text);
    if (!name)
        error_set(error, PP_ENOENT, "there is no array named '%s'", text);
    return name;
}

// A small array has to move out of its slab. If jobs are using it, the publication waits like a mapping.
struct publication {
    struct connection *connection;
    struct route route;
    int64_t handle;
    struct mapping *mapping;
    char *text;
    struct name *name;
};

static void publication_free(void *data) {
    struct publication *publication = data;
    g_clear_pointer(&publication->mapping, mapping_end);
    g_clear_pointer(&publication->name, name_free);
    g_free(publication->text);
    g_free(publication);
}

static const struct handle_class publication_class = {"publication", publication_free};

static void publish(void *data, void *address, const struct error *failure) {
    (void)address;
    struct publication *publication = data;
    struct connection *connection = publication->connection;
    SCOPED_ERROR error = {0};
    if (failure)
        error_set(&error, failure->code, "%s", failure->message);
    g_clear_pointer(&publication->mapping, mapping_end);
    if (g_tree_lookup(connection->server->names, publication->text))
        error_set(&error, PP_EBUSY, "the name '%s' is taken", publication->text);
    if (error.code || buffer_isolate(publication->name->array->view.buffer, &error) < 0) {
        connection_fail(connection, &publication->route, &error);
    } else {
        g_tree_insert(connection->server->names, g_steal_pointer(&publication->text),
                      g_steal_pointer(&publication->name));
        channel_reply(connection->channel, &publication->route, &(struct message){0});
    }
    handle_remove(connection, publication->handle);
}

int serve_publish(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    const struct message *message = &request->message;
    const struct array *array = handle_find(connection, &array_class, message->handle, error);
    if (!array || check_name(message->name, error) < 0)
        return error->code;
    if (message->mode & ~INT64_C(0666))
        return error_set(error, PP_EINVAL, "the mode %#" PRIo64 " has more than read and write bits",
                         (uint64_t)message->mode);
    if (array->opened)
        return error_set(error, PP_EACCES, "an array that was opened by name cannot be published again");
    struct account *account = &connection->user->account;
    size_t size = NAME_SIZE + type_footprint(array->view.type);
    if (services_charge(connection->server->services, account, size, error) < 0)
        return error->code;

    struct name *name = g_new(struct name, 1);
    *name = (struct name){array_of_view(&array->view),
                          connection->peer.uid,
                          connection->peer.gid,
                          (unsigned)message->mode,
                          account,
                          size};
    struct publication *publication = g_new(struct publication, 1);
    *publication =
        (struct publication){connection, request->route, .text = g_strdup(message->name), .name = name};
    int64_t handle = handle_add(connection, &publication_class, publication, 0, error);
    if (handle < 0)
        return (int)handle;
    publication->handle = handle;
    if (buffer_isolate(array->view.buffer, NULL) != PP_EBUSY)
        publish(publication, NULL, NULL);
    else
        publication->mapping = mapping_begin(connection->server->services->scheduler, account, &array->view,
                                             USE_UPDATE, publish, publication);
    return 0;
}

int serve_open(const struct request *request, struct error *error) {
    const struct name *name = find_name(request, error);
    if (!name)
        return error->code;
    enum use access = name_access(name, request->connection);
    if (!access)
        return error_set(error, PP_EACCES, "the array '%s' is not open to this user", request->message.name);
    struct array *array = array_of_view(&name->array->view);
    array->opened = true;
    array->read_only = access == USE_READ;
    return array_reply(request, array, error);
}

int serve_unpublish(const struct request *request, struct error *error) {
    const struct name *name = find_name(request, error);
    if (!name)
        return error->code;
    if (!connection_oversees(request->connection, name->user))
        return error_set(error, PP_EACCES, "the array '%s' is another user's", request->message.name);
    g_tree_remove(request->connection->server->names, request->message.name);
    return request_reply(request, &(struct message){0});
}
