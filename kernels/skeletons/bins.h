// Array results. Indices join to states in scratch memory, of which there may be several copies: `open_bins`
// comes before the step's other passes and `close_bins` after them.
// BINS(X) has a row X(slot, the prefix of its reducer's functions, its state's type) for each array result.
#ifndef SKELETON_BINS_H
#define SKELETON_BINS_H

#define COPY_OF(copy, slot, State) STATES(SHARE_OF(&a->header, bins, copy), slot, State)

ENTRY(open_bins, BLOCK_THREADS) {
    struct context c = context_of(&a->header, worker);
#define OPEN(slot, reducer, State)                               \
    for (int copy = 0; copy < a->header.geometry.copies; copy++) \
        EACH_BIN (k, a->slot##_states.size)                      \
            reducer##_init(&c, &COPY_OF(copy, slot, State)[k]);
    BINS(OPEN)
}

ENTRY(close_bins, BLOCK_THREADS) {
    struct context c = context_of(&a->header, worker);
#define CLOSE(slot, reducer, State)                                       \
    EACH_BIN (k, a->slot##_states.size) {                                 \
        State *__restrict__ bin = &COPY_OF(0, slot, State)[k];            \
        for (int copy = 1; copy < a->header.geometry.copies; copy++)      \
            reducer##_join(&c, bin, bin, &COPY_OF(copy, slot, State)[k]); \
        reducer##_finish(&c, &a->slot.at[k], bin);                        \
    }
    BINS(CLOSE)
}

#ifdef __CUDACC__
#define EACH_BIN_ON_CHIP(k, slot) for (int k = threadIdx.x; k < a->slot##_states.size; k += blockDim.x)

// A block's own copy, in shared memory.
INLINE void open_block_bins(const struct arguments *a, struct context *c) {
#define OPEN_BLOCK(slot, reducer, State) \
    EACH_BIN_ON_CHIP (k, slot)           \
        reducer##_init(c, &STATES(on_chip, slot, State)[k]);
    BINS(OPEN_BLOCK)
    __syncthreads();
}

INLINE void close_block_bins(const struct arguments *a, struct context *c) {
    __syncthreads();
#define CLOSE_BLOCK(slot, reducer, State) \
    EACH_BIN_ON_CHIP (k, slot)            \
        reducer##_merge(c, &STATES(c->bins, slot, State)[k], &STATES(on_chip, slot, State)[k], 0);
    BINS(CLOSE_BLOCK)
}
#endif

#endif
