// Making arrays, and mapping them into clients.
#include "daemon/server/connection.h"
#include "proto/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

const struct type *type_of_text(const char *text, struct error *error) {
    enum { MAX_TYPE_TEXT = 1 << 20 };
    const struct type *type = NULL;
    if (!text)
        error_set(error, PP_EINVAL, "the type is missing");
    else if (strlen(text) > MAX_TYPE_TEXT)
        error_set(error, PP_ELIMIT, "a type's text is longer than %d bytes", MAX_TYPE_TEXT);
    else
        type_parse(text, strlen(text), &type, error);
    return type;
}

const char *spell_type(const struct type *type, msgpack_zone *zone) {
    if (type->kind == TYPE_SCALAR)
        return type->name;
    char *text = type_text(type);
    if (!text || !msgpack_zone_push_finalizer(zone, free, text))
        g_error("out of memory");
    return text;
}

wire_integers shape_of(const struct view *view) {
    wire_integers shape = {view->rank};
    memcpy(shape.at, view->shape, sizeof shape.at);
    return shape;
}

void array_free(void *array) {
    if (!array)
        return;
    struct view *view = &((struct array *)array)->view;
    g_clear_pointer(&view->buffer, buffer_unref);
    type_free(view->type);
    g_free(array);
}

const struct handle_class array_class = {"array", array_free};

// Even with a dimension of 0, the others must be of a size that could exist.
static int set_shape(struct view *view, const wire_integers *shape, struct error *error) {
    if (shape->count == 0)
        return error_set(error, PP_EINVAL, "an array needs a shape");
    view->rank = shape->count;
    int64_t size = (int64_t)view->type->size;
    for (int axis = 0; axis < shape->count; axis++) {
        int64_t length = view->shape[axis] = shape->at[axis];
        if (length < 0)
            return error_set(error, PP_EINVAL, "an array cannot have the length %" PRId64, length);
        if (__builtin_mul_overflow(size, MAX(length, 1), &size) || size > MAX_EXTENT)
            return error_set(error, PP_ELIMIT, "an array is larger than the limit of 2^48 bytes");
    }
    return 0;
}

struct array *array_new(struct connection *connection, const char *type, const wire_integers *shape,
                        struct error *error) {
    struct array *array = g_new0(struct array, 1);
    struct view *view = &array->view;
    view->type = type_of_text(type, error);
    if (view->type && set_shape(view, shape, error) == 0 &&
        buffer_new(connection->server->services->memory, &connection->user->account, view_size(view), true,
                   connection->slab, &view->buffer, error) == 0)
        return array;
    array_free(array);
    return NULL;
}

struct array *array_of_view(const struct view *view) {
    struct array *array = g_new(struct array, 1);
    *array = (struct array){*view};
    buffer_ref(view->buffer);
    array->view.type = type_copy(view->type);
    if (!array->view.type)
        g_error("out of memory");
    return array;
}

size_t type_footprint(const struct type *type) {
    size_t size = type->kind == TYPE_SCALAR ? 0 : sizeof *type;
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        size += sizeof *type->fields + strlen(type->fields[i].name) + type_footprint(type->fields[i].type);
    return size + (type->element ? type_footprint(type->element) : 0);
}

int64_t array_add(struct connection *connection, struct array *array, struct error *error) {
    return handle_add(connection, &array_class, array, type_footprint(array->view.type), error);
}

int array_reply(const struct request *request, struct array *array, struct error *error) {
    int64_t handle = array ? array_add(request->connection, array, error) : error->code;
    if (!array || handle < 0)
        return (int)handle;
    return request_reply(request, &(struct message){.handle = handle,
                                                    .type = spell_type(array->view.type, request->zone),
                                                    .shape = shape_of(&array->view),
                                                    .read_only = array->read_only});
}

int array_view(const struct array *array, const wire_integers *rows, struct view *view, struct error *error) {
    *view = array->view;
    if (rows->count == 0)
        return 0;
    int64_t lo = rows->at[0], hi = rows->at[1];
    if (rows->count != 2 || lo < 0 || lo > hi || hi > view->shape[0])
        return error_set(error, PP_EINVAL, "'rows' must be [lo, hi] within the length %" PRId64,
                         view->shape[0]);
    view->shape[0] = lo;
    view->offset += view_size(view);
    view->shape[0] = hi - lo;
    return 0;
}

int serve_new(const struct request *request, struct error *error) {
    const struct message *message = &request->message;
    return array_reply(request, array_new(request->connection, message->type, &message->shape, error), error);
}

// A client's mapping. Its reply waits for earlier jobs.
struct hold {
    struct connection *connection;
    struct route route;
    int64_t handle;
    struct mapping *mapping;
    struct buffer *buffer;
    size_t offset;
    bool read_only, empty;
};

static void hold_free(void *data) {
    struct hold *hold = data;
    g_clear_pointer(&hold->mapping, mapping_end);
    buffer_unref(hold->buffer);
    g_free(hold);
}

static const struct handle_class hold_class = {"mapping", hold_free};

static void hold_ready(void *data, void *address, const struct error *failure) {
    (void)address;
    struct hold *hold = data;
    struct whereabouts place = {0};
    SCOPED_ERROR error = {0};
    if (failure || (!hold->empty && buffer_locate(hold->buffer, &place, &error) < 0)) {
        connection_fail(hold->connection, &hold->route, failure ? failure : &error);
        handle_remove(hold->connection, hold->handle);
        return;
    }
    channel_reply(hold->connection->channel, &hold->route,
                  &(struct message){.handle = hold->handle,
                                    .segment = (int64_t)place.segment,
                                    .size = (int64_t)place.segment_size,
                                    .offset = (int64_t)(place.offset + hold->offset),
                                    .read_only = hold->read_only});
}

int serve_map(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    const struct message *message = &request->message;
    const struct array *array = handle_find(connection, &array_class, message->handle, error);
    struct view view;
    if (!array || array_view(array, &message->rows, &view, error) < 0)
        return error->code;
    enum use use = message->access;
    if (!use)
        return error_set(error, PP_EINVAL, "'map' needs an 'access'");
    if (array->read_only && use != USE_READ)
        return error_set(error, PP_EACCES, "the array is read-only");

    struct hold *hold = g_new(struct hold, 1);
    *hold = (struct hold){connection,
                          request->route,
                          .buffer = buffer_ref(view.buffer),
                          .offset = view.offset,
                          .read_only = array->read_only,
                          .empty = view_size(&view) == 0};
    int64_t handle = handle_add(connection, &hold_class, hold, 0, error);
    if (handle < 0)
        return (int)handle;
    hold->handle = handle;
    hold->mapping = mapping_begin(connection->server->services->scheduler, &connection->user->account, &view,
                                  use, hold_ready, hold);
    return 0;
}

// The memfd's mode keeps another user from opening this again for writing.
static int open_read_only(int memory) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", memory);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int serve_segment(const struct request *request, struct error *error) {
    const struct array *array =
        handle_find(request->connection, &array_class, request->message.handle, error);
    struct whereabouts place;
    if (!array || buffer_locate(array->view.buffer, &place, error) < 0)
        return error->code;
    SCOPED_DESCRIPTOR read_only = -1;
    if (array->read_only && (read_only = open_read_only(place.descriptor)) < 0)
        return error_set(error, PP_ESYSTEM, "cannot share the array for reading: %s", strerror(errno));
    int status =
        channel_pass(request->connection->channel, array->read_only ? read_only : place.descriptor, error);
    return status < 0 ? status : request_reply(request, &(struct message){0});
}
