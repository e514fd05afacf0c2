// Programs, and questions about them.
#include "daemon/server/connection.h"

// A user's recent programs stay checked, so that a new process finds its kernels loaded.
enum { MAX_RECENT = 64, MAX_RECENT_SIZE = 16 << 20 };

struct recent {
    char *digest;
    struct program *program;
};

static void recent_free(void *data) {
    struct recent *recent = data;
    program_unref(recent->program);
    g_free(recent->digest);
    g_free(recent);
}

void programs_forget(struct user *user) {
    g_queue_clear_full(&user->programs, recent_free);
}

// Programs grow as they are instantiated, so they are measured afresh.
static void trim_recent(GQueue *programs) {
    size_t size = 0;
    unsigned kept = 0;
    for (GList *link = programs->head; link && kept < MAX_RECENT; link = link->next, kept++)
        if ((size += program_arena(((struct recent *)link->data)->program)->used) > MAX_RECENT_SIZE)
            break;
    while (programs->length > kept)
        recent_free(g_queue_pop_tail(programs));
}

static int compare_digest(const void *recent, const void *digest) {
    return strcmp(((const struct recent *)recent)->digest, digest);
}

static struct program *check_source(struct connection *connection, const char *file, wire_bytes source,
                                    struct error *error) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)file, (gssize)strlen(file) + 1);
    g_checksum_update(checksum, source.data, (gssize)source.size);
    const char *digest = g_checksum_get_string(checksum);

    GQueue *programs = &connection->user->programs;
    trim_recent(programs);
    GList *link = g_queue_find_custom(programs, digest, compare_digest);
    if (link) {
        g_queue_unlink(programs, link);
    } else {
        struct recent recent;
        if (program_new(connection->server->services->standard, file, source.data, source.size,
                        &recent.program, error) < 0)
            return NULL;
        recent.digest = g_strdup(digest);
        link = g_list_prepend(NULL, g_memdup2(&recent, sizeof recent));
    }
    g_queue_push_head_link(programs, link);
    struct program *program = program_ref(((struct recent *)link->data)->program);
    trim_recent(programs);
    return program;
}

static struct program *program_of_source(const struct request *request, struct error *error) {
    const struct message *message = &request->message;
    size_t limit = request->connection->server->services->settings.source_bytes;
    if (!message->source.data)
        error_set(error, PP_EINVAL, "the program's source is missing");
    else if (message->source.size > limit)
        error_set(error, PP_ELIMIT, "a program of %zu bytes is past the limit source_bytes = %zu",
                  message->source.size, limit);
    else if (message->name && strlen(message->name) > PATH_MAX)
        error_set(error, PP_ELIMIT, "a program's name is longer than %d bytes", PATH_MAX);
    else
        return check_source(request->connection, message->name ? message->name : "source", message->source,
                            error);
    return NULL;
}

static void release_program(void *program) {
    program_unref(program);
}

static const struct handle_class program_class = {"program", release_program};

int program_reply(const struct request *request, struct program *program, struct error *error) {
    int64_t handle = program ? handle_add(request->connection, &program_class, program,
                                          program_arena(program)->used, error)
                             : error->code;
    return handle < 0 ? (int)handle : request_reply(request, &(struct message){.handle = handle});
}

int serve_program(const struct request *request, struct error *error) {
    return program_reply(request, program_of_source(request, error), error);
}

struct program *program_find(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    const struct message *message = &request->message;
    if (message->source.data)
        return program_of_source(request, error);
    if (message->program) {
        struct program *program = handle_find(connection, &program_class, message->program, error);
        return program ? program_ref(program) : NULL;
    }
    if (!message->entry)
        error_set(error, PP_EINVAL, "a request needs a program, or a standard operation as its entry");
    else if (connection->library ||
             program_new(connection->server->services->standard, "", "", 0, &connection->library, error) == 0)
        return program_ref(connection->library);
    return NULL;
}

static enum wire_role role_of(const struct variable *parameter) {
    if (parameter->out)
        return parameter->rank ? WIRE_RESULT_ARRAY : WIRE_RESULT;
    if (parameter->role == ROLE_REDUCE || parameter->role == ROLE_SCAN)
        return parameter->rank ? WIRE_FILLED : WIRE_RESULT;
    return parameter->rank == 0 ? WIRE_VALUE : parameter->constant ? WIRE_INPUT : WIRE_UPDATED;
}

int serve_describe(const struct request *request, struct error *error) {
    SCOPED_CALL call;
    struct variable parameters[MAX_PARAMETERS];
    if (call_read(request, &call, error) < 0)
        return error->code;
    int count = call_describe(&call, parameters, error);
    if (count < 0)
        return count;
    struct item items[MAX_PARAMETERS];
    for (int i = 0; i < count; i++) {
        const struct variable *parameter = &parameters[i];
        items[i] = (struct item){
            .name = parameter->name,
            .type = parameter->type ? spell_type(parameter->type, request->zone) : NULL,
            .role = role_of(parameter),
            .rank = parameter->any_rank ? -1 : parameter->rank,
            .optional = parameter->bytes != NULL,
        };
    }
    return request_reply(request, &(struct message){.parameters = {items, count}});
}

int serve_identity(const struct request *request, struct error *error) {
    const struct message *message = &request->message;
    const char *spelling = message->op ? message->op : "";
    enum op op = operator_named(spelling);
    if (op == OP_NONE)
        return error_set(error, PP_EINVAL, "'%.64s' is not an operator", spelling);
    const struct type *type = type_of_text(message->type, error);
    if (!type)
        return error->code;
    g_autofree void *value = g_malloc0(type->size);
    if (type->kind <= TYPE_VECTOR && operator_identity(op, type, value))
        request_reply(request, &(struct message){.data = {value, type->size}});
    else
        error_set(error, PP_ENOENT, "%s has no identity for %.200s", spelling, message->type);
    type_free(type);
    return error->code;
}
