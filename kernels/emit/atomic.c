// Atomics: the device's own instruction where it has one, and otherwise a compare-and-swap loop.
#include "kernels/emit/emitter.h"

#include <string.h>

// Each gives the old value of `*place`.
static const struct native {
    enum op op;
    const char *cpu, *cuda; // for integers of every size, and of 32 and 64 bits
} natives[] = {
    {OP_ADD, "__atomic_fetch_add(place, b, __ATOMIC_RELAXED)", "atomicAdd((U *)place, (U)b)"},
    {OP_SUB, "__atomic_fetch_sub(place, b, __ATOMIC_RELAXED)", "atomicAdd((U *)place, 0 - (U)b)"},
    {OP_AND, "__atomic_fetch_and(place, b, __ATOMIC_RELAXED)", "atomicAnd((U *)place, (U)b)"},
    {OP_OR, "__atomic_fetch_or(place, b, __ATOMIC_RELAXED)", "atomicOr((U *)place, (U)b)"},
    {OP_XOR, "__atomic_fetch_xor(place, b, __ATOMIC_RELAXED)", "atomicXor((U *)place, (U)b)"},
    {OP_MIN, NULL, "atomicMin(place, b)"},
    {OP_MAX, NULL, "atomicMax(place, b)"},
    {OP_NONE, "__atomic_exchange_n(place, b, __ATOMIC_RELAXED)", "atomicExch((U *)place, (U)b)"},
};

static void emit_native(struct emitter *e, enum op op, const struct type *type) {
    for (size_t k = 0; k < G_N_ELEMENTS(natives) && type->class_ & CLASS_INTEGER; k++) {
        const char *call = e->target == TARGET_CPU ? natives[k].cpu
                           : type->size >= 4       ? natives[k].cuda
                                                   : NULL;
        if (natives[k].op == op && call)
            line(e, "return %s;", call);
    }
    // The instruction flushes subnormal floats to zero, which cannot matter beside an operand this large.
    if (e->target == TARGET_CUDA && type->class_ == CLASS_FLOAT && (op == OP_ADD || op == OP_SUB))
        line(e, "if (abs_%s(b) >= 0x1p-100f) return atomicAdd(place, %sb);", type->name,
             op == OP_SUB ? "-" : "");
}

// A function (place, b, desired) for one scalar. Without `op`, the number of operands says what it does.
static const char *atomic_function(struct emitter *e, enum op op, int operands, const struct type *type) {
    const char *name =
        text(e, "atomic_%s%d_%s", op ? operators[op].name : "move", operands, scalar_name(type));
    if (!g_hash_table_add(e->defined, (void *)name))
        return name;
    e->uses_atomics = true;
    const char *T = scalar_name(type), *pair[] = {"old.value", "b"};
    struct routine routine;
    routine_begin(e, &routine, NULL);
    line(e, "INLINE %s %s(%s *place, %s b, %s desired) {", T, name, T, T, T);
    line(e, "typedef u%zu U;", 8 * type->size);
    if (operands == 2)
        emit_native(e, op, type);
    line(e, "union { U bits; %s value; } old, next, expected;", T);
    line(e, "expected.value = b;");
    line(e, "ATOMIC_UPDATE(%s);",
         op              ? text(e, "next.value = %s", scalar_operation(e, op, type, pair))
         : operands == 1 ? "next = old"
         : operands == 2 ? "next.value = b"
                         : "next = old; if (old.bits == expected.bits) next.value = desired");
    line(e, "return old.value;");
    line(e, "}");
    routine_end(e);
    return name;
}

struct atomic {
    enum op op;
    int count;
    const char *operands[3], *old;
    const struct location *divisions;
};

static void atomic_leaf(struct emitter *e, const struct type *type, const char *path, void *data) {
    const struct atomic *atomic = data;
    const char *operands[3];
    for (int k = 0; k < 3; k++)
        operands[k] = k < atomic->count ? text(e, "%s%s", atomic->operands[k], path) : "0";
    if (atomic->divisions)
        operands[1] = checked_divisor(e, type, operands[1], *atomic->divisions);
    line(e, type->class_ == CLASS_BOOL ? "%s%s = %s(&%s, %s, %s) != 0;" : "%s%s = %s(&%s, %s, %s);",
         atomic->old, path, atomic_function(e, atomic->op, atomic->count, type), operands[0], operands[1],
         operands[2]);
}

const char *emit_atomic(struct emitter *e, const struct expr *expr) {
    const struct type *type = expr->operands[0]->type;
    struct atomic atomic = {expr->op,
                            expr->count,
                            {emit_place(e, expr->operands[0])},
                            .divisions = may_divide_by_zero(expr) ? &expr->at : NULL};
    for (int k = 1; k < expr->count; k++)
        atomic.operands[k] = emit_expr(e, expr->operands[k]);
    atomic.old = new_place(e, type);
    each_leaf(e, type, &(struct leaves){atomic_leaf, &atomic, .splits_complex = true});
    if (!expr->op || expr->gives_old)
        return atomic.old;
    const char *value = new_place(e, type);
    operate_into(e, expr->op, type, value, (const char *[]){atomic.old, atomic.operands[1]},
                 atomic.divisions);
    return value;
}

static void merge_leaf(struct emitter *e, const struct type *type, const char *path, void *op) {
    const char *amount = hold(e, type, text(e, "(*state)%s", path));
    if (e->target == TARGET_CUDA && *(enum op *)op == OP_ADD && type->class_ == CLASS_FLOAT)
        line(e, "if (!left_to_first_lane(&(*bin)%s, &%s))", path, amount);
    if (e->target == TARGET_CUDA && *(enum op *)op == OP_ADD && type->class_ & CLASS_INTEGER &&
        type->size == 8)
        line(e, "if (is_on_chip) add_on_chip((u64 *)&(*bin)%s, %s); else", path, amount);
    line(e, "%s(&(*bin)%s, %s, 0);", atomic_function(e, *(enum op *)op, 2, type), path, amount);
}

// NAME_merge joins a state to a bin that others join to at the same time.
void emit_merge(struct emitter *e, const struct accumulation *accumulation) {
    const char *name = accumulation->name, *state = type_name(e, accumulation->state);
    enum op op = accumulation->op;
    size_t size = accumulation->state->size;
    e->uses_atomics = true;
    struct routine routine;
    routine_begin(e, &routine, NULL);
    line(e, "INLINE void %s_merge(struct context *c, %s *bin, const %s *state, int is_on_chip) {", name,
         state, state);
    if (op && (op != OP_MUL || accumulation->exact)) {
        each_leaf(e, accumulation->state, &(struct leaves){merge_leaf, &op, .splits_complex = true});
    } else if (size <= 8 && (size & (size - 1)) == 0) {
        line(e, "typedef u%zu U;", 8 * size);
        line(e, "union { U bits; %s value; } old, next;", state);
        line(e, "%s *place = bin;", state);
        line(e, "ATOMIC_UPDATE(next = old; %s_join(c, &next.value, &old.value, state));", name);
    } else {
        e->layout->locks = true;
        line(e, "u32 *held = lock(c->header, bin);");
        line(e, "%s_join(c, bin, bin, state);", name);
        line(e, "unlock(held);");
    }
    line(e, "}");
    routine_end(e);
}
