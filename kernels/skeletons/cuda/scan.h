// A step that scans, on a GPU. Each warp rehearses one tile and posts its total. It then runs the tile `lag`
// blocks behind, which is still in L2, and whose carry was worked out meanwhile: no warp waits on a chain.
// After every GROUP_BLOCKS blocks comes one that turns their totals into carries, with a thread for each.
// A block waits only for blocks before it, which have all started.

#include "kernels/skeletons/cuda/conclude.h"

enum { WARPS = BLOCK_THREADS / 32, CELL_WORDS = (sizeof(L(scan)) + 3) / 4 };

// Each word of a cell says what it holds, so that nothing needs a fence.
enum holding { NOTHING, TOTAL, CARRY };

// A cell for each tile, and then one for each group's node of a Fenwick tree (see tuple.h).
INLINE u64 *tile_cell(const struct header *header, i64 tile) {
    return (u64 *)SHARE_OF(header, posted, 0) + tile * CELL_WORDS;
}

INLINE u64 *group_cell(const struct header *header, u32 group) {
    return tile_cell(header, header->geometry.tiles * WARPS + group);
}

INLINE void post(u64 *cell, holding what, L(scan) value) {
    u32 words[CELL_WORDS] = {};
    memcpy(words, &value, sizeof(value));
    UNROLL for (int k = 0; k < CELL_WORDS; k++) POKE(cell + k, (u64)what << 32 | words[k]);
}

// Looks at once, so that the answer is on its way while the warp does something else.
struct awaited {
    u64 *cell, words[CELL_WORDS];

    METHOD awaited(u64 *place) : cell(place) {
        UNROLL for (int k = 0; k < CELL_WORDS; k++) words[k] = PEEK(cell + k);
    }

    METHOD L(scan) value(const struct header *header, holding what) {
        u32 parts[CELL_WORDS];
        UNROLL for (int k = 0; k < CELL_WORDS; k++) {
            for (int looks = 1; UNLIKELY(words[k] >> 32 != what) && (looks % 16 || !stopped(header)); looks++)
                words[k] = PEEK(cell + k);
            parts[k] = (u32)words[k];
        }
        L(scan) value;
        memcpy(&value, parts, sizeof(value));
        return value;
    }
};

// With one warp: posts the group's node, and gives its carry. Lane k fetches the subtree for bit k of
// `group`.
INLINE L(scan) place_group(struct context *c, u32 group, L(scan) total, bool is_last) {
    const struct header *header = c->header;
    int children = __ffs(~group) - 1;
    bool fetches = group >> LANE & 1;
    awaited node(group_cell(header, fetches ? (group >> LANE << LANE) - 1 : group));
    pile<L(scan)> before = {{}, group};
    if (LANE < children)
        before.mine = node.value(header, TOTAL);
    pile<L(scan)> after = before;
    after.push(c, total);
    if (LANE == children)
        post(group_cell(header, group), TOTAL, after.mine);
    __syncwarp();
    if (LANE > children && fetches)
        after.mine = before.mine = node.value(header, TOTAL);
    if (is_last) {
        total = after.root(c);
        if (LANE == 0)
            L(scan_deliver)(c, &total);
        HOST_FENCE();
    }
    return before.prefix(c, identity<L(scan)>(c));
}

OUTLINE void carry_group(struct context c, u32 group) {
    __shared__ L(scan) group_carry;
    const struct header *header = c.header;
    i64 first = (i64)group * BLOCK_THREADS,
        left = (header->count + L(tile_length) - 1) / L(tile_length) - first;
    int count = clamped(left, BLOCK_THREADS);
    u64 *cell = tile_cell(header, first + threadIdx.x);
    L(scan) total = threadIdx.x < count ? awaited(cell).value(header, TOTAL) : identity<L(scan)>(&c);
    climb<32, L(scan)> tiles(&c, total, count - 32 * WARP);
    auto warps = team_climb(&c, tiles.total, (count + 31) / 32);
    if (WARP == 0) {
        L(scan) carry = place_group(&c, group, warps.total, left <= BLOCK_THREADS);
        if (LEADS)
            group_carry = carry;
    }
    __syncthreads();
    L(scan) carry = tiles.prefix(&c, from_lane(warps.prefix(&c, group_carry), WARP));
    if (threadIdx.x < count)
        post(cell, CARRY, carry);
}

// A tile's carry comes after its own total, so its rehearsal is over before anything is written.
template <bool WHOLE>
INLINE L(sum) scan_tiles(const struct arguments *a, L(scope) *s, struct context *c, i64 ahead, i64 behind,
                         bool rehearses, bool runs) {
    const struct header *header = &a->header;
    TILE<WHOLE> first(a, s, c, ahead * L(tile_length), header->count - ahead * L(tile_length));
    TILE<WHOLE> second(a, s, c, behind * L(tile_length), header->count - behind * L(tile_length));
    if (rehearses)
        first.template load<SOON_AGAIN>();
    if (runs)
        second.template load<NEVER_AGAIN>();
    awaited carry(tile_cell(header, runs ? behind : 0));
    if (rehearses) {
        L(scan) total = first.rehearse();
        if (LANE == 0)
            post(tile_cell(header, ahead), TOTAL, total);
    }
    if (!runs)
        return identity<L(sum)>(c);
    if (WHOLE || !L(counts))
        second.rehearse();
    return second.template run<NEVER_AGAIN>(carry.value(header, CARRY));
}

ENTRY(run, BLOCK_THREADS) {
    __builtin_assume(blockDim.x == BLOCK_THREADS);
    const struct header *header = &a->header;
    struct context c = context_of(header, worker);
    L(scope) s = {header->lo[0]};
    if (piece >= UNWATCHED_BLOCKS && __syncthreads_or(stopped(header)))
        return;
    u32 group = (u32)piece / (GROUP_BLOCKS + 1), block = (u32)piece - group;
    if (block == (group + 1) * GROUP_BLOCKS) {
        if (group * GROUP_BLOCKS < header->geometry.tiles)
            carry_group(c, group);
        return;
    }

    i64 late = block - header->geometry.lag, ahead = (i64)block * WARPS + WARP, behind = late * WARPS + WARP;
    bool rehearses = ahead * L(tile_length) < header->count;
    bool runs = late >= 0 && behind * L(tile_length) < header->count;
    auto is_whole = [&](i64 tile) {
        return L(is_whole)(a, &s, tile * L(tile_length), header->count - tile * L(tile_length),
                           L(tile_length));
    };
    auto sum = (!rehearses || is_whole(ahead)) && (!runs || is_whole(behind))
                   ? scan_tiles<true>(a, &s, &c, ahead, behind, rehearses, runs)
                   : scan_tiles<false>(a, &s, &c, ahead, behind, rehearses, runs);
    if (late < 0)
        return;
    i64 left = header->count - late * WARPS * L(tile_length);
    int warps = clamped((left + L(tile_length) - 1) / L(tile_length), WARPS);
    conclude(&c, late, L(sum_used) ? team_total(&c, sum, warps) : sum);
}
