// Operators on bool, integers and floats.
#ifndef SKELETON_REAL_H
#define SKELETON_REAL_H

#include "kernels/skeletons/base.h"

#define UNARY(R, name, T, value) \
    INLINE R name##_##T(T a) {   \
        return (R)(value);       \
    }
#define BINARY(R, name, T, value)   \
    INLINE R name##_##T(T a, T b) { \
        return (R)(value);          \
    }

#define DEFINE_COMPARISONS(T)               \
    BINARY(b8, eq, T, a == b)               \
    BINARY(b8, ne, T, a != b)               \
    BINARY(b8, lt, T, a < b)                \
    BINARY(b8, le, T, a <= b)               \
    BINARY(b8, gt, T, a > b)                \
    BINARY(b8, ge, T, a >= b)               \
    BINARY(T, both, T, (a != 0) & (b != 0)) \
    BINARY(T, either, T, (a != 0) | (b != 0))

// C++ reads `and`, `or`, `xor` and `not` as operators, so those names are pasted whole.
#define DEFINE_BITS(T, ones)             \
    DEFINE_COMPARISONS(T)                \
    INLINE T and_##T(T a, T b) {         \
        return (T)(a & b);               \
    }                                    \
    INLINE T or_##T(T a, T b) {          \
        return (T)(a | b);               \
    }                                    \
    INLINE T xor_##T(T a, T b) {         \
        return (T)(a ^ b);               \
    }                                    \
    INLINE T not_##T(T a) {              \
        return (T)(a ^ (ones));          \
    }                                    \
    BINARY(T, nand, T, (a & b) ^ (ones)) \
    BINARY(T, min, T, a < b ? a : b)     \
    BINARY(T, max, T, a < b ? b : a)     \
    BINARY(T, fmin, T, min_##T(a, b))    \
    BINARY(T, fmax, T, max_##T(a, b))

DEFINE_BITS(b8, 1)
BINARY(b8, add, b8, a | b)
BINARY(b8, mul, b8, (a & b))

// U is T's unsigned twin, and W is at least as wide as int, so that nothing is promoted to a signed type.
#define DEFINE_INTEGER(T, U, W, width)                                                   \
    DEFINE_BITS(T, (T)-1)                                                                \
    BINARY(T, add, T, (W)a + (W)b)                                                       \
    BINARY(T, sub, T, (W)a - (W)b)                                                       \
    BINARY(T, mul, T, ((W)a) * ((W)b))                                                   \
    UNARY(T, neg, T, 0 - (W)a)                                                           \
    BINARY(T, shl, T, (W)a << (b & ((width)-1)))                                         \
    BINARY(T, shr, T, a >> (b & ((width)-1)))                                            \
    UNARY(i32, popcount, T, ONES_##W((U)a))                                              \
    UNARY(i32, clz, T, a ? LEADING_##W((U)a) - (8 * (int)sizeof(W) - (width)) : (width)) \
    UNARY(i32, ctz, T, a ? TRAILING_##W((U)a) : (width))

#define ONES_u32 INTRINSIC(__builtin_popcount, __popc)
#define ONES_u64 INTRINSIC(__builtin_popcountll, __popcll)
#define LEADING_u32 INTRINSIC(__builtin_clz, __clz)
#define LEADING_u64 INTRINSIC(__builtin_clzll, __clzll)
#define TRAILING_u32(a) INTRINSIC(__builtin_ctz(a), __clz(__brev(a)))
#define TRAILING_u64(a) INTRINSIC(__builtin_ctzll(a), __clzll(__brevll(a)))

#define DEFINE_INTEGERS(S, U, W, width)             \
    DEFINE_INTEGER(S, U, W, width)                  \
    BINARY(S, div, S, b == -1 ? neg_##S(a) : a / b) \
    BINARY(S, mod, S, b == -1 ? 0 : a % b)          \
    UNARY(S, abs, S, a < 0 ? neg_##S(a) : a)        \
    DEFINE_INTEGER(U, U, W, width)                  \
    BINARY(U, div, U, a / b)                        \
    BINARY(U, mod, U, a % b)                        \
    UNARY(U, abs, U, a)

DEFINE_INTEGERS(i8, u8, u32, 8)
DEFINE_INTEGERS(i16, u16, u32, 16)
DEFINE_INTEGERS(i32, u32, u32, 32)
DEFINE_INTEGERS(i64, u64, u64, 64)

// gcc 12's vectorizer turns alternating a * b - c and a * b + c into one fused instruction, whatever
// -ffp-contract says, unless the product is fenced off.
#if __GNUC__ >= 12 && !defined(__CUDACC__) && !defined(__clang__)
#define ROUNDED(value) __builtin_assoc_barrier(value)
#else
#define ROUNDED(value) (value)
#endif

#define DEFINE_FLOAT(T)                        \
    DEFINE_COMPARISONS(T)                      \
    BINARY(T, add, T, a + b)                   \
    BINARY(T, sub, T, ROUNDED(a) - ROUNDED(b)) \
    BINARY(T, mul, T, ROUNDED((a) * (b)))      \
    BINARY(T, div, T, a / b)                   \
    UNARY(T, neg, T, -a)

// The two selections in min differ only for a NaN or for zeros of both signs, and then their union is the
// answer.
#define DEFINE_EXTREMES(T)                                                                  \
    BINARY(T, min, T, T##_of_bits(bits_of_##T(a < b ? a : b) | bits_of_##T(b < a ? b : a))) \
    BINARY(T, max, T, -min_##T(-a, -b))                                                     \
    BINARY(T, fmin, T, min_##T(a != a ? b : a, b != b ? a : b))                             \
    BINARY(T, fmax, T, -fmin_##T(-a, -b))

DEFINE_FLOAT(f32)
DEFINE_FLOAT(f64)
DEFINE_EXTREMES(f64)

#if __CUDA_ARCH__ >= 800
#define DEFINE_INSTRUCTION(name, instruction)               \
    INLINE f32 name(f32 a, f32 b) {                         \
        asm(instruction " %0, %0, %1;" : "+f"(a) : "f"(b)); \
        return a;                                           \
    }
DEFINE_INSTRUCTION(min_f32, "min.NaN.f32")
DEFINE_INSTRUCTION(max_f32, "max.NaN.f32")
DEFINE_INSTRUCTION(fmin_f32, "min.f32")
DEFINE_INSTRUCTION(fmax_f32, "max.f32")
#else
DEFINE_EXTREMES(f32)
#endif

// Devices make NaNs with different signs and payloads, so bit_cast sees only these.
UNARY(f16, standard, f16, (a & 0x7fff) > 0x7c00 ? 0x7e00 : a)
UNARY(bf16, standard, bf16, (a & 0x7fff) > 0x7f80 ? 0x7fc0 : a)
UNARY(f32, standard, f32, f32_of_bits(a != a ? 0x7fc00000 : bits_of_f32(a)))
UNARY(f64, standard, f64, f64_of_bits(a != a ? 0x7ff8000000000000 : bits_of_f64(a)))

#endif
