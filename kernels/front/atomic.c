// The atomics family.
#include "kernels/front/checker.h"

// clang-format off
#define THREE_FORMS(name, op, arguments)                   \
    {"atomic_fetch_" #name, OP_##op, arguments, true},     \
    {"atomic_" #name "_fetch", OP_##op, arguments, false}, \
    {"atomic_" #name, OP_##op, arguments, true}
// clang-format on

static const struct atomic {
    const char *name;
    enum op op;
    int arguments; // after the place; an operator with none has an operand of 1
    bool gives_old;
} atomics[] = {
    THREE_FORMS(add, ADD, 1),
    THREE_FORMS(sub, SUB, 1),
    THREE_FORMS(mul, MUL, 1),
    THREE_FORMS(div, DIV, 1),
    THREE_FORMS(mod, MOD, 1),
    THREE_FORMS(min, MIN, 1),
    THREE_FORMS(max, MAX, 1),
    THREE_FORMS(and, AND, 1),
    THREE_FORMS(or, OR, 1),
    THREE_FORMS(xor, XOR, 1),
    THREE_FORMS(nand, NAND, 1),
    THREE_FORMS(lshift, SHL, 1),
    THREE_FORMS(rshift, SHR, 1),
    THREE_FORMS(inc, ADD, 0),
    THREE_FORMS(dec, SUB, 0),
    {"atomic_load", OP_NONE, 0, true},
    {"atomic_store", OP_NONE, 1, true},
    {"atomic_exchange", OP_NONE, 1, true},
    {"atomic_compare_exchange", OP_NONE, 2, true},
};

void suggest_atomics(struct spelling *spelling) {
    for (size_t k = 0; k < G_N_ELEMENTS(atomics); k++)
        spelling_consider(spelling, atomics[k].name);
}

static struct expr *check_atomic_place(struct checker *c, const struct atomic *atomic,
                                       const struct node *node) {
    struct expr *place = check_value(c, node);
    const struct type *type = place->type;
    if (place_root(place)->kind != EXPR_ELEMENT)
        REFUSE(c, node->at, "'%s' takes an element of an array that indices share, or a field of one",
               atomic->name);
    bool whole = type->kind == TYPE_SCALAR && type->class_ != CLASS_COMPLEX;
    bool by_part = lane_of(type)->kind == TYPE_SCALAR && (atomic->op == OP_ADD || atomic->op == OP_SUB);
    if (!whole && !by_part)
        REFUSE(c, node->at, "'%s' does not apply to %s", atomic->name, type_title(c, type));
    if (atomic->op)
        require_operator(c, node->at, atomic->op, atomic->name, type);
    return place;
}

struct expr *check_atomic(struct checker *c, const struct node *call) {
    const struct atomic *atomic = atomics;
    while (!same_text(atomic->name, call->left->text))
        if (++atomic == atomics + G_N_ELEMENTS(atomics))
            return NULL;
    expect_generics(c, call->left, 0);
    expect_arguments(c, call, 1 + atomic->arguments, 1 + atomic->arguments);

    struct expr *place = check_atomic_place(c, atomic, call->list), *operands[3] = {place};
    int count = 1;
    for (const struct node *argument = call->list->next; argument; argument = argument->next)
        operands[count++] = convert_implicitly(c, check_value(c, argument), place->type);
    if (atomic->op && count == 1)
        operands[count++] = build_convert(c, build_integer(c, call->at, SCALAR_TYPE(I32), 1), place->type);
    if (count > 1)
        note_write(c, place);
    return BUILD(c, EXPR_ATOMIC, call->at, place->type, operands, count, .op = atomic->op,
                 .gives_old = atomic->gives_old);
}
