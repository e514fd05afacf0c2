#include "kernels/ir/eval.h"

#include "kernels/ir/apply.h"

#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

bool expr_is_simple(const struct expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT:
    case EXPR_VARIABLE:
    case EXPR_LENGTH: return true;
    case EXPR_BIT_CAST:
    case EXPR_OPERATE:
        if (expr->type->size > MAX_COMPUTED)
            return false;
        break;
    case EXPR_PART:
    case EXPR_PICK:
    case EXPR_COMPOUND:
    case EXPR_CONVERT:
    case EXPR_SPLAT:
    case EXPR_CHOOSE:
    case EXPR_SEQUENCE: break;
    default: return false;
    }
    for (int k = 0; k < expr->count; k++)
        if (!expr_is_simple(expr->operands[k]))
            return false;
    return true;
}

struct evaluator {
    const struct environment *environment;
    struct error *error;
};

// Room for an operand that is not in memory already.
struct room {
    alignas(int64_t) char small[32];
    char *large;
};

static void room_done(struct room *room) {
    g_free(room->large);
}

#define SCOPED_ROOM __attribute__((cleanup(room_done))) struct room

static bool compute(const struct evaluator *e, const struct expr *expr, char *value);

static const char *locate_element(const struct evaluator *e, const struct expr *pick, const char *whole) {
    int64_t index;
    size_t length = pick->operands[0]->type->count;
    if (!whole || !compute(e, pick->operands[1], (char *)&index))
        return NULL;
    if ((uint64_t)index < length)
        return whole + index * pick->type->size;
    error_set(e->error, PP_EFAULT, "index %" PRId64 " is out of range for length %zu", index, length);
    return NULL;
}

// Where an expression's value is, or NULL after a fault. Parts of a large value are reached without a copy.
static const char *locate(const struct evaluator *e, const struct expr *expr, struct room *room) {
    const char *whole;
    switch (expr->kind) {
    case EXPR_CONSTANT: return expr->bytes;
    case EXPR_VARIABLE:
        return expr->variable->role == ROLE_TABLE
                   ? expr->variable->bytes
                   : e->environment->value(expr->variable, e->environment->data);
    case EXPR_PART:
        whole = locate(e, expr->operands[0], room);
        return whole ? whole + type_part(expr->operands[0]->type, expr->number).offset : NULL;
    case EXPR_PICK: return locate_element(e, expr, locate(e, expr->operands[0], room));
    default: break;
    }
    char *value = room->small;
    if (expr->type->size > sizeof room->small)
        value = room->large = g_malloc(expr->type->size);
    return compute(e, expr, value) ? value : NULL;
}

// The same part of each operand. An operation with fewer operands has its first in the other places.
struct operands {
    const struct type *types[MAX_OPERANDS];
    const char *values[MAX_OPERANDS];
};

// Returns false for a division by zero.
static bool operate(const struct expr *expr, const struct type *result, char *value,
                    const struct operands *operands) {
    const struct type *type = operands->types[0];
    if (type->kind == TYPE_SCALAR) {
        bool divides = (expr->op == OP_DIV || expr->op == OP_MOD) && type->class_ & CLASS_INTEGER;
        if (divides && memcmp(operands->values[1], &(int64_t){0}, type->size) == 0)
            return false;
        if (expr->kind == EXPR_CONVERT)
            apply_conversion(result, value, type, operands->values[0]);
        else
            apply_operator(expr->op, type, value, operands->values);
        return true;
    }
    memset(value, 0, result->size);
    for (size_t number = 0; number < result->count; number++) {
        struct operands parts;
        for (int k = 0; k < MAX_OPERANDS; k++) {
            struct field part = type_part(operands->types[k], number);
            parts.types[k] = part.type;
            parts.values[k] = operands->values[k] + part.offset;
        }
        struct field part = type_part(result, number);
        if (!operate(expr, part.type, value + part.offset, &parts))
            return false;
    }
    return true;
}

static bool compute_operation(const struct evaluator *e, const struct expr *expr, char *value) {
    SCOPED_ROOM first = {0};
    SCOPED_ROOM second = {0};
    SCOPED_ROOM third = {0};
    struct room *rooms[MAX_OPERANDS] = {&first, &second, &third};
    struct operands operands;
    for (int k = 0; k < MAX_OPERANDS; k++) {
        bool own = k == 0 || k < expr->count;
        operands.types[k] = expr->operands[own ? k : 0]->type;
        operands.values[k] = own ? locate(e, expr->operands[k], rooms[k]) : operands.values[0];
        if (!operands.values[k])
            return false;
    }
    if (operate(expr, expr->type, value, &operands))
        return true;
    error_set(e->error, PP_EFAULT, "integer division by zero");
    return false;
}

static void standardize(const struct type *type, char *value) {
    size_t count = type_part_count(type);
    if (count == 0)
        apply_standard_form(type, value);
    for (size_t k = 0; k < count; k++)
        standardize(type_part(type, k).type, value + type_part(type, k).offset);
}

static bool compute_parts(const struct evaluator *e, const struct expr *expr, char *value) {
    memset(value, 0, expr->type->size);
    for (int k = 0; k < expr->count; k++)
        if (!compute(e, expr->operands[k], value + type_part(expr->type, k).offset))
            return false;
    for (size_t k = 1; expr->kind == EXPR_SPLAT && k < expr->type->count; k++)
        memcpy(value + type_part(expr->type, k).offset, value, expr->type->element->size);
    return true;
}

// Computes an expression that may be in memory already; without `value`, only for its faults.
static bool fetch(const struct evaluator *e, const struct expr *expr, char *value) {
    SCOPED_ROOM room = {0};
    const char *found = locate(e, expr, &room);
    if (found && value)
        memmove(value, found, expr->type->size);
    return found;
}

static bool compute(const struct evaluator *e, const struct expr *expr, char *value) {
    switch (expr->kind) {
    case EXPR_LENGTH: {
        int64_t length = e->environment->length(expr->variable, expr->number, e->environment->data);
        memcpy(value, &length, sizeof length);
        return true;
    }
    case EXPR_COMPOUND:
    case EXPR_SPLAT: return compute_parts(e, expr, value);
    case EXPR_CONVERT:
    case EXPR_OPERATE: return compute_operation(e, expr, value);
    case EXPR_BIT_CAST:
        if (!compute(e, expr->operands[0], value))
            return false;
        standardize(expr->operands[0]->type, value);
        return true;
    case EXPR_CHOOSE: {
        char condition = 0;
        return compute(e, expr->operands[0], &condition) &&
               compute(e, expr->operands[condition ? 1 : 2], value);
    }
    case EXPR_SEQUENCE:
        for (int k = 0; k < expr->count - 1; k++)
            if (!fetch(e, expr->operands[k], NULL))
                return false;
        return compute(e, expr->operands[expr->count - 1], value);
    default: return fetch(e, expr, value);
    }
}

// Through a copy, since `value` may be where one of the variables is.
int eval(const struct expr *expr, const struct environment *environment, void *value, struct error *error) {
    return fetch(&(struct evaluator){environment, error}, expr, value) ? 0 : PP_EFAULT;
}
