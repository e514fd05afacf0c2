// The primitive operations. Each is a function `name_type`, such as add_i32, in kernels/skeletons, which
// generated code and the evaluator share.
#pragma once

#include "kernels/ir/math_functions.h"
#include "proto/type.h"

enum {
    ON_BITS = CLASS_BOOL | CLASS_INTEGER,
    ON_REALS = CLASS_INTEGER | CLASS_FLOAT,
    ON_NUMBERS = ON_REALS | CLASS_COMPLEX,
    ON_ORDERED = ON_REALS | CLASS_BOOL,
    ON_ALL = ON_NUMBERS | CLASS_BOOL,
};

enum { MAX_OPERANDS = 3 };

// X(ID, name, signature, classes, cost)
// A signature is the result, then the operands: T is the type operated on, R a complex T's part (else T), b
// is bool and i is i32. Halves have no operations: they are converted to f32 first. Cost is roughly in
// additions.
#define OPERATORS(X)                            \
    X(ADD, add, TTT, ON_ALL, 1)                 \
    X(SUB, sub, TTT, ON_NUMBERS, 1)             \
    X(MUL, mul, TTT, ON_ALL, 1)                 \
    X(DIV, div, TTT, ON_NUMBERS, 8)             \
    X(MOD, mod, TTT, CLASS_INTEGER, 8)          \
    X(NEG, neg, TT, ON_NUMBERS, 1)              \
    X(AND, and, TTT, ON_BITS, 1)                \
    X(OR, or, TTT, ON_BITS, 1)                  \
    X(XOR, xor, TTT, ON_BITS, 1)                \
    X(NAND, nand, TTT, ON_BITS, 1)              \
    X(NOT, not, TT, ON_BITS, 1)                 \
    X(SHL, shl, TTT, CLASS_INTEGER, 1)          \
    X(SHR, shr, TTT, CLASS_INTEGER, 1)          \
    X(BOTH, both, TTT, ON_ORDERED, 1)           \
    X(EITHER, either, TTT, ON_ORDERED, 1)       \
    X(EQ, eq, bTT, ON_ALL, 1)                   \
    X(NE, ne, bTT, ON_ALL, 1)                   \
    X(LT, lt, bTT, ON_ORDERED, 1)               \
    X(LE, le, bTT, ON_ORDERED, 1)               \
    X(GT, gt, bTT, ON_ORDERED, 1)               \
    X(GE, ge, bTT, ON_ORDERED, 1)               \
    X(MIN, min, TTT, ON_ORDERED, 2)             \
    X(MAX, max, TTT, ON_ORDERED, 2)             \
    X(FMIN, fmin, TTT, ON_ORDERED, 2)           \
    X(FMAX, fmax, TTT, ON_ORDERED, 2)           \
    X(ABS, abs, RT, ON_NUMBERS, 1)              \
    X(CONJ, conj, TT, CLASS_COMPLEX, 1)         \
    X(POPCOUNT, popcount, iT, CLASS_INTEGER, 2) \
    X(CLZ, clz, iT, CLASS_INTEGER, 2)           \
    X(CTZ, ctz, iT, CLASS_INTEGER, 2)           \
    X(FMA, fma, TTTT, CLASS_FLOAT, 1)           \
    X(SQRT, sqrt, TT, CLASS_FLOAT, 8)           \
    X(COPYSIGN, copysign, TTT, CLASS_FLOAT, 1)  \
    MATH_FUNCTIONS(X)

#define OPERATOR_ID(id, ...) OP_##id,
enum op { OP_NONE, OPERATORS(OPERATOR_ID) OP_COUNT };
#undef OPERATOR_ID

struct operator_info {
    const char *name, *signature;
    unsigned classes;
    int cost;
};

extern const struct operator_info operators[OP_COUNT];

// The operator that a reduction spells as `+`, `min`, `&&` and so on, or OP_NONE.
enum op operator_named(const char *spelling);
const char *operator_spelling(enum op op);

// Writes the identity of `op` for a type, part by part, if the pair has one. `value` may be NULL.
bool operator_identity(enum op op, const struct type *type, void *value);
