// Pieces of IR. An operation on constants becomes a constant, unless it would fail: then it fails when it
// runs.
#include "kernels/front/checker.h"

#include <stdalign.h>

static bool is_table_part(const struct expr *expr) {
    while (expr->kind == EXPR_PART)
        expr = expr->operands[0];
    return expr->kind == EXPR_VARIABLE && expr->variable->role == ROLE_TABLE;
}

// Arrays are left in their tables, where they can be indexed and passed.
static bool can_fold(const struct expr *expr) {
    if (!expr->type || expr->type->size > MAX_COMPUTED || expr->count == 0 ||
        (expr->kind == EXPR_PART && expr->type->kind > TYPE_VECTOR && is_table_part(expr)))
        return false;
    for (int k = 0; k < expr->count; k++)
        if (expr->operands[k]->kind != EXPR_CONSTANT && !is_table_part(expr->operands[k]))
            return false;
    return expr_is_simple(expr);
}

struct expr *build_expr(struct checker *c, struct expr expr) {
    alignas(max_align_t) char folded[MAX_COMPUTED];
    if (can_fold(&expr) && eval(&expr, NULL, folded, NULL) == 0)
        return build_constant(c, expr.at, expr.type, folded);
    size_t size = expr.count * sizeof(struct expr *);
    expr.operands = size ? memcpy(checker_alloc(c, size), expr.operands, size) : NULL;
    c->weight += 1 + expr.count / 16;
    if (expr.type && (expr.kind == EXPR_COMPOUND || expr.kind == EXPR_CHOOSE || expr.kind == EXPR_SEQUENCE))
        checker_charge(c, expr.type->size); // as evaluating it would take this much
    return memcpy(checker_alloc(c, sizeof expr), &expr, sizeof expr);
}

// Without `bytes` it is zero.
struct expr *build_constant(struct checker *c, struct location at, const struct type *type,
                            const void *bytes) {
    void *copy = checker_alloc(c, type->size);
    return NEW(c, struct expr, EXPR_CONSTANT, at, type,
               .bytes = bytes ? memcpy(copy, bytes, type->size) : copy);
}

struct expr *build_integer(struct checker *c, struct location at, const struct type *type, int64_t value) {
    return build_constant(c, at, type, &value);
}

struct expr *build_reference(struct checker *c, struct location at, const struct variable *variable) {
    return BUILD(c, variable->rank ? EXPR_VIEW : EXPR_VARIABLE, at, variable->type, .number = variable->rank,
                 .variable = variable);
}

// Scalar to scalar or vector, or between vectors of one length.
struct expr *build_convert(struct checker *c, struct expr *value, const struct type *type) {
    if (same_type(value->type, type))
        return value;
    if (type->kind == value->type->kind)
        return BUILD(c, EXPR_CONVERT, value->at, type, OPERANDS(value));
    return BUILD(c, EXPR_SPLAT, value->at, type, OPERANDS(build_convert(c, value, type->element)));
}

struct expr *build_operate(struct checker *c, struct location at, enum op op, struct expr **operands,
                           int count) {
    const struct type *type = operands[0]->type;
    switch (operators[op].signature[0]) {
    case 'b': type = with_lanes(c, type, SCALAR_TYPE(BOOL)); break;
    case 'i': type = with_lanes(c, type, SCALAR_TYPE(I32)); break;
    case 'R': type = with_lanes(c, type, real_part(lane_of(type))); break;
    default: break;
    }
    return BUILD(c, EXPR_OPERATE, at, type, operands, count, .op = op);
}

void note_call(struct checker *c, struct location at, const struct entity *callee) {
    bool own_step = callee->space == SPACE_ENTRY && callee->function->kind != FUNCTION_GRAPH;
    c->weight += own_step ? 0 : callee->weight;
    c->depth = MAX(c->depth, callee->depth + 1);
    if (c->depth >= MAX_NESTING)
        refuse_with(c, PP_ELIMIT, at, "calls are nested more than %d deep", MAX_NESTING);
}

struct stmt *build_stmt(struct checker *c, struct stmt stmt) {
    struct stmt *copy = memcpy(checker_alloc(c, sizeof stmt), &stmt, sizeof stmt);
    *c->body.tail = copy;
    c->body.tail = &copy->next;
    c->weight++;
    return copy;
}

struct local *build_local(struct checker *c, struct variable variable) {
    struct body *body = &c->body;
    variable.id = body->function->variable_count++;
    body->locals = NEW(c, struct local, variable, body->locals, .loops = body->loops);
    return body->locals;
}

// Declares a variable that the program has no name for.
struct local *build_temporary(struct checker *c, struct expr *value) {
    struct local *local = build_local(c, (struct variable){"temporary", value->at, ROLE_VALUE, value->type});
    build_stmt(c, (struct stmt){STMT_DECLARE, value->at, .expr = value, .variable = &local->variable});
    return local;
}

static bool find_variable(const struct expr *expr, void *found) {
    *(bool *)found |= expr->variable && expr->variable->role != ROLE_TABLE;
    return true;
}

static bool is_closed(const struct expr *expr) {
    bool found = false;
    walk_expr(expr, &(struct visitor){.expr = find_variable, .data = &found});
    return !found && expr_is_simple(expr);
}

const void *constant_bytes(struct checker *c, const struct expr *expr) {
    if (expr->kind == EXPR_CONSTANT)
        return expr->bytes;
    void *bytes = is_closed(expr) ? checker_alloc(c, expr->type->size) : NULL;
    return bytes && eval(expr, NULL, bytes, NULL) == 0 ? bytes : NULL;
}

const void *require_constant(struct checker *c, const struct expr *expr, const char *what) {
    const void *bytes = constant_bytes(c, expr);
    if (!bytes && is_closed(expr))
        REFUSE(c, expr->at, "%s divides by zero, or has an index out of range", what);
    if (!bytes)
        REFUSE(c, expr->at, "%s must be a constant", what);
    return bytes;
}
