// Takes a graph's expressions apart, until what is left of each is simple.
#include "kernels/graph/build.h"
#include "kernels/graph/lower.h"
#include "kernels/ir/eval.h"

static bool find_assignment(const struct expr *expr, void *found) {
    // A function may write a fixed-size array that it is passed.
    *(bool *)found |= expr->kind == EXPR_ASSIGN || (expr->kind == EXPR_VIEW && !expr->variable);
    return true;
}

void check_order(struct lowering *lowering, const struct expr *expr) {
    walk_expr(expr, &(struct visitor){.expr = find_assignment, .data = &lowering->pinning});
}

static bool find_current(const struct expr *expr, void *found) {
    *(bool *)found |= expr->kind == EXPR_CURRENT;
    return true;
}

static bool stays_whole(const struct lowering *lowering, const struct expr *expr) {
    bool changes = lowering->pinning;
    walk_expr(expr, &(struct visitor){.expr = find_current, .data = &changes});
    return !changes && expr_is_simple(expr);
}

void assign(struct lowering *lowering, const struct variable *variable, const struct expr *value) {
    append(lowering,
           (struct instruction){DO_ASSIGN, .variable = variable, .value = formula_of(lowering, value, NULL)});
}

// The value as it is now, whatever is assigned later.
static struct expr *pin(struct lowering *lowering, const struct expr *value) {
    const struct variable *copy = hidden_variable(lowering, value->type, 0);
    assign(lowering, copy, value);
    return expr_variable(lowering->arena, copy);
}

static bool is_part(const struct expr *expr) {
    return expr->kind == EXPR_PART || expr->kind == EXPR_PICK;
}

static bool has_simple_indices(const struct lowering *lowering, const struct expr *place) {
    for (int k = 0; k < place->count; k++)
        if (!stays_whole(lowering, place->operands[k]))
            return false;
    return (!place->lo || stays_whole(lowering, place->lo)) &&
           (!place->hi || stays_whole(lowering, place->hi));
}

struct expr *simplify_place(struct lowering *lowering, const struct expr *place) {
    bool nests = is_part(place) || (place->kind == EXPR_VIEW && !place->variable);
    if (!nests && place->kind != EXPR_VARIABLE && place->kind != EXPR_ELEMENT && place->kind != EXPR_VIEW)
        return simplify(lowering, place);
    if (!nests && has_simple_indices(lowering, place))
        return (struct expr *)place;
    struct expr *copy = expr_copy(lowering->arena, place);
    for (int k = 0; k < place->count; k++)
        copy->operands[k] = (nests && k == 0 ? simplify_place : simplify)(lowering, place->operands[k]);
    copy->lo = place->lo ? simplify(lowering, place->lo) : NULL;
    copy->hi = place->hi ? simplify(lowering, place->hi) : NULL;
    return copy;
}

struct expr *read_place(struct lowering *lowering, const struct expr *place) {
    if (place->kind == EXPR_ELEMENT) {
        const struct variable *element = hidden_variable(lowering, place->type, 0);
        append(lowering, (struct instruction){DO_LOAD, .variable = element, .expr = place});
        return expr_variable(lowering->arena, element);
    }
    if (place->kind == EXPR_VARIABLE && place->variable->role != ROLE_TABLE && lowering->pinning)
        return pin(lowering, place);
    struct expr *copy = expr_copy(lowering->arena, place);
    if (is_part(place))
        copy->operands[0] = read_place(lowering, place->operands[0]);
    return copy;
}

void write_place(struct lowering *lowering, const struct expr *place, const struct expr *value) {
    const struct expr *root = place_root(place);
    if (root->kind == EXPR_VARIABLE)
        append(lowering,
               (struct instruction){DO_ASSIGN, .variable = root->variable,
                                    .value = formula_of(lowering, value, root == place ? NULL : place)});
    else
        append(lowering,
               (struct instruction){DO_STORE, .expr = place, .value = formula_of(lowering, value, NULL)});
}

static struct expr *simplify_assignment(struct lowering *lowering, const struct expr *expr, bool wanted) {
    const struct expr *outer = lowering->current, *place = simplify_place(lowering, expr->operands[0]);
    lowering->current = place;
    struct expr *value = simplify(lowering, expr->operands[1]), *given = NULL;
    lowering->current = outer;
    if (wanted && expr->gives_old)
        given = pin(lowering, read_place(lowering, place));
    else if (wanted)
        given = value = pin(lowering, value);
    write_place(lowering, place, value);
    return given;
}

static void take_branch(struct lowering *lowering, const struct variable *chosen, const struct expr *branch) {
    if (chosen)
        assign(lowering, chosen, simplify(lowering, branch));
    else
        discard(lowering, branch);
}

static struct expr *simplify_choice(struct lowering *lowering, const struct expr *expr) {
    const struct variable *chosen = expr->type ? hidden_variable(lowering, expr->type, 0) : NULL;
    int other = label_new(lowering), end = label_new(lowering);
    jump_unless(lowering, simplify(lowering, expr->operands[0]), other);
    take_branch(lowering, chosen, expr->operands[1]);
    jump_unless(lowering, NULL, end);
    label_place(lowering, other);
    take_branch(lowering, chosen, expr->operands[2]);
    label_place(lowering, end);
    return chosen ? expr_variable(lowering->arena, chosen) : NULL;
}

static struct expr *simplify_operands(struct lowering *lowering, const struct expr *expr) {
    struct expr *copy = expr_copy(lowering->arena, expr);
    for (int k = 0; k < expr->count; k++)
        copy->operands[k] = simplify(lowering, expr->operands[k]);
    return copy;
}

static void append_effect(struct lowering *lowering, const struct expr *expr) {
    append(lowering, (struct instruction){DO_EFFECT, .value = formula_of(lowering, expr, NULL)});
}

struct expr *simplify(struct lowering *lowering, const struct expr *expr) {
    if (expr->type && stays_whole(lowering, expr))
        return (struct expr *)expr;
    switch (expr->kind) {
    case EXPR_VARIABLE:
    case EXPR_ELEMENT: return read_place(lowering, simplify_place(lowering, expr));
    case EXPR_CURRENT: return read_place(lowering, lowering->current);
    case EXPR_ASSIGN: return simplify_assignment(lowering, expr, true);
    case EXPR_CHOOSE: return simplify_choice(lowering, expr);
    case EXPR_CALL:
    case EXPR_ATOMIC: return lower_single(lowering, expr);
    case EXPR_SEQUENCE:
        for (int k = 0; k < expr->count - 1; k++)
            discard(lowering, expr->operands[k]);
        return expr->count ? simplify(lowering, expr->operands[expr->count - 1]) : NULL;
    case EXPR_ASSERT:
    case EXPR_PRINT: append_effect(lowering, simplify_operands(lowering, expr)); return NULL;
    case EXPR_FENCE: return NULL;
    default: return simplify_operands(lowering, expr);
    }
}

void discard(struct lowering *lowering, const struct expr *expr) {
    for (int k = 0; k < expr->count; k++)
        check_order(lowering, expr->operands[k]);
    const struct expr *value =
        expr->kind == EXPR_ASSIGN ? simplify_assignment(lowering, expr, false) : simplify(lowering, expr);
    if (value && value->kind != EXPR_VARIABLE && value->kind != EXPR_CONSTANT)
        append_effect(lowering, value); // it may still fault
}
