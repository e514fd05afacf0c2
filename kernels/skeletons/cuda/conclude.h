// The end of a step on a GPU. Blocks leave their totals and count themselves in; the last one joins the
// totals, hands the results to the host and tells it so. A reduction thus takes one launch.

// Past L1, which may hold what was there before.
template <class T> INLINE T fresh(const T *place) {
    typedef typename word_of<sizeof(T)>::type word;
    word words[sizeof(T) / sizeof(word)];
    UNROLL for (u32 k = 0; k < sizeof(T) / sizeof(word); k++) words[k] = __ldcg((const word *)place + k);
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}

INLINE L(sum) total_of(struct context *c, const L(sum) *totals, i64 count) {
    enum { EACH = sizeof(L(sum)) <= 16 ? 8 : sizeof(L(sum)) <= 64 ? 2 : 1, ROW = 32 * EACH };
    stretch mine = stretch_of(count, ROW);
    pile<L(sum)> rows;
    for (i64 done = 0; done < mine.count; done += ROW) {
        int left = clamped(mine.count - done, ROW), real = left - LANE * EACH;
        L(sum) values[EACH];
        UNROLL for (int k = 0; k < EACH; k++) values[k] =
            k < real ? fresh(&totals[mine.first + done + LANE * EACH + k]) : identity<L(sum)>(c);
        rows.push(c,
                  climb<32, L(sum)>(c, thread_total<EACH>(c, values, real), (left + EACH - 1) / EACH).total);
    }
    return team_total(c, rows.root(c), mine.warps);
}

// With every thread of the block that has run `tile`.
INLINE void conclude(struct context *c, i64 tile, L(sum) sum) {
    const struct header *header = c->header;
    i64 tiles = header->geometry.tiles;
    if (!header->geometry.signals && !L(sum_used))
        return;
    L(sum) *totals = (L(sum) *)SHARE_OF(header, sums, 0);
    bool last = tiles == 1;
    __syncthreads();
    if (tiles > 1) {
        if (LEADS) {
            if (L(sum_used))
                totals[tile] = sum;
            FENCE();
            last = atomicInc(&header->signals->arrived, (u32)tiles - 1) == tiles - 1;
        }
        if (!__syncthreads_or(last))
            return;
        FENCE();
        if (L(sum_used))
            sum = total_of(c, totals, tiles);
    }
    if (!LEADS)
        return;
    L(sum_deliver)(c, &sum);
    HOST_FENCE();
    if (header->geometry.signals)
        POKE(&header->report->finished, 1U);
}
