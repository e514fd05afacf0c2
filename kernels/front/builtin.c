// The built-in functions and constants.
#include "kernels/front/checker.h"

#include <float.h>
#include <math.h>

// len(array), len(array, dimension)
static struct expr *check_len(struct checker *c, const struct node *call) {
    bool effects = c->body.effects;
    c->body.effects = false;
    c->body.branches++;
    struct expr *array = check_expression(c, call->list);
    c->body.branches--;
    if (c->body.effects || array->hi)
        REFUSE(c, array->at, "len takes an array, or a row of one, with no slice and no assignment in it");
    c->body.effects = effects;

    int64_t dimension = call->list->next ? check_count(c, call->list->next, "a dimension") : 0;
    int rank = array->kind == EXPR_VIEW ? array->number : 0;
    if (dimension >= 0 && dimension < rank)
        return BUILD(c, EXPR_LENGTH, call->at, SCALAR_TYPE(I64), .number = array->count + (int)dimension,
                     .variable = array->variable);
    for (const struct type *type = array->type; type && type->element; type = type->element)
        if (rank++ == dimension)
            return build_integer(c, call->at, SCALAR_TYPE(I64), (int64_t)type->count);
    if (rank == 0)
        REFUSE(c, array->at, "len takes an array or a vector");
    REFUSE(c, call->at, "dimensions count from 0, and this array has %d", rank);
}

// complex(re, im)
static struct expr *check_complex(struct checker *c, const struct node *call) {
    struct expr *re = check_value(c, call->list), *im = check_value(c, call->list->next);
    if (re->type->kind != TYPE_SCALAR || im->type->kind != TYPE_SCALAR)
        REFUSE(c, call->at, "complex takes two real numbers");
    const struct type *part = common_scalar(re->type, im->type);
    const struct type *type = part == SCALAR_TYPE(F32) ? SCALAR_TYPE(C64) : SCALAR_TYPE(C128);
    re = convert_implicitly(c, re, real_part(type));
    return BUILD(c, EXPR_COMPOUND, call->at, type, OPERANDS(re, convert_implicitly(c, im, real_part(type))));
}

static size_t size_without_padding(const struct type *type) {
    if (type->kind != TYPE_STRUCT)
        return type->element ? type->count * size_without_padding(type->element) : type->size;
    size_t size = 0;
    for (size_t k = 0; k < type->count; k++)
        size += size_without_padding(type->fields[k].type);
    return size;
}

// bit_cast<T>(value)
static struct expr *check_bit_cast(struct checker *c, const struct node *call) {
    const struct type *to = check_type(c, call->left->list);
    struct expr *value = check_value(c, call->list);
    const struct type *from = value->type;
    if (from->size != to->size)
        REFUSE(c, call->at, "bit_cast needs one size, but %s has %zu bytes and %s has %zu",
               type_title(c, from), from->size, type_title(c, to), to->size);
    if (size_without_padding(from) != from->size || size_without_padding(to) != to->size)
        REFUSE(c, call->at, "bit_cast takes no struct with padding between or after its fields");
    if (classes_in(to) & CLASS_BOOL)
        REFUSE(c, call->at, "bit_cast cannot make a bool; compare with 0");
    return BUILD(c, EXPR_BIT_CAST, call->at, to, OPERANDS(value));
}

// Without a message, it quotes the condition as it was written.
static const char *assertion_text(struct checker *c, const struct node *call) {
    enum { MAX_MESSAGE = 256 };
    const struct node *message = call->list->next;
    if (message && message->kind != NODE_STRING)
        REFUSE(c, message->at, "an assertion's message is a string");
    if (message)
        return harmless_text(c->arena, message->text, strlen(message->text), MAX_MESSAGE);
    return arena_printf(c->arena, "assertion failed: %s",
                        harmless_text(c->arena, call->text, call->length, MAX_MESSAGE));
}

// assert(condition), assert(condition, "message")
static struct expr *check_assert(struct checker *c, const struct node *call) {
    return BUILD(c, EXPR_ASSERT, call->at, OPERANDS(check_condition(c, call->list)),
                 .text = assertion_text(c, call));
}

// static_assert(constant), static_assert(constant, "message")
static struct expr *check_static_assert(struct checker *c, const struct node *call) {
    struct expr *condition = check_condition(c, call->list);
    const char *text = assertion_text(c, call);
    if (!*(const bool *)require_constant(c, condition, "the condition of static_assert"))
        REFUSE(c, call->at, "%s", text);
    return build_integer(c, call->at, SCALAR_TYPE(BOOL), true);
}

static struct expr *check_fence(struct checker *c, const struct node *call) {
    return BUILD(c, EXPR_FENCE, call->at);
}

static const struct builtin {
    const char *name;
    int generics, least, most;
    struct expr *(*check)(struct checker *c, const struct node *call);
} builtins[] = {
    {"len", 0, 1, 2, check_len},
    {"complex", 0, 2, 2, check_complex},
    {"bit_cast", 1, 1, 1, check_bit_cast},
    {"assert", 0, 1, 2, check_assert},
    {"static_assert", 0, 1, 2, check_static_assert},
    {"printf", 0, 1, MAX_PARAMETERS, check_printf},
    {"join", 0, 2, 2, check_join},
    {"exclusive", 0, 2, 2, check_scan},
    {"inclusive", 0, 2, 2, check_scan},
    {"identity", 1, 1, 1, check_identity},
    {"combine", 0, 3, 3, check_combine},
    {"finish", 0, 2, 2, check_finish},
    {"memory_fence", 0, 0, 0, check_fence},
    {"load_fence", 0, 0, 0, check_fence},
    {"store_fence", 0, 0, 0, check_fence},
};

static const struct builtin *find_builtin(const char *name) {
    for (size_t k = 0; k < G_N_ELEMENTS(builtins); k++)
        if (same_text(name, builtins[k].name))
            return &builtins[k];
    return NULL;
}

struct expr *check_builtin(struct checker *c, const struct node *call) {
    const struct builtin *builtin = find_builtin(call->left->text);
    if (!builtin)
        return check_math(c, call) ?: check_atomic(c, call);
    expect_generics(c, call->left, builtin->generics);
    expect_arguments(c, call, builtin->least, builtin->most);
    return builtin->check(c, call);
}

// The host's own headers have the values, and C's types for them.
#define TYPE_OF(value)                         \
    _Generic(value, int                        \
             : SCALAR_TYPE(I32), long          \
             : SCALAR_TYPE(I64), unsigned      \
             : SCALAR_TYPE(U32), unsigned long \
             : SCALAR_TYPE(U64), float         \
             : SCALAR_TYPE(F32), double        \
             : SCALAR_TYPE(F64))
#define FROM_C(name)                                      \
    {                                                     \
#name, TYPE_OF(name), &(const __typeof__(name)) { \
            name                                          \
        }                                                 \
    }

static const struct {
    const char *name;
    const struct type *type;
    const void *bytes;
} constants[] = {

    FROM_C(INFINITY),   FROM_C(NAN),         FROM_C(HUGE_VAL),   FROM_C(M_PI),        FROM_C(M_PI_2),
    FROM_C(M_PI_4),     FROM_C(M_1_PI),      FROM_C(M_2_PI),     FROM_C(M_2_SQRTPI),  FROM_C(M_E),
    FROM_C(M_LN2),      FROM_C(M_LN10),      FROM_C(M_LOG2E),    FROM_C(M_LOG10E),    FROM_C(M_SQRT2),
    FROM_C(M_SQRT1_2),  FROM_C(FLT_MIN),     FROM_C(FLT_MAX),    FROM_C(FLT_EPSILON), FROM_C(DBL_MIN),
    FROM_C(DBL_MAX),    FROM_C(DBL_EPSILON), FROM_C(INT_MIN),    FROM_C(INT_MAX),     FROM_C(UINT_MAX),
    FROM_C(LONG_MIN),   FROM_C(LONG_MAX),    FROM_C(ULONG_MAX),  FROM_C(SIZE_MAX),    FROM_C(INT8_MIN),
    FROM_C(INT8_MAX),   FROM_C(UINT8_MAX),   FROM_C(INT16_MIN),  FROM_C(INT16_MAX),   FROM_C(UINT16_MAX),
    FROM_C(INT32_MIN),  FROM_C(INT32_MAX),   FROM_C(UINT32_MAX), FROM_C(INT64_MIN),   FROM_C(INT64_MAX),
    FROM_C(UINT64_MAX),
};

struct expr *check_builtin_constant(struct checker *c, const struct node *name) {
    if (same_text(name->text, "true") || same_text(name->text, "false"))
        return build_integer(c, name->at, SCALAR_TYPE(BOOL), *name->text == 't');
    for (size_t k = 0; k < G_N_ELEMENTS(constants); k++)
        if (same_text(name->text, constants[k].name))
            return build_constant(c, name->at, constants[k].type, constants[k].bytes);
    return NULL;
}

unsigned classify_builtin_word(const char *name) {
    const struct builtin *builtin = find_builtin(name);
    return (builtin && builtin->generics) || same_text(name, "unfinished") ? WORD_GENERIC
                                                                           : classify_type_word(name);
}

void suggest_builtins(enum space space, struct spelling *spelling) {
    for (size_t k = 0; space == SPACE_VALUE && k < G_N_ELEMENTS(constants); k++)
        spelling_consider(spelling, constants[k].name);
    for (size_t k = 0; space == SPACE_FUNCTION && k < G_N_ELEMENTS(builtins); k++)
        spelling_consider(spelling, builtins[k].name);
    for (enum op op = OP_MIN; space == SPACE_REDUCER && op <= OP_FMAX; op++)
        spelling_consider(spelling, operators[op].name);
    if (space == SPACE_FUNCTION) {
        suggest_math(spelling);
        suggest_atomics(spelling);
    }
    if (space == SPACE_TYPE)
        suggest_types(spelling);
}
