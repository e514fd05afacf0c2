// Conversions, C's operators and the functions of the operator table.
#include "kernels/front/checker.h"

static bool is_arithmetic(const struct type *type) {
    return type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR;
}

const struct type *promoted(const struct type *scalar) {
    if (scalar->size >= sizeof(int32_t))
        return scalar;
    return scalar->class_ == CLASS_HALF ? SCALAR_TYPE(F32) : SCALAR_TYPE(I32);
}

// Integers and bool, then floats, then complex.
static int domain(const struct type *scalar) {
    return scalar->class_ & ON_BITS ? 0 : scalar->class_ == CLASS_COMPLEX ? 2 : 1;
}

// C's usual arithmetic conversions.
const struct type *common_scalar(const struct type *a, const struct type *b) {
    a = promoted(a);
    b = promoted(b);
    if (domain(a) == 2 || domain(b) == 2)
        return common_scalar(real_part(a), real_part(b)) == SCALAR_TYPE(F64) ? SCALAR_TYPE(C128)
                                                                             : SCALAR_TYPE(C64);
    if (domain(a) != domain(b))
        return domain(a) > domain(b) ? a : b;
    if (a->size != b->size)
        return a->size > b->size ? a : b;
    return a->class_ == CLASS_UNSIGNED ? a : b;
}

// A scalar takes a vector's precision, so that `v * 0.5` leaves a float3 one. NULL if there is no common
// type.
static const struct type *common_type(struct checker *c, const struct type *a, const struct type *b) {
    if (!is_arithmetic(a) || !is_arithmetic(b) || (a->kind == b->kind && a->count != b->count))
        return NULL;
    const struct type *shape = a->kind == TYPE_VECTOR ? a : b, *other = shape == a ? b : a;
    if (a->kind != b->kind && domain(other) == domain(shape->element) && domain(other) > 0)
        other = shape;
    return with_lanes(c, shape, common_scalar(lane_of(shape), lane_of(other)));
}

struct expr *convert_explicitly(struct checker *c, struct expr *value, const struct type *type) {
    const struct type *from = value->type;
    bool same_lanes = from->kind == TYPE_VECTOR && type->kind == TYPE_VECTOR && from->count == type->count;
    if (!same_type(from, type) && !same_lanes && !(from->kind == TYPE_SCALAR && is_arithmetic(type)))
        REFUSE(c, value->at, "%s does not convert to %s", type_title(c, from), type_title(c, type));
    return build_convert(c, value, type);
}

struct expr *convert_implicitly(struct checker *c, struct expr *value, const struct type *type) {
    if (lane_of(value->type)->class_ == CLASS_COMPLEX && lane_of(type)->class_ & (ON_REALS | CLASS_HALF))
        REFUSE(c, value->at, "%s to %s would drop the imaginary part; take .re, or cast it",
               type_title(c, value->type), type_title(c, type));
    return convert_explicitly(c, value, type);
}

// Halves have the operations of f32.
void require_operator(struct checker *c, struct location at, enum op op, const char *spelling,
                      const struct type *type) {
    unsigned classes = operators[op].classes;
    if (classes & CLASS_FLOAT && is_arithmetic(type))
        classes |= CLASS_HALF;
    if (classes_in(type) & ~classes)
        REFUSE(c, at, "'%s' does not apply to %s%s", spelling, type_title(c, type),
               op == OP_MOD && lane_of(type)->class_ == CLASS_FLOAT ? "; use fmod" : "");
}

static const struct type *require_common(struct checker *c, struct location at, const char *spelling,
                                         const struct type *a, const struct type *b) {
    const struct type *type = common_type(c, a, b);
    if (!type && same_type(a, b))
        REFUSE(c, at, "'%s' does not apply to %s", spelling, type_title(c, a));
    if (!type)
        REFUSE(c, at, "'%s' does not apply to %s and %s", spelling, type_title(c, a), type_title(c, b));
    return type;
}

// Converts each operand to what the signature asks for, with `type` as T.
static struct expr *operate_in(struct checker *c, struct location at, enum op op, const char *spelling,
                               const struct type *type, struct expr **operands, int count) {
    const char *wanted = operators[op].signature + 1;
    require_operator(c, at, op, spelling, type);
    for (int k = 0; k < count; k++)
        operands[k] = convert_implicitly(c, operands[k],
                                         wanted[k] == 'i' ? with_lanes(c, type, SCALAR_TYPE(I32)) : type);
    return build_operate(c, at, op, operands, count);
}

static struct expr *apply_logical(struct checker *c, struct location at, enum op op, const struct type *shape,
                                  struct expr *left, struct expr *right) {
    const struct type *type = with_lanes(c, shape, SCALAR_TYPE(BOOL));
    left = build_convert(c, left, type);
    right = build_convert(c, right, type);
    if (type->kind == TYPE_VECTOR)
        return BUILD(c, EXPR_OPERATE, at, type, OPERANDS(left, right), .op = op);
    struct expr *decided = build_integer(c, at, type, op == OP_EITHER);
    return op == OP_BOTH ? apply_choice(c, at, left, right, decided)
                         : apply_choice(c, at, left, decided, right);
}

static enum op binary_operator(const char *sign) {
    static const char *const signs[OP_COUNT] = {
        [OP_ADD] = "+",   [OP_SUB] = "-",     [OP_MUL] = "*", [OP_DIV] = "/",  [OP_MOD] = "%",
        [OP_AND] = "&",   [OP_OR] = "|",      [OP_XOR] = "^", [OP_SHL] = "<<", [OP_SHR] = ">>",
        [OP_BOTH] = "&&", [OP_EITHER] = "||", [OP_EQ] = "==", [OP_NE] = "!=",  [OP_LT] = "<",
        [OP_LE] = "<=",   [OP_GT] = ">",      [OP_GE] = ">=",
    };
    enum op op = OP_ADD;
    while (!signs[op] || !same_text(signs[op], sign))
        op++;
    return op;
}

struct expr *apply_binary(struct checker *c, struct location at, const char *sign, struct expr *left,
                          struct expr *right) {
    enum op op = binary_operator(sign);
    const struct type *type = require_common(c, at, sign, left->type, right->type);
    if (op == OP_BOTH || op == OP_EITHER)
        return apply_logical(c, at, op, type, left, right);
    if ((op == OP_SHL || op == OP_SHR) && lane_of(type)->class_ & CLASS_INTEGER)
        type = with_lanes(c, type, promoted(lane_of(left->type)));
    bool truths = lane_of(left->type)->class_ == CLASS_BOOL && lane_of(right->type)->class_ == CLASS_BOOL;
    if (truths && operators[op].classes == ON_BITS) // the same values as with ints, in a quarter of the space
        type = with_lanes(c, type, SCALAR_TYPE(BOOL));
    return operate_in(c, at, op, sign, type, (struct expr *[]){left, right}, 2);
}

struct expr *apply_unary(struct checker *c, const struct node *node, struct expr *operand) {
    const struct type *type = require_common(c, node->at, node->text, operand->type, operand->type);
    if (*node->text == '+')
        return build_convert(c, operand, type);
    if (*node->text == '!')
        type = with_lanes(c, type, SCALAR_TYPE(BOOL));
    return operate_in(c, node->at, *node->text == '-' ? OP_NEG : OP_NOT, node->text, type, &operand, 1);
}

struct expr *apply_choice(struct checker *c, struct location at, struct expr *condition, struct expr *yes,
                          struct expr *no) {
    if (!yes->type != !no->type)
        REFUSE(c, at, "only one side of '?' has a value");
    if (yes->type && !same_type(yes->type, no->type)) {
        const struct type *type = common_type(c, yes->type, no->type);
        if (!type)
            REFUSE(c, at, "the two sides of '?' differ: %s and %s", type_title(c, yes->type),
                   type_title(c, no->type));
        yes = build_convert(c, yes, type);
        no = build_convert(c, no, type);
    }
    if (condition->kind == EXPR_CONSTANT) {
        struct expr *taken = *(const bool *)condition->bytes ? yes : no;
        if (taken->kind == EXPR_CONSTANT)
            return taken;
    }
    return BUILD(c, EXPR_CHOOSE, at, yes->type, OPERANDS(condition, yes, no));
}

struct math_function {
    const char *name;
    enum op op;
    unsigned classes;
    bool gives_long;
};

// The rows of the operator table from MIN on are called by their own names, and some also by these of C's.
static const struct math_function synonyms[] = {
    {"fabs", OP_ABS, CLASS_FLOAT},
    {"labs", OP_ABS, ON_NUMBERS},
    {"llabs", OP_ABS, ON_NUMBERS},
    {"lround", OP_ROUND, CLASS_FLOAT, true},
    {"llround", OP_ROUND, CLASS_FLOAT, true},
    {"lrint", OP_RINT, CLASS_FLOAT, true},
    {"llrint", OP_RINT, CLASS_FLOAT, true},
};

static struct math_function function_named(const char *name) {
    for (enum op op = OP_MIN; op < OP_COUNT; op++)
        if (same_text(name, operators[op].name))
            return (struct math_function){name, op, operators[op].classes};
    for (size_t k = 0; k < G_N_ELEMENTS(synonyms); k++)
        if (same_text(name, synonyms[k].name))
            return synonyms[k];
    return (struct math_function){0};
}

void suggest_math(struct spelling *spelling) {
    for (enum op op = OP_MIN; op < OP_COUNT; op++)
        spelling_consider(spelling, operators[op].name);
}

// The lane type that a function computes in, given that of its operands.
static const struct type *working_lane(unsigned classes, const struct type *lane) {
    if (classes == CLASS_FLOAT && lane->class_ & ON_BITS)
        return SCALAR_TYPE(F64);
    return classes == CLASS_COMPLEX ? common_scalar(lane, SCALAR_TYPE(C64)) : lane;
}

struct expr *check_math(struct checker *c, const struct node *call) {
    const char *name = call->left->text;
    size_t length = strlen(name);
    struct math_function function = function_named(name);
    bool single = !function.op && name[length - 1] == 'f'; // as in sqrtf
    if (single)
        function = function_named(arena_printf(c->arena, "%.*s", (int)length - 1, name));
    enum op op = function.op;
    if (!op || (single && !(function.classes & CLASS_FLOAT)))
        return NULL;

    const char *wanted = operators[op].signature + 1;
    expect_generics(c, call->left, 0);
    expect_arguments(c, call, (int)strlen(wanted), (int)strlen(wanted));
    struct expr *operands[MAX_OPERANDS] = {check_value(c, call->list)};
    const struct type *type = require_common(c, call->at, name, operands[0]->type, operands[0]->type);
    int count = 1;
    for (const struct node *argument = call->list->next; argument; argument = argument->next, count++) {
        operands[count] = check_value(c, argument);
        if (wanted[count] == 'T')
            type = require_common(c, call->at, name, type, operands[count]->type);
    }
    if (function.classes == CLASS_INTEGER) // bits are counted in the operand's own width
        type = operands[0]->type;
    const struct type *lane = single ? SCALAR_TYPE(F32) : working_lane(function.classes, lane_of(type));
    struct expr *value = operate_in(c, call->at, op, name, with_lanes(c, type, lane), operands, count);
    return function.gives_long ? build_convert(c, value, with_lanes(c, type, SCALAR_TYPE(I64))) : value;
}
