// What a random program means.
#include "tests/property/program.h"

struct value reducer_init(const struct reducer *reducer) {
    struct value identity = number(widened(reducer->type), 0);
    if (reducer->affine)
        identity.lanes[0] = number(reducer->type, 1).lanes[0];
    else
        identity_of(reducer->operation, identity.type, &identity);
    return identity;
}

struct value reducer_join(const struct reducer *reducer, struct value a, struct value b) {
    if (!reducer->affine)
        return operate(reducer->operation, a, b);
    struct value scaled = operate(MUL, a, convert(lane_of(b, 0), a.type));
    scaled.lanes[1] = operate(ADD, scaled, b).lanes[1];
    return scaled;
}

struct value reducer_final(const struct reducer *reducer, struct value total) {
    return reducer->affine ? (struct value){total.type, {total.lanes[1], total.lanes[0]}}
                           : convert(total, reducer->type);
}

static struct value evaluate(const struct node *node, struct frame *frame);
static enum form execute(const struct node *node, struct frame *frame);

static uint64_t integer(const struct node *node, struct frame *frame) {
    return node ? evaluate(node, frame).lanes[0].bits : 0;
}

static struct value *place(const struct node *node, struct frame *frame) {
    return &frame->slots[node->slot + integer(node->operands[0], frame)];
}

static struct value call(const struct node *node, struct frame *frame) {
    const struct routine *callee = node->callee;
    struct frame inner = *frame;
    for (int k = 0; k < MOST_OPERANDS && node->operands[k]; k++)
        inner.slots[callee->parameters[k]->slot] = evaluate(node->operands[k], frame);
    inner.slots[callee->local] = number(inner.slots[callee->local].type, 0);
    execute(callee->body, &inner);
    return inner.returned;
}

static struct value evaluate(const struct node *node, struct frame *frame) {
    const struct node *const *operands = node->operands;
    struct value value = {node->type};
    uint64_t bytes[MOST_LANES];
    switch (node->form) {
    case CONSTANT: return node->constant;
    case PLACE: return *place(node, frame);
    case CONVERT: return convert(evaluate(operands[0], frame), node->type);
    case BIT_CAST: store(evaluate(operands[0], frame), bytes); return load(node->type, bytes);
    case LANE: return lane_of(evaluate(operands[0], frame), (int)integer(operands[1], frame));
    case COMPOSE:
        for (int k = 0; k < node->type.lanes; k++)
            value.lanes[k] = evaluate(operands[k], frame).lanes[0];
        return value;
    case OPERATE:
        value = evaluate(operands[0], frame);
        return convert(operate(node->operation, value, operands[1] ? evaluate(operands[1], frame) : value),
                       node->type);
    case CALL: return call(node, frame);
    case CHOOSE: return evaluate(operands[integer(operands[0], frame) ? 1 : 2], frame);
    default: g_assert_not_reached();
    }
}

// The functions from here on give BREAK, CONTINUE or RETURN if one is under way, and else SEQUENCE.

static enum form execute_from(const struct node *node, uint64_t first, struct frame *frame) {
    enum form jump = SEQUENCE;
    for (uint64_t k = first; k < MOST_OPERANDS && jump == SEQUENCE; k++)
        jump = execute(node->operands[k], frame);
    return jump;
}

static enum form loop(const struct node *node, struct frame *frame) {
    enum form jump = SEQUENCE;
    uint64_t turns = integer(node->operands[0], frame);
    for (uint64_t turn = 1; turn <= turns && jump != BREAK && jump != RETURN; turn++) {
        frame->slots[node->slot] = number(scalar_of(I32), (double)turn);
        jump = execute(node->operands[1], frame);
    }
    return jump == RETURN ? RETURN : SEQUENCE;
}

static enum form execute(const struct node *node, struct frame *frame) {
    if (!node)
        return SEQUENCE;
    const struct node *const *operands = node->operands;
    switch (node->form) {
    case ASSIGN:
    case JOIN: {
        struct value *target = place(operands[0], frame), value = evaluate(operands[1], frame);
        *target = node->form == JOIN ? reducer_join(node->reducer, *target, value) : value;
        return SEQUENCE;
    }
    case SEQUENCE: return execute_from(node, 0, frame);
    case CHOOSE: return execute(operands[integer(operands[0], frame) ? 1 : 2], frame);
    case LOOP: return loop(node, frame);
    case SWITCH: {
        enum form jump = execute_from(node, 1 + integer(operands[0], frame), frame);
        return jump == BREAK ? SEQUENCE : jump;
    }
    case RETURN:
        if (operands[0])
            frame->returned = evaluate(operands[0], frame);
        return RETURN;
    default: return node->form;
    }
}

void program_interpret(const struct program *program, struct frame *frame) {
    for (const struct result *result = program->results; result < program->results + program->result_count;
         result++)
        for (int k = 0; k < result->slot_count; k++)
            frame->slots[result->slot + k] = reducer_init(&result->reducer);
    execute(program->before_stores, frame);

    struct frame later = *frame;
    execute(program->after_stores, &later);
    for (int slot = program->results[0].slot; slot < MOST_SLOTS; slot++)
        frame->slots[slot] = later.slots[slot];
}
