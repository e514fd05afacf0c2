// Numbers with twice REAL's precision, as the sum of two. Overflow leaves `lo` meaningless.

typedef struct {
    REAL hi, lo;
} PAIR;

INLINE PAIR F(pair_of)(REAL hi, REAL lo) {
    PAIR pair = {hi, lo};
    return pair;
}

// Exact where `big` is zero or has the larger exponent.
INLINE PAIR F(ordered_sum)(REAL big, REAL small) {
    REAL hi = big + small;
    return F(pair_of)(hi, big - hi + small);
}

INLINE PAIR F(exact_sum)(REAL a, REAL b) {
    REAL hi = a + b, from_b = hi - a;
    return F(pair_of)(hi, (a - (hi - from_b)) + (b - from_b));
}

INLINE PAIR F(exact_product)(REAL a, REAL b) {
    return F(pair_of)(a * b, FMA(a, b, -(a * b)));
}

INLINE PAIR F(pair_add)(PAIR a, PAIR b) {
    PAIR sum = F(exact_sum)(a.hi, b.hi);
    return F(ordered_sum)(sum.hi, sum.lo + (a.lo + b.lo));
}

// Saves work where `big` is zero or has the larger exponent.
INLINE PAIR F(pair_add_ordered)(PAIR big, PAIR small) {
    PAIR sum = F(ordered_sum)(big.hi, small.hi);
    return F(pair_of)(sum.hi, sum.lo + (big.lo + small.lo));
}

INLINE PAIR F(pair_scale)(PAIR a, REAL b) {
    PAIR product = F(exact_product)(a.hi, b);
    return F(pair_of)(product.hi, FMA(a.lo, b, product.lo));
}

INLINE PAIR F(pair_mul)(PAIR a, PAIR b) {
    PAIR product = F(pair_scale)(a, b.hi);
    return F(pair_of)(product.hi, FMA(a.hi, b.lo, product.lo));
}

INLINE PAIR F(pair_div)(PAIR a, PAIR b) {
    REAL inverse = 1 / b.hi, hi = a.hi * inverse;
    return F(pair_of)(hi, FMA(-hi, b.lo, FMA(-hi, b.hi, a.hi) + a.lo) * inverse);
}

INLINE PAIR F(pair_select)(int condition, PAIR a, PAIR b) {
    return F(pair_of)(condition ? a.hi : b.hi, condition ? a.lo : b.lo);
}

INLINE REAL F(pair_round)(PAIR a) {
    return a.hi + a.lo;
}
