// What a loop on the CPU does to whole arrays, a leaf at a time: it fetches inputs ahead, streams outputs
// past the cache, and stages what a compaction keeps. See skeletons/cpu/loop.h.
#include "kernels/emit/emitter.h"

struct census {
    const struct variable *array;
    int mentions;
};

static bool count_mention(const struct expr *expr, void *data) {
    struct census *census = data;
    census->mentions += expr->variable == census->array;
    return true;
}

// A staged store happens late, so nothing else in the step may reach its array.
static bool is_mentioned_once(const struct recipe *recipe, int slot) {
    struct census census = {0};
    for (const struct stage *stage = recipe->stages; stage < recipe->stages + recipe->stage_count; stage++)
        for (int id = stage->kernel->axes; id < stage->kernel->parameter_count; id++) {
            census.array = stage->kernel->variables[id];
            if (stage->slots[id] == slot)
                walk_stmts(stage->kernel->body, &(struct visitor){.expr = count_mention, .data = &census});
        }
    return census.mentions == 1 && !recipe->aliased;
}

static bool can_stage(struct emitter *e, const struct expr *place) {
    const struct loop *loop = e->loop;
    return e->routine->function->kind == FUNCTION_KERNEL && e->routine->hoist && loop->counts &&
           !loop_is_wide(loop) && place->type->class_ & ~CLASS_COMPLEX &&
           place->operands[0]->kind != EXPR_OPERATE &&
           is_mentioned_once(e->recipe, home_of(e, place->variable)->slot);
}

// The subscript is compared with the scan's running count at run time. Where they are one value the compiler
// sees that, and is left with a loop that vectorizes.
bool emit_staged(struct emitter *e, const struct stmt *store) {
    const struct expr *place = store->expr->operands[0];
    if (!can_stage(e, place))
        return false;
    int slot = home_of(e, place->variable)->slot;
    const char *type = type_name(e, place->type), *kept = e->routine->guard;
    if (!e->loop->staged[slot]) {
        e->loop->staged[slot] = new_site(e, place->at, (struct site){.subject = place->variable->name});
        e->loop->item = text(e, "%sb8 s%d_kept; %s s%d; ", e->loop->item, slot, type, slot);
    }
    line(e, "if (item->staging && %s == running->m0) {", emit_expr(e, place->operands[0]));
    line(e, "item->s%d = %s ? %s : item->s%d;", slot, kept, emit_expr(e, store->expr->operands[1]), slot);
    line(e, "item->s%d_kept |= %s;", slot, kept);
    line(e, "} else {");
    emit_stmt(e, store);
    line(e, "}");
    return true;
}

enum { MOST_BLOCKED_COST = 32, WIDEST_BLOCKED = 8 };

// The type of the loop's only result, if skeletons/cpu/blocks.h suits it.
static const struct type *summed_type(const struct loop *loop) {
    const struct tuple *tuple = loop->sums.count ? &loop->sums : &loop->scans;
    if (loop->sums.count + loop->scans.count != 1 || loop->nested || loop->axes > 1 || !loop->bounded ||
        loop->cost > MOST_BLOCKED_COST || loop->widest_own > WIDEST_BLOCKED)
        return NULL;
    const struct accumulation *accumulation = tuple->members[0].accumulation;
    return accumulation->sums && accumulation->state->class_ == CLASS_FLOAT ? accumulation->state : NULL;
}

void emit_leaf_lists(struct emitter *e, const struct loop *loop) {
    const char *inputs = "", *outputs = "", *staged = "";
    for (int slot = 0; slot < e->recipe->slot_count && !loop->nested; slot++) {
        const struct slot *use = &e->recipe->slots[slot];
        if (use->own && use->load)
            inputs = text(e, "%s X(s%d)", inputs, slot);
        else if (use->own && use->store)
            outputs = text(e, "%s X(s%d)", outputs, slot);
        else if (loop->staged[slot])
            staged = text(e, "%s X(s%d, %d)", staged, slot, loop->staged[slot]);
    }
    line(e, "#undef INPUTS\n#define INPUTS(X)%s", inputs);
    line(e, "#undef OUTPUTS\n#define OUTPUTS(X)%s", outputs);
    line(e, "#undef STAGED\n#define STAGED(X)%s", staged);
    if (summed_type(loop))
        line(e, "#define SUMMED %s", summed_type(loop)->name);
}
