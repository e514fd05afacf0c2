#include "daemon/server/connection.h"

#include <inttypes.h>

enum { HANDLE_SIZE = 512 }; // roughly what the daemon spends on one, beside what it stands for

struct handle {
    int64_t id;
    const struct handle_class *class_;
    void *object;
    struct account *account;
    size_t charged;
};

static void handle_free(void *data) {
    struct handle *handle = data;
    handle->class_->free(handle->object);
    account_refund(handle->account, RESOURCE_HOST, handle->charged);
    g_free(handle);
}

GHashTable *handles_new(void) {
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, handle_free);
}

int64_t handle_add(struct connection *connection, const struct handle_class *class_, void *object,
                   size_t size, struct error *error) {
    struct account *account = &connection->user->account;
    int status = services_charge(connection->server->services, account, HANDLE_SIZE + size, error);
    if (status < 0) {
        class_->free(object);
        return status;
    }
    struct handle *handle = g_new(struct handle, 1);
    *handle = (struct handle){++connection->last_handle, class_, object, account, HANDLE_SIZE + size};
    g_hash_table_add(connection->handles, handle);
    return handle->id;
}

void *handle_find(struct connection *connection, const struct handle_class *class_, int64_t id,
                  struct error *error) {
    struct handle *handle = g_hash_table_lookup(connection->handles, &id);
    if (handle && handle->class_ == class_)
        return handle->object;
    error_set(error, PP_ENOENT, "this connection has no %s %" PRId64, class_->noun, id);
    return NULL;
}

void handle_remove(struct connection *connection, int64_t id) {
    g_hash_table_remove(connection->handles, &id);
}

unsigned handle_count(const struct connection *connection, const struct handle_class *class_) {
    unsigned count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, connection->handles);
    for (void *handle; g_hash_table_iter_next(&iterator, &handle, NULL);)
        count += ((struct handle *)handle)->class_ == class_;
    return count;
}

int serve_free(const struct request *request, struct error *error) {
    if (!g_hash_table_remove(request->connection->handles, &request->message.handle))
        return error_set(error, PP_ENOENT, "this connection has no handle %" PRId64, request->message.handle);
    return request_reply(request, &(struct message){0});
}
