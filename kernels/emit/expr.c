// Expressions.
#include "kernels/emit/emitter.h"

#include <string.h>

// The operation on scalars that are given as C. Halves are met only in the fields of a struct.
const char *scalar_operation(struct emitter *e, enum op op, const struct type *type,
                             const char *const *operands) {
    const char *signature = operators[op].signature, *arguments[MAX_OPERANDS];
    int count = (int)strlen(signature) - 1;
    bool half = type->class_ == CLASS_HALF;
    for (int k = 0; k < count; k++)
        arguments[k] = half                         ? text(e, "widen_%s(%s)", type->name, operands[k])
                       : type->class_ == CLASS_BOOL ? text(e, "%s != 0", operands[k])
                                                    : operands[k];
    e->uses_complex |= type->class_ == CLASS_COMPLEX;
    e->uses_math |= op > OP_COPYSIGN || (op == OP_ABS && type->class_ == CLASS_COMPLEX);
    const char *call = text(e, "%s_%s(%s)", operators[op].name, half ? "f32" : scalar_name(type),
                            joined_names(e, arguments, count));
    return half && signature[0] == 'T' ? text(e, "narrow_%s(%s)", type->name, call) : call;
}

const char *checked_divisor(struct emitter *e, const struct type *type, const char *value,
                            struct location at) {
    const char *divisor = hold(e, type, value);
    line(e, "OPAQUE(%s);", divisor);
    fail_if(e, text(e, "!%s", divisor), at, "integer division by zero");
    return divisor;
}

struct operation {
    enum op op;
    const char *place;
    const char *const *operands;
    const struct location *divisions;
};

static void operate_leaf(struct emitter *e, const struct type *type, const char *path, void *data) {
    const struct operation *operation = data;
    const char *operands[MAX_OPERANDS] = {0};
    for (size_t k = 0; k + 1 < strlen(operators[operation->op].signature); k++)
        operands[k] = text(e, "%s%s", operation->operands[k], path);
    if (operation->divisions)
        operands[1] = checked_divisor(e, type, operands[1], *operation->divisions);
    line(e, "%s%s = %s;", operation->place, path, scalar_operation(e, operation->op, type, operands));
}

void operate_into(struct emitter *e, enum op op, const struct type *type, const char *place,
                  const char *const *operands, const struct location *divisions) {
    each_leaf(e, type, &(struct leaves){operate_leaf, &(struct operation){op, place, operands, divisions}});
}

bool may_divide_by_zero(const struct expr *expr) {
    if (expr->op != OP_DIV && expr->op != OP_MOD)
        return false;
    const struct expr *divisor = expr->operands[1];
    const struct type *lane = divisor->type->kind == TYPE_VECTOR ? divisor->type->element : divisor->type;
    if (lane->class_ & ~CLASS_INTEGER)
        return false;
    return divisor->kind != EXPR_CONSTANT || lane != divisor->type ||
           memcmp(divisor->bytes, &(int64_t){0}, lane->size) == 0;
}

void convert_into(struct emitter *e, const struct type *to, const char *place, const struct type *from,
                  const char *value) {
    if (to->kind == TYPE_SCALAR)
        line(e, "%s = convert_%s_%s(%s);", place, scalar_name(to), scalar_name(from), value);
    else if (to->kind != TYPE_VECTOR)
        emit_copy(e, to, place, value);
    for (size_t k = 0; to->kind == TYPE_VECTOR && k < to->count; k++)
        convert_into(e, to->element, text(e, "%s.v[%zu]", place, k), from->element,
                     text(e, "%s.v[%zu]", value, k));
}

static void standardize_leaf(struct emitter *e, const struct type *type, const char *path, void *place) {
    if (type->class_ & (CLASS_HALF | CLASS_FLOAT))
        line(e, "%s%s = standard_%s(%s%s);", (char *)place, path, type->name, (char *)place, path);
}

static const char *emit_bit_cast(struct emitter *e, const struct expr *cast, const char *value) {
    const struct type *from = cast->operands[0]->type;
    const char *copy = hold(e, from, value), *place = new_place(e, cast->type);
    each_leaf(e, from, &(struct leaves){standardize_leaf, (void *)copy, .splits_complex = true});
    line(e, "INTRINSIC(__builtin_memcpy, memcpy)(&%s, &%s, %zu);", place, copy, from->size);
    return cast->type->class_ == CLASS_BOOL ? hold(e, cast->type, text(e, "%s != 0", place)) : place;
}

static const char *emit_compound(struct emitter *e, const struct expr *expr, const char *const *operands) {
    const struct type *type = expr->type;
    const char *place = new_place(e, type);
    line(e, "CLEAR(%s);", place);
    for (size_t k = 0; k < (expr->kind == EXPR_SPLAT ? type->count : (size_t)expr->count); k++)
        emit_copy(e, type_part(type, k).type, text(e, "%s%s", place, part_path(e, type, k)),
                  operands[expr->kind == EXPR_SPLAT ? 0 : k]);
    return place;
}

static const char *emit_choice(struct emitter *e, const struct expr *choice) {
    const char *logic = emit_logic(e, choice);
    if (logic)
        return logic;
    const char *place = choice->type ? new_place(e, choice->type) : NULL;
    line(e, "if (%s) {", emit_expr(e, choice->operands[0]));
    for (int k = 1; k <= 2; k++) {
        const char *value = emit_expr(e, choice->operands[k]);
        if (place)
            emit_copy(e, choice->type, place, value);
        line(e, k == 1 ? "} else {" : "}");
    }
    return place;
}

static const char *emit_assignment(struct emitter *e, const struct expr *expr) {
    struct routine *routine = e->routine;
    const struct type *type = expr->operands[0]->type;
    const char *place = emit_place(e, expr->operands[0]), *outer = routine->current;
    routine->current = place;
    const char *old = expr->gives_old ? emit_read(e, &(struct expr){EXPR_CURRENT, .type = type}) : NULL;
    const char *value = emit_expr(e, expr->operands[1]);
    routine->current = outer;
    if (routine->guard)
        line(e, "STORE_IF(%s, %s, %s);", routine->guard, place, value);
    else
        emit_copy(e, type, place, value);
    return old ? old : value;
}

static void emit_print(struct emitter *e, const struct expr *print, const char *const *operands) {
    int site = new_site(e, print->at, (struct site){.text = print->text, .words = print->count});
    const char *record = new_name(e, "t");
    line(e, "u64 *%s = c->quiet ? 0 : print_record(c->header, %d, c->position, %d);", record, site,
         print->count);
    for (int k = 0; k < print->count; k++)
        line(e,
             print->operands[k]->type->class_ == CLASS_FLOAT
                 ? "if (%s) %s[%d] = bits_of_f64(standard_f64(%s));"
                 : "if (%s) %s[%d] = %s;",
             record, record, k, operands[k]);
}

// Those that start by evaluating all of their operands.
static const char *emit_strict(struct emitter *e, const struct expr *expr) {
    const char **operands = ARENA_ARRAY(&e->arena, const char *, expr->count + 1), *place = NULL;
    for (int k = 0; k < expr->count; k++)
        operands[k] = emit_expr(e, expr->operands[k]);
    switch (expr->kind) {
    case EXPR_COMPOUND:
    case EXPR_SPLAT: return emit_compound(e, expr, operands);
    case EXPR_BIT_CAST: return emit_bit_cast(e, expr, operands[0]);
    case EXPR_SEQUENCE: return expr->count ? operands[expr->count - 1] : NULL;
    case EXPR_CALL: return emit_call(e, expr->function, operands);
    case EXPR_CONVERT:
        place = new_place(e, expr->type);
        convert_into(e, expr->type, place, expr->operands[0]->type, operands[0]);
        break;
    case EXPR_OPERATE:
        place = new_place(e, expr->type);
        if (expr->type->kind == TYPE_STRUCT || expr->type->kind == TYPE_ARRAY)
            line(e, "CLEAR(%s);", place);
        operate_into(e, expr->op, expr->operands[0]->type, place, operands,
                     may_divide_by_zero(expr) ? &expr->at : NULL);
        break;
    case EXPR_ASSERT: fail_if(e, text(e, "!%s", operands[0]), expr->at, expr->text); break;
    case EXPR_PRINT: emit_print(e, expr, operands); break;
    default: line(e, "FENCE();"); break;
    }
    return place;
}

const char *emit_expr(struct emitter *e, const struct expr *expr) {
    if (too_large(e))
        return "";
    switch (expr->kind) {
    case EXPR_CONSTANT: return constant(e, expr->type, expr->bytes);
    case EXPR_VARIABLE:
    case EXPR_ELEMENT:
    case EXPR_PART:
    case EXPR_PICK:
    case EXPR_CURRENT: return emit_read(e, expr);
    case EXPR_LENGTH: return text(e, "%s[%d]", home_of(e, expr->variable)->n, expr->number);
    case EXPR_VIEW: return emit_view(e, expr);
    case EXPR_CHOOSE: return emit_choice(e, expr);
    case EXPR_ASSIGN: return emit_assignment(e, expr);
    case EXPR_ATOMIC: return emit_atomic(e, expr);
    case EXPR_JOIN: emit_join(e, expr); return NULL;
    default: return emit_strict(e, expr);
    }
}
