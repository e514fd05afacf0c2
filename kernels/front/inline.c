// Calls of small functions that take arrays are replaced by their bodies. Passing an array hides which
// elements are used; in the caller, x[i] can be held in a register and fused, and the check of x[i - 1] can
// leave the loop.
#include "kernels/front/checker.h"

#include "kernels/ir/summary.h"

enum {
    MOST_INLINED = 128, // nodes in a function
    MOST_REPEATED = 8,  // nodes in a value that is computed again wherever it is used
    MOST_BYTES = 64,    // in one of its variables
};

struct inlining {
    struct checker *c;
    const struct function *callee;
    struct expr **meanings; // by the callee's variable id: a value or a VIEW of the caller's
};

// Whether statements can be one expression: straight on, but for branches that return.
static bool is_expression(const struct stmt *stmt, const struct function *callee, bool must_return) {
    for (; stmt; stmt = stmt->next)
        if (stmt->kind == STMT_RETURN)
            return true;
        else if (stmt->kind == STMT_IF)
            return callee->returns && is_expression(stmt->body, callee, true) &&
                   is_expression(stmt->other ?: stmt->next, callee, must_return || stmt->other);
        else if (stmt->kind != STMT_EXPR && stmt->kind != STMT_DECLARE)
            return false;
    return !must_return;
}

static bool find_assignment(const struct expr *expr, void *found) {
    *(bool *)found |= expr->kind == EXPR_ASSIGN && place_root(expr->operands[0])->kind == EXPR_VARIABLE &&
                      !local_of(place_root(expr->operands[0])->variable)->inlined;
    return true;
}

// An argument is read later than a call would read it, so no other may change a variable. Passing a row
// checks its index, which only a call does.
static bool can_inline(struct checker *c, const struct expr *call) {
    const struct function *callee = call->function;
    if (!c->body.function || in_graph(c) || callee->summary->size > MOST_INLINED)
        return false;
    bool takes_array = false, assigns = false;
    for (int k = 0; k < call->count; k++) {
        const struct expr *argument = call->operands[k];
        if (argument->kind == EXPR_VIEW && argument->count > 0)
            return false;
        takes_array |= argument->kind == EXPR_VIEW;
    }
    for (int id = 0; id < callee->variable_count; id++)
        if (!callee->variables[id]->rank && callee->variables[id]->type->size > MOST_BYTES)
            return false;
    if (takes_array)
        walk_expr(call, &(struct visitor){.expr = find_assignment, .data = &assigns});
    return takes_array && !assigns && is_expression(callee->body, callee, false);
}

// Whether a value is cheap, cannot fault, and stays the same throughout the body.
static bool is_repeatable(const struct expr *value, int *room) {
    if (--*room < 0 || value->type->kind != TYPE_SCALAR)
        return false;
    if (value->kind == EXPR_VARIABLE)
        return !value->variable->reducer && !local_of(value->variable)->inlined;
    bool linear =
        value->kind == EXPR_OPERATE && (value->op == OP_ADD || value->op == OP_SUB || value->op == OP_MUL);
    if (!linear && value->kind != EXPR_CONVERT)
        return value->kind == EXPR_CONSTANT || value->kind == EXPR_LENGTH;
    for (int k = 0; k < value->count; k++)
        if (!is_repeatable(value->operands[k], room))
            return false;
    return true;
}

// Either may be NULL.
static struct expr *then(struct checker *c, struct expr *first, struct expr *second) {
    return first && second ? BUILD(c, EXPR_SEQUENCE, first->at, second->type, OPERANDS(first, second)) : first ?: second;
}

// Gives one of the callee's variables its first value. Returns the assignment, if it takes one.
static struct expr *start_variable(const struct inlining *inlining, const struct variable *variable,
                                   struct expr *value) {
    struct checker *c = inlining->c;
    bool changes = inlining->callee->summary->history[variable->id].assigned;
    if (value->kind == EXPR_VIEW || (!changes && is_repeatable(value, &(int){MOST_REPEATED}))) {
        inlining->meanings[variable->id] = value;
        return NULL;
    }
    struct local *local =
        build_local(c, (struct variable){variable->name, variable->at, ROLE_VALUE, variable->type});
    local->inlined = true;
    build_stmt(c, (struct stmt){STMT_DECLARE, value->at, .variable = &local->variable});
    struct expr *place = inlining->meanings[variable->id] = build_reference(c, value->at, &local->variable);
    return BUILD(c, EXPR_ASSIGN, value->at, place->type, OPERANDS(place, value));
}

static struct expr *translate(const struct inlining *inlining, const struct expr *expr) {
    struct expr copy = *expr;
    if (expr->variable && expr->variable->role != ROLE_TABLE) {
        struct expr *meaning = inlining->meanings[expr->variable->id];
        if (expr->kind == EXPR_VARIABLE)
            return meaning;
        copy.variable = meaning->variable;
    }
    copy.operands = checker_alloc(inlining->c, expr->count * sizeof(struct expr *));
    for (int k = 0; k < expr->count; k++)
        copy.operands[k] = translate(inlining, expr->operands[k]);
    return build_expr(inlining->c, copy);
}

// NULL if there is nothing to do and nothing to return.
static struct expr *translate_statements(const struct inlining *inlining, const struct stmt *stmt) {
    struct checker *c = inlining->c;
    const struct function *callee = inlining->callee;
    if (!stmt)
        return callee->returns ? build_constant(c, callee->at, callee->returns, NULL) : NULL;
    struct expr *value = stmt->expr ? translate(inlining, stmt->expr) : NULL;
    if (stmt->kind == STMT_RETURN)
        return value;
    if (stmt->kind == STMT_IF) {
        struct expr *yes = translate_statements(inlining, stmt->body);
        struct expr *no = translate_statements(inlining, stmt->other ?: stmt->next);
        return BUILD(c, EXPR_CHOOSE, stmt->at, callee->returns, OPERANDS(value, yes, no));
    }
    if (stmt->kind == STMT_DECLARE)
        value = start_variable(inlining, stmt->variable,
                               value ?: build_constant(c, stmt->at, stmt->variable->type, NULL));
    return then(c, value, translate_statements(inlining, stmt->next));
}

// The sequence around the body keeps it from being taken for a place, or for a value where there is none.

struct expr *inline_call(struct checker *c, struct expr *call) {
    if (!can_inline(c, call))
        return call;
    const struct function *callee = call->function;
    struct inlining inlining = {c, callee, checker_alloc(c, callee->variable_count * sizeof(struct expr *))};
    struct expr *start = NULL;
    for (int id = 0; id < call->count; id++)
        start = then(c, start, start_variable(&inlining, callee->variables[id], call->operands[id]));
    struct expr *body = then(c, start, translate_statements(&inlining, callee->body));
    return body ? BUILD(c, EXPR_SEQUENCE, call->at, callee->returns, OPERANDS(body)) : call;
}
