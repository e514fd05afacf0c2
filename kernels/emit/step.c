// From a recipe to source: the stages become the body of one loop, and a skeleton gives it entry points.
#include "kernels/emit/emitter.h"

#define EACH_STAGE(stage, recipe)                                                                        \
    for (const struct stage *stage = (recipe)->stages; stage < (recipe)->stages + (recipe)->stage_count; \
         stage++)

const char *const *target_flags(enum target target) {
    static const char *const cpu[] = {
        "-std=gnu17",           "-w",
        "-ffp-contract=off",    "-fno-math-errno",
        "-fno-trapping-math",   "-fno-strict-aliasing",
        "-fno-stack-protector", NULL,
    };
    static const char *const cuda[] = {"--std=c++17", "-w", "--fmad=false", NULL};
    return target == TARGET_CPU ? cpu : cuda;
}

// Functions are written anew for each stage, so that their faults name it.
static void begin_stage(struct emitter *e, const struct stage *stage) {
    if (e->kernel != stage->kernel->name)
        g_hash_table_remove_all(e->callees);
    e->kernel = stage->kernel->name;
}

static void house_stage_results(struct emitter *e, const struct tuple *tuple, const struct stage *stage) {
    for (int k = 0; k < tuple->count; k++) {
        const struct member *member = &tuple->members[k];
        int id = member->result->id;
        if (id < stage->kernel->parameter_count && stage->kernel->variables[id] == member->result &&
            stage->slots[id] == member->slot)
            house_results(e, tuple, k);
    }
}

static void note_position(struct emitter *e, int axes) {
    e->uses_indices = true;
    line(e, "c->position = 0;");
    for (int axis = 0; axis < axes; axis++)
        line(e, "c->position = c->position * a->header.extent[%d] + (%s - a->header.lo[%d]);", axis,
             axis == axes - 1 ? "counter" : text(e, "s->outer[%d]", axis), axis);
}

static void emit_stages(struct emitter *e, struct loop *loop) {
    struct routine *routine = e->routine;
    if (e->prints)
        note_position(e, loop->axes);
    EACH_STAGE (stage, e->recipe) {
        const struct function *kernel = routine->function = stage->kernel;
        begin_stage(e, stage);
        routine->homes = ARENA_ARRAY(&e->arena, struct home, kernel->variable_count);
        routine->leave = new_name(e, "return");
        if (routine->hoist)
            routine->hoist->counter = kernel->axes ? kernel->variables[kernel->axes - 1] : NULL;
        line(e, "{");
        house_arguments(e, stage);
        house_stage_results(e, &loop->sums, stage);
        house_stage_results(e, &loop->scans, stage);
        house_locals(e, kernel->body);
        (loop->team ? emit_team : emit_stmts)(e, kernel->body);
        line(e, "%s:;", routine->leave);
        emit_outs(e, stage);
        line(e, "}");
    }
}

static void emit_moves(struct emitter *e, struct loop *loop, bool stores, bool packs) {
    for (int slot = 0; slot < e->recipe->slot_count; slot++) {
        const struct slot *use = &e->recipe->slots[slot];
        const char *offset = loop->axes == 1 ? "counter" : "s->outer[0]";
        for (int axis = 1; axis < loop->axes; axis++)
            offset = text(e, "(%s) * a->s%d.n[%d] + %s", offset, slot, axis,
                          axis == loop->axes - 1 ? "counter" : "s->outer[1]");
        if (!use->own || (stores && !use->store))
            continue;
        if (!stores && !use->load)
            line(e, packs ? "UNROLL for (int k = 0; k < N; k++) CLEAR(items[k].s%d);" : "CLEAR(item->s%d);",
                 slot);
        else if (packs)
            line(e, stores ? "STORE_PACK(s%d)" : "LOAD_PACK(s%d)", slot);
        else if (stores)
            line(e, "a->s%d.at[%s] = item->s%d;", slot, offset, slot);
        else
            line(e, "item->s%d = a->s%d.at[%s];", slot, slot, offset);
    }
}

static void add_stage(struct emitter *e, struct loop *loop, const struct stage *stage) {
    const struct function *kernel = stage->kernel;
    begin_stage(e, stage);
    loop->cost += kernel->summary->cost;
    loop->bounded &= kernel->summary->bounded;
    e->prints |= kernel->summary->prints;
    e->rehearses |= kernel->summary->scans;
    for (int id = kernel->axes; id < kernel->parameter_count; id++) {
        const struct variable *variable = kernel->variables[id];
        if (variable->reducer && !variable->rank)
            tuple_add(e, variable->role == ROLE_SCAN ? &loop->scans : &loop->sums, variable,
                      stage->slots[id]);
    }
    loop_note_scans(loop, kernel, kernel->body);
}

static void add_slots(struct emitter *e, struct loop *loop) {
    g_autoptr(GString) members = g_string_new(NULL);
    for (int slot = 0; slot < e->recipe->slot_count; slot++) {
        const struct slot *use = &e->recipe->slots[slot];
        size_t size = e->layout->slots[slot].size;
        if (use->own)
            g_string_append_printf(members, "%s s%d; ", type_name(e, slot_variable(e->recipe, slot)->type),
                                   slot);
        if (use->own && (use->load || use->store))
            loop->widest_own = MAX(loop->widest_own, size);
        if (use->own && use->load)
            loop->own_size += size;
        if (e->layout->slots[slot].passing == PASS_VIEW && (!use->own || use->load))
            e->layout->index_size += size;
    }
    loop->item = text(e, "%s", members->str);
}

// Lists the array results for skeletons/bins.h, if there are any.
static bool emit_bins(struct emitter *e) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int slot = 0; slot < e->recipe->slot_count; slot++) {
        if (e->layout->slots[slot].passing != PASS_BINS)
            continue;
        const struct accumulation *accumulation = accumulation_of(e, slot_variable(e->recipe, slot));
        e->layout->float_bins |= accumulation->sums;
        e->layout->slots[slot].state_size = accumulation->state->size;
        g_string_append_printf(rows, " X(s%d, %s, %s)", slot, accumulation->name,
                               type_name(e, accumulation->state));
    }
    if (!rows->len)
        return false;
    g_string_append_printf(e->definitions, "#define BINS(X)%s\n", rows->str);
    paste(e, e->definitions, "bins.h");
    return true;
}

static void emit_entries(struct emitter *e, const struct loop *loop, struct code *code) {
    bool bins = emit_bins(e), sums = loop->sums.count, scans = loop->scans.count;
    g_string_append_printf(e->definitions, "#define STEP_SUMS %d\n#define STEP_SCANS %d\n", sums, scans);
    paste(e, e->definitions,
          loop->serial              ? "serial_step.h"
          : e->target == TARGET_CPU ? "cpu/step.h"
          : scans                   ? "cuda/scan.h"
                                    : "cuda/step.h");

#define ENTRY_NAME(id, name) name,
    static const char *const names[] = {ENTRIES(ENTRY_NAME)};
    const bool present[] = {
        [ENTRY_OPEN_BINS] = bins,
        [ENTRY_REHEARSE] = loop->serial && scans,
        [ENTRY_LINK] = loop->serial && scans,
        [ENTRY_RUN] = true,
        [ENTRY_TOTAL] = loop->serial && sums,
        [ENTRY_CLOSE_BINS] = bins,
    };
    const char **entries = ARENA_ARRAY(&e->layout->arena, const char *, ENTRY_COUNT);
    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++) {
        e->layout->entries[entry] = present[entry] ? code->entry_count : -1;
        if (present[entry])
            entries[code->entry_count++] = names[entry];
    }
    code->entries = entries;
}

static void describe_loop(struct emitter *e, const struct loop *loop) {
    struct layout *layout = e->layout;
    layout->sum_size = loop->sums.size;
    layout->scan_size = loop->scans.size;
    layout->cost = loop->cost;
    layout->shape = loop->shape;
    layout->axes = loop->axes;
    layout->serial = loop->serial;
    layout->team = loop->team;
    layout->bounded = loop->bounded;
    for (int slot = 0; slot < e->recipe->slot_count; slot++) {
        size_t pack = layout->slots[slot].size * loop->shape.lanes;
        layout->slots[slot].pack_size = e->recipe->slots[slot].own ? MIN(pack & -pack, 16) : 0;
    }
}

// What the definitions need comes before them, and is known only after.
static GString *assemble(struct emitter *e) {
    GString *source = g_string_new(NULL);
    g_string_append_printf(source, "#define EXCHANGE_SIZE %zu\n", e->layout->exchange_size);
    paste(e, source, e->target == TARGET_CPU ? "cpu/target.h" : "cuda/target.h");
    paste(e, source, "context.h");
    paste(e, source, "convert.h");
    if (e->uses_math)
        paste(e, source, "math/math.h");
    if (e->uses_complex)
        paste(e, source, "complex.h");
    if (e->uses_atomics)
        paste(e, source, "atomic.h");
    if (e->target == TARGET_CUDA)
        paste(e, source, "cuda/warp.h");
    g_string_append_printf(source, "\n// ---- the step\n%s%s", e->types->str, e->definitions->str);
    return source;
}

static void emit_code(struct emitter *e, struct code *code) {
    const struct function *first = e->recipe->stages[0].kernel;
    struct loop loop = {.scope = "",
                        .emit_body = emit_stages,
                        .emit_moves = emit_moves,
                        .axes = MAX(first->axes, 1),
                        .bounded = true,
                        .team = first->kind == FUNCTION_TEAM,
                        .serial = first->kind != FUNCTION_KERNEL};
    e->kernel = first->name;
    lay_out_arguments(e);
    loop_begin(e, &loop, MAX_SLOTS);
    EACH_STAGE (stage, e->recipe)
        add_stage(e, &loop, stage);
    add_slots(e, &loop);
    loop_emit(e, &loop);
    emit_entries(e, &loop, code);
    describe_loop(e, &loop);

    GString *source = assemble(e);
    code->source_size = source->len;
    code->source = g_string_free(source, false);
    code->results_size = e->layout->results_size;
    code->prints = e->prints;
}

int emit_step(const struct recipe *recipe, enum target target, struct code **result, struct error *error) {
    struct layout *layout = g_new0(struct layout, 1);
    layout->shared = g_array_new(false, false, sizeof(struct shared_layout));
    layout->sites = g_array_new(false, false, sizeof(struct site));
    layout->exchange_size = 16;
    struct code *code = g_new(struct code, 1);
    *code = (struct code){.target = target, .layout = layout};

    SCOPED_ERROR failure = {0};
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GString) definitions = g_string_new(NULL);
    g_autoptr(GHashTable) type_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pasted = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    struct emitter e = {.target = target,
                        .recipe = recipe,
                        .layout = layout,
                        .error = &failure,
                        .types = types,
                        .definitions = definitions,
                        .type_names = type_names,
                        .defined = defined,
                        .callees = callees,
                        .labels = labels,
                        .pasted = pasted,
                        .accesses = accesses};
    emit_code(&e, code);
    too_large(&e);
    arena_done(&e.arena);
    if (failure.code) {
        code_free(code);
        return error_set(error, failure.code, "%s", failure.message);
    }
    *result = code;
    return 0;
}

void code_free(struct code *code) {
    if (!code)
        return;
    g_array_unref(code->layout->shared);
    g_array_unref(code->layout->sites);
    arena_done(&code->layout->arena);
    g_free(code->layout);
    g_free(code->source);
    g_free(code);
}
