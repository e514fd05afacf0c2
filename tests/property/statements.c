// Random statements.
#include "tests/property/generator.h"

#include <math.h>

enum { MOST_NESTING = 2 };

const struct node *sequence(struct generator *g, const struct node *first, const struct node *second) {
    return NODE(g, SEQUENCE, text(g, "%s%s", first->text, second->text), .operands = {first, second});
}

static const struct node *random_assignment(struct generator *g) {
    const struct node *place = random_place(g), *value;
    // Neither the noise nor a loop's counter changes.
    while (place->slot == 0 || place->slot >= g->counters)
        place = random_place(g);

    const char *source;
    if (pick(g, 4) == 0 || place->type.kind == BOOL) {
        value = random_of(g, place->type, g->depth);
        source = text(g, "%s = %s;\n", place->text, value->text);
    } else if (place->type.lanes == 1 && pick(g, 10) == 0) {
        value = binary(g, PICK(g, ADD, SUB), place, constant(g, number(scalar_of(I32), 1)));
        source = text(g, "%s%s;\n", place->text, value->operation == ADD ? "++" : "--");
    } else {
        enum operation operation;
        const struct node *right = random_operand(g, &operation, place->type, g->depth - 1);
        value = binary(g, operation, place, right);
        source = text(g, "%s %s= %s;\n", place->text, spellings[operation], right->text);
    }
    return NODE(g, ASSIGN, source, .operands = {place, implicit(g, value, place->type)});
}

// A float between -15 and 15 times `scale`, whose every digit counts, so that sums show their order.
static const struct node *random_tame(struct generator *g, struct value_type type, double scale) {
    const struct node *noise = NODE(g, PLACE, g->program->variables[0].name, scalar_of(F32));
    const struct node *value = cast(g, random_scalar(g, 1), type);
    value =
        binary(g, FMIN, binary(g, FMAX, value, constant(g, number(type, -9))), constant(g, number(type, 9)));
    return binary(g, MUL, binary(g, MUL, value, noise), constant(g, number(type, scale)));
}

// Keeps long sums finite, and long products away from zero.
static const struct node *random_term(struct generator *g, const struct reducer *reducer, int lane) {
    struct value_type type = scalar_of(widened(reducer->type).kind);
    const struct node *one = constant(g, number(type, 1));
    bool factor = reducer->affine ? lane == 0 : reducer->operation == MUL;
    if (!is_float(type.kind) && factor && type.kind != BOOL)
        return binary(g, OR, cast(g, random_scalar(g, 1), type), one);
    if (!is_float(type.kind) || (!reducer->affine && reducer->operation > MUL))
        return random_of(g, type, 1);
    const struct node *tame = random_tame(g, type, factor ? 1e-6 : M_1_PI / 100);
    return factor && !(reducer->type.is_complex && lane == 1) ? binary(g, ADD, one, tame) : tame;
}

const struct node *random_join(struct generator *g, const struct result *result) {
    const struct reducer *reducer = &result->reducer;
    struct value_type type = widened(reducer->type);
    const struct node *lanes[MOST_LANES] = {random_term(g, reducer, 0)};
    for (int k = 1; k < type.lanes; k++)
        lanes[k] = random_term(g, reducer, k);
    const struct node *value = type.lanes > 1 ? compose(g, type, lanes) : cast(g, lanes[0], type);

    const struct node *bin = result->role == BINS ? random_below(g, result->slot_count) : NULL;
    const char *target = bin ? text(g, "%s[%s]", result->name, bin->text) : result->name, *source;
    if (result->role >= EXCLUSIVE)
        source = text(g, "%s %s_here = %s(%s, %s);\n", name_of(type), target,
                      result->role == EXCLUSIVE ? "exclusive" : "inclusive", target, value->text);
    else if (!reducer->affine && reducer->operation <= XOR && pick(g, 2))
        source = text(g, "%s %s= %s;\n", target, spellings[reducer->operation], value->text);
    else
        source = text(g, "join(%s, %s);\n", target, value->text);
    return NODE(g, JOIN, source, .operands = {NODE(g, PLACE, .operands = {bin}, .slot = result->slot), value},
                .reducer = reducer);
}

const struct node *random_return(struct generator *g) {
    const struct node *value = random_of(g, g->inside->returns, g->depth);
    return NODE(g, RETURN, text(g, "return %s;\n", value->text), .operands = {value});
}

const struct node *only_sometimes(struct generator *g, const struct node *statement) {
    const struct node *condition = random_of(g, scalar_of(BOOL), 1);
    return NODE(g, CHOOSE, text(g, "if (%s) {\n%s}\n", condition->text, statement->text),
                .operands = {condition, statement});
}

static const struct node *random_if_else(struct generator *g) {
    struct node node = *only_sometimes(g, random_statements(g, 1));
    node.operands[2] = random_statements(g, 2);
    node.text = text(g, "%selse {\n%s}\n", node.text, node.operands[2]->text);
    return keep(g, &node, sizeof node);
}

// Each form counts k from 1 to n, which is at least 1 for `do`.
static const struct node *random_loop(struct generator *g) {
    const char *k = text(g, "k%d", g->loops), *n = text(g, "turns%d", g->loops);
    int form = pick(g, 3), slot = g->counters + g->loops;
    const struct node *turns =
        binary(g, ADD, random_below(g, 4), constant(g, number(scalar_of(I32), form == 2)));

    g->loops++;
    g_ptr_array_add(g->places, (void *)NODE(g, PLACE, k, scalar_of(I32), .slot = slot));
    const struct node *body = random_statements(g, 3);
    g_ptr_array_remove_index(g->places, g->places->len - 1);
    g->loops--;

    const char *loop = form == 0   ? text(g, "for (%s++; %s <= %s; %s++) {\n%s}", k, k, n, k, body->text)
                       : form == 1 ? text(g, "while (%s++ < %s) {\n%s}", k, n, body->text)
                                   : text(g, "do {\n%s++;\n%s} while (%s < %s);", k, body->text, k, n);
    return NODE(g, LOOP, text(g, "{\nint %s, %s = %s;\n%s\n}\n", k, n, turns->text, loop),
                .operands = {turns, body}, .slot = slot);
}

static const struct node *random_switch(struct generator *g) {
    const struct node *selector = random_below(g, MOST_OPERANDS), *stop = NODE(g, BREAK, "break;\n");
    struct node node = {SWITCH, text(g, "switch (%s) {\n", selector->text), .operands = {selector}};
    g->switches++;
    for (int k = 1; k < MOST_OPERANDS; k++) {
        node.operands[k] = random_statements(g, 1);
        if (pick(g, 2))
            node.operands[k] = sequence(g, node.operands[k], stop);
        node.text = text(g, "%scase %d:\n%s", node.text, k - 1, node.operands[k]->text);
    }
    g->switches--;
    node.text = text(g, "%s}\n", node.text);
    return keep(g, &node, sizeof node);
}

static const struct node *random_statement(struct generator *g) {
    const struct result *result = &g->program->results[pick(g, g->program->result_count)];
    bool may_nest = g->depth > 1 && g->loops + g->switches < MOST_NESTING;
    int which = pick(g, 20);
    if (which == 0 && may_nest)
        return random_if_else(g);
    if (which == 1 && may_nest)
        return random_loop(g);
    if (which == 2 && may_nest)
        return pick(g, 2) ? random_switch(g) : random_loop(g);
    if (which == 3)
        return only_sometimes(g, random_assignment(g));
    if (which >= 4 && which <= 6 && g->loops)
        return only_sometimes(g, pick(g, 2) ? NODE(g, BREAK, "break;\n") : NODE(g, CONTINUE, "continue;\n"));
    if (which >= 7 && which <= 9 && g->inside)
        return only_sometimes(g, random_return(g));
    if (which >= 7 && which <= 9 && result->role < EXCLUSIVE)
        return random_join(g, result);
    return random_assignment(g);
}

const struct node *random_statements(struct generator *g, int count) {
    const struct node *all = NODE(g, SEQUENCE, "");
    while (count--)
        all = sequence(g, all, random_statement(g));
    return all;
}
