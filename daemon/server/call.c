// From a request's arguments to a job's.
#include "daemon/server/connection.h"

#include <inttypes.h>

enum { MAX_ENTRY = 4096 };

static void read_number(const msgpack_object *number, struct argument *argument) {
    argument->value = &number->via;
    argument->literal = number->type != MSGPACK_OBJECT_BOOLEAN;
    if (!argument->literal)
        argument->view.type = SCALAR_TYPE(BOOL);
    else if (number->type == MSGPACK_OBJECT_FLOAT32 || number->type == MSGPACK_OBJECT_FLOAT64)
        argument->view.type = SCALAR_TYPE(F64);
    else if (number->type == MSGPACK_OBJECT_POSITIVE_INTEGER && number->via.u64 > INT64_MAX)
        argument->view.type = SCALAR_TYPE(U64);
    else
        argument->view.type = SCALAR_TYPE(I64);
}

static int check_size(const struct item *item, size_t size, struct error *error) {
    if (item->data.data && item->data.size != size)
        return error_set(error, PP_EINVAL, "the data of '%.200s' has %zu bytes, not %zu", item->name,
                         item->data.size, size);
    return 0;
}

static int read_inline_array(struct connection *connection, const struct item *item, struct array **array,
                             struct error *error) {
    *array = array_new(connection, item->type, &item->shape, error);
    if (!*array || check_size(item, view_size(&(*array)->view), error) < 0)
        return error->code;
    if (item->data.size == 0)
        return 0;
    // Nothing else knows of the buffer yet, so the lease is ready at once.
    const struct services *services = connection->server->services;
    struct claim claim = {(*array)->view.buffer, 0, item->data.size, USE_OVERWRITE};
    struct lease lease = {services->devices.list[0], &connection->user->account, &claim, 1};
    int status = lease_begin(services->memory, &lease, error);
    if (status < 0)
        return status;
    memcpy(claim.address, item->data.data, item->data.size);
    lease_end(services->memory, &lease);
    return 0;
}

static int read_argument(struct connection *connection, const struct item *item, struct argument *argument,
                         struct array **inlined, struct error *error) {
    if (!item->name)
        return error_set(error, PP_EINVAL, "an argument has no name");
    if (item->variable)
        return 0;
    if (item->array) {
        const struct array *array = handle_find(connection, &array_class, item->array, error);
        if (!array)
            return error->code;
        argument->read_only = array->read_only;
        return array_view(array, &item->rows, &argument->view, error);
    }
    if (item->value.type != MSGPACK_OBJECT_NIL) {
        if (item->type)
            return error_set(error, PP_EINVAL, "'%.200s' has both a bare 'value' and a 'type'", item->name);
        read_number(&item->value, argument);
        return 0;
    }
    if (item->shape.count) {
        if (channel_is_attached(connection->channel))
            return error_set(error, PP_EINVAL, "an attached client passes arrays by handle");
        int status = read_inline_array(connection, item, inlined, error);
        if (*inlined)
            argument->view = (*inlined)->view;
        return status;
    }
    if (!item->type)
        return error_set(error, PP_EINVAL, "'%.200s' needs an 'array', a 'value' or a 'type'", item->name);
    argument->value = item->data.data;
    argument->view.type = type_of_text(item->type, error);
    return argument->view.type ? check_size(item, argument->view.type->size, error) : error->code;
}

int call_read(const struct request *request, struct call *call, struct error *error) {
    const struct message *message = &request->message;
    call->count = 0;
    call->entry = message->entry;
    call->program = NULL;
    if (call->entry && strlen(call->entry) > MAX_ENTRY)
        return error_set(error, PP_ELIMIT, "an entry's name is longer than %d bytes", MAX_ENTRY);
    call->program = program_find(request, error);
    int status = call->program ? 0 : error->code;
    while (status == 0 && call->count < message->arguments.count) {
        int i = call->count++;
        const struct item *item = &message->arguments.at[i];
        call->arguments[i] = (struct argument){item->name};
        call->inlined[i] = NULL;
        status =
            item->variable && message->verb != VERB_EXTEND
                ? error_set(error, PP_EINVAL, "only a graph's node takes a variable as an argument")
                : read_argument(request->connection, item, &call->arguments[i], &call->inlined[i], error);
    }
    return status;
}

void call_done(struct call *call) {
    for (int i = 0; i < call->count; i++) {
        if (!call->arguments[i].view.buffer)
            type_free(call->arguments[i].view.type);
        array_free(call->inlined[i]);
    }
    g_clear_pointer(&call->program, program_unref);
}

int call_describe(const struct call *call, struct variable *parameters, struct error *error) {
    struct given given[MAX_PARAMETERS];
    for (int i = 0; i < call->count; i++) {
        const struct argument *argument = &call->arguments[i];
        given[i] = (struct given){argument->name, argument->view.type, argument->literal};
    }
    return program_describe(call->program, call->entry, given, call->count, parameters, error);
}

int read_range(const struct message *message, struct job_request *job, struct error *error) {
    const wire_integers *lo = &message->lo, *hi = &message->hi;
    if (hi->count > MAX_AXES || (lo->count && lo->count != hi->count))
        return error_set(error, PP_EINVAL, "a range's 'lo' and 'hi' have the same 1 to %d dimensions",
                         MAX_AXES);
    job->axes = hi->count;
    int64_t volume = 1;
    for (int axis = 0; axis < MAX_AXES; axis++) {
        int64_t from = job->range.lo[axis] = axis < lo->count ? lo->at[axis] : 0;
        int64_t to = job->range.hi[axis] = axis < hi->count ? hi->at[axis] : 1;
        if (from > to)
            return error_set(error, PP_EINVAL, "the range %" PRId64 ":%" PRId64 " ends before it starts",
                             from, to);
        if (from < -MAX_EXTENT || to > MAX_EXTENT || __builtin_mul_overflow(volume, to - from, &volume) ||
            volume > MAX_EXTENT)
            return error_set(error, PP_ELIMIT, "a range is past the limit of 2^48 indices");
    }
    return 0;
}
