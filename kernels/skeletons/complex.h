// Operators on complex numbers.
#ifndef SKELETON_COMPLEX_H
#define SKELETON_COMPLEX_H

#include "kernels/skeletons/convert.h"
#include "kernels/skeletons/real.h"

#define DEFINE_COMPLEX(C, T)                                                                   \
    INLINE C add_##C(C a, C b) {                                                               \
        return make_##C(a.re + b.re, a.im + b.im);                                             \
    }                                                                                          \
    INLINE C sub_##C(C a, C b) {                                                               \
        return make_##C(sub_##T(a.re, b.re), sub_##T(a.im, b.im));                             \
    }                                                                                          \
    INLINE C neg_##C(C a) {                                                                    \
        return make_##C(-a.re, -a.im);                                                         \
    }                                                                                          \
    INLINE C conj_##C(C a) {                                                                   \
        return make_##C(a.re, -a.im);                                                          \
    }                                                                                          \
    INLINE C mul_##C(C a, C b) {                                                               \
        return make_##C(mul_##T(a.re, b.re) - mul_##T(a.im, b.im),                             \
                        mul_##T(a.re, b.im) + mul_##T(a.im, b.re));                            \
    }                                                                                          \
    /* Smith's method, which does not square the divisor, with selections for its branches. */ \
    INLINE C div_##C(C a, C b) {                                                               \
        int wide = abs_##T(b.re) >= abs_##T(b.im);                                             \
        T large = wide ? b.re : b.im, small = wide ? b.im : b.re;                              \
        T ratio = small == 0 ? 0 : small / large, scale = large + mul_##T(small, ratio);       \
        T re = wide ? a.re + mul_##T(a.im, ratio) : mul_##T(a.re, ratio) + a.im;               \
        T im = wide ? a.im - mul_##T(a.re, ratio) : mul_##T(a.im, ratio) - a.re;               \
        return make_##C(re / scale, im / scale);                                               \
    }                                                                                          \
    BINARY(b8, eq, C, (a.re == b.re) & (a.im == b.im))                                         \
    BINARY(b8, ne, C, !eq_##C(a, b))

DEFINE_COMPLEX(c64, f32)
DEFINE_COMPLEX(c128, f64)

// The math functions are long, so generated code has them only where it needs one.
#ifdef SKELETON_MATH_H
UNARY(f32, abs, c64, hypot_f32(a.re, a.im))
UNARY(f64, abs, c128, hypot_f64(a.re, a.im))
#endif

#endif
