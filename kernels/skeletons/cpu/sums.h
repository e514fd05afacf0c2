// The one tree for a column of float sums, in vector registers.
//
// A column has room for twice a leaf: the terms, then the totals of each vector of terms, and so on up to
// eight values. Columns are padded with zeros, which is exact: all that they can change is a -0, and no total
// or running value is -0, as each starts from +0.
#ifndef SKELETON_CPU_SUMS_H
#define SKELETON_CPU_SUMS_H

typedef f32 f32s __attribute__((vector_size(32), aligned(4)));
typedef f64 f64s __attribute__((vector_size(32), aligned(8)));
typedef i32 f32_mask __attribute__((vector_size(32)));
typedef i64 f64_mask __attribute__((vector_size(32)));

#ifdef __clang__
#define SHUFFLE(T, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(T, a, b, ...) __builtin_shuffle(a, b, (T##_mask){__VA_ARGS__})
#endif
#define ONLY(T, v, ...) ((T##s)((T##_mask)(v) & (T##_mask){__VA_ARGS__}))

// Neighbours are added within each half of a register, where shuffles are cheap. Halves meet last.
INLINE f32s pairs_f32(f32s a, f32s b) {
    return SHUFFLE(f32, a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(f32, a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

INLINE f32s totals_f32(const f32s *v) {
    f32s a = pairs_f32(pairs_f32(v[0], v[1]), pairs_f32(v[2], v[3]));
    f32s b = pairs_f32(pairs_f32(v[4], v[5]), pairs_f32(v[6], v[7]));
    return SHUFFLE(f32, a, b, 0, 1, 2, 3, 8, 9, 10, 11) + SHUFFLE(f32, a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}

INLINE f64s pairs_f64(f64s a, f64s b) {
    return SHUFFLE(f64, a, b, 0, 4, 2, 6) + SHUFFLE(f64, a, b, 1, 5, 3, 7);
}

INLINE f64s totals_f64(const f64s *v) {
    f64s a = pairs_f64(v[0], v[1]), b = pairs_f64(v[2], v[3]);
    return SHUFFLE(f64, a, b, 0, 1, 4, 5) + SHUFFLE(f64, a, b, 2, 3, 6, 7);
}

// Each lane's running value: the carry, then the subtrees left of the lane, largest first.
INLINE f32s prefixes_f32(f32 carry, f32s v) {
    f32s one = SHUFFLE(f32, v, v, 1, 0, 3, 2, 5, 4, 7, 6), twos = v + one;
    f32s two = SHUFFLE(f32, twos, twos, 2, 3, 0, 1, 6, 7, 4, 5), fours = twos + two;
    f32s four = SHUFFLE(f32, (f32s){0}, fours, 0, 1, 2, 3, 8, 9, 10, 11);
    return carry + four + ONLY(f32, two, 0, 0, -1, -1, 0, 0, -1, -1) +
           ONLY(f32, one, 0, -1, 0, -1, 0, -1, 0, -1);
}

INLINE f64s prefixes_f64(f64 carry, f64s v) {
    f64s one = SHUFFLE(f64, v, v, 1, 0, 3, 2), two = SHUFFLE(f64, (f64s){0}, v + one, 0, 1, 4, 5);
    return carry + two + ONLY(f64, one, 0, -1, 0, -1);
}

// W is the number of lanes. Level k of a column starts where level k - 1 has ended, padded to W vectors.
#define DEFINE_SUMS(T, W)                                                                         \
    INLINE void pad_##T(T *level, int count, int padded) {                                        \
        for (int k = count; k < padded; k += W)                                                   \
            *(T##s *)(level + k) = (T##s){0};                                                     \
    }                                                                                             \
    OUTLINE T climb_##T(T *level, int count) {                                                    \
        while (count > 8) {                                                                       \
            int padded = (count + W * W - 1) & -(W * W);                                          \
            pad_##T(level, count, padded);                                                        \
            for (int k = 0; k < padded; k += W * W)                                               \
                *(T##s *)(level + padded + k / W) = totals_##T((T##s *)(level + k));              \
            level += padded;                                                                      \
            count = (count + W - 1) / W;                                                          \
        }                                                                                         \
        pad_##T(level, count, 8);                                                                 \
        return 0 + (((level[0] + level[1]) + (level[2] + level[3])) +                             \
                    ((level[4] + level[5]) + (level[6] + level[7])));                             \
    }                                                                                             \
    /* After a climb: turns each term into its running value. */                                  \
    OUTLINE void descend_##T(T *level, int count, T carry) {                                      \
        T *above = level + ((count + W * W - 1) & -(W * W));                                      \
        if (count > 8) {                                                                          \
            descend_##T(above, (count + W - 1) / W, carry);                                       \
        } else {                                                                                  \
            above[0] = carry;                                                                     \
            above[1] = carry + ((level[0] + level[1]) + (level[2] + level[3]));                   \
        }                                                                                         \
        _Pragma("GCC unroll 4") for (int k = 0; k < (count + W - 1) / W; k++)((T##s *)level)[k] = \
            prefixes_##T(above[k], ((T##s *)level)[k]);                                           \
    }
DEFINE_SUMS(f32, 8)
DEFINE_SUMS(f64, 4)

#endif
