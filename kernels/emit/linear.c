// Bounds checks that move out of a loop. An index that is linear in the loop's counter is in range for a
// whole run if it is at both ends, and L(inside) looks there. Such an index is computed in 64 bits, in the
// loop as in the check, and the check also sees that none of its narrower steps would have wrapped.
#include "kernels/emit/emitter.h"

#include <math.h>

enum {
    MOST_NODES = 64,
    MOST_SIZE = 16,       // of a value on the way; a large one would need a frame, which L(inside) lacks
    MOST_SCALE = 1 << 14, // so that the steps of a run, MAX_EXTENT at most, cannot wrap around 64 bits
};

bool is_invariant(struct emitter *e, const struct variable *variable) {
    const struct function *function = e->routine->function;
    const bool *declared = e->routine->hoist->declared;
    if (variable->role != ROLE_VALUE && variable->role != ROLE_INDEX)
        return false;
    if (declared)
        return !declared[variable->id];
    const struct history *history = &function->summary->history[variable->id];
    return variable->id < function->parameter_count && !history->assigned && !history->addressed;
}

static const struct expr *definition_of(struct emitter *e, const struct variable *variable) {
    return variable->role == ROLE_VALUE && variable->type->size <= MOST_SIZE
               ? e->routine->function->summary->history[variable->id].definition
               : NULL;
}

static bool is_wide_integer(const struct type *type) {
    return type->class_ & CLASS_INTEGER && type->size >= 4;
}

// A check and its access must not each load the value anew. A team's scope sees to that; in one function,
// only an integer in a register can be kept from it.
static bool needs_pinning(struct emitter *e, const struct variable *variable) {
    return e->routine->hoist->in_place && e->routine->function->summary->history[variable->id].loaded &&
           !home_of(e, variable)->captured;
}

static bool is_settled(struct emitter *e, const struct variable *variable) {
    return !home_of(e, variable)->framed && (!needs_pinning(e, variable) || is_wide_integer(variable->type));
}

static bool pin(const struct expr *expr, void *data) {
    struct emitter *e = data;
    if (expr->kind != EXPR_VARIABLE || expr->variable == e->routine->hoist->counter)
        return true;
    if (!is_invariant(e, expr->variable))
        walk_expr(definition_of(e, expr->variable), &(struct visitor){.expr = pin, .data = e});
    else if (needs_pinning(e, expr->variable))
        line(e, "OPAQUE(%s);", home_of(e, expr->variable)->place);
    return true;
}

static double magnitude(const struct expr *factor) {
    double value = NAN;
    if (factor->kind == EXPR_CONSTANT)
        type_convert(factor->type, factor->bytes, SCALAR_TYPE(F64), &value);
    return fabs(value) + !value;
}

// A bound on how fast the value moves with the counter: 0 if it does not, and NaN if it is not linear.
static double scale_of(struct emitter *e, const struct expr *expr, int *nodes) {
    if (++*nodes > MOST_NODES)
        return NAN;
    if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LENGTH)
        return 0;
    if (expr->kind == EXPR_VARIABLE) {
        if (expr->variable == e->routine->hoist->counter)
            return 1;
        if (is_invariant(e, expr->variable))
            return is_settled(e, expr->variable) ? 0 : NAN;
        return definition_of(e, expr->variable) ? scale_of(e, definition_of(e, expr->variable), nodes) : NAN;
    }
    if ((expr->kind != EXPR_OPERATE && expr->kind != EXPR_CONVERT && expr->kind != EXPR_PART) ||
        expr->type->size > MOST_SIZE ||
        (expr->kind != EXPR_PART && expr->operands[0]->type->size > MOST_SIZE) || may_divide_by_zero(expr))
        return NAN;

    double scales[MAX_OPERANDS] = {0}, sum = 0;
    for (int k = 0; k < expr->count; k++)
        sum += scales[k] = scale_of(e, expr->operands[k], nodes);
    if (sum == 0)
        return 0;
    if (!is_wide_integer(expr->type))
        return NAN;
    if (expr->kind == EXPR_CONVERT || expr->op == OP_ADD || expr->op == OP_SUB || expr->op == OP_NEG)
        return sum;
    return expr->op == OP_MUL ? sum * magnitude(expr->operands[scales[0] != 0]) : NAN;
}

bool is_hoisted(struct emitter *e, const struct expr *index) {
    return e->routine->hoist && scale_of(e, index, &(int){0}) <= MOST_SCALE;
}

static const char *emit_wide(struct emitter *e, const struct expr *expr, const char *counter, bool checks) {
    const struct type *wide = SCALAR_TYPE(I64);
    if (scale_of(e, expr, &(int){0}) == 0)
        return hold(e, wide, text(e, "(i64)%s", emit_expr(e, expr)));
    if (expr->kind == EXPR_VARIABLE)
        return expr->variable == e->routine->hoist->counter
                   ? counter
                   : emit_wide(e, definition_of(e, expr->variable), counter, checks);

    const char *operands[MAX_OPERANDS] = {0};
    for (int k = 0; k < expr->count; k++)
        operands[k] = emit_wide(e, expr->operands[k], counter, checks);
    const char *value = expr->kind == EXPR_CONVERT
                            ? operands[0]
                            : hold(e, wide, scalar_operation(e, expr->op, wide, operands));
    if (checks && expr->type->size < wide->size)
        line(e, "inside &= %s == (%s)%s;", value, scalar_name(expr->type), value);
    return value;
}

const char *emit_hoisted(struct emitter *e, const struct expr *index, const char *length) {
    struct routine *routine = e->routine;
    GString *body = routine->text;
    e->uses_indices = routine->substitutes = true;
    routine->text = routine->hoist->checks;
    walk_expr(index, &(struct visitor){.expr = pin, .data = e});
    line(e, "inside &= (u64)%s < (u64)%s;", emit_wide(e, index, "first", true), length);
    line(e, "inside &= (u64)%s < (u64)%s;", emit_wide(e, index, "last", true), length);
    routine->text = body;
    const char *value = emit_wide(e, index, routine->hoist->value, false);
    routine->substitutes = false;
    return value;
}
