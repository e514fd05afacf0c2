// Each exponential is 2^k exp(r), with an integer k and |r| <= ln(2) / 2.

DEFINE_POLYNOMIAL(exp_polynomial, EXP)

// Past this, exp has overflowed or underflowed.
#define EXP_LIMIT BY_TYPE(110, 750)

INLINE REAL F(within)(REAL x, REAL limit) {
    return F(at_least)(F(at_most)(x, limit), -limit);
}

INLINE REAL F(short_expm1)(REAL r) {
    return FMA(r * r, F(exp_polynomial)(r), r);
}

// exp(x) is (1 + fraction) 2^exponent.
INLINE F(scientific) F(exp_parts)(REAL x) {
    REAL k = F(rint)(x * CONSTANT(LOG2E).hi);
    F(scientific) parts = {F(short_expm1)(FMA(-k, CONSTANT(LN2).lo, FMA(-k, CONSTANT(LN2).hi, x))), k};
    return parts;
}

INLINE REAL F(exp)(REAL x) {
    F(scientific) e = F(exp_parts)(F(within)(x, EXP_LIMIT));
    return F(times_two_to)(1 + e.fraction, e.exponent);
}

INLINE REAL F(exp2)(REAL x) {
    REAL bounded = F(within)(x, EXP_LIMIT * 1.5f), k = F(rint)(bounded);
    return F(times_two_to)(1 + F(short_expm1)((bounded - k) * CONSTANT(LN2).hi), k);
}

INLINE REAL F(expm1)(REAL x) {
    F(scientific) e = F(exp_parts)(F(at_least)(F(at_most)(x, BY_TYPE(89, 710)), -40));
    REAL half = F(two_to)(e.exponent - 1); // the whole power may overflow where the result does not
    return e.exponent == 0 ? F(copysign)(e.fraction, x) : 2 * FMA(half, e.fraction, half - 0.5f);
}

// Close enough that a result which REAL can hold comes out exactly.
INLINE REAL F(exp_of_pair)(PAIR x) {
    REAL hi = F(within)(x.hi, EXP_LIMIT), lo = hi == x.hi ? x.lo : 0;
    REAL k = F(rint)((hi + lo) * CONSTANT(LOG2E).hi);
    PAIR r = F(exact_sum)(FMA(-k, CONSTANT(LN2).hi, hi), FMA(-k, CONSTANT(LN2).lo, lo));
    PAIR linear = F(ordered_sum)(1, r.hi);
    REAL rest = FMA(r.hi * r.hi, F(exp_polynomial)(r.hi), FMA(r.lo, linear.hi, linear.lo));
    return F(times_two_to)(linear.hi + rest, k);
}

INLINE REAL F(exp10)(REAL x) {
    return F(exp_of_pair)(F(pair_scale)(CONSTANT(LN10), x));
}
