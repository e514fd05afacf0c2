// How one launch is cut into tiles, who runs them, and what scratch memory they need.
#include "kernels/emit/host.h"

enum {
    SCRATCH_BUDGET = 256 << 20, // fewer workers run, rather than have their frames and stacks take more
    PIECE_COST = 1 << 14,       // a CPU piece worth handing to a worker
    PIECE_LENGTH = 1 << 16,
    MOST_CPU_TILES = 1 << 22,
    MOST_SUM_BLOCKS = 8192, // the last block joins this many totals in a few microseconds
    MOST_BLOCKS = 1 << 17,
    BLOCK_COST = 1 << 25, // about half a millisecond
    MOST_SHORT_BLOCKS = 1 << 22,
    SIGNALLING_BLOCKS = 1024, // counting more blocks in costs more than it saves
    ON_CHIP_BINS = 40 << 10,
    LONG_ROW = 48,
    ROW_STRETCH = 512,
    THREADS_PER_UNIT = 2048,
};

struct plan {
    const struct layout *layout;
    const struct launch *launch;
    const struct machine *machine;
    struct geometry *geometry;
    int64_t count;
    int64_t longest_bins, bins;
    struct pass run;
    int64_t frames; // threads that may run at once
    size_t posted_size;
};

// The shortest tiles, of at least `least` indices, of which there are at most `most_tiles`.
static void cut(struct plan *plan, double least, int64_t most_tiles) {
    int shift = 0;
    while ((double)(INT64_C(1) << shift) < least ||
           divide_up(plan->count, INT64_C(1) << shift) > MAX(most_tiles, 1))
        shift++;
    plan->geometry->shift = shift;
    plan->geometry->tiles = MAX(divide_up(plan->count, INT64_C(1) << shift), 1);
}

// How many can each have `size` bytes.
static int64_t affordable(size_t size) {
    return MAX(SCRATCH_BUDGET / (int64_t)MAX(size, 1), 1);
}

static size_t tuples_size(const struct layout *layout) {
    return layout->sum_size + layout->scan_size;
}

static void measure_bins(struct plan *plan) {
    for (int k = 0; k < plan->launch->recipe->slot_count; k++) {
        const struct slot_layout *slot = &plan->layout->slots[k];
        if (slot->passing != PASS_BINS)
            continue;
        int64_t count = bin_count(slot, &plan->launch->bindings[k]);
        plan->bins += count;
        plan->longest_bins = MAX(plan->longest_bins, count);
        plan->geometry->bins.size += (int64_t)round_up(count * slot->state_size, 64);
    }
    plan->geometry->copies = 1;
}

static void arrange_cpu(struct plan *plan) {
    const struct layout *layout = plan->layout;
    struct geometry *geometry = plan->geometry;
    int workers = plan->machine->units;
    double cost = layout->cost;
    if (layout->team)
        cost *= (double)MAX(longest_parallel(plan->launch), 32) / 32;

    // Enough pieces to even out, each long enough to be worth claiming. A scan's must stay in L2.
    double longest = MAX(1, 16.0 * PIECE_LENGTH / MAX(cost, 16));
    if (layout->scan_size)
        longest = MIN(longest, (double)plan->machine->cache_size / 4 / (double)MAX(layout->index_size, 1));
    double shortest = layout->bounded ? PIECE_COST / cost : 1;
    double length = MIN(MAX((double)plan->count / 16 / workers, shortest), longest);
    cut(plan, length, MIN(MOST_CPU_TILES, affordable(16 * tuples_size(layout))));

    size_t each = layout->frame_size + geometry->shared.size + tuples_size(layout) * (geometry->shift + 3);
    geometry->workers = plan->frames = MIN(MIN(workers, geometry->tiles), affordable(each / 4));
    plan->run.pieces = geometry->tiles;
    plan->posted_size = layout->scan_size && !layout->serial ? geometry->tiles * sizeof(uint32_t) : 0;

    // An atomic costs about twenty additions; a private bin costs about two, to open and to close.
    geometry->private_bins =
        geometry->workers == 1 ||
        ((double)(plan->bins * geometry->workers) <= 4 * (double)plan->count * MAX(cost / 8, 1) &&
         geometry->workers <= 4 * affordable(geometry->bins.size));
    if (geometry->private_bins && plan->bins)
        geometry->copies = (int)geometry->workers;
}

static int64_t block_length(const struct layout *layout) {
    return (int64_t)BLOCK_THREADS * layout->shape.lanes * layout->shape.rows;
}

static void arrange_gpu_tiles(struct plan *plan) {
    const struct layout *layout = plan->layout;
    struct geometry *geometry = plan->geometry;
    int64_t most = layout->sum_size ? MOST_SUM_BLOCKS : MOST_BLOCKS, least = block_length(layout);
    const struct range *range = &plan->launch->range;
    // Warps that keep step along rows would all add to the same bins at once, and floats need a retry for
    // that.
    geometry->by_rows = layout->axes > 1 && !layout->float_bins &&
                        range->hi[layout->axes - 1] - range->lo[layout->axes - 1] >= LONG_ROW;
    geometry->private_bins = plan->bins && geometry->bins.size <= ON_CHIP_BINS &&
                             (double)plan->count * MAX(layout->cost / 8, 1) >= 8 * (double)plan->bins;
    if (geometry->private_bins) {
        most = MIN(most, 16 * plan->machine->units);
        least = MAX(least, (int64_t)((double)plan->bins / MAX(layout->cost / 8, 1)));
        plan->run.shared_size = geometry->bins.size;
    }
    // Long stretches, while they fill the GPU, so that a warp seldom has to find its place.
    if (geometry->by_rows && layout->bounded)
        least = MAX(least, MIN(plan->count / 32 / plan->machine->units, ROW_STRETCH * BLOCK_THREADS / 32));
    // Other jobs get in only between blocks, so a long step has more of them.
    double short_blocks = MIN((double)plan->count * layout->cost / BLOCK_COST, MOST_SHORT_BLOCKS);
    most = MAX(most, MIN((int64_t)short_blocks, affordable(4 * layout->sum_size)));
    if (layout->frame_size)
        most = MIN(most, affordable(layout->frame_size * BLOCK_THREADS));
    cut(plan, (double)least, most);
    plan->run.pieces = geometry->tiles;
    plan->frames = geometry->tiles * BLOCK_THREADS;
}

// The second pass trails the first by as much as stays in L2 beside what is being written.
static int arrange_gpu_scan(struct plan *plan, struct error *error) {
    const struct layout *layout = plan->layout;
    struct geometry *geometry = plan->geometry;
    cut(plan, (double)block_length(layout), INT64_MAX);
    if (geometry->tiles > INT32_MAX / 2)
        return error_set(error, PP_ELIMIT, "a scan of %" G_GINT64_FORMAT " indices is too long for a GPU",
                         plan->count);
    int64_t cached =
        (int64_t)(plan->machine->cache_size / 4 / MAX(layout->index_size, 1)) / block_length(layout);
    int64_t groups = divide_up(geometry->tiles, GROUP_BLOCKS);
    geometry->lag = MIN(groups * GROUP_BLOCKS, MAX(cached, MAX(4 * plan->machine->units, GROUP_BLOCKS)));
    int64_t blocks = geometry->tiles + geometry->lag;
    plan->run.pieces = blocks + blocks / GROUP_BLOCKS;
    plan->posted_size = (geometry->tiles * BLOCK_THREADS / 32 + groups) * round_up(layout->scan_size, 4) * 2;
    return 0;
}

// A warp, unless the loops are long, the teams too few to fill the GPU, or their shared arrays too large.
static int team_width(const struct plan *plan) {
    int64_t turns = longest_parallel(plan->launch),
            threads = (int64_t)plan->machine->units * THREADS_PER_UNIT;
    int width = 32;
    if (turns < 0)
        turns = 1024;
    while (
        width < MOST_TEAM_THREADS && 4 * (int64_t)width < turns &&
        (turns > 32 * (int64_t)width || plan->count * width < threads ||
         (size_t)plan->geometry->shared.size * (THREADS_PER_UNIT / 2 / width) > plan->machine->shared_size))
        width *= 2;
    return width;
}

static void arrange_gpu_serial(struct plan *plan) {
    const struct layout *layout = plan->layout;
    struct geometry *geometry = plan->geometry;
    int width = layout->team ? team_width(plan) : 1, per_block = !layout->team ? 64 : width == 32 ? 4 : 1;
    size_t shared = geometry->shared.size * per_block;
    geometry->on_chip = shared + layout->exchange_size <= plan->machine->shared_size;
    plan->run.shared_size = geometry->on_chip ? shared : 0;

    size_t each = layout->frame_size * width + (geometry->on_chip ? 0 : geometry->shared.size) +
                  16 * tuples_size(layout);
    int64_t resident = (int64_t)plan->machine->units * THREADS_PER_UNIT / width;
    int64_t most = each ? MIN(resident, affordable(each)) : (int64_t)MOST_BLOCKS * per_block;
    cut(plan, 1, tuples_size(layout) ? (layout->team ? 4 : 1) * most : INT64_MAX);
    plan->run.pieces = divide_up(MIN(geometry->tiles, most), per_block);
    plan->run.threads[0] = layout->team ? width : per_block;
    plan->run.threads[1] = layout->team ? per_block : 1;
    geometry->workers = plan->run.pieces * per_block;
    plan->frames = geometry->workers * width;
}

static void reserve(struct arrangement *arrangement, struct region *region, size_t size, int64_t users) {
    *region = (struct region){(int64_t)arrangement->scratch_size, (int64_t)size};
    arrangement->scratch_size += round_up(size * users, 256);
}

static void lay_out_scratch(const struct plan *plan, struct arrangement *arrangement, enum target target) {
    const struct layout *layout = plan->layout;
    struct geometry *geometry = plan->geometry;
    bool keeps_totals = layout->serial || target == TARGET_CPU;
    size_t stacks = round_up(stacks_size(layout->sum_size, layout->scan_size, geometry->shift + 1), 64);
    reserve(arrangement, &geometry->posted, plan->posted_size, keeps_totals ? geometry->tiles > 1 : 1);
    reserve(arrangement, &geometry->locks, LOCK_COUNT * sizeof(uint32_t), layout->locks);
    arrangement->zeroed_size = arrangement->scratch_size;
    reserve(arrangement, &geometry->sums, layout->sum_size,
            layout->serial || geometry->tiles > 1 ? geometry->tiles : 0);
    reserve(arrangement, &geometry->scans, layout->scan_size, keeps_totals ? geometry->tiles : 0);
    reserve(arrangement, &geometry->bins, geometry->bins.size, geometry->copies);
    reserve(arrangement, &geometry->frames, round_up(layout->frame_size, 64), plan->frames);
    reserve(arrangement, &geometry->stacks, stacks,
            layout->serial && tuples_size(layout) ? geometry->workers : 0);
    reserve(arrangement, &geometry->shared, geometry->shared.size, geometry->on_chip ? 0 : geometry->workers);
}

static struct pass pass_for(const struct plan *plan, enum entry entry, enum target target) {
    if (entry == ENTRY_RUN || entry == ENTRY_REHEARSE)
        return plan->run;
    // With frames, these may have no more threads than the main pass.
    int64_t most = plan->layout->frame_size ? plan->frames : (int64_t)plan->machine->units * THREADS_PER_UNIT;
    struct pass pass = {.pieces = 1, .threads = {(int)CLAMP(most, 1, BLOCK_THREADS), 1}};
    if (entry == ENTRY_OPEN_BINS || entry == ENTRY_CLOSE_BINS)
        pass.pieces = target == TARGET_CPU
                          ? divide_up(plan->longest_bins, BINS_A_PIECE)
                          : MIN(divide_up(plan->longest_bins, pass.threads[0]), most / pass.threads[0]);
    pass.pieces = MAX(pass.pieces, 1);
    return pass;
}

int step_arrange(const struct code *code, const struct launch *launch, const struct machine *machine,
                 struct arrangement *arrangement, struct error *error) {
    const struct layout *layout = code->layout;
    *arrangement = (struct arrangement){.values_size = layout->values_size};
    struct geometry *geometry = &arrangement->geometry;
    struct plan plan = {
        layout, launch, machine, geometry, range_count(&launch->range), .run.threads = {BLOCK_THREADS, 1}};
    size_t shared_size;
    int failed = shared_arrays(layout, launch, &shared_size, NULL, error);
    if (failed)
        return failed;
    geometry->shared.size = (int64_t)shared_size;
    measure_bins(&plan);

    if (code->target == TARGET_CPU)
        arrange_cpu(&plan);
    else if (layout->serial)
        arrange_gpu_serial(&plan);
    else if (!layout->scan_size)
        arrange_gpu_tiles(&plan);
    else if ((failed = arrange_gpu_scan(&plan, error)))
        return failed;
    lay_out_scratch(&plan, arrangement, code->target);

    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++) {
        if (layout->entries[entry] < 0)
            continue;
        struct pass *pass = &arrangement->passes[arrangement->pass_count++];
        *pass = pass_for(&plan, entry, code->target);
        pass->entry = layout->entries[entry];
    }
    arrangement->workers = (int)MIN(geometry->workers, machine->units);
    geometry->signals = plan.count && code->target == TARGET_CUDA && !layout->serial &&
                        arrangement->pass_count == 1 && !code->prints &&
                        geometry->tiles <= (layout->sum_size ? MOST_SUM_BLOCKS : SIGNALLING_BLOCKS);
    arrangement->signals = geometry->signals;
    return 0;
}
