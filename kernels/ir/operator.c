#include "kernels/ir/operator.h"

#include "kernels/ir/apply.h"
#include "kernels/ir/ir.h"

#include <math.h>
#include <string.h>

#define OPERATOR_INFO(id, name, signature, classes, cost) [OP_##id] = {#name, #signature, classes, cost},
const struct operator_info operators[OP_COUNT] = {OPERATORS(OPERATOR_INFO)};

// The operators that reduce. An identity is converted to its type, and as that saturates, an infinity becomes
// an integer's extreme.
static const struct identity {
    const char *spelling;
    double real, integer;
} identities[OP_COUNT] = {
    [OP_ADD] = {"+", 0, 0},
    [OP_MUL] = {"*", 1, 1},
    [OP_MIN] = {"min", INFINITY, INFINITY},
    [OP_MAX] = {"max", -INFINITY, -INFINITY},
    [OP_AND] = {"&", .integer = -1},
    [OP_OR] = {"|", .integer = 0},
    [OP_XOR] = {"^", .integer = 0},
    [OP_BOTH] = {"&&", 1, 1},
    [OP_EITHER] = {"||", 0, 0},
    [OP_FMIN] = {"fmin", NAN, INFINITY},
    [OP_FMAX] = {"fmax", NAN, -INFINITY},
};

enum op operator_named(const char *spelling) {
    for (enum op op = 0; op < OP_COUNT; op++)
        if (identities[op].spelling && strcmp(identities[op].spelling, spelling) == 0)
            return op;
    return OP_NONE;
}

const char *operator_spelling(enum op op) {
    return identities[op].spelling;
}

static void write_scalar_identity(const struct identity *identity, const struct type *type, void *value) {
    double number = type->class_ & ON_BITS ? identity->integer : identity->real;
    if (type->class_ == CLASS_BOOL)
        *(bool *)value = number != 0 && number != -INFINITY;
    else if (number == -1)
        memset(value, 0xff, type->size);
    else
        apply_conversion(type, value, SCALAR_TYPE(F64), &number);
}

bool operator_identity(enum op op, const struct type *type, void *value) {
    if (type->kind == TYPE_SCALAR) {
        unsigned class = type->class_ == CLASS_HALF ? CLASS_FLOAT : type->class_;
        if (!identities[op].spelling || !(operators[op].classes & class))
            return false;
        if (value)
            write_scalar_identity(&identities[op], type, value);
        return true;
    }
    if (value)
        memset(value, 0, type->size);
    for (size_t k = 0; k < (type->element ? 1 : type->count); k++) {
        struct field part = type_part(type, k);
        if (!operator_identity(op, part.type, value ? (char *)value + part.offset : NULL))
            return false;
    }
    for (size_t k = 1; value && type->element && k < type->count; k++)
        memcpy((char *)value + k * type->element->size, value, type->element->size);
    return true;
}
