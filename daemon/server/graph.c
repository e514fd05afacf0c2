// Graphs that a client builds node by node. It need not wait for each part: the first error is kept for
// `prepare`.
#include "daemon/graph/draft.h"
#include "daemon/server/connection.h"

struct graph {
    struct draft *draft;
    struct account *account;
    size_t charged;
    struct error error;
};

static void graph_free(void *object) {
    struct graph *graph = object;
    account_refund(graph->account, RESOURCE_HOST, graph->charged);
    draft_free(graph->draft);
    error_done(&graph->error);
    g_free(graph);
}

static const struct handle_class graph_class = {"unprepared graph", graph_free};

int serve_graph(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    struct graph graph = {.account = &connection->user->account};
    if (draft_new(connection->server->services->standard, request->message.name, &graph.draft, error) < 0)
        return error->code;
    int64_t handle = handle_add(connection, &graph_class, g_memdup2(&graph, sizeof graph), 0, error);
    return handle < 0 ? (int)handle : request_reply(request, &(struct message){.handle = handle});
}

static int add_parameter(struct draft *draft, const struct item *item, const struct type *type,
                         struct error *error) {
    bool array = item->role == WIRE_INPUT || item->role == WIRE_UPDATED;
    if (array ? item->rank < 1 || item->rank > MAX_RANK
              : item->rank != 0 || (item->role != WIRE_VALUE && item->role != WIRE_RESULT))
        return error_set(
            error, PP_EINVAL,
            "a graph's parameter is a value or a result of rank 0, or an input or an updated array "
            "of rank 1 to %d",
            MAX_RANK);
    struct variable parameter = {item->name, .type = type, .rank = (int)item->rank,
                                 .constant = item->role == WIRE_INPUT, .out = item->role == WIRE_RESULT};
    return draft_parameter(draft, &parameter, error);
}

static int add_temporary(struct draft *draft, const struct item *item, const struct type *type,
                         struct error *error) {
    struct variable temporary = {item->name, .type = type, .rank = item->shape.count};
    return draft_temporary(draft, &temporary, item->shape.at, item->variable, error);
}

static int add_variables(struct draft *draft, const wire_items *items, typeof(add_parameter) *add,
                         struct error *error) {
    int status = 0;
    for (int k = 0; k < items->count && status == 0; k++) {
        const struct type *type = type_of_text(items->at[k].type, error);
        status = type ? add(draft, &items->at[k], type, error) : error->code;
        type_free(type);
    }
    return status;
}

static int add_node(struct draft *draft, const struct request *request, struct error *error) {
    SCOPED_CALL call;
    if (call_read(request, &call, error) < 0)
        return error->code;
    struct job_request launch = {.program = call.program,
                                 .entry = call.entry,
                                 .arguments = call.arguments,
                                 .argument_count = call.count};
    struct link links[MAX_PARAMETERS];
    for (int k = 0; k < call.count; k++) {
        const struct item *item = &request->message.arguments.at[k];
        if (item->rows.count != 0 && item->rows.count != 2)
            return error_set(error, PP_EINVAL, "'rows' are a start and an end");
        links[k] = (struct link){item->variable, item->rows.count > 0, item->rows.at[0], item->rows.at[1]};
    }
    return read_range(&request->message, &launch, error) < 0 ? error->code
                                                             : draft_add(draft, &launch, links, error);
}

static int extend(struct graph *graph, const struct request *request, struct error *error) {
    const struct message *message = &request->message;
    if (add_variables(graph->draft, &message->parameters, add_parameter, error) < 0 ||
        add_variables(graph->draft, &message->temporaries, add_temporary, error) < 0 ||
        ((message->entry || message->program || message->source.data) &&
         add_node(graph->draft, request, error) < 0))
        return error->code;
    if (message->edge.count != 0 && message->edge.count != 2)
        return error_set(error, PP_EINVAL, "an 'edge' has two nodes");
    if (message->edge.count && draft_order(graph->draft, message->edge.at[0], message->edge.at[1], error) < 0)
        return error->code;
    size_t size = draft_size(graph->draft);
    if (services_charge(request->connection->server->services, graph->account, size - graph->charged, error) <
        0)
        return error->code;
    graph->charged = size;
    return 0;
}

int serve_extend(const struct request *request, struct error *error) {
    struct graph *graph = handle_find(request->connection, &graph_class, request->message.handle, error);
    if (!graph)
        return error->code;
    if (graph->error.code || extend(graph, request, &graph->error) < 0)
        return error_set(error, graph->error.code, "%s", graph->error.message);
    return request_reply(request, &(struct message){0});
}

int serve_prepare(const struct request *request, struct error *error) {
    struct graph *graph = handle_find(request->connection, &graph_class, request->message.handle, error);
    if (!graph)
        return error->code;
    struct program *program = NULL;
    if (graph->error.code)
        error_set(error, graph->error.code, "%s", graph->error.message);
    else
        draft_finish(graph->draft, &program, error);
    handle_remove(request->connection, request->message.handle);
    return program_reply(request, program, error);
}
