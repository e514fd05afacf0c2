// Random expressions, typed by C's rules.
#include "tests/property/generator.h"

const struct node *constant(struct generator *g, struct value value) {
    g_autofree char *literal = literal_of(value);
    return NODE(g, CONSTANT, text(g, "%s", literal), value.type, .constant = value);
}

static const struct node *small(struct generator *g, int n) {
    return NODE(g, CONSTANT, text(g, "%d", n), scalar_of(I32), .constant = number(scalar_of(I32), n));
}

const struct node *cast(struct generator *g, const struct node *value, struct value_type type) {
    return NODE(g, CONVERT, text(g, "((%s)%s)", name_of(type), value->text), type, {value});
}

const struct node *implicit(struct generator *g, const struct node *value, struct value_type type) {
    return NODE(g, CONVERT, value->text, type, {value});
}

static struct value_type common_type(const struct node *a, const struct node *b) {
    struct value_type type = a->type.lanes > 1 ? a->type : b->type;
    type.kind = common_kind(a->type.kind, b->type.kind);
    return type;
}

static const struct node *unary(struct generator *g, enum operation operation, const struct node *a) {
    struct value_type type = common_type(a, a);
    bool counts = operation >= POPCOUNT && operation <= CTZ;
    return NODE(g, OPERATE, text(g, "(%s(%s))", spellings[operation], a->text),
                counts ? scalar_of(I32) : type, {implicit(g, a, type)}, operation);
}

const struct node *binary(struct generator *g, enum operation operation, const struct node *a,
                          const struct node *b) {
    struct value_type type = common_type(a, operation == SHL || operation == SHR ? a : b);
    if (operation == BOTH || operation == EITHER)
        type = scalar_of(BOOL);
    const char *spelling = spellings[operation];
    return NODE(g, OPERATE,
                g_ascii_isalpha(*spelling) ? text(g, "%s(%s, %s)", spelling, a->text, b->text)
                                           : text(g, "(%s %s %s)", a->text, spelling, b->text),
                operation >= BOTH && operation <= GE ? scalar_of(BOOL) : type,
                {implicit(g, a, type), implicit(g, b, type)}, operation);
}

const struct node *compose(struct generator *g, struct value_type type, const struct node *const *lanes) {
    struct node node = {COMPOSE, "", type};
    for (int k = 0; k < type.lanes; k++) {
        node.operands[k] = (type.is_complex ? cast : implicit)(g, lanes[k], scalar_of(type.kind));
        node.text = text(g, "%s%s%s", node.text, k ? ", " : "", node.operands[k]->text);
    }
    node.text =
        type.is_complex ? text(g, "complex(%s)", node.text) : text(g, "((%s){%s})", name_of(type), node.text);
    return keep(g, &node, sizeof node);
}

static const struct node *choice(struct generator *g, const struct node *a, const struct node *b) {
    struct value_type type = common_type(a, b);
    const struct node *condition = random_of(g, scalar_of(BOOL), 1);
    return NODE(g, CHOOSE, text(g, "(%s ? %s : %s)", condition->text, a->text, b->text), type,
                {condition, implicit(g, a, type), implicit(g, b, type)});
}

static const struct node *in_scope(struct generator *g) {
    return g->places->pdata[pick(g, (int)g->places->len)];
}

const struct node *random_below(struct generator *g, int limit) {
    const struct node *place = in_scope(g);
    if (place->type.lanes > 1)
        return small(g, pick(g, limit));
    return binary(g, MOD, cast(g, place, scalar_of(U32)), small(g, limit));
}

// The record's array is its last parts.
const struct node *random_place(struct generator *g) {
    if (!g->record || pick(g, 12))
        return in_scope(g);
    int first = g->record->part_count - RECORD_ARRAY_LENGTH;
    const struct node *index = random_below(g, RECORD_ARRAY_LENGTH);
    return NODE(g, PLACE, text(g, "%s.list[%s]", g->record->name, index->text), g->record->parts[first].type,
                {index}, .slot = g->record->slot + first);
}

static const struct node *random_lane(struct generator *g, const struct node *whole) {
    int k = pick(g, whole->type.lanes);
    bool named = whole->type.is_complex || pick(g, 2);
    const struct node *index = named ? small(g, k) : random_below(g, whole->type.lanes);
    const char *name = whole->type.is_complex ? (k ? "im" : "re") : text(g, "%c", "xyzw"[k]);
    return NODE(g, LANE,
                named ? text(g, "%s.%s", whole->text, name) : text(g, "%s[%s]", whole->text, index->text),
                scalar_of(whole->type.kind), {whole, index});
}

// Of that shape, and perhaps promoted.
static const struct node *random_compound(struct generator *g, struct value_type type, int depth);

static const struct node *random_integer(struct generator *g, int depth) {
    const struct node *value = random_scalar(g, depth);
    return is_float(value->type.kind) ? cast(g, value, scalar_of(I8 + pick(g, U64))) : value;
}

// An operation that `left` has, and a right-hand side for it. Divisors that are integers are odd.
const struct node *random_operand(struct generator *g, enum operation *operation, struct value_type left,
                                  int depth) {
    if (left.lanes > 1) {
        *operation = left.is_complex || pick(g, 2) ? PICK(g, ADD, SUB, MUL)
                     : is_float(left.kind)         ? DIV
                                                   : PICK(g, AND, OR, XOR);
        return left.is_complex || pick(g, 3) ? random_compound(g, left, depth)
                                             : cast(g, random_scalar(g, depth), scalar_of(left.kind));
    }
    *operation = is_float(left.kind) ? PICK(g, ADD, SUB, MUL, DIV) : pick(g, SHR + 1);
    const struct node *right = *operation >= MOD ? random_integer(g, depth) : random_scalar(g, depth);
    bool divides =
        (*operation == DIV || *operation == MOD) && !is_float(common_kind(left.kind, right->type.kind));
    return divides ? binary(g, OR, right, small(g, 1)) : right;
}

static const struct node *random_arithmetic(struct generator *g, const struct node *left, int depth) {
    enum operation operation;
    const struct node *right = random_operand(g, &operation, left->type, depth);
    bool swap = (operation == SUB || operation == MUL) && pick(g, 2);
    return binary(g, operation, swap ? right : left, swap ? left : right);
}

static const struct node *random_call(struct generator *g, int depth) {
    const struct routine *callee = g->routines->pdata[pick(g, (int)g->routines->len)];
    struct node node = {CALL, text(g, "%s(%s", callee->name, g->record->name), callee->returns,
                        .callee = callee};
    for (int k = 0; k < MOST_OPERANDS && callee->parameters[k]; k++) {
        node.operands[k] = random_of(g, callee->parameters[k]->parts[0].type, depth);
        node.text = text(g, "%s, %s", node.text, node.operands[k]->text);
    }
    node.text = text(g, "%s)", node.text);
    return keep(g, &node, sizeof node);
}

static const struct node *random_bit_cast(struct generator *g, const struct node *value) {
    struct value_type from = scalar_of(MAX(value->type.kind, I8)), to;
    do
        to = scalar_of(I8 + pick(g, F64));
    while (size_of(to) != size_of(from));
    return NODE(g, BIT_CAST, text(g, "bit_cast<%s>(%s)", name_of(to), cast(g, value, from)->text), to,
                {cast(g, value, from)});
}

static const struct node *random_function(struct generator *g, const struct node *a) {
    a = cast(g, a, scalar_of(promoted(a->type.kind)));
    if (!is_float(a->type.kind))
        return unary(g, PICK(g, ABS, POPCOUNT, CLZ, CTZ), a);
    if (pick(g, 4))
        return unary(g, PICK(g, ABS, SQRT, FLOOR), a);
    return binary(g, COPYSIGN, a, cast(g, random_scalar(g, 0), a->type));
}

const struct node *random_scalar(struct generator *g, int depth) {
    if (depth == 0 && pick(g, 6) == 0)
        return pick(g, 2) ? small(g, pick(g, 70))
                          : constant(g, random_value(g->random, scalar_of(pick(g, KINDS))));
    if (depth == 0) {
        const struct node *place = random_place(g);
        return place->type.lanes > 1 ? random_lane(g, place) : place;
    }
    if (g->routines->len && pick(g, 25) == 0)
        return random_call(g, pick(g, depth));

    const struct node *a = random_scalar(g, depth - 1), *b = random_scalar(g, pick(g, depth));
    switch (pick(g, 16)) {
    case 0: return cast(g, a, scalar_of(pick(g, KINDS)));
    case 1: return unary(g, is_float(a->type.kind) ? NEG : PICK(g, NEG, NOT), a);
    case 2: return random_function(g, a);
    case 3: return random_bit_cast(g, a);
    case 4: return binary(g, BOTH + pick(g, GE - BOTH + 1), a, b);
    case 5: return binary(g, is_float(a->type.kind) ? MIN + pick(g, 4) : PICK(g, MIN, MAX), a, b);
    case 6: return choice(g, a, b);
    default: return random_arithmetic(g, a, pick(g, depth));
    }
}

static const struct node *random_compound(struct generator *g, struct value_type type, int depth) {
    for (int tries = 0; depth == 0 && tries < 20; tries++) {
        const struct node *place = in_scope(g);
        if (place->type.lanes == type.lanes && place->type.is_complex == type.is_complex)
            return same_type(place->type, type) ? place : cast(g, place, type);
    }
    if (depth == 0 || pick(g, 5) == 0) {
        const struct node *lanes[MOST_LANES];
        for (int k = 0; k < type.lanes; k++)
            lanes[k] = random_scalar(g, depth / 2);
        return compose(g, type, lanes);
    }
    const struct node *a = random_compound(g, type, depth - 1);
    switch (pick(g, 8)) {
    case 0: return unary(g, NEG, a);
    case 1:
        return type.is_complex ? unary(g, CONJ, a)
                               : binary(g, PICK(g, MIN, MAX), a, random_compound(g, type, 0));
    case 2: return choice(g, a, random_compound(g, type, 0));
    default: return random_arithmetic(g, a, pick(g, depth));
    }
}

const struct node *random_of(struct generator *g, struct value_type type, int depth) {
    if (type.lanes > 1)
        return implicit(g, random_compound(g, type, depth), type);
    const struct node *value = random_scalar(g, depth);
    // Few numbers are zero, so a comparison makes the better condition.
    if (type.kind == BOOL && pick(g, 8))
        return binary(g, LT + pick(g, 4), value, random_scalar(g, 0));
    return implicit(g, value, type);
}
