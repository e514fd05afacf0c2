// The arrays that go back inside a reply: those of the request that the job writes, and those that it makes.
#include "daemon/server/connection.h"

struct piece {
    struct ticket *ticket;
    char *name;
    struct array *array;
    struct mapping *mapping;
    const void *address;
};

struct parcel {
    int count, waiting;
    struct piece pieces[MAX_PARAMETERS];
};

static void add_piece(struct parcel *parcel, const char *name, const struct view *view) {
    parcel->pieces[parcel->count++] = (struct piece){.name = g_strdup(name), .array = array_of_view(view)};
}

int parcel_new(const struct call *call, struct parcel **parcel, struct error *error) {
    struct variable parameters[MAX_PARAMETERS];
    int count = call_describe(call, parameters, error);
    if (count < 0)
        return count;
    *parcel = g_new0(struct parcel, 1);
    for (const struct variable *parameter = parameters; parameter < parameters + count; parameter++)
        for (int i = 0; i < call->count && !parameter->constant && !parameter->out; i++)
            if (call->inlined[i] && g_str_equal(call->arguments[i].name, parameter->name)) {
                add_piece(*parcel, parameter->name, &call->inlined[i]->view);
                break;
            }
    return 0;
}

static void piece_ready(void *data, void *address, const struct error *error) {
    struct piece *piece = data;
    piece->address = address ? address : "";
    if (error || --piece->ticket->parcel->waiting == 0)
        ticket_end(piece->ticket, error);
}

void parcel_gather(struct ticket *ticket) {
    struct parcel *parcel = ticket->parcel;
    int count;
    const struct result *results = job_results(ticket->job, &count);
    for (int i = 0; i < count; i++)
        if (results[i].view.buffer)
            add_piece(parcel, results[i].name, &results[i].view);
    size_t size = 0;
    for (int i = 0; i < parcel->count; i++)
        size += view_size(&parcel->pieces[i].array->view);
    SCOPED_ERROR error = {0};
    if (size > MAX_REQUEST_SIZE)
        error_set(&error, PP_ELIMIT, "the arrays of a reply are past the limit of %d bytes",
                  MAX_REQUEST_SIZE);
    if (error.code || parcel->count == 0) {
        ticket_end(ticket, error.code ? &error : NULL);
        return;
    }
    struct connection *connection = ticket->connection;
    parcel->waiting = parcel->count;
    for (struct piece *piece = parcel->pieces; piece < parcel->pieces + parcel->count; piece++) {
        piece->ticket = ticket;
        piece->mapping = mapping_begin(connection->server->services->scheduler, &connection->user->account,
                                       &piece->array->view, USE_READ, piece_ready, piece);
    }
}

void parcel_unpack(const struct parcel *parcel, wire_items *results, msgpack_zone *zone) {
    for (const struct piece *piece = parcel->pieces; piece < parcel->pieces + parcel->count; piece++) {
        const struct view *view = &piece->array->view;
        results->at[results->count++] =
            (struct item){piece->name, spell_type(view->type, zone), .shape = shape_of(view),
                          .data = {piece->address, view_size(view)}};
    }
}

void parcel_free(struct parcel *parcel) {
    for (struct piece *piece = parcel->pieces; piece < parcel->pieces + parcel->count; piece++) {
        g_clear_pointer(&piece->mapping, mapping_end);
        array_free(piece->array);
        g_free(piece->name);
    }
    g_free(parcel);
}
