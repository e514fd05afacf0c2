// From a graph's statements to a plan.
#include "kernels/graph/lower.h"

#include "kernels/embedded.h"
#include "kernels/graph/build.h"

struct exit {
    const struct stmt *stmt;
    int next_turn, end; // labels
    struct exit *outer;
};

struct collection {
    GPtrArray *variables;
    bool lengths;
};

static bool collect_input(const struct expr *expr, void *data) {
    struct collection *collection = data;
    bool input = expr->kind == EXPR_VARIABLE || (expr->kind == EXPR_LENGTH && collection->lengths);
    if (input && expr->variable->role != ROLE_TABLE &&
        !g_ptr_array_find(collection->variables, expr->variable, NULL))
        g_ptr_array_add(collection->variables, (void *)expr->variable);
    return true;
}

static void collect(struct collection *collection, const struct expr *expr) {
    walk_expr(expr, &(struct visitor){.expr = collect_input, .data = collection});
}

static struct variables keep(struct lowering *lowering, struct collection *collection) {
    GPtrArray *found = collection->variables;
    struct variables kept = {
        found->len ? arena_copy(lowering->arena, found->pdata, found->len * sizeof(void *)) : NULL,
        found->len};
    g_ptr_array_set_size(found, 0);
    return kept;
}

struct formula formula_of(struct lowering *lowering, const struct expr *expr, const struct expr *place) {
    struct collection inputs = {lowering->found, .lengths = true};
    collect(&inputs, expr);
    collect(&inputs, place);
    return (struct formula){expr, place, keep(lowering, &inputs)};
}

static void collect_from_launch(struct collection *awaited, const struct instruction *launch) {
    const struct function *callee = launch->function;
    for (int axis = 0; launch->hi && axis < callee->axes; axis++) {
        collect(awaited, launch->lo[axis]);
        collect(awaited, launch->hi[axis]);
    }
    for (int k = 0; k < callee->parameter_count - callee->axes; k++)
        collect(awaited, launch->actuals[k].view);
}

void append(struct lowering *lowering, struct instruction instruction) {
    struct collection awaited = {lowering->found};
    if (instruction.code == DO_LAUNCH || instruction.code == DO_CALL)
        collect_from_launch(&awaited, &instruction);
    else
        collect(&awaited, instruction.expr);
    for (int d = 0; instruction.code == DO_ALLOCATE && d < instruction.variable->rank; d++)
        collect(&awaited, instruction.shape[d]);
    instruction.awaited = keep(lowering, &awaited);
    instruction.at = lowering->at;
    g_array_append_val(lowering->code, instruction);
}

int label_new(struct lowering *lowering) {
    g_array_set_size(lowering->labels, lowering->labels->len + 1);
    return lowering->labels->len - 1;
}

void label_place(struct lowering *lowering, int label) {
    g_array_index(lowering->labels, int, label) = lowering->code->len;
}

void jump_unless(struct lowering *lowering, const struct expr *condition, int label) {
    append(lowering, (struct instruction){DO_JUMP, label, .expr = condition});
}

struct variable *hidden_variable(struct lowering *lowering, const struct type *type, int rank) {
    return ARENA_NEW(lowering->arena, struct variable, "a temporary", lowering->at,
                     rank ? ROLE_ARRAY : ROLE_VALUE, type, rank, lowering->plan->variable_count++);
}

// An expression that is no part of another.
static struct expr *full_value(struct lowering *lowering, const struct expr *expr) {
    lowering->pinning = false;
    check_order(lowering, expr);
    return expr ? simplify(lowering, expr) : NULL;
}

static void allocate(struct lowering *lowering, const struct variable *array) {
    const struct expr **shape = ARENA_ARRAY(lowering->arena, const struct expr *, array->rank);
    for (int d = 0; d < array->rank; d++)
        check_order(lowering, array->shape[d]);
    for (int d = 0; d < array->rank; d++)
        shape[d] = simplify(lowering, array->shape[d]);
    append(lowering, (struct instruction){DO_ALLOCATE, .variable = array, .shape = shape});
}

static void lower_list(struct lowering *lowering, const struct stmt *first);

static void lower_if(struct lowering *lowering, const struct stmt *stmt) {
    int other = label_new(lowering), end = label_new(lowering);
    jump_unless(lowering, full_value(lowering, stmt->expr), other);
    lower_list(lowering, stmt->body);
    if (stmt->other)
        jump_unless(lowering, NULL, end);
    label_place(lowering, other);
    lower_list(lowering, stmt->other);
    label_place(lowering, end);
}

static void lower_test(struct lowering *lowering, const struct stmt *loop, int end) {
    lowering->at = loop->at;
    if (loop->expr)
        jump_unless(lowering, full_value(lowering, loop->expr), end);
}

static void lower_loop_or_block(struct lowering *lowering, const struct stmt *stmt) {
    int top = label_new(lowering);
    struct exit exit = {stmt, label_new(lowering), label_new(lowering), lowering->exits};
    lowering->exits = &exit;
    label_place(lowering, top);
    if (stmt->kind == STMT_LOOP && !stmt->tests_last)
        lower_test(lowering, stmt, exit.end);
    lower_list(lowering, stmt->body);
    label_place(lowering, exit.next_turn);
    if (stmt->kind == STMT_LOOP) {
        lower_list(lowering, stmt->other);
        if (stmt->tests_last)
            lower_test(lowering, stmt, exit.end);
        jump_unless(lowering, NULL, top);
    }
    label_place(lowering, exit.end);
    lowering->exits = exit.outer;
}

static void lower_exit(struct lowering *lowering, const struct stmt *stmt) {
    for (const struct exit *exit = lowering->exits; exit; exit = exit->outer)
        if (exit->stmt == stmt->target)
            jump_unless(lowering, NULL, stmt->kind == STMT_BREAK ? exit->end : exit->next_turn);
}

static void lower_stmt(struct lowering *lowering, const struct stmt *stmt) {
    lowering->at = stmt->at;
    lowering->pinning = false;
    switch (stmt->kind) {
    case STMT_EXPR: discard(lowering, stmt->expr); break;
    case STMT_DECLARE:
        if (is_array(stmt->variable))
            allocate(lowering, stmt->variable);
        else
            assign(lowering, stmt->variable, full_value(lowering, stmt->expr));
        break;
    case STMT_IF: lower_if(lowering, stmt); break;
    case STMT_LOOP:
    case STMT_BLOCK: lower_loop_or_block(lowering, stmt); break;
    case STMT_BREAK:
    case STMT_CONTINUE: lower_exit(lowering, stmt); break;
    case STMT_RETURN: append(lowering, (struct instruction){DO_RETURN}); break;
    case STMT_LAUNCH: lower_launch(lowering, stmt); break;
    case STMT_RESIZE:
        lowering->resizes[stmt->variable->id] = true;
        append(lowering, (struct instruction){DO_RESIZE, .variable = stmt->variable,
                                              .expr = full_value(lowering, stmt->expr)});
        break;
    case STMT_SWAP:
        append(lowering, (struct instruction){DO_SWAP, .variable = stmt->variable, .other = stmt->result});
        break;
    case STMT_SCAN:
    case STMT_PARALLEL: g_assert_not_reached();
    }
}

// A visit to each mention of a variable within `stmt`.
struct mentions {
    struct lowering *lowering;
    const struct stmt *stmt;
    void (*visit)(struct mentions *mentions, const struct variable *variable);
    GHashTable *last_uses; // for each array that the list declares, the last of its statements to mention it
};

static bool visit_stmt(const struct stmt *stmt, void *data) {
    struct mentions *mentions = data;
    mentions->visit(mentions, stmt->variable);
    mentions->visit(mentions, stmt->result);
    return true;
}

static bool visit_expr(const struct expr *expr, void *data) {
    struct mentions *mentions = data;
    mentions->visit(mentions, expr->variable);
    return true;
}

static void note_use(struct mentions *mentions, const struct variable *variable) {
    if (variable && g_hash_table_contains(mentions->last_uses, variable))
        g_hash_table_insert(mentions->last_uses, (void *)variable, (void *)mentions->stmt);
}

static void drop_if_last(struct mentions *mentions, const struct variable *variable) {
    if (variable && g_hash_table_lookup(mentions->last_uses, variable) == mentions->stmt) {
        g_hash_table_remove(mentions->last_uses, variable);
        append(mentions->lowering, (struct instruction){DO_DROP, .variable = variable});
    }
}

// Each temporary is dropped as early as can be, so that fusion sees that it is dead.
static void lower_list(struct lowering *lowering, const struct stmt *first) {
    g_autoptr(GHashTable) last_uses = g_hash_table_new(NULL, NULL);
    struct mentions mentions = {lowering, .visit = note_use, .last_uses = last_uses};
    struct visitor visitor = {visit_stmt, visit_expr, &mentions};
    for (mentions.stmt = first; mentions.stmt; mentions.stmt = mentions.stmt->next) {
        if (mentions.stmt->kind == STMT_DECLARE && is_array(mentions.stmt->variable))
            g_hash_table_add(last_uses, (void *)mentions.stmt->variable);
        if (g_hash_table_size(last_uses))
            walk_stmt(mentions.stmt, &visitor);
    }
    mentions.visit = drop_if_last;
    for (mentions.stmt = first; mentions.stmt; mentions.stmt = mentions.stmt->next) {
        lower_stmt(lowering, mentions.stmt);
        if (g_hash_table_size(last_uses))
            walk_stmt(mentions.stmt, &visitor);
    }
}

static void lower_graph(struct lowering *lowering) {
    const struct function *graph = lowering->function;
    for (int k = 0; k < graph->parameter_count; k++) {
        lowering->at = graph->variables[k]->at;
        if (graph->variables[k]->out && is_array(graph->variables[k]))
            allocate(lowering, graph->variables[k]);
    }
    lower_list(lowering, graph->body);
}

static void lower_kernel(struct lowering *lowering, bool ranged) {
    const struct function *kernel = lowering->function;
    struct arena *arena = lowering->arena;
    struct expr *operands[MAX_PARAMETERS];
    int count = kernel->parameter_count - kernel->axes;
    for (int k = 0; k < count; k++) {
        const struct variable *parameter = kernel->variables[kernel->axes + k];
        operands[k] = is_array(parameter) ? expr_view(arena, parameter) : expr_variable(arena, parameter);
    }
    struct stmt launch = {STMT_LAUNCH, kernel->at};
    launch.expr = expr_with(arena, (struct expr){EXPR_CALL, .function = kernel}, count, operands);
    for (int axis = 0; ranged && axis < kernel->axes; axis++) {
        lowering->plan->lo[axis] = hidden_variable(lowering, SCALAR_TYPE(I64), 0);
        lowering->plan->hi[axis] = hidden_variable(lowering, SCALAR_TYPE(I64), 0);
        launch.lo[axis] = expr_variable(arena, lowering->plan->lo[axis]);
        launch.hi[axis] = expr_variable(arena, lowering->plan->hi[axis]);
    }
    lower_stmt(lowering, &launch);
}

bool is_standard(const struct function *function) {
    return embedded_text(function->at.file) != NULL;
}

static int lower(struct program *program, const struct function *function, bool ranged, struct plan **plan,
                 struct error *error) {
    struct arena *arena = program_arena(program);
    bool is_graph = function->kind == FUNCTION_GRAPH;
    int variable_count = is_graph ? function->variable_count : function->parameter_count;
    bool *resizes = ARENA_ARRAY(arena, bool, variable_count);
    *plan = ARENA_NEW(arena, struct plan, function, .variable_count = variable_count,
                      .standard = is_standard(function), .resizes = resizes);

    g_autoptr(GArray) code = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(int));
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    SCOPED_ERROR failure = {0};
    struct lowering lowering = {
        program, arena, function, *plan, resizes, code, labels, found, .at = function->at, .error = &failure};
    if (is_graph)
        lower_graph(&lowering);
    else
        lower_kernel(&lowering, ranged);
    lowering.at = function->at;
    append(&lowering, (struct instruction){DO_RETURN});
    if (failure.code)
        return error_set(error, failure.code, "%s", failure.message);

    struct instruction *instructions = arena_copy(arena, code->data, code->len * sizeof *instructions);
    for (unsigned i = 0; i < code->len; i++)
        if (instructions[i].code == DO_JUMP)
            instructions[i].target = g_array_index(labels, int, instructions[i].target);
    (*plan)->code = instructions;
    return 0;
}

int plan_get(struct program *program, const struct function *function, bool ranged, const struct plan **plan,
             struct error *error) {
    void *key = GSIZE_TO_POINTER(2 * function->serial + ranged);
    struct plan *found = g_hash_table_lookup(program_plans(program), key);
    if (!found) {
        int status = lower(program, function, ranged, &found, error);
        if (status < 0)
            return status;
        g_hash_table_insert(program_plans(program), key, found);
    }
    *plan = found;
    return 0;
}
