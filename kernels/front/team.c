// Team kernels: shared arrays, local results and parallel for.
#include "kernels/front/checker.h"

static void require_team(struct checker *c, struct location at, const char *what) {
    if (c->body.function->kind != FUNCTION_TEAM)
        REFUSE(c, at, "%s belongs in a kernel whose index is declared as in 'team t'", what);
    if (c->body.parallel)
        REFUSE(c, at, "%s cannot be inside a parallel for", what);
}

void check_team_local(struct checker *c, const struct declaration *declaration) {
    bool shared = declaration->marker == MARKER_SHARED;
    require_team(c, declaration->at, shared ? "a shared array" : "a local reduce or scan");
    if (declaration->value || declaration->constant)
        REFUSE(c, declaration->at, "'%s' starts as %s, and takes no initializer and no const",
               declaration->name, shared ? "zeros" : "its operator's identity");
    if (shared != !!declaration->dimensions)
        REFUSE(c, declaration->at,
               shared ? "only arrays are shared; the whole team sees its plain variables"
                      : "a local result cannot be an array; use atomics on a shared one");

    struct variable variable = {declaration->name, declaration->at, ROLE_ARRAY,
                                check_type(c, declaration->type), check_rank(c, declaration)};
    if (shared) {
        check_shape(c, declaration, &variable);
    } else {
        struct entity op = check_operator(c, declaration->op);
        variable.role = declaration->marker == MARKER_SCAN ? ROLE_SCAN : ROLE_REDUCE;
        variable.reducer = reducer_for(c, declaration->op->at, &op, variable.type);
    }
    build_stmt(
        c, (struct stmt){STMT_DECLARE, declaration->at, .variable = &declare_local(c, variable)->variable});
}

// The host sizes shared memory before the launch, so a size may depend only on lengths and value parameters.
// Locals that keep their first value are replaced by it. `room` bounds what that can grow to.
static struct expr *settle(struct checker *c, const struct variable *array, const struct expr *expr,
                           int *room) {
    const struct variable *variable = expr->variable;
    bool local = variable && variable->id >= c->body.function->parameter_count;
    if (--*room < 0)
        refuse_with(c, PP_ELIMIT, array->at, "the size of '%s' has more than %d operations", array->name,
                    MAX_NESTING);
    if (local && expr->kind == EXPR_LENGTH)
        return settle(c, array, variable->shape[expr->number], room);
    if (variable && expr->kind == EXPR_VARIABLE && variable->role != ROLE_TABLE) {
        const struct local *known = local_of(variable);
        if (variable->role != ROLE_VALUE || known->assigned || (local && !known->initializer))
            REFUSE(c, expr->at, "the size of '%s' must be known before the launch, but '%s' is not",
                   array->name, variable->name);
        if (local)
            return settle(c, array, known->initializer, room);
    }
    struct expr copy = *expr;
    copy.operands = checker_alloc(c, expr->count * sizeof(struct expr *));
    for (int k = 0; k < expr->count; k++)
        copy.operands[k] = settle(c, array, expr->operands[k], room);
    if (!expr_is_simple(&copy))
        REFUSE(c, expr->at,
               "the size of '%s' must be known before the launch: arithmetic on lengths and parameters",
               array->name);
    return build_expr(c, copy);
}

void settle_shared_shapes(struct checker *c) {
    const struct function *function = c->body.function;
    for (int id = function->parameter_count; id < function->variable_count; id++) {
        struct variable *array = function->variables[id];
        for (int d = 0; d < array->rank; d++) {
            int room = MAX_NESTING;
            array->shape[d] = settle(c, array, array->shape[d], &room);
        }
    }
}

static bool is_named(const struct node *node, const char *name) {
    return node->kind == NODE_NAME && same_text(node->text, name);
}

static bool is_operation(const struct node *node, enum node_kind kind, const char *sign, const char *name) {
    return node && node->kind == kind && same_text(node->text, sign) && is_named(node->left, name);
}

static const struct declaration *parallel_counter(struct checker *c, const struct statement *loop) {
    const struct declaration *counter = loop->other->declarations;
    const struct node *step = loop->step;
    if (counter && !counter->next && counter->value && !counter->marker && !counter->dimensions) {
        const char *name = counter->name;
        bool tests = is_operation(loop->value, NODE_BINARY, "<", name) ||
                     is_operation(loop->value, NODE_BINARY, "<=", name);
        bool steps = is_operation(step, NODE_POSTFIX, "++", name) ||
                     is_operation(step, NODE_PREFIX, "++", name) ||
                     (is_operation(step, NODE_ASSIGN, "+=", name) && step->right->kind == NODE_NUMBER &&
                      step->right->literal->integer == 1);
        if (tests && steps)
            return counter;
    }
    REFUSE(c, loop->at, "a parallel for has the form 'parallel for (long j = lo; j < hi; j++)'");
}

// The counter of the IR is an i64, so one of another type is a copy of it.
static void declare_counter(struct checker *c, struct stmt *loop, const struct declaration *counter,
                            const struct type *type) {
    struct variable variable = {counter->name, counter->at, ROLE_INDEX, SCALAR_TYPE(I64)};
    if (type == variable.type) {
        loop->variable = &declare_local(c, variable)->variable;
        return;
    }
    loop->variable = &build_local(c, variable)->variable;
    struct local *copy =
        declare_local(c, (struct variable){counter->name, counter->at, ROLE_VALUE, type, .constant = true});
    build_stmt(
        c, (struct stmt){STMT_DECLARE, counter->at, .variable = &copy->variable,
                         .expr = build_convert(c, build_reference(c, counter->at, loop->variable), type)});
}

void check_parallel(struct checker *c, const struct statement *statement) {
    require_team(c, statement->at, "a parallel for");
    const struct declaration *counter = parallel_counter(c, statement);
    const struct type *type = check_type(c, counter->type);
    if (!(type->class_ & CLASS_INTEGER))
        REFUSE(c, counter->at, "the counter of a parallel for must be an integer");
    struct expr *lo = build_convert(c, check_initializer(c, counter->value, type), SCALAR_TYPE(I64));
    struct expr *hi = check_integer(c, statement->value->right, "the end of a parallel for");
    if (same_text(statement->value->text, "<="))
        hi = apply_binary(c, hi->at, "+", hi, build_integer(c, hi->at, hi->type, 1));
    struct stmt *loop = build_stmt(c, (struct stmt){STMT_PARALLEL, statement->at, .lo = {lo}, .hi = {hi}});

    struct body *body = &c->body, outer = *body;
    body->tail = &loop->body;
    body->breaks = NULL;
    body->continues = body->parallel = loop;
    body->first_parallel_id = body->function->variable_count;
    body->parallel_branches = body->branches;
    body->parallel_loops = body->loops;
    body->too_late = NULL;
    scope_open(&c->scope);
    declare_counter(c, loop, counter, type);
    check_statements(c, statement->body);
    scope_close(&c->scope);

    outer.locals = body->locals;
    outer.written = body->written;
    outer.too_late = outer.too_late ?: body->written;
    *body = outer;
}
