#include "tests/math/functions.h"

#include "kernels/ir/math_functions.h"
#include "kernels/skeletons/math/math.h"

#include <math.h>
#include <string.h>

// MPFR's own, where it has one. It makes 1 / sqrt(-0) positive, as IEEE 754 does not.
#define MPFR1(name) mpfr_##name(r, x, MPFR_RNDN)
#define MPFR2(name) mpfr_##name(r, x, y, MPFR_RNDN)
#define MPFR_LGAMMA mpfr_lgamma(r, &(int){0}, x, MPFR_RNDN)
#define MPFR_RSQRT (MPFR1(sqrt), mpfr_ui_div(r, 1, r, MPFR_RNDN))
#define MPFR_LDEXP mpfr_mul_2si(r, x, CLAMP(mpfr_get_si(y, MPFR_RNDN), -9999, 9999), MPFR_RNDN)

// The C library's, for those that are exact and depend on the format.
#define LIBC(expression) mpfr_set_d(r, expression, MPFR_RNDN)
#define X_ mpfr_get_d(x, MPFR_RNDN)
#define Y_ mpfr_get_d(y, MPFR_RNDN)
#define IS_SINGLE (mpfr_get_prec(x) == FLT_MANT_DIG)
#define LIBC_ILOGB LIBC(X_ == 0 || isnan(X_) ? INT_MIN : ilogb(X_))
#define LIBC_NEXTAFTER LIBC(IS_SINGLE ? nextafterf((float)X_, (float)Y_) : nextafter(X_, Y_))
#define LIBC_ISNORMAL LIBC(IS_SINGLE ? !!isnormal((float)X_) : !!isnormal(X_))

// ROW(operands, reference, bound, f32's reach, f64's reach).
#define ROW_exp (x), MPFR1(exp), 1.1, 105, 746
#define ROW_exp2 (x), MPFR1(exp2), 1.2, 151, 1076
#define ROW_exp10 (x), MPFR1(exp10), 1, 46, 325
#define ROW_expm1 (x), MPFR1(expm1), 2.1, 90, 711
#define ROW_log (x), MPFR1(log), 1.5, 4, 4
#define ROW_log2 (x), MPFR1(log2), 2.1, 4, 4
#define ROW_log10 (x), MPFR1(log10), 0.6, 4, 4
#define ROW_log1p (x), MPFR1(log1p), 2, 3, 3
#define ROW_pow (x, y), MPFR2(pow), 1.5, 40, 200
#define ROW_cbrt (x), MPFR1(cbrt), 1, 30, 30
#define ROW_rsqrt (x), MPFR_RSQRT, 1.5, 4, 4
#define ROW_hypot (x, y), MPFR2(hypot), 1.3, 4, 4
#define ROW_sin (x), MPFR1(sin), 2.5, 0x1p18, 0x1p41
#define ROW_cos (x), MPFR1(cos), 2.5, 0x1p18, 0x1p41
#define ROW_tan (x), MPFR1(tan), 4, 0x1p18, 0x1p41
#define ROW_asin (x), MPFR1(asin), 2.5, 1, 1
#define ROW_acos (x), MPFR1(acos), 1.5, 1, 1
#define ROW_atan (x), MPFR1(atan), 2, 4, 4
#define ROW_atan2 (x, y), MPFR2(atan2), 2.2, 4, 4
#define ROW_sinh (x), MPFR1(sinh), 2, 90, 711
#define ROW_cosh (x), MPFR1(cosh), 2, 90, 711
#define ROW_tanh (x), MPFR1(tanh), 3.5, 10, 20
#define ROW_asinh (x), MPFR1(asinh), 2.5, 4, 4
#define ROW_acosh (x), MPFR1(acosh), 3, 4, 4
#define ROW_atanh (x), MPFR1(atanh), 2.5, 1, 1
#define ROW_erf (x), MPFR1(erf), 1.5, 4.2, 6.2
#define ROW_erfc (x), MPFR1(erfc), 3.5, 11, 28
#define ROW_tgamma (x), MPFR1(gamma), 2, 45, 190
#define ROW_lgamma (x), MPFR_LGAMMA, 4, 25, 25
#define ROW_floor (x), MPFR1(rint_floor), 0, 9, 9
#define ROW_ceil (x), MPFR1(rint_ceil), 0, 9, 9
#define ROW_trunc (x), MPFR1(rint_trunc), 0, 9, 9
#define ROW_round (x), MPFR1(rint_round), 0, 0x1p25, 0x1p54
#define ROW_rint (x), MPFR1(rint), 0, 9, 9
#define ROW_nearbyint (x), MPFR1(rint), 0, 9, 9
#define ROW_fmod (x, y), MPFR2(fmod), 0, 0x1p25, 0x1p54
#define ROW_remainder (x, y), MPFR2(remainder), 0, 0x1p25, 0x1p54
#define ROW_fdim (x, y), MPFR2(dim), 0, 9, 9
#define ROW_ldexp (x, (i32)y), MPFR_LDEXP, 0, 300, 2200
#define ROW_scalbn (x, (i32)y), MPFR_LDEXP, 0, 300, 2200
#define ROW_ilogb (x), LIBC_ILOGB, 0, 9, 9
#define ROW_logb (x), LIBC(logb(X_)), 0, 9, 9
#define ROW_nextafter (x, y), LIBC_NEXTAFTER, 0, 9, 9
#define ROW_isnan (x), LIBC(!!isnan(X_)), 0, 9, 9
#define ROW_isinf (x), LIBC(!!isinf(X_)), 0, 9, 9
#define ROW_isfinite (x), LIBC(!!isfinite(X_)), 0, 9, 9
#define ROW_isnormal (x), LIBC_ISNORMAL, 0, 9, 9
#define ROW_signbit (x), LIBC(signbit(X_) && !isnan(X_)), 0, 9, 9

#define APPLY(macro, ...) macro(__VA_ARGS__)

#define DEFINE_WRAPPERS(name, operands, reference, ...)                        \
    static double name##_single(double x, G_GNUC_UNUSED double y) {            \
        return name##_f32 operands;                                            \
    }                                                                          \
    static double name##_double(double x, G_GNUC_UNUSED double y) {            \
        return name##_f64 operands;                                            \
    }                                                                          \
    static void name##_reference(mpfr_t r, mpfr_t x, G_GNUC_UNUSED mpfr_t y) { \
        reference;                                                             \
    }
#define WRAPPERS(id, name, ...) APPLY(DEFINE_WRAPPERS, name, ROW_##name)
MATH_FUNCTIONS(WRAPPERS)

#define DEFINE_ENTRY(name, signature, operands, reference, bound, ...) \
    {#name, signature, bound, {__VA_ARGS__}, {name##_single, name##_double}, name##_reference},
#define ENTRY(id, name, signature, ...) APPLY(DEFINE_ENTRY, name, #signature, ROW_##name)
const struct math_function math_functions[] = {MATH_FUNCTIONS(ENTRY)};
const int math_function_count = G_N_ELEMENTS(math_functions);

const char *const precision_names[PRECISIONS] = {"f32", "f64"};

const struct math_function *math_function_named(const char *name) {
    for (int i = 0; i < math_function_count; i++)
        if (strcmp(math_functions[i].name, name) == 0)
            return &math_functions[i];
    g_assert_not_reached();
}
