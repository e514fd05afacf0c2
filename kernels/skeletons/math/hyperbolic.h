// Hyperbolic functions and their inverses.

DEFINE_POLYNOMIAL(sinh_polynomial, SINH)

// exp(|x|) / 2, which overflows later than exp.
INLINE REAL F(half_exp)(REAL x) {
    F(scientific) e = F(exp_parts)(F(at_most)(F(abs)(x), EXP_LIMIT));
    return F(times_two_to)(1 + e.fraction, e.exponent - 1);
}

INLINE REAL F(sinh)(REAL x) {
    REAL a = F(abs)(x), half = F(half_exp)(x);
    return F(copysign)(a < 1 ? FMA(a * a * a, F(sinh_polynomial)(a * a), a) : half - 0.25f / half, x);
}

INLINE REAL F(cosh)(REAL x) {
    REAL half = F(half_exp)(x);
    return half + 0.25f / half;
}

INLINE REAL F(tanh)(REAL x) {
    F(scientific) e = F(exp_parts)(F(at_most)(2 * F(abs)(x), 40));
    REAL power = F(two_to)(e.exponent);
    return F(copysign)(FMA(power, e.fraction, power - 1) / FMA(power, e.fraction, power + 1), x);
}

// From LEAST_WHOLE up, well before x^2 overflows, asinh and acosh are both ln(x) + ln(2).
INLINE REAL F(log1p_or_log_twice)(REAL excess, REAL x) {
    return F(log1p)(x > LEAST_WHOLE ? x - 1 : excess) + (x > LEAST_WHOLE ? CONSTANT(LN2).hi : 0);
}

INLINE REAL F(asinh)(REAL x) {
    REAL a = F(abs)(x);
    return F(copysign)(F(log1p_or_log_twice)(FMA(a, a / (1 + F(sqrt)(FMA(a, a, 1))), a), a), x);
}

INLINE REAL F(acosh)(REAL x) {
    return x < 1 ? REAL_NAN : F(log1p_or_log_twice)(x - 1 + F(sqrt)(FMA(x, x, -1)), x);
}

INLINE REAL F(atanh)(REAL x) {
    REAL a = F(abs)(x);
    return a > 1 ? REAL_NAN : F(copysign)(0.5f * F(log1p)(2 * FMA(a, a / (1 - a), a)), x);
}
