#include "daemon/graph/draft.h"

#include "daemon/graph/argument.h"
#include "daemon/graph/order.h"
#include "kernels/graph/build.h"
#include "kernels/graph/plan.h"

#include <inttypes.h>

enum { MAX_NAME = 200 };

struct draft {
    struct program *program;
    struct arena *arena;
    const char *name;
    GTree *names;         // of variables
    GHashTable *integers; // constants, which many nodes share
    GPtrArray *parameters, *locals, *launches;
    GArray *edges;
};

static int check_name(const char *name, struct error *error) {
    if (name && *name && strlen(name) <= MAX_NAME)
        return 0;
    return error_set(error, PP_EINVAL, "a graph and each of its variables need a name of 1 to %d bytes",
                     MAX_NAME);
}

static int check_room(unsigned count, int limit, const char *what, struct error *error) {
    return count < (unsigned)limit ? 0
                                   : error_set(error, PP_ELIMIT, "a graph has at most %d %s", limit, what);
}

int draft_new(struct program *standard, const char *name, struct draft **draft, struct error *error) {
    struct program *program;
    int status = check_name(name, error);
    if (status < 0 || (status = program_new(standard, name, "", 0, &program, error)) < 0)
        return status;
    struct arena *arena = program_arena(program);
    *draft = g_new(struct draft, 1);
    **draft = (struct draft){program,
                             arena,
                             arena_printf(arena, "%s", name),
                             g_tree_new((GCompareFunc)strcmp),
                             g_hash_table_new(NULL, NULL),
                             g_ptr_array_new(),
                             g_ptr_array_new(),
                             g_ptr_array_new(),
                             g_array_new(false, false, sizeof(struct explicit_edge))};
    return 0;
}

void draft_free(struct draft *draft) {
    if (!draft)
        return;
    g_tree_unref(draft->names);
    g_hash_table_unref(draft->integers);
    g_ptr_array_unref(draft->parameters);
    g_ptr_array_unref(draft->locals);
    g_ptr_array_unref(draft->launches);
    g_array_unref(draft->edges);
    program_unref(draft->program);
    g_free(draft);
}

size_t draft_size(const struct draft *draft) {
    return draft->arena->used + draft->edges->len * sizeof(struct explicit_edge);
}

static const struct type *keep_type(struct arena *arena, const struct type *type) {
    if (!type || type->kind == TYPE_SCALAR)
        return type;
    struct type *copy = arena_copy(arena, type, sizeof *type);
    copy->element = keep_type(arena, type->element);
    if (type->kind != TYPE_STRUCT)
        return copy;
    copy->fields = ARENA_ARRAY(arena, struct field, type->count);
    for (size_t k = 0; k < type->count; k++) {
        const struct field *field = &type->fields[k];
        copy->fields[k] = (struct field){arena_printf(arena, "%s", field->name),
                                         keep_type(arena, field->type), field->offset};
    }
    return copy;
}

static struct expr *integer(struct draft *draft, int64_t value) {
    struct expr *constant = g_hash_table_lookup(draft->integers, GSIZE_TO_POINTER(value));
    if (!constant)
        g_hash_table_insert(draft->integers, GSIZE_TO_POINTER(value),
                            constant = expr_integer(draft->arena, value));
    return constant;
}

static struct variable *add_variable(struct draft *draft, GPtrArray *list, struct variable variable) {
    variable.at = (struct location){draft->name};
    variable.role = variable.rank ? ROLE_ARRAY : ROLE_VALUE;
    struct variable *added = arena_copy(draft->arena, &variable, sizeof variable);
    g_ptr_array_add(list, added);
    return added;
}

static int declare(struct draft *draft, GPtrArray *list, struct variable variable, struct error *error) {
    if (check_name(variable.name, error) < 0)
        return PP_EINVAL;
    if (g_tree_lookup(draft->names, variable.name))
        return error_set(error, PP_EINVAL, "'%s' is declared twice", variable.name);
    if (variable.rank < 0 || variable.rank > MAX_RANK)
        return error_set(error, PP_EINVAL, "'%s' cannot have rank %d", variable.name, variable.rank);
    variable.name = arena_printf(draft->arena, "%s", variable.name);
    variable.type = keep_type(draft->arena, variable.type);
    g_tree_insert(draft->names, (char *)variable.name, add_variable(draft, list, variable));
    return 0;
}

int draft_parameter(struct draft *draft, const struct variable *parameter, struct error *error) {
    int status = check_room(draft->parameters->len, MAX_PARAMETERS, "parameters", error);
    return status < 0 ? status : declare(draft, draft->parameters, *parameter, error);
}

static const struct variable *find_variable(const struct draft *draft, const char *name,
                                            struct error *error) {
    const struct variable *variable = g_tree_lookup(draft->names, name);
    if (!variable)
        error_set(error, PP_ENOENT, "the graph has no variable '%.*s'", MAX_NAME, name);
    return variable;
}

int draft_temporary(struct draft *draft, const struct variable *temporary, const int64_t *shape,
                    const char *model, struct error *error) {
    struct variable variable = *temporary;
    const struct variable *like = model ? find_variable(draft, model, error) : NULL;
    if (model && (!like || !is_array(like)))
        return like ? error_set(error, PP_EINVAL, "'%s' is no array, and has no shape", model) : PP_ENOENT;
    variable.rank = like ? like->rank : variable.rank;
    for (int d = 0; d < MIN(variable.rank, MAX_RANK); d++)
        variable.shape[d] = like ? expr_length(draft->arena, like, d) : integer(draft, shape[d]);
    int status = check_room(draft->locals->len, MAX_NODES, "temporaries", error);
    return status < 0 ? status : declare(draft, draft->locals, variable, error);
}

static struct expr *linked_operand(struct draft *draft, const struct match *match, int id,
                                   const struct link *link, struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    const struct variable *variable = g_tree_lookup(draft->names, link->variable);
    if (is_array(parameter) != is_array(variable) || (link->sliced && !is_array(variable))) {
        match_refuse(match, id, error, PP_EINVAL,
                     is_array(parameter) ? "takes an array" : "takes a whole scalar");
        return NULL;
    }
    if (!is_array(parameter))
        return match_type(match, id, variable->type, error) < 0 ? NULL
                                                                : expr_variable(draft->arena, variable);
    if (match_array(match, id, variable->type, variable->rank, error) < 0)
        return NULL;
    if (variable->constant && !parameter->constant) {
        match_refuse(match, id, error, PP_EINVAL, "is written, but '%s' is an input", variable->name);
        return NULL;
    }
    struct expr *view = expr_view(draft->arena, variable);
    view->lo = link->sliced ? integer(draft, link->lo) : NULL;
    view->hi = link->sliced ? integer(draft, link->hi) : NULL;
    return view;
}

static struct expr *unlinked_operand(struct draft *draft, const struct match *match, int id,
                                     struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    const struct argument *argument = match->arguments[id];
    if (is_array(parameter) ||
        (is_result(parameter) && argument && (argument->value || argument->view.buffer))) {
        match_refuse(match, id, error, PP_EINVAL, "needs one of the graph's variables");
        return NULL;
    }
    if (is_result(parameter))
        return expr_variable(
            draft->arena,
            add_variable(draft, draft->locals, (struct variable){"unused", .type = parameter->type}));
    void *value = arena_alloc(draft->arena, parameter->type->size);
    if (match_value(match, id, value, error) < 0)
        return NULL;
    return ARENA_NEW(draft->arena, struct expr, EXPR_CONSTANT, .type = parameter->type, .bytes = value);
}

static int add_launch(struct draft *draft, const struct job_request *request, const struct link *links,
                      struct error *error) {
    struct argument arguments[MAX_PARAMETERS];
    for (int k = 0; k < request->argument_count; k++) {
        arguments[k] = request->arguments[k];
        if (!links[k].variable)
            continue;
        const struct variable *variable = find_variable(draft, links[k].variable, error);
        if (!variable)
            return PP_ENOENT;
        arguments[k].view.type = variable->type;
    }
    struct match match;
    if (match_arguments(request->program, request->entry, arguments, request->argument_count, request->axes,
                        &match, error) < 0)
        return error->code;
    const struct function *function = match.function;
    struct expr *operands[MAX_PARAMETERS];
    int count = 0;
    for (int id = function->axes; id < function->parameter_count; id++) {
        const struct link *link = match.arguments[id] ? &links[match.arguments[id] - arguments] : NULL;
        operands[count] = link && link->variable ? linked_operand(draft, &match, id, link, error)
                                                 : unlinked_operand(draft, &match, id, error);
        if (!operands[count++])
            return error->code;
    }
    struct stmt *launch =
        ARENA_NEW(draft->arena, struct stmt, STMT_LAUNCH, {draft->name, draft->launches->len});
    launch->expr =
        expr_with(draft->arena, (struct expr){EXPR_CALL, launch->at, .function = function}, count, operands);
    for (int axis = 0; axis < request->axes; axis++) {
        launch->lo[axis] = integer(draft, request->range.lo[axis]);
        launch->hi[axis] = integer(draft, request->range.hi[axis]);
    }
    program_keep(draft->program, request->program);
    g_ptr_array_add(draft->launches, launch);
    return 0;
}

int draft_add(struct draft *draft, const struct job_request *launch, const struct link *links,
              struct error *error) {
    SCOPED_ERROR cause = {0};
    if (check_room(draft->launches->len, MAX_NODES, "nodes", &cause) < 0 ||
        add_launch(draft, launch, links, &cause) < 0)
        return error_set(error, cause.code, "node %u: %s", draft->launches->len, cause.message);
    return 0;
}

int draft_order(struct draft *draft, int64_t before, int64_t after, struct error *error) {
    int64_t count = draft->launches->len;
    if (before < 0 || before >= count || after < 0 || after >= count)
        return error_set(error, PP_ENOENT,
                         "the edge from node %" PRId64 " to node %" PRId64
                         " names a node that has not been added",
                         before, after);
    int status = check_room(draft->edges->len, MAX_NODES, "explicit edges", error);
    if (status == 0)
        g_array_append_vals(draft->edges, &(struct explicit_edge){before, after}, 1);
    return status;
}

static int by_end(const void *a, const void *b) {
    return ((const struct explicit_edge *)a)->after - ((const struct explicit_edge *)b)->after;
}

// A launch that others follow gets a variable that stands for its end.
static void attach_edges(struct draft *draft) {
    g_array_sort(draft->edges, by_end);
    struct stmt **launches = (struct stmt **)draft->launches->pdata;
    const struct variable **next =
        ARENA_ARRAY(draft->arena, const struct variable *, 2 * draft->edges->len + 1);
    for (unsigned k = 0; k < draft->edges->len; k++) {
        const struct explicit_edge *edge = &g_array_index(draft->edges, struct explicit_edge, k);
        struct stmt *before = launches[edge->before], *after = launches[edge->after];
        if (!before->variable)
            before->variable =
                add_variable(draft, draft->locals, (struct variable){"end", .type = SCALAR_TYPE(BOOL)});
        if (!after->after)
            after->after = ++next; // past the NULL that ends the last list
        *next++ = before->variable;
    }
}

static struct function *make_function(const struct draft *draft) {
    struct function *graph =
        function_new(draft->arena, FUNCTION_GRAPH, draft->name, (struct location){draft->name},
                     draft->parameters->len + draft->locals->len);
    graph->parameter_count = draft->parameters->len;
    graph->variable_count = graph->parameter_count + draft->locals->len;
    for (int id = 0; id < graph->variable_count; id++) {
        graph->variables[id] = id < graph->parameter_count
                                   ? draft->parameters->pdata[id]
                                   : draft->locals->pdata[id - graph->parameter_count];
        graph->variables[id]->id = id;
    }
    return graph;
}

int draft_finish(struct draft *draft, struct program **program, struct error *error) {
    attach_edges(draft);
    struct function *graph = make_function(draft);
    struct stmt **launches = (struct stmt **)draft->launches->pdata, **tail = &graph->body;
    int status = order_launches(launches, draft->launches->len, (struct explicit_edge *)draft->edges->data,
                                draft->edges->len, graph->variable_count, error);
    if (status < 0)
        return status;
    for (int id = graph->parameter_count; id < graph->variable_count; id++, tail = &(*tail)->next)
        *tail =
            ARENA_NEW(draft->arena, struct stmt, STMT_DECLARE, graph->at, .variable = graph->variables[id]);
    for (unsigned k = 0; k < draft->launches->len; k++, tail = &(*tail)->next)
        *tail = launches[k];
    const struct plan *plan; // made now, so that launches find it ready
    if ((status = plan_get(draft->program, graph, false, &plan, error)) < 0)
        return status;
    program_set_graph(draft->program, graph);
    *program = program_ref(draft->program);
    return 0;
}
