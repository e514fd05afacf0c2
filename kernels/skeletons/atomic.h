// Relaxed atomics. Each gives the old value. The emitter defines those that a step uses, from these parts.
#ifndef SKELETON_ATOMIC_H
#define SKELETON_ATOMIC_H

#include "kernels/skeletons/context.h"

#ifdef __CUDACC__
// A GPU swaps whole words. Buffers are padded, so the word around a small value is always there.
template <class U> INLINE U swap_if(U *place, U expected, U desired) {
    if constexpr (sizeof(U) >= 4) {
        return atomicCAS(place, expected, desired);
    } else {
        u32 offset = (u64)place & 3, shift = 8 * offset, mask = (u32)(U)-1 << shift;
        u32 *word = (u32 *)((char *)place - offset), old = PEEK(word);
        while ((U)(old >> shift) == expected) {
            u32 seen = atomicCAS(word, old, (old & ~mask) | (u32)desired << shift);
            if (seen == old)
                break;
            old = seen;
        }
        return (U)(old >> shift);
    }
}

// Shared memory adds only 32 bits at once. Where nobody wants the old value, the carry can follow later.
INLINE void add_on_chip(u64 *place, u64 amount) {
    u32 low = (u32)amount, old = atomicAdd((u32 *)place, low);
    u32 high = (u32)(amount >> 32) + (old + low < old);
    if (high)
        atomicAdd((u32 *)place + 1, high);
}

// Where a whole warp adds to one place, as along a row, its first lane adds for all. True in the other lanes.
template <class T> INLINE bool left_to_first_lane(const T *place, T *amount) {
    if (__activemask() != ALL_LANES || !__all_sync(ALL_LANES, place == from_lane(place, 0)))
        return false;
    UNROLL for (int bit = 1; bit < 32; bit *= 2) *amount += from_partner(*amount, bit);
    return LANE;
}
#else
#define swap_if(place, expected, desired) __sync_val_compare_and_swap(place, expected, desired)
#endif

// `old` and `next` are unions of a value and its `bits`, which have the type U. `update` sets one from the
// other.
#define ATOMIC_UPDATE(...)                                 \
    for (old.bits = PEEK((U *)place);;) {                  \
        __VA_ARGS__;                                       \
        if (next.bits == old.bits)                         \
            break;                                         \
        U seen = swap_if((U *)place, old.bits, next.bits); \
        if (seen == old.bits)                              \
            break;                                         \
        old.bits = seen;                                   \
    }

// For states that no instruction can swap. The holder never waits for anything.
INLINE u32 *lock(const struct header *header, const void *place) {
    u64 key = (u64)place + INTRINSIC(0, (__isShared(place) ? blockIdx.x * 0x100000ULL : 0));
    u32 *word = (u32 *)SHARE_OF(header, locks, 0) + (key * 0x9e3779b97f4a7c15ULL >> 32) % LOCK_COUNT;
    while (PEEK(word) || SWAP(word, 1U))
        PAUSE(header);
    FENCE();
    return word;
}

INLINE void unlock(u32 *word) {
    FENCE();
    SWAP(word, 0U);
}

#endif
