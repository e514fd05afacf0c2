// Results. Each is joined as a *state*, which is its accumulator or something quicker that stands for it.
#include "kernels/emit/emitter.h"

static const struct type *lane_of(const struct type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

static const struct type *with_lanes(struct emitter *e, const struct type *type, const struct type *lane) {
    if (type->kind != TYPE_VECTOR)
        return lane;
    struct type *vector =
        ARENA_NEW(&e->arena, struct type, TYPE_VECTOR, .element = lane, .count = type->count);
    type_lay_out(vector, NULL);
    return vector;
}

static unsigned classes_in(const struct type *type) {
    unsigned classes = type->element ? classes_in(type->element) : type->class_;
    for (size_t k = 0; type->kind == TYPE_STRUCT && k < type->count; k++)
        classes |= classes_in(type->fields[k].type);
    return classes;
}

// A wide sum, and beside it a narrow one for bytes and flags, which fits four times as many to a vector.
// Every join of two tallies empties the narrow one, and a leaf has too few indices to fill it.
static const struct type *tally_of(struct emitter *e, const struct type *wide) {
    struct field fields[] = {{"wide", wide}, {"narrow", SCALAR_TYPE(I32)}};
    struct type *tally = ARENA_NEW(&e->arena, struct type, TYPE_STRUCT, .count = 2,
                                   .fields = arena_copy(&e->arena, fields, sizeof fields));
    type_lay_out(tally, NULL);
    return tally;
}

// Float extremes become integer keys (see skeletons/context.h), unless one instruction does the job. Logic is
// done on bools.
static void choose_state(struct emitter *e, struct accumulation *accumulation,
                         const struct variable *result) {
    const struct reducer *reducer = accumulation->reducer;
    const struct type *type = reducer->accumulator, *lane = lane_of(type);
    enum op op = reducer->op;
    bool least = op == OP_MIN || op == OP_FMIN, extreme = least || op == OP_MAX || op == OP_FMAX;
    bool logic = op == OP_BOTH || op == OP_EITHER;
    accumulation->state = type;
    accumulation->op = op;
    accumulation->plain = op && !reducer->init && !(op == OP_MUL && classes_in(type) & CLASS_COMPLEX);
    accumulation->exact = op && (extreme || logic || !(classes_in(type) & ~ON_BITS));
    accumulation->sums = op == OP_ADD && !reducer->init && !(classes_in(type) & (ON_BITS | CLASS_HALF));
    bool native = e->target == TARGET_CUDA && lane->size == 4 && !result->rank;
    accumulation->tallies = e->target == TARGET_CPU && result->role == ROLE_REDUCE && !result->rank &&
                            op == OP_ADD && !reducer->init && type->class_ & CLASS_INTEGER && type->size == 8;
    if (accumulation->tallies) {
        accumulation->state = tally_of(e, type);
    } else if (extreme && lane->class_ == CLASS_FLOAT && !native) {
        accumulation->state = with_lanes(e, type, lane->size == 4 ? SCALAR_TYPE(I32) : SCALAR_TYPE(I64));
        accumulation->op = least ? OP_MIN : OP_MAX;
    } else if (logic && lane->kind == TYPE_SCALAR) {
        accumulation->state = with_lanes(e, type, SCALAR_TYPE(BOOL));
        accumulation->op = op == OP_BOTH ? OP_AND : OP_OR;
    }
}

struct translation {
    const struct accumulation *accumulation;
    const char *to, *from;
    bool to_state;
};

static void translate_leaf(struct emitter *e, const struct type *type, const char *path, void *data) {
    const struct translation *translation = data;
    const char *to = text(e, "%s%s", translation->to, path), *from = text(e, "%s%s", translation->from, path);
    const struct type *state = lane_of(translation->accumulation->state);
    enum op op = translation->accumulation->reducer->op;
    if (state->class_ == CLASS_BOOL)
        convert_into(e, translation->to_state ? state : type, to, translation->to_state ? type : state, from);
    else if (translation->to_state)
        line(e, "%s = key_of_%s(%s, %d);", to, type->name, from, op == OP_MAX || op == OP_FMIN);
    else
        line(e, "%s = %s_of_key(%s);", to, type->name, from);
}

// From an accumulator to a state, or back. Gives a place.
static const char *translate(struct emitter *e, const struct accumulation *accumulation, const char *from,
                             bool to_state) {
    const struct type *accumulator = accumulation->reducer->accumulator;
    if (accumulation->state == accumulator)
        return accumulator->kind == TYPE_SCALAR ? hold(e, accumulator, from) : from;
    const char *to = new_place(e, to_state ? accumulation->state : accumulator);
    each_leaf(e, accumulator,
              &(struct leaves){translate_leaf, &(struct translation){accumulation, to, from, to_state}});
    return to;
}

static void define_init(struct emitter *e, const struct accumulation *accumulation) {
    const struct reducer *reducer = accumulation->reducer;
    line(e, "INLINE void %s_init(struct context *c, %s *out) {", accumulation->name,
         type_name(e, accumulation->state));
    if (reducer->init) {
        emit_copy(e, accumulation->state, "*out", emit_call(e, reducer->init, NULL));
    } else if (!reducer->op || reducer->op == OP_ADD) {
        line(e, "CLEAR(*out);");
    } else {
        void *identity = arena_alloc(&e->arena, reducer->accumulator->size);
        operator_identity(reducer->op, reducer->accumulator, identity);
        emit_copy(e, accumulation->state, "*out",
                  translate(e, accumulation, constant(e, reducer->accumulator, identity), true));
    }
    line(e, "}");
}

// `out` may be either operand.
static void define_join(struct emitter *e, const struct accumulation *accumulation) {
    const char *state = type_name(e, accumulation->state), *operands[] = {"(*x)", "(*y)"};
    line(e, "INLINE void %s_join(struct context *c, %s *out, const %s *x, const %s *y) {", accumulation->name,
         state, state, state);
    if (accumulation->tallies)
        line(e, "*out = (%s){(u64)x->f0 + x->f1 + y->f0 + y->f1};", state);
    else if (accumulation->op)
        operate_into(e, accumulation->op, accumulation->state, "(*out)", operands, NULL);
    else
        emit_copy(e, accumulation->state, "*out", emit_call(e, accumulation->reducer->join, operands));
    line(e, "}");
}

static void copy_leaf(struct emitter *e, const struct type *type, const char *path, void *value) {
    line(e, type->class_ == CLASS_BOOL ? "(*out)%s = %s%s != 0;" : "(*out)%s = %s%s;", path, (char *)value,
         path);
}

// Field by field, as a state's padding may hold anything.
static void define_finish(struct emitter *e, const struct accumulation *accumulation) {
    const struct reducer *reducer = accumulation->reducer;
    line(e, "INLINE void %s_finish(struct context *c, %s *out, const %s *state) {", accumulation->name,
         type_name(e, accumulation->type), type_name(e, accumulation->state));
    const char *value =
        accumulation->tallies ? "(u64)state->f0 + state->f1" : translate(e, accumulation, "(*state)", false);
    if (reducer->final)
        value = emit_call(e, reducer->final, &value);
    if (accumulation->type->kind == TYPE_SCALAR || accumulation->type->kind == TYPE_VECTOR) {
        convert_into(e, accumulation->type, "(*out)", reducer->accumulator, value);
    } else {
        line(e, "CLEAR(*out);");
        each_leaf(e, accumulation->type, &(struct leaves){copy_leaf, (void *)value});
    }
    line(e, "}");
}

const struct accumulation *accumulation_of(struct emitter *e, const struct variable *result) {
    const char *key = text(e, "reducer %p", (const void *)result);
    struct accumulation *accumulation = g_hash_table_lookup(e->defined, key);
    if (accumulation)
        return accumulation;
    accumulation = ARENA_NEW(&e->arena, struct accumulation, new_name(e, "r"), result->reducer, result->type);
    g_hash_table_insert(e->defined, (void *)key, accumulation);
    choose_state(e, accumulation, result);

    struct routine routine;
    routine_begin(e, &routine, NULL);
    define_init(e, accumulation);
    define_join(e, accumulation);
    define_finish(e, accumulation);
    routine_end(e);
    if (result->rank)
        emit_merge(e, accumulation);
    return accumulation;
}

static void join_to(struct emitter *e, const struct accumulation *accumulation, const char *place,
                    const char *state) {
    line(e, "%s_join(c, &%s, &%s, &%s);", accumulation->name, place, place, state);
}

static void join_to_bin(struct emitter *e, const struct accumulation *accumulation, int slot,
                        const char *offset, const char *state) {
    const char *bin =
        text(e, "STATES(%s, s%d, %s)[%s]", "c->bins", slot, type_name(e, accumulation->state), offset);
    line(e, e->rehearses ? "if (!c->quiet) {" : "{");
    // An atomic in the loop, even one that never runs, would keep it from vectorizing.
    bool hoisted = e->target == TARGET_CPU && e->routine->hoist;
    if (hoisted)
        g_string_append(e->routine->hoist->checks, "inside &= a->header.geometry.private_bins;\n");
    line(e, "if (!%s) {", hoisted ? "1" : "a->header.geometry.private_bins");
    line(e, "%s_merge(c, &%s, &%s, 0);", accumulation->name, bin, state);
    line(e, "} else {");
    if (e->target == TARGET_CPU)
        join_to(e, accumulation, bin, state);
    else
        line(e, "%s_merge(c, &STATES(on_chip, s%d, %s)[%s], &%s, 1);", accumulation->name, slot,
             type_name(e, accumulation->state), offset, state);
    line(e, "}");
    line(e, "}");
}

static bool keeps_value(const struct type *from, const struct type *to) {
    return from->class_ & ON_BITS && to->size > from->size &&
           (from->class_ != CLASS_SIGNED || to->class_ == CLASS_SIGNED);
}

static void join_to_tally(struct emitter *e, const char *tally, const struct expr *term) {
    const struct function *function = e->routine->function;
    const struct expr *source = term;
    while (source->kind == EXPR_CONVERT && keeps_value(source->operands[0]->type, source->type))
        source = source->operands[0];
    if (source->type->size == 1 && function->kind == FUNCTION_KERNEL && function->summary->bounded)
        line(e, "%s.f1 += %s;", tally, emit_expr(e, source));
    else
        line(e, "%s.f0 += (u64)%s;", tally, emit_expr(e, term));
}

void emit_join(struct emitter *e, const struct expr *join) {
    const struct expr *target = join->operands[0];
    const struct accumulation *accumulation = accumulation_of(e, target->variable);
    const struct home *home = home_of(e, target->variable);
    if (accumulation->tallies) {
        join_to_tally(e, home->place, join->operands[1]);
        return;
    }
    const char *offset = target->variable->rank ? emit_offset(e, target) : NULL;
    const char *state = translate(e, accumulation, emit_expr(e, join->operands[1]), true);
    if (offset)
        join_to_bin(e, accumulation, home->slot, offset, state);
    else
        join_to(e, accumulation, home->place, state);
}

void emit_scan(struct emitter *e, const struct stmt *scan) {
    const struct accumulation *accumulation = accumulation_of(e, scan->result);
    const struct home *home = home_of(e, scan->result);
    join_to(e, accumulation, home->place, translate(e, accumulation, emit_expr(e, scan->expr), true));
    line(e, "if (final) {");
    const char *running = hold(e, accumulation->state, home->running);
    if (scan->inclusive)
        join_to(e, accumulation, running, home->place);
    emit_copy(e, scan->variable->type, home_of(e, scan->variable)->place,
              translate(e, accumulation, running, false));
    line(e, "}");
}

const char *emit_total(struct emitter *e, const struct variable *result) {
    const char *total = new_place(e, result->type);
    line(e, "%s_finish(c, &%s, &%s);", accumulation_of(e, result)->name, total, home_of(e, result)->place);
    return total;
}
