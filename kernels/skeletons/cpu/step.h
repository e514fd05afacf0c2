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

ENTRY(run, 1) {
    const struct header *header = &a->header;
    i64 tiles = header->geometry.tiles, first = piece << header->geometry.shift;
    i64 count = min_i64(1LL << header->geometry.shift, header->count - first);
    struct context c = context_of(header, worker);
    L(scope) s = {header->lo[0]};
    L(sum) sum;
    L(scan) carry, total, *nodes = (L(scan) *)SHARE_OF(header, scans, 0);
    L(scan_init)(&c, &carry);

    if (L(scan_used) &&tiles > 1) {
        L(span)(a, &s, &c, first, count, 0, &carry, &sum, &total);
        post(&c, nodes, piece, total);
        for (i64 left = piece; left; left &= left - 1)
            await(header, left - 1);
        L(scan_nodes_prefix)(&c, nodes, piece, &carry);
    }
    L(span)(a, &s, &c, first, count, 1, &carry, &sum, &total);
    if (L(scan_used) &&piece == tiles - 1) {
        if (tiles > 1)
            L(scan_nodes_root)(&c, nodes, tiles);
        L(scan_deliver)(&c, tiles > 1 ? &nodes[piece] : &total);
    }
    if (L(sum_used))
        conclude(&c, piece, &sum);
}
