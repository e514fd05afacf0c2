// Powers and roots.

DEFINE_POLYNOMIAL(cbrt_estimate, CBRT)

INLINE REAL F(pow)(REAL x, REAL y) {
    REAL a = F(abs)(x);
    PAIR log = F(log_as_pair)(a);
    log.hi = F(log_cases)(a, log.hi);
    REAL size = a == 1 ? 1 : F(exp_of_pair)(F(pair_scale)(log, y));
    REAL power = F(parity)(y) == 1 && y == F(rint)(y) ? F(copysign)(size, x) : size;
    int undefined = (x < 0) & (a < REAL_INFINITY) & (y != F(rint)(y));
    return y == 0 ? 1 : undefined ? REAL_NAN : power;
}

INLINE REAL F(rsqrt)(REAL x) {
    return 1 / F(sqrt)(x);
}

// Halley's step, which triples the number of right digits.
INLINE REAL F(refine_cbrt)(REAL root, REAL x) {
    REAL excess = FMA(root * root, root, -x);
    return FMA(-root, excess / FMA(3, x, 2 * excess), root);
}

INLINE REAL F(cbrt)(REAL x) {
    F(scientific) a = F(take_apart)(F(abs)(x), 1);
    REAL k = F(rint)(a.exponent * ((REAL)1 / 3)), m = a.fraction * F(two_to)(FMA(-3, k, a.exponent));
    REAL root = F(refine_cbrt)(F(cbrt_estimate)(m), m);
    return F(if_ordinary)(x, F(copysign)(BY_TYPE(root, F(refine_cbrt)(root, m)) * F(two_to)(k), x));
}

INLINE REAL F(hypot)(REAL x, REAL y) {
    const REAL large = BY_TYPE(0x1p50f, 0x1p480), step = BY_TYPE(0x1p90f, 0x1p600);
    REAL a = F(abs)(x), b = F(abs)(y), big = a < b ? b : a, small = a < b ? a : b;
    REAL scale = big > large ? 1 / step : big < 1 / large ? step : 1;
    REAL undo = big > large ? step : big < 1 / large ? 1 / step : 1;
    REAL length = undo * F(sqrt)(FMA(big * scale, big * scale, small * scale * (small * scale)));
    return (a == REAL_INFINITY) | (b == REAL_INFINITY) ? REAL_INFINITY : length;
}
