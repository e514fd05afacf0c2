// What every body can reach: its launch, its private memory, and the ways to fail, stop and print.
#ifndef SKELETON_CONTEXT_H
#define SKELETON_CONTEXT_H

#include "kernels/skeletons/launch.h"
#include "kernels/skeletons/real.h"

#define MEMBER __attribute__((aligned(8)))

enum { FIRST_FUEL = 32, FUEL = 512 };

struct context {
    const struct header *header;
    char *frame;  // this thread's large variables
    char *shared; // its team's shared arrays
    char *bins;   // the array results that it joins to
    i64 position; // of the index being run, for putting printed lines in order
    int fuel;     // turns until the next look at the stop flag
    int quiet;    // in a rehearsal, which must have no effect
    struct {
        u32 site;
        i64 index, length;
    } noted; // a bad load that is not yet reported
};

#define SHARE_OF(header, region, user) \
    ((header)->scratch + (header)->geometry.region.at + (user) * (header)->geometry.region.size)

// An array result's states, in the copy at `base`.
#define STATES(base, slot, State) ((State *)((base) + a->slot##_states.at))

INLINE struct context context_of(const struct header *header, i64 worker) {
    i64 copy = header->geometry.copies > 1 ? worker : 0;
    struct context c = {
        header, SHARE_OF(header, frames, worker), 0, SHARE_OF(header, bins, copy), 0, FIRST_FUEL, 0};
    return c;
}

INLINE int stopped(const struct header *header) {
    return PEEK(&header->signals->stop) == header->serial;
}

// Once this is true it stays so, and every loop that is open ends at its next turn.
INLINE int stopping(struct context *c, int turns) {
    c->fuel -= turns;
    if (!UNLIKELY(c->fuel <= 0))
        return 0;
    c->fuel = stopped(c->header) ? 0 : FUEL;
    return !c->fuel;
}

COLD void fail(const struct header *header, u32 site, i64 index, i64 length) {
    struct signals *signals = header->signals;
    if (PEEK(&signals->failed) == header->serial || SWAP(&signals->failed, header->serial) == header->serial)
        return;
    header->report->site = site;
    header->report->index = index;
    header->report->length = length;
    HOST_FENCE();
    SWAP(&signals->stop, header->serial);
}

#ifdef __CUDACC__
template <class T> INLINE T read_noting(struct context *c, u32 site, const T *array, i64 index, i64 length) {
    bool inside = (u64)index < (u64)length, first = !inside & !c->noted.site;
    c->noted = {first ? site : c->noted.site, first ? index : c->noted.index,
                first ? length : c->noted.length};
    return inside ? __ldg(array + index) : T{};
}

INLINE bool report_noted(struct context *c) {
    if (!UNLIKELY(c->noted.site))
        return false;
    fail(c->header, c->noted.site, c->noted.index, c->noted.length);
    c->noted = {};
    return true;
}
#define NOTED_FAULT(c) report_noted(c)
#else
#define NOTED_FAULT(c) 0
#endif

// Room for the arguments of one printf, after its site and position; null once the buffer is full.
OUTLINE u64 *print_record(const struct header *header, u32 site, i64 position, u32 words) {
    u32 *cursor = &header->signals->printed;
    u32 at = PEEK(cursor) < PRINT_WORDS ? COUNT_UP(cursor, words + 2) : (u32)PRINT_WORDS;
    if (at + words + 2 > PRINT_WORDS) {
        POKE(&header->report->truncated, 1U);
        return 0;
    }
    header->printed[at] = site;
    header->printed[at + 1] = (u64)position;
    return header->printed + at + 2;
}

// A GPU has no instruction for this, and the code is long.
OUTLINE i64 quotient(i64 a, i64 b) {
    return a / b;
}

// The last index at a position of a range of several axes. The others go to `outer`.
INLINE i64 seek(const struct header *header, int axes, i64 position, i64 *outer) {
    i64 index[3];
    UNROLL for (int axis = axes - 1; axis > 0; axis--) {
        i64 extent = header->extent[axis];
        u64 inverse = header->inverse[axis];
        i64 rest =
            inverse
                ? (i64)((inverse >> 32) * (u32)position + ((inverse & 0xffffffff) * (u32)position >> 32) >>
                        32)
                : quotient(position, extent);
        index[axis] = header->lo[axis] + position - rest * extent;
        position = rest;
    }
    index[0] = header->lo[0] + position;
    UNROLL for (int axis = 0; axis < axes - 1; axis++) outer[axis] = index[axis];
    return index[axes - 1];
}

#define COUNTER(a, s, position) \
    (L(axes) > 1 ? seek(&(a)->header, L(axes), position, (s)->outer) : add_i64((s)->first, position))

// A float as an integer of the same order, so that a float minimum or maximum is an integer one, which
// vectorizes and has an atomic form. NaN becomes one end of the order; both ends are NaNs again on the way
// back.
#define DEFINE_KEYS(T, S, largest)                                                                         \
    INLINE S flip_##S(S bits) {                                                                            \
        return bits ^ (bits >> (8 * sizeof(S) - 1) & (largest));                                           \
    }                                                                                                      \
    INLINE S key_of_##T(T a, int nan_is_largest) {                                                         \
        S nan = -(S)(a != a); /* a mask: gcc would turn a selection into a branch */                       \
        return (flip_##S((S)bits_of_##T(a)) & ~nan) | (nan & (nan_is_largest ? (largest) : -(largest)-1)); \
    }                                                                                                      \
    INLINE T T##_of_key(S key) {                                                                           \
        return T##_of_bits(flip_##S(key));                                                                 \
    }
DEFINE_KEYS(f32, i32, 0x7fffffff)
DEFINE_KEYS(f64, i64, 0x7fffffffffffffffLL)

#endif
