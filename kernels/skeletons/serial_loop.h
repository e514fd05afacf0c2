// A loop that runs one index after another, with its tuples in memory. It serves tuples of any size, and the
// range of a team kernel, where every thread of the team calls the body and the leader alone keeps the
// results.

// Each stack has a place for every bit of a span's length, and one more. `running` is for the index at hand.
struct L(stacks) {
    L(sum) *sums;
    L(scan) *scans, *running;
};

INLINE struct L(stacks) L(stacks_in)(char *room, int depth) {
    L(scan) *scans = (L(scan) *)(room + (depth * sizeof(L(sum)) + 15) / 16 * 16);
    struct L(stacks) stacks = {(L(sum) *)room, scans, scans + depth};
    return stacks;
}

INLINE int L(stopping)(struct context *c) {
    int stop = stopping(c, 1);
    if (L(is_team))
        TEAM_SHARE(stop);
    return stop;
}

// Leaves the roots at the bottom of the stacks. Without a `carry`, running values start from the identity.
INLINE void L(span)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, i64 count,
                    int final, const L(scan) *carry, struct L(stacks) stacks) {
    int leads = !L(is_team) || LEADS, sums = leads && L(sum_used), scans = leads && L(scan_used);
    i64 seen = 0;
    for (; seen < count && !(seen && L(stopping)(c)); seen++) {
        L(sum) *sum = &stacks.sums[popcount_i64(seen)];
        L(scan) *terms = &stacks.scans[popcount_i64(seen)];
        if (sums)
            L(sum_init)(c, sum);
        if (scans) {
            L(scan_init)(c, terms);
            if (carry)
                COPY(*stacks.running, *carry);
            else
                L(scan_init)(c, stacks.running);
            if (final)
                L(scan_stack_prefix)(c, stacks.scans, seen, stacks.running);
        }

        L(item) item;
        i64 counter = COUNTER(a, s, first + seen);
        L(load)(a, s, counter, &item);
        L(body)(a, s, c, counter, 0, final, &item, sum, stacks.running, terms);
        if (final)
            L(store)(a, s, counter, &item);

        if (sums && final)
            L(sum_push)(c, stacks.sums, seen);
        if (scans)
            L(scan_push)(c, stacks.scans, seen);
    }
    if (sums && final)
        L(sum_stack_root)(c, stacks.sums, seen);
    if (scans)
        L(scan_stack_root)(c, stacks.scans, seen);
}

INLINE void L(parallel)(const struct arguments *a, L(scope) *s, struct context *c, char *room, L(sum) *sum,
                        L(scan) *scan) {
    if (!LEADS)
        return;
    struct L(stacks) stacks = L(stacks_in)(room, PARALLEL_BITS + 1);
    L(span)(a, s, c, 0, s->count, 1, 0, stacks);
    if (L(sum_used))
        COPY(*sum, stacks.sums[0]);
    if (L(scan_used))
        COPY(*scan, stacks.scans[0]);
}
