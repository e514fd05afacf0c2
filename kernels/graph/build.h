// Makes pieces of IR, for passes that come after the front end.
#pragma once

#include "kernels/ir/ir.h"

// A node whose operands can be replaced.
struct expr *expr_copy(struct arena *arena, const struct expr *expr);
struct expr *expr_with(struct arena *arena, struct expr node, int count, struct expr *const *operands);

struct expr *expr_variable(struct arena *arena, const struct variable *variable);
struct expr *expr_view(struct arena *arena, const struct variable *array);
struct expr *expr_length(struct arena *arena, const struct variable *array, int dimension);
struct expr *expr_integer(struct arena *arena, int64_t value);
struct expr *expr_binary(struct arena *arena, enum op op, const struct expr *a, const struct expr *b);
struct expr *expr_assign(struct arena *arena, struct expr *place, struct expr *value);

// A function with room for `capacity` variables, which function_add copies in and numbers.
struct function *function_new(struct arena *arena, enum function_kind kind, const char *name,
                              struct location at, int capacity);
struct variable *function_add(struct arena *arena, struct function *function, struct variable variable);
