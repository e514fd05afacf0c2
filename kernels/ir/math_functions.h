// The rows of OPERATORS that kernels/skeletons/math implements. Programs call them by these names.
#pragma once

#define MATH_FUNCTIONS(X)                         \
    X(EXP, exp, TT, CLASS_FLOAT, 15)              \
    X(EXP2, exp2, TT, CLASS_FLOAT, 15)            \
    X(EXP10, exp10, TT, CLASS_FLOAT, 25)          \
    X(EXPM1, expm1, TT, CLASS_FLOAT, 18)          \
    X(LOG, log, TT, CLASS_FLOAT, 25)              \
    X(LOG2, log2, TT, CLASS_FLOAT, 25)            \
    X(LOG10, log10, TT, CLASS_FLOAT, 50)          \
    X(LOG1P, log1p, TT, CLASS_FLOAT, 35)          \
    X(POW, pow, TTT, CLASS_FLOAT, 90)             \
    X(CBRT, cbrt, TT, CLASS_FLOAT, 35)            \
    X(RSQRT, rsqrt, TT, CLASS_FLOAT, 16)          \
    X(HYPOT, hypot, TTT, CLASS_FLOAT, 20)         \
    X(SIN, sin, TT, CLASS_FLOAT, 30)              \
    X(COS, cos, TT, CLASS_FLOAT, 30)              \
    X(TAN, tan, TT, CLASS_FLOAT, 35)              \
    X(ASIN, asin, TT, CLASS_FLOAT, 25)            \
    X(ACOS, acos, TT, CLASS_FLOAT, 25)            \
    X(ATAN, atan, TT, CLASS_FLOAT, 25)            \
    X(ATAN2, atan2, TTT, CLASS_FLOAT, 35)         \
    X(SINH, sinh, TT, CLASS_FLOAT, 30)            \
    X(COSH, cosh, TT, CLASS_FLOAT, 25)            \
    X(TANH, tanh, TT, CLASS_FLOAT, 25)            \
    X(ASINH, asinh, TT, CLASS_FLOAT, 55)          \
    X(ACOSH, acosh, TT, CLASS_FLOAT, 45)          \
    X(ATANH, atanh, TT, CLASS_FLOAT, 45)          \
    X(ERF, erf, TT, CLASS_FLOAT, 35)              \
    X(ERFC, erfc, TT, CLASS_FLOAT, 80)            \
    X(TGAMMA, tgamma, TT, CLASS_FLOAT, 500)       \
    X(LGAMMA, lgamma, TT, CLASS_FLOAT, 500)       \
    X(FLOOR, floor, TT, CLASS_FLOAT, 1)           \
    X(CEIL, ceil, TT, CLASS_FLOAT, 1)             \
    X(TRUNC, trunc, TT, CLASS_FLOAT, 1)           \
    X(ROUND, round, TT, CLASS_FLOAT, 3)           \
    X(RINT, rint, TT, CLASS_FLOAT, 1)             \
    X(NEARBYINT, nearbyint, TT, CLASS_FLOAT, 1)   \
    X(FMOD, fmod, TTT, CLASS_FLOAT, 20)           \
    X(REMAINDER, remainder, TTT, CLASS_FLOAT, 25) \
    X(FDIM, fdim, TTT, CLASS_FLOAT, 2)            \
    X(LDEXP, ldexp, TTi, CLASS_FLOAT, 15)         \
    X(SCALBN, scalbn, TTi, CLASS_FLOAT, 15)       \
    X(ILOGB, ilogb, iT, CLASS_FLOAT, 8)           \
    X(LOGB, logb, TT, CLASS_FLOAT, 8)             \
    X(NEXTAFTER, nextafter, TTT, CLASS_FLOAT, 8)  \
    X(ISNAN, isnan, bT, CLASS_FLOAT, 1)           \
    X(ISINF, isinf, bT, CLASS_FLOAT, 1)           \
    X(ISFINITE, isfinite, bT, CLASS_FLOAT, 1)     \
    X(ISNORMAL, isnormal, bT, CLASS_FLOAT, 2)     \
    X(SIGNBIT, signbit, bT, CLASS_FLOAT, 2)
