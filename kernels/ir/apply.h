// The skeletons' scalar functions, chosen at run time. Values need no alignment.
#pragma once

#include "kernels/ir/operator.h"

// The operator must exist for the type, and an integer divisor must not be zero.
void apply_operator(enum op op, const struct type *type, void *result, const char *const *operands);
void apply_conversion(const struct type *to, void *result, const struct type *from, const void *value);

// Makes a NaN the standard one, and a bool 0 or 1.
void apply_standard_form(const struct type *type, void *value);
