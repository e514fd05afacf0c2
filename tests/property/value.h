// The language's values and arithmetic, written plainly, sharing nothing with the compiler or the skeletons.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum kind { BOOL, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, KINDS };

enum { MOST_LANES = 4 };

struct value_type {
    enum kind kind;
    int lanes; // 1 for a scalar, 2 for a complex number
    bool is_complex;
};

struct value {
    struct value_type type;
    union lane {
        uint64_t bits; // of an integer or bool, sign-extended
        double real;
    } lanes[MOST_LANES];
};

// X(ID, spelling): a name is called, and anything else is an operator.
#define OPERATIONS(X)       \
    X(ADD, "+")             \
    X(SUB, "-")             \
    X(MUL, "*")             \
    X(DIV, "/")             \
    X(MOD, "%")             \
    X(AND, "&")             \
    X(OR, "|")              \
    X(XOR, "^")             \
    X(SHL, "<<")            \
    X(SHR, ">>")            \
    X(MIN, "min")           \
    X(MAX, "max")           \
    X(FMIN, "fmin")         \
    X(FMAX, "fmax")         \
    X(BOTH, "&&")           \
    X(EITHER, "||")         \
    X(EQ, "==")             \
    X(NE, "!=")             \
    X(LT, "<")              \
    X(LE, "<=")             \
    X(GT, ">")              \
    X(GE, ">=")             \
    X(NAND, "nand")         \
    X(COPYSIGN, "copysign") \
    X(NEG, "-")             \
    X(NOT, "~")             \
    X(ABS, "abs")           \
    X(POPCOUNT, "popcount") \
    X(CLZ, "clz")           \
    X(CTZ, "ctz")           \
    X(SQRT, "sqrt")         \
    X(FLOOR, "floor")       \
    X(CONJ, "conj")

#define OPERATION_ID(id, spelling) id,
enum operation { OPERATIONS(OPERATION_ID) };
extern const char *const spellings[];

struct value_type scalar_of(enum kind kind);
struct value_type vector_of(enum kind kind, int lanes);
struct value_type complex_of(enum kind kind);

bool is_float(enum kind kind);
int size_of_kind(enum kind kind);
int size_of(struct value_type type);
bool same_type(struct value_type a, struct value_type b);

// As both the language and the client library spell it.
const char *name_of(struct value_type type);

// C's integer promotion and usual arithmetic conversions, with halves promoted to f32.
enum kind promoted(enum kind kind);
enum kind common_kind(enum kind a, enum kind b);

// What a result of this type is accumulated in.
struct value_type widened(struct value_type type);

// A scalar goes to every lane of a vector, and to the real part of a complex number.
struct value convert(struct value value, struct value_type type);
struct value number(struct value_type type, double real);
struct value lane_of(struct value value, int lane);

// The operands have one type, and so has the result: a comparison gives 1 or 0 of it. From NEG on, b is
// ignored.
struct value operate(enum operation operation, struct value a, struct value b);

// Whether the type has this operation as a reducer, and if so the identity.
bool identity_of(enum operation operation, struct value_type type, struct value *identity);

// To and from memory. Every NaN is stored as the standard one.
struct value load(struct value_type type, const void *memory);
void store(struct value value, void *memory);

// Whether the bits agree, but for those of a NaN.
bool same_value(struct value a, struct value b);

// Source text for the value, for g_free.
char *literal_of(struct value value);

// Ordinary values, mixed with extremes and with those that lie near a rounding tie.
struct value random_value(GRand *random, struct value_type type);

// Fails the test, saying where, unless `memory` holds the value.
G_GNUC_PRINTF(3, 4) void expect_value(const void *memory, struct value expected, const char *format, ...);
