#include "client/client.h"
#include "proto/type.h"

#include <inttypes.h>
#include <string.h>

struct mapping {
    int64_t id; // 0 while there is none
    struct segment *segment;
    void *address;
};

struct pp_array {
    struct handle handle;
    pp_array *whole; // itself, or what it is a slice of
    int64_t first_row;
    wire_integers shape;
    size_t row_size;
    atomic_bool mapped;
    struct mapping mapping;

    // Of a whole array only.
    int64_t id;
    char *type;
    struct segment *segment;
    atomic_bool named;
};

static void array_release(struct handle *handle) {
    pp_array *array = (pp_array *)handle;
    if (array->whole != array)
        handle_unref(array->whole);
    client_free_remote(handle->client, array->id);
    handle_unref(array->segment);
}

static void array_done(struct handle *handle) {
    free(((pp_array *)handle)->type);
}

static const struct handle_class array_class = {array_release, array_done};

int size_of_type(const char *text, size_t *size) {
    const struct type *type;
    int status =
        text ? type_parse(text, strlen(text), &type, fresh_error()) : FAIL(PP_EINVAL, "the type is NULL");
    if (status == 0) {
        *size = type->size;
        type_free(type);
    }
    return status;
}

int array_adopt(pp_client *client, int64_t id, const char *type, const wire_integers *shape,
                pp_array **array) {
    pp_array *made = handle_new(client, &array_class, sizeof *made);
    if (!made) {
        client_free_remote(client, id);
        return PP_ENOMEM;
    }
    made->whole = made;
    made->id = id;
    made->shape = *shape;
    made->type = strdup(type);
    int status = made->type ? size_of_type(type, &made->row_size) : NO_MEMORY();
    if (status < 0) {
        handle_unref(made);
        return status;
    }
    for (int axis = 1; axis < shape->count; axis++)
        made->row_size *= (size_t)shape->at[axis];
    *array = made;
    return 0;
}

static int ask_for_array(pp_client *client, const struct message *message, pp_array **array) {
    SCOPED_REQUEST request = {0};
    int status = client_ask(client, message, &request);
    const struct message *reply = &request.reply;
    return status < 0 ? status : array_adopt(client, reply->handle, reply->type, &reply->shape, array);
}

int pp_array_new_shaped(pp_client *client, const char *type, int rank, const int64_t *shape,
                        pp_array **array) {
    if (rank < 1 || rank > MAX_RANK)
        return FAIL(PP_EINVAL, "an array has 1 to %d dimensions, not %d", MAX_RANK, rank);
    struct message message = {VERB_NEW, .type = type, .shape.count = rank};
    memcpy(message.shape.at, shape, (size_t)rank * sizeof *shape);
    return ask_for_array(client, &message, array);
}

int pp_array_new(pp_client *client, const char *type, int64_t length, pp_array **array) {
    return pp_array_new_shaped(client, type, 1, &length, array);
}

int pp_array_from(pp_client *client, const char *type, int64_t length, const void *data, pp_array **array) {
    pp_array *made = NULL;
    int status = pp_array_new(client, type, length, &made);
    if (status == 0)
        status = pp_array_write(made, data);
    if (status == 0)
        *array = made;
    else
        pp_array_free(made);
    return status;
}

int pp_array_slice(pp_array *array, int64_t lo, int64_t hi, pp_array **slice) {
    if (lo < 0 || lo > hi || hi > array->shape.at[0])
        return FAIL(PP_EINVAL, "the slice %" PRId64 ":%" PRId64 " is outside an array of length %" PRId64, lo,
                    hi, array->shape.at[0]);
    pp_array *made = handle_new(client_of(array), &array_class, sizeof *made);
    if (!made)
        return PP_ENOMEM;
    made->whole = handle_ref(array->whole);
    made->first_row = array->first_row + lo;
    made->shape = array->shape;
    made->shape.at[0] = hi - lo;
    made->row_size = array->row_size;
    *slice = made;
    return 0;
}

const char *pp_array_type(const pp_array *array) {
    return array->whole->type;
}

int pp_array_rank(const pp_array *array) {
    return array->shape.count;
}

const int64_t *pp_array_shape(const pp_array *array) {
    return array->shape.at;
}

size_t pp_array_bytes(const pp_array *array) {
    return array->row_size * (size_t)array->shape.at[0];
}

static bool is_whole(const pp_array *array) {
    return array->shape.at[0] == array->whole->shape.at[0];
}

bool array_is_named(const pp_array *array) {
    return array->whole->named;
}

pp_array *array_refer(pp_array *array, wire_integer *id, wire_integers *rows) {
    *id = array->whole->id;
    *rows =
        (wire_integers){is_whole(array) ? 0 : 2, {array->first_row, array->first_row + array->shape.at[0]}};
    return array->whole;
}

// Another process may act on a named array as soon as this returns, so then the daemon must know by then.
static void mapping_end(pp_array *array, struct mapping *mapping) {
    client_free_remote(client_of(array), mapping->id);
    if (mapping->id && array_is_named(array))
        client_sync(client_of(array));
    handle_unref(mapping->segment);
    *mapping = (struct mapping){0};
}

static int mapping_begin(pp_array *array, pp_access access, struct mapping *mapping) {
    if (access < PP_READ || access > PP_READ_WRITE)
        return FAIL(PP_EINVAL, "%d is not a pp_access", access);
    struct message message = {VERB_MAP, .access = access};
    pp_array *whole = array_refer(array, &message.handle, &message.rows);
    SCOPED_REQUEST request = {0};
    int status = client_ask(client_of(array), &message, &request);
    if (status < 0)
        return status;
    *mapping = (struct mapping){request.reply.handle, .address = array};
    if (pp_array_bytes(array) == 0)
        return 0;
    status = segment_get(client_of(array), whole->id, pp_array_bytes(whole), &request.reply, &whole->segment,
                         &mapping->segment);
    if (status < 0)
        mapping_end(array, mapping);
    else
        mapping->address = segment_address(mapping->segment) + request.reply.offset;
    return status;
}

int pp_array_map(pp_array *array, pp_access access, void **data) {
    if (atomic_exchange(&array->mapped, true))
        return FAIL(PP_EBUSY, "the array is mapped already");
    int status = mapping_begin(array, access, &array->mapping);
    if (status == 0)
        *data = array->mapping.address;
    else
        array->mapped = false;
    return status;
}

int pp_array_unmap(pp_array *array) {
    if (!array->mapped)
        return FAIL(PP_EINVAL, "the array is not mapped");
    mapping_end(array, &array->mapping);
    array->mapped = false;
    return client_check(client_of(array));
}

static int transfer(pp_array *array, pp_access access, void *data) {
    struct mapping mapping;
    int status = mapping_begin(array, access, &mapping);
    if (status < 0)
        return status;
    if (pp_array_bytes(array) > 0)
        memcpy(access == PP_READ ? data : mapping.address, access == PP_READ ? mapping.address : data,
               pp_array_bytes(array));
    mapping_end(array, &mapping);
    return 0;
}

int pp_array_read(pp_array *array, void *data) {
    return transfer(array, PP_READ, data);
}

int pp_array_write(pp_array *array, const void *data) {
    return transfer(array, PP_WRITE, (void *)data);
}

void pp_array_free(pp_array *array) {
    if (array)
        mapping_end(array, &array->mapping);
    handle_unref(array);
}

int pp_array_publish(pp_array *array, const char *name, unsigned mode) {
    if (!is_whole(array))
        return FAIL(PP_EINVAL, "only a whole array can be published, not a slice");
    int status = client_ask(
        client_of(array),
        &(struct message){VERB_PUBLISH, .handle = array->whole->id, .name = name, .mode = mode}, NULL);
    if (status == 0)
        array->whole->named = true;
    return status;
}

int pp_array_open(pp_client *client, const char *name, pp_array **array) {
    int status = ask_for_array(client, &(struct message){VERB_OPEN, .name = name}, array);
    if (status == 0)
        (*array)->named = true;
    return status;
}

int pp_array_unpublish(pp_client *client, const char *name) {
    return client_ask(client, &(struct message){VERB_UNPUBLISH, .name = name}, NULL);
}
