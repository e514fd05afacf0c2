// A graph is built in the daemon, a request for each part.
#include "client/client.h"
#include "ppgraph.h"

#include <string.h>

struct pp_graph {
    struct handle handle;
    int64_t id; // 0 once it has been prepared
    pp_node nodes;
};

static void graph_release(struct handle *handle) {
    client_free_remote(handle->client, ((pp_graph *)handle)->id);
}

static const struct handle_class graph_class = {graph_release};

int pp_graph_new(pp_client *client, const char *name, pp_graph **graph) {
    pp_graph *made = handle_new(client, &graph_class, sizeof *made);
    if (!made)
        return PP_ENOMEM;
    SCOPED_REQUEST request = {0};
    int status = client_ask(client, &(struct message){VERB_GRAPH, .name = name}, &request);
    if (status < 0) {
        handle_unref(made);
        return status;
    }
    made->id = request.reply.handle;
    *graph = made;
    return 0;
}

void pp_graph_free(pp_graph *graph) {
    handle_unref(graph);
}

static int check_open(const pp_graph *graph) {
    return graph->id ? 0 : FAIL(PP_EINVAL, "the graph has been prepared");
}

static int extend(pp_graph *graph, struct message part) {
    part.verb = VERB_EXTEND;
    part.handle = graph->id;
    int status = check_open(graph);
    return status < 0 ? status : request_send(client_of(graph), &part, NULL);
}

int pp_graph_parameter(pp_graph *graph, const char *name, pp_role role, const char *type, int rank) {
    if (role < PP_VALUE || role > PP_RESULT_ARRAY)
        return FAIL(PP_EINVAL, "%d is not a pp_role", role);
    struct item parameter = {name, type, .role = role, .rank = rank};
    return extend(graph, (struct message){.parameters = {&parameter, 1}});
}

int pp_graph_temporary(pp_graph *graph, const char *name, const char *type, int rank, const int64_t *shape) {
    if (rank < 0 || rank > MAX_RANK)
        return FAIL(PP_EINVAL, "a temporary has 0 to %d dimensions, not %d", MAX_RANK, rank);
    struct item temporary = {name, type, .shape.count = rank};
    for (int d = 0; d < rank; d++)
        temporary.shape.at[d] = shape[d];
    return extend(graph, (struct message){.temporaries = {&temporary, 1}});
}

int pp_graph_temporary_like(pp_graph *graph, const char *name, const char *type, const char *model) {
    struct item temporary = {name, type, .variable = model};
    return extend(graph, (struct message){.temporaries = {&temporary, 1}});
}

int pp_graph_add(pp_graph *graph, const pp_call *call, pp_node *node) {
    if (client_of(call) != client_of(graph))
        return FAIL(PP_EINVAL, "the call belongs to another connection");
    int status = extend(graph, *call_message(call));
    if (status < 0)
        return status;
    if (node)
        *node = graph->nodes;
    graph->nodes++;
    return 0;
}

int pp_graph_order(pp_graph *graph, pp_node before, pp_node after) {
    return extend(graph, (struct message){.edge = {2, {before, after}}});
}

int pp_graph_prepare(pp_graph *graph, pp_call **call) {
    pp_client *client = client_of(graph);
    pp_program *program;
    SCOPED_REQUEST request = {0};
    int status = check_open(graph);
    if (status == 0)
        status = client_ask(client, &(struct message){VERB_PREPARE, .handle = graph->id}, &request);
    graph->id = 0;
    if (status < 0 || (status = program_adopt(client, request.reply.handle, &program)) < 0)
        return status;
    status = pp_call_new(client, program, NULL, call);
    pp_program_free(program);
    return status;
}
