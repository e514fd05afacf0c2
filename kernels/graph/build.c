#include "kernels/graph/build.h"

struct expr *expr_with(struct arena *arena, struct expr node, int count, struct expr *const *operands) {
    node.count = count;
    node.operands = arena_copy(arena, operands, count * sizeof *operands);
    return arena_copy(arena, &node, sizeof node);
}

struct expr *expr_copy(struct arena *arena, const struct expr *expr) {
    return expr_with(arena, *expr, expr->count, expr->operands);
}

struct expr *expr_variable(struct arena *arena, const struct variable *variable) {
    return ARENA_NEW(arena, struct expr, EXPR_VARIABLE, variable->at, variable->type, .variable = variable);
}

struct expr *expr_view(struct arena *arena, const struct variable *array) {
    return ARENA_NEW(arena, struct expr, EXPR_VIEW, array->at, array->type, .number = array->rank,
                     .variable = array);
}

struct expr *expr_length(struct arena *arena, const struct variable *array, int dimension) {
    return ARENA_NEW(arena, struct expr, EXPR_LENGTH, array->at, SCALAR_TYPE(I64), .number = dimension,
                     .variable = array);
}

struct expr *expr_integer(struct arena *arena, int64_t value) {
    return ARENA_NEW(arena, struct expr, EXPR_CONSTANT, .type = SCALAR_TYPE(I64),
                     .bytes = arena_copy(arena, &value, sizeof value));
}

struct expr *expr_binary(struct arena *arena, enum op op, const struct expr *a, const struct expr *b) {
    return expr_with(arena, (struct expr){EXPR_OPERATE, a->at, a->type, .op = op}, 2,
                     (struct expr *[]){(struct expr *)a, (struct expr *)b});
}

struct expr *expr_assign(struct arena *arena, struct expr *place, struct expr *value) {
    return expr_with(arena, (struct expr){EXPR_ASSIGN, value->at, place->type}, 2,
                     (struct expr *[]){place, value});
}

struct function *function_new(struct arena *arena, enum function_kind kind, const char *name,
                              struct location at, int capacity) {
    return ARENA_NEW(arena, struct function, kind, name, at, function_next_serial(),
                     .variables = ARENA_ARRAY(arena, struct variable *, capacity));
}

struct variable *function_add(struct arena *arena, struct function *function, struct variable variable) {
    variable.id = function->variable_count++;
    return function->variables[variable.id] = arena_copy(arena, &variable, sizeof variable);
}
