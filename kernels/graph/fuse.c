#include "kernels/graph/fuse.h"

#include "kernels/ir/summary.h"

enum {
    MAX_FUSED_SIZE = 10000, // operations; more would cost the compiler more than it saves
    // Each count of a loop's turns in one step is compiled anew. That pays only for light work on large
    // arrays.
    UNROLLED_INDICES = 1 << 22,
    UNROLLED_COST = 16,
};

const char *separation_text(enum separation separation) {
#define SEPARATION_TEXT(id, text) text,
    static const char *const texts[] = {SEPARATIONS(SEPARATION_TEXT)};
#undef SEPARATION_TEXT
    return texts[separation];
}

// A group, and how it stands to the issues before its members.
struct cluster {
    struct group group;
    const struct issue *first;
    uint64_t related;  // they overlap it, if only to read
    uint64_t follows;  // they must come first
    uint64_t crossing; // and not just index to index
    uint64_t needs;
    int operands, size;
    bool fusable, scans, prints;
};

struct use {
    const struct storage *storage;
    size_t lo, hi;
    const struct operand *operand;
    uint64_t issue; // as a bit
};

// The arrays that a window's issues have touched so far, side by side for a quick search.
struct uses {
    struct use *list;
    int count;
};

static void relate(struct cluster *cluster, const struct operand *operand, const struct uses *uses) {
    const struct storage *storage = operand->array.storage;
    size_t lo = operand->touch.lo, hi = operand->touch.hi;
    for (const struct use *use = uses->list; use < uses->list + uses->count; use++) {
        if (use->hi <= lo || hi <= use->lo || use->storage != storage)
            continue;
        const struct operand *earlier = use->operand;
        cluster->related |= use->issue;
        if (!earlier->touch.writes && !operand->touch.writes)
            continue;
        cluster->follows |= use->issue;
        if (!earlier->own || !operand->own || !same_array(&earlier->array, &operand->array))
            cluster->crossing |= use->issue;
    }
}

static void cluster_init(struct cluster *cluster, const struct issue *issue, uint64_t bit,
                         struct uses *uses) {
    const struct function *kernel = issue->kernel;
    *cluster = (struct cluster){{bit},
                                issue,
                                .related = issue->needs,
                                .follows = issue->needs,
                                .needs = issue->needs,
                                .operands = issue->count,
                                .size = kernel ? kernel->summary->size : 0,
                                .fusable = kernel && kernel->kind == FUNCTION_KERNEL,
                                .scans = kernel && kernel->summary->scans,
                                .prints = kernel && kernel->summary->prints};
    struct uses earlier = *uses;
    for (const struct operand *operand = issue->operands; operand < issue->operands + issue->count;
         operand++) {
        if (!is_touched(&operand->touch))
            continue;
        relate(cluster, operand, &earlier);
        uses->list[uses->count++] =
            (struct use){operand->array.storage, operand->touch.lo, operand->touch.hi, operand, bit};
    }
}

// Stages run in the order of their launches, so the members of two groups may interleave.
static bool writes_before_scan(struct issue *const *window, uint64_t members) {
    FOR_EACH_BIT (k, members) {
        if (window[k]->kernel->summary->scans)
            break;
        for (int j = 0; j < window[k]->count; j++)
            if (window[k]->operands[j].touch.writes && !window[k]->operands[j].own)
                return true;
    }
    return false;
}

static bool unrolls_in_vain(struct issue *const *window, uint64_t first, uint64_t second) {
    FOR_EACH_BIT (k, second) {
        const struct issue *issue = window[k];
        if (range_volume(&issue->range) >= UNROLLED_INDICES && issue->kernel->summary->cost <= UNROLLED_COST)
            continue;
        FOR_EACH_BIT (j, first) {
            if (window[j]->origin == issue->origin)
                return true;
        }
    }
    return false;
}

// APART_UNRELATED if nothing stands in the way.
static enum separation obstacle(struct issue *const *window, const struct cluster *a,
                                const struct cluster *b) {
    uint64_t members = a->group.members | b->group.members;
    if (!a->fusable || !b->fusable)
        return APART_KIND;
    if (b->needs & a->group.members)
        return APART_RESULT;
    if (a->first->kernel->axes != b->first->kernel->axes ||
        memcmp(&a->first->range, &b->first->range, sizeof(struct range)) != 0)
        return APART_RANGE;
    if (b->crossing & a->group.members)
        return APART_CROSSING;
    if (a->scans && b->scans)
        return APART_SCANS;
    if (a->prints || b->prints)
        return APART_PRINTS;
    if (__builtin_popcountll(members) > MAX_STAGES || a->operands + b->operands > MAX_SLOTS ||
        a->size + b->size > MAX_FUSED_SIZE)
        return APART_SIZE;
    // It could loop for ever on one index before an earlier stage has faulted on another.
    if (b->first->kernel->summary->uncounted)
        return APART_ENDLESS;
    if (unrolls_in_vain(window, a->group.members, b->group.members))
        return APART_TURNS;
    if ((a->scans || b->scans) && writes_before_scan(window, members))
        return APART_EARLY_WRITE;
    return APART_UNRELATED;
}

static void absorb(struct cluster *a, const struct cluster *b) {
    a->group.members |= b->group.members;
    a->related |= b->related;
    a->follows |= b->follows;
    a->crossing |= b->crossing;
    a->needs |= b->needs;
    a->operands += b->operands;
    a->size += b->size;
    a->scans |= b->scans;
}

// The nearest earlier cluster that the one at `at` can join, or -1.
static int find_host(struct issue *const *window, struct cluster *clusters, int at, bool enabled) {
    struct cluster *guest = &clusters[at];
    guest->group.why = APART_UNRELATED;
    for (int k = at - 1; k >= 0 && guest->related & ~guest->group.members; k--) {
        uint64_t related = guest->related & clusters[k].group.members;
        if (!related)
            continue;
        enum separation why = enabled ? obstacle(window, &clusters[k], guest) : APART_DISABLED;
        if (why == APART_UNRELATED)
            return k;
        bool follows = guest->follows & clusters[k].group.members;
        if (follows || guest->group.why == APART_UNRELATED) {
            guest->group.why = why;
            guest->group.from = __builtin_ctzll(related);
        }
        if (follows)
            break;
    }
    return -1;
}

int fuse_groups(struct issue *const *window, uint64_t chosen, bool enabled, struct group *groups) {
    if (__builtin_popcountll(chosen) < 2) {
        groups[0] = (struct group){chosen};
        return chosen != 0;
    }
    struct cluster clusters[WINDOW_SIZE];
    int count = 0, operands = 0;
    FOR_EACH_BIT (k, chosen)
        operands += window[k]->count;
    g_autofree struct use *list = g_new(struct use, operands);
    struct uses uses = {list};
    FOR_EACH_BIT (k, chosen) {
        cluster_init(&clusters[count++], window[k], UINT64_C(1) << k, &uses);
        // A group that has grown may now have a reason to join another, as when it consumes two producers.
        for (int at = count - 1, host; (host = find_host(window, clusters, at, enabled)) >= 0; at = host) {
            absorb(&clusters[host], &clusters[at]);
            memmove(&clusters[at], &clusters[at + 1], (--count - at) * sizeof *clusters);
        }
    }
    for (int k = 0; k < count; k++) {
        groups[k] = clusters[k].group;
        groups[k].crowded = k + 1 < count && !(clusters[k + 1].follows & groups[k].members);
    }
    return count;
}

static bool shares_slots(const struct variable *parameter, const struct operand *operand) {
    return parameter->role == ROLE_ARRAY && is_touched(&operand->touch);
}

struct slotting {
    struct recipe *recipe;
    struct footprint *footprints;
    uint64_t shared;  // slots that other parameters may use too
    uint64_t defined; // own slots whose variable has its value without a load
};

static int find_slot(struct slotting *slotting, const struct variable *parameter,
                     const struct operand *operand) {
    bool shares = shares_slots(parameter, operand);
    FOR_EACH_BIT (slot, shares ? slotting->shared : 0) {
        const struct operand *other = slotting->footprints[slot].operand;
        if (other->own == operand->own && same_array(&other->array, &operand->array))
            return slot;
    }
    int slot = slotting->recipe->slot_count++;
    slotting->recipe->slots[slot] = (struct slot){.own = operand->own};
    slotting->footprints[slot] = (struct footprint){operand, operand->touch};
    slotting->shared |= (uint64_t)shares << slot;
    slotting->defined |= (uint64_t)operand->fresh << slot;
    return slot;
}

static void add_stage(struct slotting *slotting, const struct issue *issue) {
    struct recipe *recipe = slotting->recipe;
    const struct function *kernel = issue->kernel;
    struct stage *stage = &recipe->stages[recipe->stage_count++];
    stage->kernel = kernel;
    uint64_t overwritten = 0;
    for (int id = kernel->axes; id < kernel->parameter_count; id++) {
        const struct operand *operand = &issue->operands[id - kernel->axes];
        int slot = stage->slots[id] = find_slot(slotting, kernel->variables[id], operand);
        struct touch *touch = &slotting->footprints[slot].touch;
        touch->lo = MIN(touch->lo, operand->touch.lo);
        touch->hi = MAX(touch->hi, operand->touch.hi);
        touch->reads |= operand->touch.reads;
        touch->writes |= operand->touch.writes;
        if (!operand->own)
            continue;
        bool overwrites = kernel->summary->usage[id].overwrites;
        recipe->slots[slot].load |= !overwrites && !(slotting->defined >> slot & 1);
        recipe->slots[slot].store |= operand->touch.writes;
        overwritten |= (uint64_t)overwrites << slot;
    }
    slotting->defined |= overwritten;
}

void fuse_recipe(struct issue *const *stages, int count, struct recipe *recipe,
                 struct footprint *footprints) {
    struct slotting slotting = {recipe, footprints};
    recipe->stage_count = recipe->slot_count = 0;
    recipe->aliased = false;
    for (int k = 0; k < count; k++)
        add_stage(&slotting, stages[k]);
    size_t volume = range_volume(&stages[0]->range);
    recipe->flat = true;
    for (int slot = 0; slot < recipe->slot_count; slot++) {
        const struct operand *operand = footprints[slot].operand;
        struct touch *touch = &footprints[slot].touch;
        if (operand->own) {
            touch->reads = recipe->slots[slot].load;
            touch->whole = volume * operand->array.type->size == touch->hi - touch->lo;
            recipe->flat &= touch->whole;
            continue;
        }
        for (const struct footprint *other = footprints; other < footprints + slot; other++)
            recipe->aliased |= (touch->writes || other->touch.writes) &&
                               arrays_overlap(&operand->array, &other->operand->array) &&
                               !other->operand->own && is_touched(touch) && is_touched(&other->touch);
    }
}
