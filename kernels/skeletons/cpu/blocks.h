// The quickest way through a tile, for a light body whose only result is one sum of floats, of the type
// SUMMED. It goes a block at a time, so that terms never leave the registers, and keeps only each vector's
// total.

#define PASTE(name, type) name##type
#define FOR_TYPE(name, type) PASTE(name, type)
#define S(name) FOR_TYPE(name##_, SUMMED)
typedef FOR_TYPE(SUMMED, s) summands;

enum {
    BLOCK = 64,
    WIDTH = sizeof(summands) / sizeof(SUMMED),
    LONGEST_BLOCKED = 1 << 16,
    TOTALS_ROOM = 2 * LONGEST_BLOCKED / WIDTH,
};

INLINE int is_blocked(const struct arguments *a, const L(scope) *s, i64 first, i64 count) {
    return count > 0 && count % BLOCK == 0 && count <= LONGEST_BLOCKED &&
           L(inside)(a, s, first, first + count - 1);
}

INLINE void run_block(const struct arguments *a, const L(scope) *s, struct context *c, struct L(work) *work,
                      i64 first) {
#define BLOCK_BUFFER(slot)                                                   \
    __typeof__(*a->slot.at) slot[BLOCK] __attribute__((aligned(LINE_SIZE))); \
    diverted.slot.at = slot - first;
#define BLOCK_STORE(slot) store_lines(a->slot.at + first, slot, sizeof slot, L(streams)(a));
    struct arguments diverted = *a;
    OUTPUTS(BLOCK_BUFFER)
    L(sweep)(&diverted, s, c, work, 0, first, BLOCK, 1, 1);
    OUTPUTS(BLOCK_STORE)
}

// Runs a reduction, or rehearses a scan. Gives the total.
OUTLINE SUMMED climb_blocks(const struct arguments *arguments, const L(scope) *s, struct context *c,
                            SUMMED *restrict totals, i64 first, i64 count) {
    const struct arguments a = *arguments;
    for (i64 done = 0; done < count; done += BLOCK) {
        struct L(work) work;
        summands *terms = L(scan_used) ? (summands *)&work.scans : (summands *)&work.sums;
        if (L(scan_used))
            L(sweep)(&a, s, c, &work, 0, first + done, BLOCK, 1, 0);
        else
            run_block(&a, s, c, &work, first + done);
        UNROLL for (int k = 0; k < BLOCK; k += WIDTH * WIDTH) {
            *(summands *)(totals + (done + k) / WIDTH) = S(totals)(terms + k / WIDTH);
        }
    }
    return S(climb)(totals, count / WIDTH);
}

OUTLINE void scan_blocks(const struct arguments *arguments, const L(scope) *s, struct context *c,
                         SUMMED *restrict totals, i64 first, i64 count, SUMMED carry) {
    const struct arguments copy = *arguments, *a = &copy;
    S(descend)(totals, count / WIDTH, carry);
    for (i64 done = 0, length = BLOCK; done < count; done += BLOCK) {
        struct L(work) work;
        summands *terms = (summands *)&work.scans;
        INPUTS(FETCH_NEXT)
        L(sweep)(a, s, c, &work, 0, first + done, BLOCK, 1, 0);
        UNROLL for (int k = 0; k < BLOCK / WIDTH; k++) {
            terms[k] = S(prefixes)(totals[done / WIDTH + k], terms[k]);
        }
        run_block(a, s, c, &work, first + done);
    }
}
