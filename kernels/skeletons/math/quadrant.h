// Divides a number of any size by pi / 2, in integers (Payne and Hanek's method).
#ifndef SKELETON_MATH_QUADRANT_H
#define SKELETON_MATH_QUADRANT_H

#include "kernels/skeletons/base.h"
#include "kernels/skeletons/math/coefficients.h"

TABLE u64 two_over_pi[] = {TWO_OVER_PI_BITS};

// Some whole turns, `quadrant` right angles, and then `rest` 2^exponent radians, at most pi / 4 either way.
struct split_angle {
    i64 rest;
    int exponent, quadrant;
};

INLINE u64 upper_product(u64 a, u64 b) {
    return INTRINSIC((u64)((unsigned __int128)a * b >> 64), __umul64hi(a, b));
}

// The 64 bits that start `offset` bits, less than 64, into hi:lo.
INLINE u64 bits_from(u64 hi, u64 lo, int offset) {
    return hi << offset | lo >> 1 >> (63 - offset);
}

// Splits digits 2^exponent, which must be an f64 above 1, and so is never within 2^-62 of a right angle.
OUTLINE struct split_angle split_angle(u64 digits, int exponent) {
    // Earlier bits of 2 / pi only add whole turns. hi:lo is the fraction of a turn.
    const u64 *word = two_over_pi + (exponent + 62) / 64;
    int offset = (exponent + 62) % 64;
    u64 middle = bits_from(word[1], word[2], offset);
    u64 carried = upper_product(digits, bits_from(word[2], word[3], offset)), lo = digits * middle + carried;
    u64 hi = digits * bits_from(word[0], word[1], offset) + upper_product(digits, middle) + (lo < carried);

    u64 negative = hi >> 61 & 1;
    u64 size_hi = bits_from(hi, lo, 2) ^ -negative, size_lo = lo << 2 ^ -negative;
    int zeros = INTRINSIC(__builtin_clzll, __clzll)(size_hi);
    i64 rest = (i64)(upper_product(bits_from(size_hi, size_lo, zeros), QUARTER_PI_BITS) >> 1);
    struct split_angle angle = {negative ? -rest : rest, -62 - zeros, (int)((hi >> 62) + negative) & 3};
    return angle;
}

#endif
