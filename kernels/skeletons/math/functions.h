// Every function for one type, REAL, and the shorthand that they are written in.

#define FRACTION_BITS BY_TYPE(23, 52)
#define EXPONENT_BIAS BY_TYPE(127, 1023)
#define FRACTION_MASK (((BITS)1 << FRACTION_BITS) - 1)
#define LEAST_WHOLE ((REAL)((BITS)1 << FRACTION_BITS)) // every REAL from here up is an integer
#define LEAST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define REAL_INFINITY REAL_OF((BITS)(2 * EXPONENT_BIAS + 1) << FRACTION_BITS)
#define REAL_NAN REAL_OF((BITS)(4 * EXPONENT_BIAS + 3) << (FRACTION_BITS - 1))

#define BITS_OF F(bits_of)
#define REAL_OF BY_TYPE(f32_of_bits, f64_of_bits)
#define FMA F(fma)
#define PAIR F(pair)

// These take a name from coefficients.h.
#define CONSTANT(name) F(pair_of)(F(name))
#define DEFINE_POLYNOMIAL(name, coefficients)      \
    INLINE REAL F(name)(REAL x) {                  \
        const REAL c[] = {F(coefficients)};        \
        const int last = sizeof c / sizeof *c - 1; \
        REAL sum = c[last];                        \
        UNROLL_FULLY                               \
        for (int i = last - 1; i >= 0; i--)        \
            sum = FMA(sum, x, c[i]);               \
        return sum;                                \
    }
#ifdef __CUDACC__
#define UNROLL_FULLY UNROLL
#else
#define UNROLL_FULLY _Pragma("GCC unroll 32")
#endif

#include "kernels/skeletons/math/exact.h"
#include "kernels/skeletons/math/pair.h"

#include "kernels/skeletons/math/exponential.h"
#include "kernels/skeletons/math/logarithm.h"

#include "kernels/skeletons/math/hyperbolic.h"
#include "kernels/skeletons/math/power.h"
#include "kernels/skeletons/math/special.h"
#include "kernels/skeletons/math/trigonometric.h"
