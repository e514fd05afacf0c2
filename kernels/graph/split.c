#include "kernels/graph/split.h"

#include "kernels/graph/build.h"
#include "kernels/ir/summary.h"

struct chain {
    GHashTable *running;
    bool used;
};

static bool find_running(const struct expr *expr, void *data) {
    struct chain *chain = data;
    chain->used |= g_hash_table_contains(chain->running, expr->variable);
    return true;
}

bool scans_chain(const struct function *kernel) {
    if (kernel->kind != FUNCTION_KERNEL || !kernel->summary->scans)
        return false;
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    struct chain chain = {running};
    for (const struct stmt *stmt = kernel->body; stmt; stmt = stmt->next) {
        walk_stmt(stmt, &(struct visitor){.expr = find_running, .data = &chain});
        if (stmt->kind == STMT_SCAN && chain.used)
            return true;
        if (stmt->kind == STMT_SCAN)
            g_hash_table_add(running, (void *)stmt->variable);
    }
    return false;
}

struct cloning {
    struct arena *arena;
    GHashTable *clones; // of variables and statements
    bool quiet;         // joins and output are left to the other half
};

static const void *clone_of(const struct cloning *cloning, const void *original) {
    const void *clone = g_hash_table_lookup(cloning->clones, original);
    return clone ? clone : original;
}

static struct expr *clone_expr(const struct cloning *cloning, const struct expr *expr);

// Keeps what the operands do, and nothing else.
static struct expr *silence(const struct cloning *cloning, const struct expr *expr) {
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (int k = 0; expr->kind == EXPR_JOIN && k < expr->operands[0]->count; k++)
        g_ptr_array_add(kept, clone_expr(cloning, expr->operands[0]->operands[k]));
    for (int k = expr->kind == EXPR_JOIN; k < expr->count; k++)
        g_ptr_array_add(kept, clone_expr(cloning, expr->operands[k]));
    g_ptr_array_add(kept, expr_integer(cloning->arena, 0));
    return expr_with(cloning->arena, (struct expr){EXPR_SEQUENCE, expr->at, SCALAR_TYPE(I64)}, kept->len,
                     (struct expr **)kept->pdata);
}

static struct expr *clone_expr(const struct cloning *cloning, const struct expr *expr) {
    if (!expr)
        return NULL;
    if (cloning->quiet && (expr->kind == EXPR_JOIN || expr->kind == EXPR_PRINT))
        return silence(cloning, expr);
    struct expr *clone = expr_copy(cloning->arena, expr);
    clone->variable = clone_of(cloning, expr->variable);
    for (int k = 0; k < expr->count; k++)
        clone->operands[k] = clone_expr(cloning, expr->operands[k]);
    return clone;
}

static struct stmt *clone_stmts(const struct cloning *cloning, const struct stmt *stmt) {
    struct stmt *first = NULL, **link = &first;
    for (; stmt; stmt = stmt->next) {
        struct stmt *clone = *link = arena_copy(cloning->arena, stmt, sizeof *stmt);
        g_hash_table_insert(cloning->clones, (void *)stmt, clone);
        clone->target = clone_of(cloning, stmt->target);
        clone->variable = clone_of(cloning, stmt->variable);
        clone->result = clone_of(cloning, stmt->result);
        clone->expr = clone_expr(cloning, stmt->expr);
        clone->body = clone_stmts(cloning, stmt->body);
        clone->other = clone_stmts(cloning, stmt->other);
        link = &clone->next;
    }
    return first;
}

static void clone_variable(struct cloning *cloning, struct function *function,
                           const struct variable *variable) {
    struct variable *clone = function_add(cloning->arena, function, *variable);
    if (cloning->quiet && variable->role == ROLE_REDUCE)
        *clone = (struct variable){clone->name, clone->at, ROLE_ARRAY,      clone->type,
                                   clone->rank, clone->id, .constant = true};
    g_hash_table_insert(cloning->clones, (void *)variable, clone);
}

// Adds the parameters that the halves share, and returns this index's element of the carrying array.
static struct expr *add_carrier(struct cloning *cloning, struct function *function, const struct stmt *scan) {
    struct arena *arena = cloning->arena;
    const struct type *type = scan->variable->type;
    const struct variable *carrier =
        function_add(arena, function,
                     (struct variable){scan->variable->name, scan->at, ROLE_ARRAY, type, function->axes,
                                       .constant = !cloning->quiet});
    struct expr *indices[MAX_AXES];
    for (int axis = 0; axis < function->axes; axis++) {
        const struct variable *start =
            function_add(arena, function, (struct variable){"start", scan->at, ROLE_VALUE, SCALAR_TYPE(I64)});
        indices[axis] = expr_binary(arena, OP_SUB, expr_variable(arena, function->variables[axis]),
                                    expr_variable(arena, start));
    }
    return expr_with(arena, (struct expr){EXPR_ELEMENT, scan->at, type, .variable = carrier}, function->axes,
                     indices);
}

static void make_half(struct arena *arena, const struct function *kernel, const struct stmt *scan, bool first,
                      struct half *half) {
    g_autoptr(GHashTable) clones = g_hash_table_new(NULL, NULL);
    struct cloning cloning = {arena, clones, .quiet = first};
    struct function *function =
        function_new(arena, FUNCTION_KERNEL, kernel->name, kernel->at, kernel->variable_count + 1 + MAX_AXES);
    *half = (struct half){function};
    function->axes = kernel->axes;
    for (int id = 0; id < kernel->parameter_count; id++) {
        const struct variable *parameter = kernel->variables[id];
        bool other_result = parameter->rank == 0 && parameter->reducer;
        if (parameter == scan->result ? !first : first && other_result)
            continue;
        clone_variable(&cloning, function, parameter);
        if (id >= kernel->axes)
            half->sources[half->kept++] = id - kernel->axes;
    }
    struct expr *carried = add_carrier(&cloning, function, scan);
    function->parameter_count = function->variable_count;
    for (int id = kernel->parameter_count; id < kernel->variable_count; id++)
        clone_variable(&cloning, function, kernel->variables[id]);
    function->body = clone_stmts(&cloning, kernel->body);

    struct stmt *call = (struct stmt *)clone_of(&cloning, scan);
    if (first) {
        call->next = ARENA_NEW(arena, struct stmt, STMT_EXPR, scan->at,
                               .expr = expr_assign(arena, carried, expr_variable(arena, call->variable)));
    } else {
        struct stmt *rest = ARENA_NEW(arena, struct stmt, STMT_DECLARE, scan->at, call->next, carried,
                                      .variable = call->variable);
        *call = (struct stmt){STMT_EXPR, scan->at, rest, call->expr};
    }
    summarize(function, arena);
}

void split_first_scan(struct arena *arena, const struct function *kernel, struct half halves[2]) {
    const struct stmt *scan = kernel->body;
    while (scan->kind != STMT_SCAN)
        scan = scan->next;
    make_half(arena, kernel, scan, true, &halves[0]);
    make_half(arena, kernel, scan, false, &halves[1]);
}
