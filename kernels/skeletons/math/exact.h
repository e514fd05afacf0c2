// Functions that have one right answer: classes, rounding, exponents and remainders.
// Exponents are held as REALs, since AVX2 cannot convert between f64 and i64.

INLINE b8 F(isnan)(REAL x) {
    return x != x;
}

INLINE b8 F(isinf)(REAL x) {
    return F(abs)(x) == REAL_INFINITY;
}

INLINE b8 F(isfinite)(REAL x) {
    return F(abs)(x) < REAL_INFINITY;
}

INLINE b8 F(isnormal)(REAL x) {
    return (F(abs)(x) >= LEAST_NORMAL) & (F(abs)(x) < REAL_INFINITY);
}

INLINE b8 F(signbit)(REAL x) {
    return F(copysign)(1, x) < 0;
}

#define DEFINE_ROUNDING(name, single, twice)                                                           \
    INLINE REAL F(name)(REAL x) {                                                                      \
        return BY_TYPE(INTRINSIC(__builtin_##single, single), INTRINSIC(__builtin_##twice, twice))(x); \
    }
DEFINE_ROUNDING(floor, floorf, floor)
DEFINE_ROUNDING(ceil, ceilf, ceil)
DEFINE_ROUNDING(trunc, truncf, trunc)
DEFINE_ROUNDING(rint, rintf, rint)
DEFINE_ROUNDING(nearbyint, rintf, rint)

// Adding a whole half would carry the number just below 1/2 up to 1.
INLINE REAL F(round)(REAL x) {
    return F(trunc)(x + F(copysign)(0.5f - 0.25f / LEAST_WHOLE, x));
}

INLINE REAL F(fdim)(REAL x, REAL y) {
    return x <= y ? 0 : x - y;
}

INLINE REAL F(nextafter)(REAL x, REAL y) {
    REAL step = REAL_OF((x < y) == (x > 0) ? BITS_OF(x) + 1 : BITS_OF(x) - 1);
    REAL next = x == 0 ? F(copysign)(REAL_OF(1), y) : step;
    return (x != x) | (y != y) ? REAL_NAN : x == y ? y : next;
}

// A NaN passes through these two.
INLINE REAL F(at_most)(REAL x, REAL limit) {
    return limit < x ? limit : x;
}

INLINE REAL F(at_least)(REAL x, REAL limit) {
    return limit > x ? limit : x;
}

// 1 for an odd integer, 0 for an even one, and neither for any other number.
INLINE REAL F(parity)(REAL x) {
    return FMA(F(floor)(x * 0.5f), -2, x);
}

// 2^k, for an integer k in the range of normal numbers.
INLINE REAL F(two_to)(REAL k) {
    return REAL_OF(BITS_OF(k + (LEAST_WHOLE + EXPONENT_BIAS)) << FRACTION_BITS);
}

// x 2^k, rounded once, for x near 1 and k in twice that range.
INLINE REAL F(times_two_to)(REAL x, REAL k) {
    REAL part = F(rint)(k * 0.5f);
    return x * F(two_to)(part) * F(two_to)(k - part);
}

typedef struct {
    REAL fraction, exponent;
} F(scientific);

// Takes a positive, finite x apart, with the fraction in [least, 2 least), for `least` in (1/2, 1].
INLINE F(scientific) F(take_apart)(REAL x, REAL least) {
    BITS bits = BITS_OF(x < LEAST_NORMAL ? x * LEAST_WHOLE : x) + (BITS_OF(1) - BITS_OF(least));
    REAL bias = x < LEAST_NORMAL ? LEAST_WHOLE + EXPONENT_BIAS + FRACTION_BITS : LEAST_WHOLE + EXPONENT_BIAS;
    F(scientific)
    parts = {REAL_OF((bits & FRACTION_MASK) + BITS_OF(least)),
             REAL_OF(bits >> FRACTION_BITS | BITS_OF(LEAST_WHOLE)) - bias};
    return parts;
}

// `result` for a finite x other than zero, else x.
INLINE REAL F(if_ordinary)(REAL x, REAL result) {
    return (x != 0) & (F(abs)(x) < REAL_INFINITY) ? result : x;
}

INLINE REAL F(logb)(REAL x) {
    REAL a = F(abs)(x);
    return a == 0 ? -REAL_INFINITY : F(if_ordinary)(a, F(take_apart)(a, 1).exponent);
}

INLINE i32 F(ilogb)(REAL x) {
    REAL a = F(abs)(x);
    i32 exponent = (i32)F(take_apart)(a, 1).exponent;
    return a == REAL_INFINITY ? 0x7fffffff : a > 0 ? exponent : -0x7fffffff - 1;
}

INLINE REAL F(ldexp)(REAL x, i32 n) {
    const REAL limit = EXPONENT_BIAS + FRACTION_BITS + 2;
    F(scientific) a = F(take_apart)(F(abs)(x), 1);
    REAL k = F(at_least)(F(at_most)(a.exponent + (REAL)n, limit), -limit);
    return F(if_ordinary)(x, F(copysign)(F(times_two_to)(a.fraction, k), x));
}

INLINE REAL F(scalbn)(REAL x, i32 n) {
    return F(ldexp)(x, n);
}

// a mod b, for positive numbers whose quotient is below LEAST_WHOLE.
INLINE REAL F(short_mod)(REAL a, REAL b) {
    REAL rest = FMA(-F(trunc)(a / b), b, a);
    return a < b ? a : rest < 0 ? rest + b : rest;
}

// Takes even multiples of b from a, until short_mod applies.
BY_LANE REAL F(shorten_quotient)(REAL a, REAL b) {
    while (UNLIKELY(a > b * LEAST_WHOLE) && a < REAL_INFINITY && b > 0)
        a = F(short_mod)(a, F(ldexp)(b, F(ilogb)(a) - F(ilogb)(b) - (FRACTION_BITS - 2)));
    return a;
}

INLINE REAL F(fmod)(REAL x, REAL y) {
    REAL b = F(abs)(y), a = F(shorten_quotient)(F(abs)(x), b);
    return F(copysign)(F(short_mod)(a, b), x);
}

INLINE REAL F(remainder)(REAL x, REAL y) {
    REAL b = F(abs)(y), a = F(shorten_quotient)(F(abs)(x), b);
    REAL rest = F(short_mod)(a, b), quotient = F(rint)(a / b);
    // At a tie the quotient is exact, and rint has made it even.
    REAL tie = FMA(-quotient, b, a);
    return F(copysign)(1, x) * (rest == b - rest ? tie : rest > b - rest ? rest - b : rest);
}
