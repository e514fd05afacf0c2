// A step that scans, on a GPU. Block b rehearses tile b and posts its total. It then runs tile b - lag, which is
// still in L2, and whose left siblings were posted long ago: no block waits on a chain.
// Totals form a tree with 32 children to a node. A block waits only for blocks before it, which have all started.

#include "kernels/skeletons/cuda/conclude.h"

enum {
    WARPS = BLOCK_THREADS / 32,
    BLOCK_LENGTH = WARPS * L(tile_length),
    LEVELS = 7, // for 2^31 tiles, with a warp for each and one to spare
    NODE_WORDS = (sizeof(L(scan)) + 3) / 4,
};

// Each word of a node has a flag beside it, so that nothing needs a fence.
INLINE u64 *node_at(const struct header *header, int level, u32 index) {
    u64 before = 0;
    for (int below = 0; below < level; below++)
        before += (u32)header->geometry.tiles >> 5 * below;
    return (u64 *)SHARE_OF(header, posted, 0) + (before + index) * NODE_WORDS;
}

INLINE void post(const struct header *header, int level, u32 index, L(scan) total) {
    u32 words[NODE_WORDS] = {};
    memcpy(words, &total, sizeof(total));
    UNROLL for (int k = 0; k < NODE_WORDS; k++) POKE(node_at(header, level, index) + k, 1ULL << 32 | words[k]);
}

// The first `count` nodes of the group that holds node `index`, one to a lane.
INLINE L(scan) await(const struct header *header, int level, u32 index, int count) {
    u64 *node = node_at(header, level, (index & -32) + LANE);
    u32 words[NODE_WORDS] = {};
    for (bool missing = LANE < count; missing;) {
        missing = false;
        UNROLL for (int k = 0; k < NODE_WORDS; k++) {
            u64 word = PEEK(node + k);
            words[k] = (u32)word;
            missing |= !(word >> 32);
        }
        missing = missing && !stopped(header);
    }
    L(scan) total;
    memcpy(&total, words, sizeof(total));
    return total;
}

// A group's total is posted by a later block, by when its members are long done.
INLINE void post_groups(struct context *c, u32 block) {
    const struct geometry *geometry = &c->header->geometry;
    for (int level = 1; (u32)geometry->tiles >> 5 * level; level++) {
        i64 end = block + 1 - geometry->lag * min(level, 3) / 4;
        if (end <= 0 || end > geometry->tiles || end & ((1 << 5 * level) - 1))
            continue;
        u32 group = (u32)(end >> 5 * level) - 1;
        L(scan) total = climb<32, L(scan)>(c, await(c->header, level - 1, 32 * group, 32), 32).total;
        if (LANE == 0)
            post(c->header, level, group, total);
    }
}

// Leaves in left[k] the complete subtree of 2^k tiles left of `tile`, for each bit k of it. A warp takes a level.
// The tile's own total is awaited too: until then its rehearsal may still be reading what this block will write.
INLINE void gather_left(struct context *c, u32 tile, L(scan) *left) {
    u32 index = WARP < LEVELS ? tile >> 5 * WARP : 0;
    int place = index & 31, count = place + (WARP == 0);
    if (!count)
        return;
    climb<32, L(scan)> tree(c, await(c->header, WARP, index, count), count);
    UNROLL for (int level = 0; level < 5; level++) {
        if (LANE == place && place >> level & 1)
            left[5 * WARP + level] = tree.siblings[level];
    }
}

// With one warp, once the last tile's total is posted.
INLINE void deliver_total(struct context *c, u32 last) {
    L(scan) total = climb<32, L(scan)>(c, await(c->header, 0, last, (last & 31) + 1), (last & 31) + 1).total;
    for (int level = 1; last >>= 5; level++) {
        L(scan) node = await(c->header, level, last, last & 31);
        total = climb<32, L(scan)>(c, LANE == (last & 31) ? total : node, (last & 31) + 1).total;
    }
    if (LANE == 0) {
        L(scan_deliver)(c, &total);
        HOST_FENCE();
    }
}

__shared__ L(scan) ahead_totals[WARPS], behind_totals[WARPS], left_totals[5 * LEVELS];

template <bool WHOLE> INLINE void scan_block(const struct arguments *a, L(scope) *s, struct context *c, u32 block) {
    const struct header *header = &a->header;
    u32 tiles = (u32)header->geometry.tiles, behind = block - (u32)header->geometry.lag;
    bool rehearses = block < tiles, runs = block >= header->geometry.lag;
    auto part = [&](u32 tile) {
        i64 first = (i64)tile * BLOCK_LENGTH + WARP * L(tile_length);
        return L(tile)<WHOLE>(a, s, c, first, header->count - first);
    };
    auto real_warps = [&](u32 tile) {
        int count = WHOLE ? BLOCK_LENGTH : clamped(header->count - (i64)tile * BLOCK_LENGTH, BLOCK_LENGTH);
        return (count + L(tile_length) - 1) / L(tile_length);
    };

    L(tile)<WHOLE> ahead = part(block), mine = part(behind);
    if (rehearses)
        ahead.template load<SOON_AGAIN>();
    if (runs) {
        mine.template load<NEVER_AGAIN>();
        gather_left(c, behind, left_totals);
    }
    L(scan) total = rehearses ? ahead.rehearse().total : L(scan){};
    auto rows = runs ? mine.rehearse() : climb<L(rows), L(scan)>(c, L(scan){}, 0);
    if (LANE == 0) {
        ahead_totals[WARP] = total;
        behind_totals[WARP] = rows.total;
    }
    __syncthreads();

    if (WARP == WARPS - 1) {
        if (rehearses)
            total = climb<WARPS, L(scan)>(c, ahead_totals[LANE % WARPS], real_warps(block)).total;
        if (rehearses && LANE == 0)
            post(header, 0, block, total);
        __syncwarp();
        post_groups(c, block);
    }
    if (!runs)
        return;

    L(scan) carry = identity<L(scan)>(c);
    for (u32 left = behind; left; left ^= 1U << (31 - __clz(left)))
        carry = joined(c, carry, left_totals[31 - __clz(left)]);
    climb<WARPS, L(scan)> warps(c, behind_totals[LANE % WARPS], real_warps(behind));
    L(sum) sum = mine.template run<NEVER_AGAIN>(rows.prefix(c, from_lane(warps.prefix(c, carry), WARP)));

    if (behind == tiles - 1 && WARP == 0)
        deliver_total(c, behind);
    conclude(c, behind, L(sum_used) ? team_total(c, sum, real_warps(behind)) : sum);
}

ENTRY(run, BLOCK_THREADS) {
    __builtin_assume(blockDim.x == BLOCK_THREADS);
    const struct header *header = &a->header;
    struct context c = context_of(header, worker);
    L(scope) s = {header->lo[0]};
    if (piece >= UNWATCHED_BLOCKS && __syncthreads_or(stopped(header)))
        return;
    auto is_whole = [&](i64 tile) {
        i64 first = tile * BLOCK_LENGTH;
        return tile < 0 || tile >= header->geometry.tiles ||
               L(is_whole)(a, &s, first, header->count - first, BLOCK_LENGTH);
    };
    if (is_whole(piece) && is_whole(piece - header->geometry.lag))
        scan_block<true>(a, &s, &c, (u32)piece);
    else
        scan_block<false>(a, &s, &c, (u32)piece);
}
