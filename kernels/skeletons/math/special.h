// The error and gamma functions.

DEFINE_POLYNOMIAL(erf_polynomial, ERF)
DEFINE_POLYNOMIAL(log_erfc_polynomial, LOG_ERFC)
DEFINE_POLYNOMIAL(erfc_polynomial, ERFC)
DEFINE_POLYNOMIAL(stirling_polynomial, STIRLING)

INLINE REAL F(erf)(REAL x) {
    REAL a = F(abs)(x);
    F(scientific) e = F(exp_parts)(F(log_erfc_polynomial)(F(within)(a - 1, BY_TYPE(3, 5))));
    REAL power = F(two_to)(e.exponent), far = FMA(-power, e.fraction, 1 - power);
    return a < 1 ? FMA(x, F(erf_polynomial)(x * x), x) : F(copysign)(far, x);
}

INLINE REAL F(erfc)(REAL x) {
    REAL a = F(at_most)(F(abs)(x), BY_TYPE(11, 28));
    REAL q = F(pair_round)(F(pair_div)(F(exact_sum)(a, -2), F(exact_sum)(a, 2)));
    PAIR ratio = F(pair_div)(F(ordered_sum)(1, F(erfc_polynomial)(q)), F(exact_sum)(2 * a, 1));
    REAL bell = F(exp_of_pair)(F(exact_product)(a, -a)), tail = FMA(bell, ratio.hi, bell * ratio.lo);
    return x < 0 ? 2 - tail : tail;
}

// Gamma comes from its recurrence below this size, and from Stirling's series above. lgamma has two zeros
// beside each negative integer, and the recurrence covers all those that a REAL comes close to.
#define STIRLING_FROM BY_TYPE(12, 20)

#define DEFINE_PAIR_POLYNOMIAL(name, coefficients)                              \
    INLINE PAIR F(name)(PAIR x) {                                               \
        const REAL c[] = {F(coefficients)};                                     \
        const int last = sizeof c / sizeof *c - 2;                              \
        PAIR sum = {c[last], c[last + 1]};                                      \
        UNROLL_FULLY                                                            \
        for (int i = last - 2; i >= 0; i -= 2)                                  \
            sum = F(pair_add)(F(pair_of)(c[i], c[i + 1]), F(pair_mul)(sum, x)); \
        return sum;                                                             \
    }
DEFINE_PAIR_POLYNOMIAL(gamma_even_polynomial, GAMMA_EVEN)
DEFINE_PAIR_POLYNOMIAL(gamma_odd_polynomial, GAMMA_ODD)

// The factors between gamma(1 + t) and gamma(n + t): t + 1 up to t + n - 1, or t down to t + n.
INLINE PAIR F(gamma_factors)(REAL n, REAL t) {
    REAL step = n > 0 ? 1 : -1, count = n > 0 ? n - 1 : -n;
    PAIR product = {n > 0 ? 1 : t, 0};
    UNROLL_FULLY
    for (int j = 1; j <= STIRLING_FROM; j++)
        product = F(pair_scale)(product, (REAL)j <= count ? FMA((REAL)j, step, t) : 1);
    return F(ordered_sum)(product.hi, product.lo);
}

// lgamma(a), for a >= STIRLING_FROM.
INLINE PAIR F(stirling)(REAL a) {
    PAIR lead = F(pair_scale)(F(pair_add)(F(log_as_pair)(a), F(pair_of)(-1, 0)), a - 0.5f);
    REAL inverse = 1 / a;
    REAL series = FMA(inverse, F(stirling_polynomial)(inverse * inverse), CONSTANT(LN_ROOT_2PI_OVER_E).lo);
    return F(pair_add_ordered)(lead, F(ordered_sum)(CONSTANT(LN_ROOT_2PI_OVER_E).hi, series));
}

// What gamma(x) is the reciprocal of, once Stirling's series is set aside: 1 / gamma(x) for a small x, 1 for
// a large one, and |x| sin(pi x) / pi far below zero.
INLINE PAIR F(gamma_divisor)(REAL x) {
    const PAIR one = {1, 0};
    REAL n = F(rint)(x), t = x - n;
    PAIR z = F(exact_product)(t, t), odd = F(pair_scale)(F(gamma_odd_polynomial)(z), t);
    PAIR even = F(pair_add)(one, F(pair_mul)(F(gamma_even_polynomial)(z), z));
    PAIR base = F(pair_add)(even, odd), factors = F(gamma_factors)(n, t);
    // sin(pi t) / pi = t / (gamma(1 + t) gamma(1 - t))
    PAIR mirror = F(pair_mul)(F(pair_add)(even, F(pair_of)(-odd.hi, -odd.lo)),
                              F(exact_product)(F(parity)(n) == 1 ? x : -x, t));
    PAIR below = F(pair_mul)(base, F(pair_select)(x > -STIRLING_FROM, factors, mirror));
    PAIR divisor =
        F(pair_select)(x >= STIRLING_FROM, one, F(pair_select)(n > 0, F(pair_div)(base, factors), below));
    return F(ordered_sum)(divisor.hi, divisor.lo);
}

// ln |gamma(x)|, where that is finite.
INLINE PAIR F(lgamma_as_pair)(REAL x, PAIR divisor) {
    PAIR far = F(pair_scale)(F(stirling)(F(abs)(x)), F(copysign)(1, x));
    PAIR log = F(log_as_pair)(F(abs)(divisor.hi));
    REAL excess = divisor.lo / divisor.hi;
    return F(pair_add)(F(pair_select)(F(abs)(x) < STIRLING_FROM, F(pair_of)(0, 0), far),
                       F(pair_of)(-log.hi, -log.lo - FMA(-0.5f * excess, excess, excess)));
}

INLINE REAL F(lgamma)(REAL x) {
    REAL result = F(lgamma_as_pair)(x, F(gamma_divisor)(x)).hi;
    int infinite = ((x <= 0) & (x == F(rint)(x))) | ((x > 0) & (result != result));
    return infinite ? REAL_INFINITY : result;
}

INLINE REAL F(tgamma)(REAL x) {
    REAL bounded = F(at_most)(x, 200);
    PAIR divisor = F(gamma_divisor)(bounded), near = F(pair_div)(F(pair_of)(1, 0), divisor);
    REAL far = F(copysign)(F(exp_of_pair)(F(lgamma_as_pair)(bounded, divisor)), divisor.hi);
    REAL result = F(abs)(x) < LEAST_NORMAL ? 1 / x : F(abs)(x) < STIRLING_FROM ? F(pair_round)(near) : far;
    return (x < 0) & (x == F(rint)(x)) ? REAL_NAN : result;
}
