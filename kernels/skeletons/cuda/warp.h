// The one tree within a thread, a warp and a team, for any tuple. `count` says how many values are real, and
// the rest must be the identity. Only a plain tuple is joined with those, or has its operands swapped. Every
// lane of the warp makes each call, and every thread of the team each call of team_*.
#ifndef SKELETON_CUDA_WARP_H
#define SKELETON_CUDA_WARP_H

#include "kernels/skeletons/context.h"

template <class T> INLINE T identity(struct context *c) {
    T state;
    reset(c, &state);
    return state;
}

INLINE int clamped(i64 count, int most) {
    return (int)max_i64(0, min_i64(count, most));
}

template <int N, class T> INLINE T thread_total(struct context *c, const T *values, int count) {
    if constexpr (N == 1) {
        return values[0];
    } else {
        T left = thread_total<N / 2>(c, values, count);
        return is_plain(left) || count > N / 2
                   ? joined(c, left, thread_total<N / 2>(c, values + N / 2, count - N / 2))
                   : left;
    }
}

template <int N, class T>
INLINE void thread_prefixes(struct context *c, const T *values, int count, T carry, T *out) {
    if constexpr (N == 1) {
        out[0] = carry;
    } else {
        thread_prefixes<N / 2>(c, values, count, carry, out);
        if (is_plain(carry) || count > N / 2)
            carry = joined(c, carry, thread_total<N / 2>(c, values, N / 2));
        thread_prefixes<N / 2>(c, values + N / 2, count - N / 2, carry, out + N / 2);
    }
}

// One level up, between this lane and its partner, in both of them.
template <class T> INLINE T joined_across(struct context *c, T mine, T other, int bit) {
    bool later = !is_plain(mine) && LANE & bit;
    return joined(c, later ? other : mine, later ? mine : other);
}

// The tree over each group of N lanes: the group's total, and each lane's siblings on the way up to it.
template <int N, class T> struct climb {
    T siblings[5], total;
    int count;

    climb() = default;

    METHOD climb(struct context *c, T value, int real) : total(value), count(is_plain(value) ? N : real) {
        UNROLL for (int level = 0; 1 << level < N; level++) {
            int bit = 1 << level, right = (LANE % N & -(2 * bit)) + bit;
            siblings[level] = from_partner(total, bit);
            if (count >= N || right < count)
                total = joined_across(c, total, siblings[level], bit);
            else if (LANE & bit)
                total = siblings[level];
        }
    }

    // Joins the subtrees left of this lane onto `carry`, largest first.
    METHOD T prefix(struct context *c, T carry) const {
        UNROLL for (int level = 4; level >= 0; level--) {
            if (1 << level < N && LANE >> level & 1 && (count >= N || LANE % N < count))
                carry = joined(c, carry, siblings[level]);
        }
        return carry;
    }
};

// The totals of N whole rows of 32 values, with row r's in every lane whose number is r modulo N. Partners
// swap one row for another and halve both at once, so this takes about N shuffles where a tree for each takes
// 5 N.
template <int N, class T> INLINE T halved_rows(struct context *c, const T *rows) {
    if constexpr (N == 1) {
        return rows[0];
    } else {
        T first = halved_rows<N / 2>(c, rows), second = halved_rows<N / 2>(c, rows + N / 2);
        bool later = LANE & N / 2;
        return joined_across(c, later ? second : first, from_partner(later ? first : second, N / 2), N / 2);
    }
}

template <int N, class T> INLINE T row_totals(struct context *c, const T *rows) {
    T total = halved_rows<N>(c, rows);
    UNROLL for (int bit = N; bit < 32; bit *= 2) total =
        joined_across(c, total, from_partner(total, bit), bit);
    return total;
}

// Subtrees of one size, as they come. Lane k keeps the complete subtree of level k, if bit k of `seen` is
// set.
template <class T> struct pile {
    T mine = {};
    u32 seen = 0;

    METHOD void push(struct context *c, T total) {
        int level = 0;
        for (; seen >> level & 1; level++)
            total = joined(c, from_lane(mine, level), total);
        if (LANE == level)
            mine = total;
        seen++;
    }

    METHOD T prefix(struct context *c, T carry) const {
        for (u32 left = seen; left; left ^= 1U << (31 - __clz(left)))
            carry = joined(c, carry, from_lane(mine, 31 - __clz(left)));
        return carry;
    }

    METHOD T root(struct context *c) const {
        if (!seen)
            return identity<T>(c);
        T total = from_lane(mine, __ffs(seen) - 1);
        for (u32 left = seen & (seen - 1); left; left &= left - 1)
            total = joined(c, from_lane(mine, __ffs(left) - 1), total);
        return total;
    }
};

// The tree over the totals of a team's first `count` warps. Lane k stands for warp k.
template <class T> INLINE climb<MOST_TEAM_THREADS / 32, T> team_climb(struct context *c, T total, int count) {
    enum { MOST_WARPS = MOST_TEAM_THREADS / 32 };
    if (TEAM_THREADS > 32) {
        __syncthreads();
        if (LANE == 0)
            ((T *)exchange)[WARP] = total;
        __syncthreads();
        total = LANE % MOST_WARPS < count ? ((T *)exchange)[LANE % MOST_WARPS] : identity<T>(c);
    }
    return climb<MOST_WARPS, T>(c, total, count);
}

template <class T> INLINE T team_total(struct context *c, T total, int count) {
    return TEAM_THREADS > 32 ? team_climb(c, total, count).total : total;
}

// A scan that counts has one integer, to which each index adds 0 or 1.
template <class T> INLINE bool is_counted(T term) {
    return *(const u8 *)&term;
}

INLINE u32 warp_sum(u32 value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    UNROLL for (int bit = 1; bit < 32; bit *= 2) value += from_partner(value, bit);
    return value;
#endif
}

template <class T> INLINE T counted(u32 count) {
    T state = {};
    memcpy(&state, &count, sizeof(T) < 4 ? sizeof(T) : 4);
    return state;
}

// The part of `count` positions that one warp of a team takes: a subtree, of whole tiles.
struct stretch {
    i64 first, count;
    int warps; // that have any
};

INLINE stretch stretch_of(i64 count, int tile) {
    i64 each = max_i64((count + TEAM_THREADS / 32 - 1) >> (__ffs(TEAM_THREADS) - 6), tile);
    int shift = 64 - __clzll(each - 1);
    i64 first = (i64)WARP << shift;
    return {first, min_i64(count - first, 1LL << shift), (int)((count + (1LL << shift) - 1) >> shift)};
}

// How a pack of elements is expected to be used, for the caches.
enum reuse { ANY_REUSE, SOON_AGAIN, NEVER_AGAIN };

template <reuse REUSE, int N, class T> INLINE void load_pack(T (&values)[N], const T *from) {
    typedef typename word_of<sizeof(values)>::type word;
    word words[sizeof(values) / sizeof(word)];
    UNROLL for (u32 k = 0; k < sizeof(words) / sizeof(word); k++) {
        const word *at = (const word *)from + k;
        words[k] = REUSE == SOON_AGAIN ? __ldcg(at) : REUSE == NEVER_AGAIN ? __ldcs(at) : *at;
    }
    memcpy(values, words, sizeof(words));
}

template <reuse REUSE, int N, class T> INLINE void store_pack(T *to, const T (&values)[N]) {
    typedef typename word_of<sizeof(values)>::type word;
    word words[sizeof(values) / sizeof(word)];
    memcpy(words, values, sizeof(words));
    UNROLL for (u32 k = 0; k < sizeof(words) / sizeof(word); k++) {
        if (REUSE == NEVER_AGAIN)
            __stcs((word *)to + k, words[k]);
        else
            ((word *)to)[k] = words[k];
    }
}

// For L(load_pack) and L(store_pack), which the emitter writes as a list of these.
#define LOAD_PACK(slot)                                               \
    {                                                                 \
        decltype(items->slot) values[N];                              \
        load_pack<REUSE>(values, a->slot.at + counter);               \
        UNROLL for (int k = 0; k < N; k++) items[k].slot = values[k]; \
    }
#define STORE_PACK(slot)                                              \
    {                                                                 \
        decltype(items->slot) values[N];                              \
        UNROLL for (int k = 0; k < N; k++) values[k] = items[k].slot; \
        store_pack<REUSE>(a->slot.at + counter, values);              \
    }

#endif
