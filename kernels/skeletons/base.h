// The types and the few instructions that differ between C and CUDA. Nothing here needs a system header.
#ifndef SKELETON_BASE_H
#define SKELETON_BASE_H

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// Memory may hold any byte where a bool belongs, which C's _Bool does not allow.
typedef u8 b8;

// Bit patterns: halves are converted to f32 to compute.
typedef u16 f16;
typedef u16 bf16;

typedef struct {
    f32 re, im;
} c64;

typedef struct {
    f64 re, im;
} c128;

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define FUNCTION static __device__
#define OUTLINE static __device__ __noinline__
#define TABLE static __device__ const
#define UNROLL _Pragma("unroll")
#define INTRINSIC(c, cuda) cuda
#else
#define INLINE static inline __attribute__((always_inline, unused))
#define FUNCTION static inline __attribute__((unused))
#define OUTLINE static __attribute__((noinline, unused))
#define TABLE static const __attribute__((unused))
#define UNROLL _Pragma("GCC unroll 16")
#define INTRINSIC(c, cuda) c
#endif

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define DEFINE_PUN(name, From, To) \
    INLINE To name(From value) {   \
        union {                    \
            From from;             \
            To to;                 \
        } pun = {value};           \
        return pun.to;             \
    }
DEFINE_PUN(bits_of_f32, f32, u32)
DEFINE_PUN(bits_of_f64, f64, u64)
DEFINE_PUN(f32_of_bits, u32, f32)
DEFINE_PUN(f64_of_bits, u64, f64)

#define DEFINE_FLOAT_INSTRUCTIONS(T, suffix)                                               \
    INLINE T fma_##T(T a, T b, T c) {                                                      \
        return INTRINSIC(__builtin_fma##suffix, fma##suffix)(a, b, c);                     \
    }                                                                                      \
    INLINE T sqrt_##T(T a) {                                                               \
        return INTRINSIC(__builtin_sqrt##suffix, sqrt##suffix)(a);                         \
    }                                                                                      \
    INLINE T abs_##T(T a) {                                                                \
        return INTRINSIC(__builtin_fabs##suffix, fabs##suffix)(a);                         \
    }                                                                                      \
    /* A NaN's sign differs between devices, so it counts as positive. */                  \
    INLINE T copysign_##T(T a, T b) {                                                      \
        return INTRINSIC(__builtin_copysign##suffix, copysign##suffix)(a, b == b ? b : 0); \
    }
DEFINE_FLOAT_INSTRUCTIONS(f32, f)
DEFINE_FLOAT_INSTRUCTIONS(f64, )

#endif
