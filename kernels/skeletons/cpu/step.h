// A step on the CPU, with a tile for each piece. A scan rehearses its tile for the total, posts that, gathers
// its carry from the tiles before, and runs the tile again while it is still in L2.

#define POSTED(header) ((u32 *)SHARE_OF(header, posted, 0))

INLINE void await(const struct header *header, i64 tile) {
    for (int looks = 0; !__atomic_load_n(&POSTED(header)[tile], __ATOMIC_ACQUIRE); looks++)
        if (looks > 4096)
            PAUSE(header);
}

INLINE void post(struct context *c, L(scan) *nodes, i64 tile, L(scan) total) {
    for (i64 half = 1; tile & half; half *= 2) {
        await(c->header, tile - half);
        L(scan_join)(c, &total, &nodes[tile - half], &total);
    }
    nodes[tile] = total;
    __atomic_store_n(&POSTED(c->header)[tile], 1, __ATOMIC_RELEASE);
}

// The last tile to arrive joins the totals of all.
INLINE void conclude(struct context *c, i64 tile, const L(sum) *sum) {
    const struct header *header = c->header;
    if (header->geometry.tiles == 1) {
        L(sum_deliver)(c, sum);
        return;
    }
    L(sum) *nodes = (L(sum) *)SHARE_OF(header, sums, 0);
    nodes[tile] = *sum;
    if (COUNT_UP(&header->signals->arrived, 1) != header->geometry.tiles - 1)
        return;
    header->signals->arrived = 0;
    L(sum_link)(c, nodes, header->geometry.tiles);
    L(sum_deliver)(c, &nodes[header->geometry.tiles - 1]);
}

// Posts the tile's total, and gives the running value at its start.
INLINE L(scan) carry_of(struct context *c, i64 tile, L(scan) total) {
    L(scan) carry, *nodes = (L(scan) *)SHARE_OF(c->header, scans, 0);
    post(c, nodes, tile, total);
    for (i64 left = tile; left; left &= left - 1)
        await(c->header, left - 1);
    L(scan_nodes_prefix)(c, nodes, tile, &carry);
    return carry;
}

#ifdef SUMMED
#include "kernels/skeletons/cpu/blocks.h"
#endif

// Gives the tile's totals.
INLINE void run_tile(const struct arguments *a, struct context *c, i64 tile, L(sum) *sum, L(scan) *total) {
    const struct header *header = &a->header;
    i64 first = tile << header->geometry.shift;
    i64 count = min_i64(1LL << header->geometry.shift, header->count - first);
    int has_carry = header->geometry.tiles > 1 && L(scan_used);
    L(scope) s = {header->lo[0]};
    L(scan) carry;
    L(scan_init)(c, &carry);
#ifdef SUMMED
    if (is_blocked(a, &s, s.first + first, count)) {
        SUMMED totals[TOTALS_ROOM] __attribute__((aligned(LINE_SIZE)));
        *(L(scan_used) ? (SUMMED *)total : (SUMMED *)sum) =
            climb_blocks(a, &s, c, totals, s.first + first, count);
        if (has_carry)
            carry = carry_of(c, tile, *total);
        if (L(scan_used))
            scan_blocks(a, &s, c, totals, s.first + first, count, *(SUMMED *)&carry);
        return;
    }
#endif
    if (has_carry) {
        L(span)(a, &s, c, first, count, 0, &carry, sum, total);
        carry = carry_of(c, tile, *total);
    }
    L(span)(a, &s, c, first, count, 1, &carry, sum, total);
}

ENTRY(run, 1) {
    i64 tiles = a->header.geometry.tiles;
    struct context c = context_of(&a->header, worker);
    L(sum) sum;
    L(scan) total, *nodes = (L(scan) *)SHARE_OF(&a->header, scans, 0);
    run_tile(a, &c, piece, &sum, &total);
    if (L(streams)(a) || L(counts))
        end_streams();
    if (piece == tiles - 1 && L(scan_used)) {
        if (tiles > 1)
            L(scan_nodes_root)(&c, nodes, tiles);
        L(scan_deliver)(&c, tiles > 1 ? &nodes[piece] : &total);
    }
    if (L(sum_used))
        conclude(&c, piece, &sum);
}
