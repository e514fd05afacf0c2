// With x = 2^k m and m within a factor sqrt(2) of 1, ln(x) = k ln(2) + 2 atanh(s), where s = (m - 1) / (m +
// 1).

DEFINE_POLYNOMIAL(log_polynomial, LOG)
DEFINE_POLYNOMIAL(fine_log_polynomial, LOG_FINE)

INLINE F(scientific) F(log_parts)(REAL x) {
    return F(take_apart)(x, 0.70710678f);
}

// 2 s = f - s f, which leaves the rounding of s to the smaller term.
INLINE REAL F(short_log)(REAL m) {
    REAL f = m - 1, s = f / (m + 1), z = s * s;
    return FMA(s, FMA(z, F(log_polynomial)(z), -f), f);
}

// `result` for a positive, finite x, else what any logarithm gives.
INLINE REAL F(log_cases)(REAL x, REAL result) {
    REAL edge = x == 0 ? -REAL_INFINITY : x < 0 ? REAL_NAN : x;
    return (x > 0) & (x < REAL_INFINITY) ? result : edge;
}

// ln(x) + small
INLINE REAL F(log_plus)(REAL x, REAL small) {
    F(scientific) a = F(log_parts)(x);
    REAL rest = F(short_log)(a.fraction) + FMA(a.exponent, CONSTANT(LN2).lo, small);
    return F(log_cases)(x, FMA(a.exponent, CONSTANT(LN2).hi, rest));
}

INLINE REAL F(log)(REAL x) {
    return F(log_plus)(x, 0);
}

INLINE REAL F(log1p)(REAL x) {
    PAIR sum = F(ordered_sum)(1, x);
    return F(copysign)(F(log_plus)(sum.hi, sum.lo / sum.hi), x);
}

INLINE REAL F(log2)(REAL x) {
    F(scientific) a = F(log_parts)(x);
    return F(log_cases)(x, FMA(F(short_log)(a.fraction), CONSTANT(LOG2E).hi, a.exponent));
}

// ln(x) to some 11 bits more than REAL holds, for a positive, finite x.
INLINE PAIR F(log_as_pair)(REAL x) {
    F(scientific) a = F(log_parts)(x);
    PAIR s = F(pair_div)(F(pair_of)(a.fraction - 1, 0), F(ordered_sum)(1, a.fraction));
    PAIR z = F(pair_mul)(s, s);
    REAL z_rounded = F(pair_round)(z);
    PAIR series = F(ordered_sum)(CONSTANT(TWO_THIRDS).hi,
                                 FMA(z_rounded, F(fine_log_polynomial)(z_rounded), CONSTANT(TWO_THIRDS).lo));
    PAIR atanh = F(pair_add_ordered)(F(pair_of)(2 * s.hi, 2 * s.lo), F(pair_mul)(F(pair_mul)(z, s), series));
    return F(pair_add_ordered)(F(pair_scale)(CONSTANT(LN2), a.exponent), atanh);
}

// In pairs, so that powers of ten give integers.
INLINE REAL F(log10)(REAL x) {
    return F(log_cases)(x, F(pair_round)(F(pair_mul)(F(log_as_pair)(x), CONSTANT(LOG10E))));
}
