// Trigonometric functions and their inverses.

DEFINE_POLYNOMIAL(sin_polynomial, SIN)
DEFINE_POLYNOMIAL(cos_polynomial, COS)
DEFINE_POLYNOMIAL(tan_polynomial, TAN)
DEFINE_POLYNOMIAL(asin_polynomial, ASIN)
DEFINE_POLYNOMIAL(atan_polynomial, ATAN)

// Up to here, three parts of pi / 2 are enough to take away its multiples.
#define HUGE_ANGLE BY_TYPE(0x1p17f, 0x1p40)
#define SIGN_SHIFT BY_TYPE(31, 63)

// The low two bits of `quadrant` count right angles, and |rest| <= pi / 4.
typedef struct {
    REAL rest;
    BITS quadrant;
} F(angle);

INLINE REAL F(half_pi)(int part) {
    const REAL parts[] = {F(HALF_PI)};
    return parts[part];
}

// A vector of results has one word a lane, so the quadrant replaces the top two bits of the rest's exponent,
// which are always 01. Gives 0 unless `a` is huge and finite.
BY_LANE BITS F(pack_huge_angle)(REAL a) {
    if (!UNLIKELY(a > HUGE_ANGLE && a < REAL_INFINITY))
        return 0;
    int exponent = (int)(BITS_OF(a) >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;
    struct split_angle angle = split_angle((BITS_OF(a) & FRACTION_MASK) + FRACTION_MASK + 1, exponent);
    REAL rest = (REAL)angle.rest * F(two_to)((REAL)angle.exponent);
    return BITS_OF(rest) ^ (BITS)(angle.quadrant ^ 1) << (SIGN_SHIFT - 2);
}

// Of |x|.
INLINE F(angle) F(angle_of)(REAL x) {
    REAL a = F(abs)(x), shifted = FMA(a, 1 / F(half_pi)(0), LEAST_WHOLE), k = shifted - LEAST_WHOLE;
    REAL rest = FMA(-k, F(half_pi)(2), FMA(-k, F(half_pi)(1), FMA(-k, F(half_pi)(0), a)));
    BITS packed = F(pack_huge_angle)(a), unit = (BITS)1 << (SIGN_SHIFT - 2);
    F(angle)
    angle = {packed ? REAL_OF((packed & ~(3 * unit)) | unit) : rest,
             packed ? packed / unit : BITS_OF(shifted)};
    return angle;
}

// Negates x if the top bit of `sign` is set.
INLINE REAL F(flip)(REAL x, BITS sign) {
    return REAL_OF(BITS_OF(x) ^ (sign & (BITS)1 << SIGN_SHIFT));
}

INLINE REAL F(sin_of_angle)(REAL rest, BITS quadrant) {
    REAL z = rest * rest, sin = FMA(rest * z, F(sin_polynomial)(z), rest),
         cos = FMA(z, F(cos_polynomial)(z), 1);
    return F(flip)(quadrant & 1 ? cos : sin, quadrant << (SIGN_SHIFT - 1));
}

INLINE REAL F(sin)(REAL x) {
    F(angle) a = F(angle_of)(x);
    return F(flip)(F(sin_of_angle)(a.rest, a.quadrant), BITS_OF(x));
}

INLINE REAL F(cos)(REAL x) {
    F(angle) a = F(angle_of)(x);
    return F(sin_of_angle)(a.rest, a.quadrant + 1);
}

INLINE REAL F(tan)(REAL x) {
    F(angle) a = F(angle_of)(x);
    REAL z = a.rest * a.rest, tan = FMA(a.rest * z, F(tan_polynomial)(z), a.rest);
    return F(flip)(a.quadrant & 1 ? -1 / tan : tan, BITS_OF(x));
}

// n pi / 2 + x, for n from 0 to 2.
INLINE REAL F(right_angles_plus)(REAL n, REAL x) {
    return FMA(n, F(half_pi)(0), FMA(n, F(half_pi)(1), x));
}

// asin(a) for a <= 1/2, else acos(a), which is 2 asin(sqrt((1 - a) / 2)).
INLINE REAL F(asin_or_acos)(REAL a) {
    REAL z = a > 0.5f ? FMA(a, -0.5f, 0.5f) : a * a, s = a > 0.5f ? 2 * F(sqrt)(z) : a;
    return FMA(s * z, F(asin_polynomial)(z), s);
}

INLINE REAL F(asin)(REAL x) {
    REAL a = F(abs)(x), angle = F(asin_or_acos)(a);
    return F(copysign)(a > 0.5f ? F(right_angles_plus)(1, -angle) : angle, x);
}

INLINE REAL F(acos)(REAL x) {
    REAL a = F(abs)(x), angle = F(copysign)(F(asin_or_acos)(a), x);
    return a > 0.5f ? F(right_angles_plus)(x < 0 ? 2 : 0, angle) : F(right_angles_plus)(1, -angle);
}

INLINE REAL F(short_atan)(REAL t) {
    return FMA(t * t * F(atan_polynomial)(t * t), t, t);
}

INLINE REAL F(atan)(REAL x) {
    REAL a = F(abs)(x), angle = F(short_atan)(a > 1 ? 1 / a : a);
    return F(copysign)(a > 1 ? F(right_angles_plus)(1, -angle) : angle, x);
}

INLINE REAL F(atan2)(REAL y, REAL x) {
    REAL a = F(abs)(x), b = F(abs)(y), side = F(copysign)(1, x), slope = (b > a ? a : b) / (b > a ? b : a);
    REAL angle = side * F(short_atan)(a != b ? slope : a == 0 ? 0 : 1);
    return F(copysign)(F(right_angles_plus)(b > a ? 1 : 1 - side, b > a ? -angle : angle), y);
}
