// convert_TO_FROM, for every pair of scalars. All are free of branches, so that loops over them vectorize.
#ifndef SKELETON_CONVERT_H
#define SKELETON_CONVERT_H

#include "kernels/skeletons/base.h"

INLINE c64 make_c64(f32 re, f32 im) {
    c64 z = {re, im};
    return z;
}

INLINE c128 make_c128(f64 re, f64 im) {
    c128 z = {re, im};
    return z;
}

INLINE f32 widen_bf16(bf16 a) {
    return f32_of_bits((u32)a << 16);
}

INLINE bf16 narrow_bf16(f32 a) {
    u32 bits = bits_of_f32(a);
    return (bf16)(a != a ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#ifdef __CUDACC__
INLINE f32 widen_f16(f16 a) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(a));
    return wide;
}

INLINE f16 narrow_f16(f32 a) {
    f16 narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(a));
    return narrow;
}
#else
INLINE f32 widen_f16(f16 a) {
    u32 magnitude = a & 0x7fffU;
    u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
    u32 tiny = bits_of_f32((f32)(i32)magnitude * 0x1p-24f);
    return f32_of_bits((magnitude < 0x400 ? tiny : normal) | (a & 0x8000U) << 16);
}

INLINE f16 narrow_f16(f32 a) {
    i32 magnitude = (i32)(bits_of_f32(a) & 0x7fffffff);
    i32 normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // Beside one half, a float's last place is worth exactly the smallest f16.
    i32 tiny = (i32)bits_of_f32(abs_f32(a) + 0.5f) - 0x3f000000;
    i32 bits = magnitude < 0x38800000 ? tiny : normal < 0x7c00 ? normal : 0x7c00;
    return (f16)((magnitude > 0x7f800000 ? 0x7e00 : bits) | (i32)(bits_of_f32(a) >> 16 & 0x8000));
}
#endif

// Rounds to odd, so that rounding again to a half gives what rounding once would.
INLINE f32 odd_f32(f64 a) {
    f32 nearest = (f32)a;
    u32 bits = bits_of_f32(nearest) - (abs_f64(nearest) > abs_f64(a));
    return f32_of_bits(bits | (abs_f64(f32_of_bits(bits)) < abs_f64(a)));
}

// The same for a long integer on its way through f64: low bits that may not fit only need to be remembered.
#define STICKY(a, large) ((large) && ((a)&0xfff) ? ((a) >> 12 << 12) + 0x800 : (a))
INLINE f32 odd_f32_of_u64(u64 a) {
    return odd_f32((f64)STICKY(a, a >> 52));
}

INLINE f32 odd_f32_of_i64(i64 a) {
    return a < 0 ? -odd_f32_of_u64(0 - (u64)a) : odd_f32_of_u64((u64)a);
}

#define CONVERSION(To, From, value)           \
    INLINE To convert_##To##_##From(From a) { \
        return value;                         \
    }

#define CAST(To, From, a, low, high) (To)(a)
// Fractions are set aside with NaN, or gcc 12 would convert -0.5 to an integer and back as -0.
#define SATURATE(To, From, a, low, high) \
    (To)(!(abs_##From(a) >= 1) ? 0 : (a) <= (From)(low) ? (low) : (a) >= (From)(high) ? (high) : (To)(a))

// Every conversion of `a` whose value as a Real is `real`. `odd` is that value rounded to odd in f32.
#define CONVERSIONS(From, Real, real, imaginary, odd, TO_INTEGER)                                       \
    CONVERSION(b8, From, ((real) != 0) | ((imaginary) != 0))                                            \
    CONVERSION(i8, From, TO_INTEGER(i8, Real, real, -128, 127))                                         \
    CONVERSION(i16, From, TO_INTEGER(i16, Real, real, -32768, 32767))                                   \
    CONVERSION(i32, From, TO_INTEGER(i32, Real, real, -0x7fffffff - 1, 0x7fffffff))                     \
    CONVERSION(i64, From, TO_INTEGER(i64, Real, real, -0x7fffffffffffffffLL - 1, 0x7fffffffffffffffLL)) \
    CONVERSION(u8, From, TO_INTEGER(u8, Real, real, 0, 255))                                            \
    CONVERSION(u16, From, TO_INTEGER(u16, Real, real, 0, 65535))                                        \
    CONVERSION(u32, From, TO_INTEGER(u32, Real, real, 0U, 0xffffffffU))                                 \
    CONVERSION(u64, From, TO_INTEGER(u64, Real, real, 0ULL, 0xffffffffffffffffULL))                     \
    CONVERSION(f16, From, narrow_f16(odd))                                                              \
    CONVERSION(bf16, From, narrow_bf16(odd))                                                            \
    CONVERSION(f32, From, (f32)(real))                                                                  \
    CONVERSION(f64, From, (f64)(real))                                                                  \
    CONVERSION(c64, From, make_c64((f32)(real), (f32)(imaginary)))                                      \
    CONVERSION(c128, From, make_c128((f64)(real), (f64)(imaginary)))

CONVERSIONS(b8, b8, a != 0, 0, (f32)(a != 0), CAST)
CONVERSIONS(i8, i8, a, 0, (f32)a, CAST)
CONVERSIONS(i16, i16, a, 0, (f32)a, CAST)
CONVERSIONS(i32, i32, a, 0, odd_f32(a), CAST)
CONVERSIONS(i64, i64, a, 0, odd_f32_of_i64(a), CAST)
CONVERSIONS(u8, u8, a, 0, (f32)a, CAST)
CONVERSIONS(u16, u16, a, 0, (f32)a, CAST)
CONVERSIONS(u32, u32, a, 0, odd_f32(a), CAST)
CONVERSIONS(u64, u64, a, 0, odd_f32_of_u64(a), CAST)
CONVERSIONS(f16, f32, widen_f16(a), 0, widen_f16(a), SATURATE)
CONVERSIONS(bf16, f32, widen_bf16(a), 0, widen_bf16(a), SATURATE)
CONVERSIONS(f32, f32, a, 0, a, SATURATE)
CONVERSIONS(f64, f64, a, 0, odd_f32(a), SATURATE)
CONVERSIONS(c64, f32, a.re, a.im, a.re, SATURATE)
CONVERSIONS(c128, f64, a.re, a.im, odd_f32(a.re), SATURATE)

#endif
