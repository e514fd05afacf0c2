#include "kernels/ir/apply.h"

#include "kernels/skeletons/math/math.h"
#include "kernels/skeletons/scalar.h"

#include <string.h>

#define LOAD(T, from) (*(T *)memcpy(&(T){0}, from, sizeof(T)))
#define STORE(T, to, value) memcpy(to, (T[]){value}, sizeof(T))

// X(scalar, its type, the type of its parts, ...) for each scalar in a set of classes.
#define EACH_CLASS_BOOL(X, ...) X(BOOL, b8, b8, __VA_ARGS__)
#define EACH_OF_WIDTH(n, X, ...) X(I##n, i##n, i##n, __VA_ARGS__) X(U##n, u##n, u##n, __VA_ARGS__)
#define EACH_NARROW(...) EACH_OF_WIDTH(8, __VA_ARGS__) EACH_OF_WIDTH(16, __VA_ARGS__)
#define EACH_WIDE(...) EACH_OF_WIDTH(32, __VA_ARGS__) EACH_OF_WIDTH(64, __VA_ARGS__)
#define EACH_CLASS_INTEGER(...) EACH_NARROW(__VA_ARGS__) EACH_WIDE(__VA_ARGS__)
#define EACH_CLASS_HALF(X, ...) X(F16, f16, f16, __VA_ARGS__) X(BF16, bf16, bf16, __VA_ARGS__)
#define EACH_CLASS_FLOAT(X, ...) X(F32, f32, f32, __VA_ARGS__) X(F64, f64, f64, __VA_ARGS__)
#define EACH_CLASS_COMPLEX(X, ...) X(C64, c64, f32, __VA_ARGS__) X(C128, c128, f64, __VA_ARGS__)
#define EACH_ON_BITS(...) EACH_CLASS_BOOL(__VA_ARGS__) EACH_CLASS_INTEGER(__VA_ARGS__)
#define EACH_ON_ORDERED(...) EACH_ON_BITS(__VA_ARGS__) EACH_CLASS_FLOAT(__VA_ARGS__)
#define EACH_ON_NUMBERS(...) \
    EACH_CLASS_INTEGER(__VA_ARGS__) EACH_CLASS_FLOAT(__VA_ARGS__) EACH_CLASS_COMPLEX(__VA_ARGS__)
#define EACH_ON_ALL(...) EACH_CLASS_BOOL(__VA_ARGS__) EACH_ON_NUMBERS(__VA_ARGS__)
#define EACH_SCALAR(...) EACH_ON_ALL(__VA_ARGS__) EACH_CLASS_HALF(__VA_ARGS__)

// A call of `f` for each signature.
#define IN(T, k) LOAD(T, operands[k])
#define CALL_TT(f, T, R) STORE(T, result, f(IN(T, 0)))
#define CALL_RT(f, T, R) STORE(R, result, f(IN(T, 0)))
#define CALL_bT(f, T, R) STORE(b8, result, f(IN(T, 0)))
#define CALL_iT(f, T, R) STORE(i32, result, f(IN(T, 0)))
#define CALL_TTT(f, T, R) STORE(T, result, f(IN(T, 0), IN(T, 1)))
#define CALL_bTT(f, T, R) STORE(b8, result, f(IN(T, 0), IN(T, 1)))
#define CALL_TTi(f, T, R) STORE(T, result, f(IN(T, 0), IN(i32, 1)))
#define CALL_TTTT(f, T, R) STORE(T, result, f(IN(T, 0), IN(T, 1), IN(T, 2)))

#define OPERATOR_CASE(scalar, T, R, name, signature) \
    case SCALAR_##scalar:                            \
        CALL_##signature(name##_##T, T, R);          \
        break;
#define DEFINE_OPERATOR(id, name, signature, classes, cost)                                   \
    static void apply_##name(enum scalar scalar, void *result, const char *const *operands) { \
        switch (scalar) { EACH_##classes(OPERATOR_CASE, name, signature) default : break; }   \
    }
OPERATORS(DEFINE_OPERATOR)

void apply_operator(enum op op, const struct type *type, void *result, const char *const *operands) {
#define OPERATOR_ROW(id, name, ...) [OP_##id] = apply_##name,
    static void (*const table[OP_COUNT])(enum scalar, void *,
                                         const char *const *) = {OPERATORS(OPERATOR_ROW)};
    b8 truths[MAX_OPERANDS]; // memory may hold any byte for true, but the functions take 1
    const char *normal[MAX_OPERANDS];
    if (type->class_ == CLASS_BOOL) {
        for (int k = 0; operators[op].signature[k + 1]; k++) {
            truths[k] = *operands[k] != 0;
            normal[k] = (const char *)&truths[k];
        }
        operands = normal;
    }
    table[op](type->scalar, result, operands);
}

#define CONVERSION_CASE(scalar, From, R, To)                         \
    case SCALAR_##scalar:                                            \
        STORE(To, result, convert_##To##_##From(LOAD(From, value))); \
        break;
#define DEFINE_CONVERSION(To)                                                        \
    static void convert_to_##To(void *result, enum scalar from, const void *value) { \
        switch (from) { EACH_SCALAR(CONVERSION_CASE, To) default : break; }          \
    }
#define TARGETS(X) \
    X(b8) X(i8) X(i16) X(i32) X(i64) X(u8) X(u16) X(u32) X(u64) X(f16) X(bf16) X(f32) X(f64) X(c64) X(c128)
TARGETS(DEFINE_CONVERSION)

void apply_conversion(const struct type *to, void *result, const struct type *from, const void *value) {
#define CONVERSION_ROW(scalar, To, ...) [SCALAR_##scalar] = convert_to_##To,
    static void (*const table[SCALAR_COUNT])(void *, enum scalar,
                                             const void *) = {EACH_SCALAR(CONVERSION_ROW, )};
    table[to->scalar](result, from->scalar, value);
}

void apply_standard_form(const struct type *type, void *value) {
#define STANDARD_CASE(scalar, T, ...) \
    case SCALAR_##scalar: STORE(T, value, standard_##T(LOAD(T, value))); break;
    switch (type->scalar) {
        EACH_CLASS_HALF(STANDARD_CASE, )
        EACH_CLASS_FLOAT(STANDARD_CASE, )
    case SCALAR_BOOL: *(b8 *)value = *(b8 *)value != 0; break;
    default: break;
    }
}
