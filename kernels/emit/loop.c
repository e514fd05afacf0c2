// A loop, which is a step's range or a parallel for, as skeletons/README.md describes it.
#include "kernels/emit/emitter.h"

enum {
    LIGHT_COST = 48,  // a body this cheap waits for memory, not arithmetic
    HEAVY_COST = 256, // one this dear keeps a GPU thread busy by itself
};

void loop_begin(struct emitter *e, struct loop *loop, int most_results) {
    e->loop = loop;
    loop->name = new_name(e, "loop");
    loop->sums =
        (struct tuple){text(e, "%s_sum", loop->name), ARENA_ARRAY(&e->arena, struct member, most_results)};
    loop->scans =
        (struct tuple){text(e, "%s_scan", loop->name), ARENA_ARRAY(&e->arena, struct member, most_results)};
}

void house_results(struct emitter *e, const struct tuple *tuple, int member) {
    const struct variable *result = tuple->members[member].result;
    struct home *home = home_of(e, result);
    home->place = text(e, "%s->m%d", result->role == ROLE_SCAN ? "terms" : "sum", member);
    home->running = text(e, "running->m%d", member);
}

static bool is_flag(const struct function *function, const struct expr *term) {
    for (int depth = 0; term && depth < 8 && term->type->class_ & CLASS_INTEGER; depth++)
        term = term->kind == EXPR_CONVERT ? term->operands[0]
               : term->kind == EXPR_VARIABLE && term->variable->role == ROLE_VALUE
                   ? function->summary->history[term->variable->id].definition
                   : NULL;
    return term && term->type->class_ == CLASS_BOOL;
}

void loop_note_scans(struct loop *loop, const struct function *function, const struct stmt *body) {
    for (const struct stmt *stmt = body; stmt; stmt = stmt->next)
        if (stmt->kind == STMT_SCAN)
            loop->counts = loop->scans.count == 1 && stmt->result->reducer->op == OP_ADD &&
                           !stmt->result->reducer->init && stmt->expr->type->class_ & CLASS_INTEGER &&
                           is_flag(function, stmt->expr);
}

static int power_below(double value, int most) {
    int power = 1;
    while (2 * power <= MIN(value, most))
        power *= 2;
    return power;
}

// As many bytes in flight as the registers allow, in packs of 16, without unrolling much code.
static struct shape gpu_shape(const struct loop *loop) {
    double own = (double)loop->own_size, sums = (double)loop->sums.size, scans = (double)loop->scans.size;
    double by_code = 2 * HEAVY_COST / loop->cost; // indices in a thread
    if (!loop->bounded || loop->cost > HEAVY_COST)
        return (struct shape){1, 1};
    // One index to a thread keeps the stores of a compaction side by side.
    if (loop->counts && !loop->nested)
        return (struct shape){1, power_below(MIN(128 / (own + 1) / (sums / 8 + 1), by_code), 16)};

    size_t widest = loop->widest_own ? loop->widest_own : 4, lanes = 16 / MIN(widest & -widest, 16);
    if (loop->nested || (loop->axes > 1 && scans == 0 && !tuple_ordered_size(&loop->sums)) ||
        lanes * widest > 64)
        lanes = 1;
    struct shape shape = {power_below(256 / (own + scans + sums / 2 + 1), (int)lanes)};
    double by_registers = (sums > 0 && scans == 0 ? 128 : 80) / MAX(MAX(own, scans / 2), 1);
    double rows = MIN(MIN(by_registers, by_code) / shape.lanes, 256 / MAX(sums + scans, 1));
    shape.rows = power_below(rows, own > 0 ? 8 : 4);
    return shape;
}

// Columns that fit L1 together, and leaves that end soon enough for a cancel to be seen.
static struct shape cpu_shape(const struct loop *loop) {
    size_t size = tuple_ordered_size(&loop->sums) + tuple_ordered_size(&loop->scans);
    int leaf = size ? power_below(8192.0 / (double)size, 2048) : loop->counts ? 1024 : 4096;
    return (struct shape){.leaf = MAX(64, power_below((1 << 20) / loop->cost, leaf))};
}

static GString *emit_variant(struct emitter *e, struct loop *loop, struct hoist *hoist) {
    struct routine routine;
    routine_begin(e, &routine, NULL);
    routine.hoist = hoist;
    routine.plain = !hoist && !loop->team;
    routine.escape = "done";
    routine.depth = 2;
    loop->emit_body(e, loop);
    e->routine = routine.outer;
    return routine.text;
}

static void emit_body(struct emitter *e, const GString *safe, const GString *checked) {
    line(e,
         "INLINE void L(body)(const struct arguments *a, const L(scope) *s, struct context *c, i64 counter, "
         "int safe, int final, L(item) *item, L(sum) *sum, const L(scan) *running, L(scan) *terms) {");
    line(e, checked ? "if (safe) {" : "{");
    g_string_append(e->routine->text, safe->str);
    if (checked) {
        line(e, "} else {");
        g_string_append(e->routine->text, checked->str);
    }
    line(e, "}");
    line(e, "done:;");
    line(e, "}");
}

static void emit_move(struct emitter *e, struct loop *loop, bool stores) {
    line(e, "INLINE void L(%s)(const struct arguments *a, const L(scope) *s, i64 counter, L(item) *item) {",
         stores ? "store" : "load");
    if (loop->emit_moves)
        loop->emit_moves(e, loop, stores, false);
    line(e, "}");
    if (e->target != TARGET_CUDA)
        return;
    line(e,
         "template <reuse REUSE, int N> INLINE void L(%s_pack)(const struct arguments *a, i64 counter, "
         "L(item) *items) {",
         stores ? "store" : "load");
    if (loop->emit_moves)
        loop->emit_moves(e, loop, stores, true);
    line(e, "}");
}

static size_t scalars_in(const struct type *type) {
    size_t count = type->element ? type->count * scalars_in(type->element) : type->kind == TYPE_SCALAR;
    for (size_t k = 0; type->kind == TYPE_STRUCT && k < type->count; k++)
        count += scalars_in(type->fields[k].type);
    return count;
}

// Each scalar has a register or a column, and its own copy of the tree's code.
bool loop_is_wide(const struct loop *loop) {
    if (loop->sums.size + loop->scans.size > WIDE_SIZE)
        return true;
    size_t scalars = 0;
    for (int k = 0; k < loop->sums.count; k++)
        scalars += scalars_in(loop->sums.members[k].accumulation->state);
    for (int k = 0; k < loop->scans.count; k++)
        scalars += scalars_in(loop->scans.members[k].accumulation->state);
    return scalars > WIDE_SCALARS;
}

static void choose_skeleton(struct emitter *e, struct loop *loop) {
    if (e->recipe->flat && !e->uses_indices)
        loop->axes = 1;
    // A GPU's scan has no bound on its blocks, so they cannot each have frames.
    loop->serial |= loop_is_wide(loop) ||
                    (e->target == TARGET_CUDA && !loop->nested && loop->scans.count && e->layout->frame_size);
    // An exact scan that runs along in its loop is quicker than the tree, but keeps the loop from
    // vectorizing.
    loop->scans.ordered = tuple_ordered_size(&loop->scans) || loop->cost > LIGHT_COST;
    loop->shape = e->target == TARGET_CPU ? cpu_shape(loop) : gpu_shape(loop);
    if (!loop->serial)
        e->layout->exchange_size =
            MAX(e->layout->exchange_size, MOST_TEAM_THREADS / 32 * MAX(loop->sums.size, loop->scans.size));
}

// The loop's L stays defined, for a step's entry points.
void loop_emit(struct emitter *e, struct loop *loop) {
    g_ptr_array_set_size(e->accesses, 0);
    e->dependent = e->recipe->aliased;
    g_autoptr(GString) checks = g_string_new(NULL);
    g_autoptr(GString) safe =
        emit_variant(e, loop, loop->team ? NULL : &(struct hoist){.checks = checks, .value = "counter"});
    g_autoptr(GString) checked = checks->len ? emit_variant(e, loop, NULL) : NULL;
    choose_skeleton(e, loop);

    struct routine routine;
    routine_begin(e, &routine, NULL);
    line(e, "#undef L\n#define L(name) %s_##name", loop->name);
    line(e, "#undef INDEPENDENT\n#define INDEPENDENT %s", e->dependent ? "" : "_Pragma(\"GCC ivdep\")");
    line(e,
         "enum { L(counts) = %d, L(axes) = %d, L(is_team) = %d, L(lanes) = %d, L(rows) = %d, L(leaf) = %d };",
         loop->counts, loop->axes, loop->team, loop->shape.lanes, loop->shape.rows, loop->shape.leaf);
    line(e, "typedef struct { i64 first, count, outer[2]; %s} L(scope);", loop->scope);
    line(e, "typedef struct { u8 staging; %s} L(item);", loop->item);
    emit_tuple(e, &loop->sums, loop->serial ? 0 : loop->shape.leaf);
    emit_tuple(e, &loop->scans, loop->serial ? 0 : loop->shape.leaf);
    emit_move(e, loop, false);
    emit_move(e, loop, true);
    line(e, "INLINE int L(inside)(const struct arguments *a, const L(scope) *s, i64 first, i64 last) {");
    line(e, "int inside = 1;\n%s  return inside;", checks->str);
    line(e, "}");
    emit_body(e, safe, checked);
    if (e->target == TARGET_CPU)
        emit_leaf_lists(e, loop);
    paste(e, routine.text,
          loop->serial              ? "serial_loop.h"
          : e->target == TARGET_CPU ? "cpu/loop.h"
                                    : "cuda/loop.h");
    routine_end(e);
}
