// The entry points around serial_loop.h. A step that scans runs `rehearse` and `link` first, and one that
// reduces runs `total` last. `link` and `total` have a single piece.

#define SUM_NODES(a) ((L(sum) *)SHARE_OF(&(a)->header, sums, 0))
#define SCAN_NODES(a) ((L(scan) *)SHARE_OF(&(a)->header, scans, 0))

INLINE void run_tiles(const struct arguments *a, i64 piece, i64 worker, int final) {
    const struct header *header = &a->header;
    i64 team = L(is_team) ? TEAM_NUMBER : worker, length = 1LL << header->geometry.shift;
    int leads = !L(is_team) || LEADS;
    struct context c = context_of(header, worker);
    c.shared = TEAM_MEMORY(header, team);
    c.quiet = !final;
    struct L(stacks) stacks = L(stacks_in)(SHARE_OF(header, stacks, team), header->geometry.shift + 1);
    L(scan) *carry = stacks.running + 1;
    L(scope) s = {header->lo[0]};

    EACH_TILE (tile, header, team) {
        if (tile >= header->geometry.workers && L(stopping)(&c))
            break;
        if (leads && final && L(scan_used))
            L(scan_nodes_prefix)(&c, SCAN_NODES(a), tile, carry);
        i64 first = tile * length, count = min_i64(length, header->count - first);
        L(span)(a, &s, &c, first, count, final, final ? carry : 0, stacks);
        if (leads && final && L(sum_used))
            COPY(SUM_NODES(a)[tile], stacks.sums[0]);
        if (leads && !final && L(scan_used))
            COPY(SCAN_NODES(a)[tile], stacks.scans[0]);
    }
}

ENTRY(run, MOST_TEAM_THREADS) {
    run_tiles(a, piece, worker, 1);
}

#if STEP_SCANS
ENTRY(rehearse, MOST_TEAM_THREADS) {
    run_tiles(a, piece, worker, 0);
}

ENTRY(link, BLOCK_THREADS) {
    struct context c = context_of(&a->header, worker);
    L(scan_link)(&c, SCAN_NODES(a), a->header.geometry.tiles);
    if (LEADS)
        L(scan_deliver)(&c, &SCAN_NODES(a)[a->header.geometry.tiles - 1]);
}
#endif

#if STEP_SUMS
ENTRY(total, BLOCK_THREADS) {
    struct context c = context_of(&a->header, worker);
    L(sum_link)(&c, SUM_NODES(a), a->header.geometry.tiles);
    if (LEADS)
        L(sum_deliver)(&c, &SUM_NODES(a)[a->header.geometry.tiles - 1]);
}
#endif
