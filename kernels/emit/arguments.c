// A step's one argument: the header, then a member for each slot and for each shared array.
#include "kernels/emit/emitter.h"

enum {
    SMALL_VALUE_SIZE = 256,
    SMALL_VALUES_SIZE = 768,
};

// One of the parameters in a slot; they all have its type and rank.
const struct variable *slot_variable(const struct recipe *recipe, int slot) {
    for (const struct stage *stage = recipe->stages; stage < recipe->stages + recipe->stage_count; stage++)
        for (int id = stage->kernel->axes; id < stage->kernel->parameter_count; id++)
            if (stage->slots[id] == slot)
                return stage->kernel->variables[id];
    return NULL;
}

static size_t add_member(struct emitter *e, const char *declaration, size_t size) {
    line(e, "%s MEMBER;", declaration);
    size_t at = e->layout->packed_size;
    e->layout->packed_size += round_up(size, 8);
    return at;
}

static void lay_out_slot(struct emitter *e, int number, size_t *small_values) {
    struct layout *layout = e->layout;
    const struct variable *variable = slot_variable(e->recipe, number);
    if (!variable)
        return;
    size_t size = variable->type->size;
    const char *type = type_name(e, variable->type);
    struct slot_layout *slot = &layout->slots[number];
    *slot = (struct slot_layout){.rank = variable->rank, .size = size};
    if (variable->rank) {
        slot->passing = variable->reducer ? PASS_BINS : PASS_VIEW;
        slot->at = add_member(e, text(e, "%s s%d", view_name(e, variable->type, variable->rank), number),
                              (1 + variable->rank) * sizeof(int64_t));
        if (variable->reducer)
            add_member(e, text(e, "struct region s%d_states", number), sizeof(struct region));
        return;
    }
    slot->has_result = variable->reducer || variable->out;
    if (slot->has_result) {
        slot->result_at = layout->results_size;
        layout->results_size += round_up(size, 8);
    }
    if (variable->reducer)
        return;
    if (size <= SMALL_VALUE_SIZE && (*small_values += size) <= SMALL_VALUES_SIZE) {
        slot->passing = PASS_VALUE;
        slot->at = add_member(e, text(e, "%s s%d", type, number), size);
        return;
    }
    slot->passing = PASS_LARGE_VALUE;
    slot->at = add_member(e, text(e, "%s *s%d", type, number), sizeof(void *));
    slot->value_at = layout->values_size;
    layout->values_size += round_up(size, 16);
}

static bool is_shared(const struct function *kernel, int id) {
    return id >= kernel->parameter_count && kernel->variables[id]->rank;
}

void lay_out_arguments(struct emitter *e) {
    struct layout *layout = e->layout;
    struct routine routine;
    routine_begin(e, &routine, NULL);
    line(e, "struct arguments {");
    add_member(e, "struct header header", sizeof(struct header));
    size_t small_values = 0;
    for (int slot = 0; slot < e->recipe->slot_count; slot++)
        lay_out_slot(e, slot, &small_values);

    const struct function *kernel = e->recipe->stages[0].kernel;
    for (int id = 0; id < kernel->variable_count; id++) {
        if (!is_shared(kernel, id))
            continue;
        int rank = kernel->variables[id]->rank;
        struct shared_layout shared = {id,
                                       add_member(e, text(e, "struct { i64 at, n[%d]; } shared%d", rank, id),
                                                  (1 + rank) * sizeof(int64_t))};
        g_array_append_val(layout->shared, shared);
    }
    line(e, "};");
    routine_end(e);
    if (layout->packed_size > MAX_PACKED)
        error_set(e->error, PP_ELIMIT,
                  "kernel %s has too many arrays: describing them takes more than %d bytes", e->kernel,
                  MAX_PACKED);
}

static void house_array(struct emitter *e, const struct variable *array, int slot) {
    struct home *home = home_of(e, array);
    *home = (struct home){.at = text(e, "a->s%d.at", slot), .n = text(e, "a->s%d.n", slot), .slot = slot};
    if (!e->recipe->slots[slot].own) {
        home->read_only = array->constant;
        return;
    }
    home->element = text(e, "item->s%d", slot);
    // Another parameter in the slot may write the element, and this one must not see that.
    if (array->constant && e->routine->function->summary->usage[array->id].reads)
        home->element = hold(e, array->type, home->element);
}

void house_arguments(struct emitter *e, const struct stage *stage) {
    const struct function *kernel = stage->kernel;
    for (int id = 0; id < kernel->variable_count; id++) {
        const struct variable *variable = kernel->variables[id];
        struct home *home = home_of(e, variable);
        if (is_shared(kernel, id)) {
            home->at = text(e, "((%s *)(c->shared + a->shared%d.at))", type_name(e, variable->type), id);
            home->n = text(e, "a->shared%d.n", id);
        } else if (id >= kernel->parameter_count) {
            continue;
        } else if (id < kernel->axes) {
            home->place = id == kernel->axes - 1 ? "counter" : text(e, "s->outer[%d]", id);
        } else if (variable->rank) {
            house_array(e, variable, stage->slots[id]);
        } else if (!variable->reducer) {
            bool large = e->layout->slots[stage->slots[id]].passing == PASS_LARGE_VALUE;
            const char *value = text(e, large ? "(*a->s%d)" : "a->s%d", stage->slots[id]);
            house_parameter(e, variable, value);
            home->argument = home->place == value;
        }
    }
}

void emit_outs(struct emitter *e, const struct stage *stage) {
    for (int id = stage->kernel->axes; id < stage->kernel->parameter_count; id++) {
        const struct variable *variable = stage->kernel->variables[id];
        if (!variable->out || variable->rank || variable->reducer)
            continue;
        const char *result = text(e, "*(%s *)(c->header->results + %zu)", type_name(e, variable->type),
                                  e->layout->slots[stage->slots[id]].result_at);
        emit_copy(e, variable->type, result, home_of(e, variable)->place);
    }
}
