// Element types, as the client, the compiler and the daemon all see them.
//
// A type travels as text:
//   type = (scalar | "vec<" scalar "," N ">" | "{" name ":" type ("," name ":" type)* "}") ("[" N "]")*
// as in `f32`, `vec<f64,3>` or `{id:i64,weights:f32[2][3]}`. The layout is C's.
#pragma once

#include "proto/error.h"
#include "proto/limits.h"

#include <stdbool.h>
#include <stddef.h>

enum scalar_class {
    CLASS_BOOL = 1,
    CLASS_SIGNED = 2,
    CLASS_UNSIGNED = 4,
    CLASS_HALF = 8, // stored in 16 bits, computed in f32
    CLASS_FLOAT = 16,
    CLASS_COMPLEX = 32,
    CLASS_INTEGER = CLASS_SIGNED | CLASS_UNSIGNED,
};

// X(ID, name, size, alignment, class)
#define SCALARS(X)                    \
    X(BOOL, bool, 1, 1, CLASS_BOOL)   \
    X(I8, i8, 1, 1, CLASS_SIGNED)     \
    X(I16, i16, 2, 2, CLASS_SIGNED)   \
    X(I32, i32, 4, 4, CLASS_SIGNED)   \
    X(I64, i64, 8, 8, CLASS_SIGNED)   \
    X(U8, u8, 1, 1, CLASS_UNSIGNED)   \
    X(U16, u16, 2, 2, CLASS_UNSIGNED) \
    X(U32, u32, 4, 4, CLASS_UNSIGNED) \
    X(U64, u64, 8, 8, CLASS_UNSIGNED) \
    X(F16, f16, 2, 2, CLASS_HALF)     \
    X(BF16, bf16, 2, 2, CLASS_HALF)   \
    X(F32, f32, 4, 4, CLASS_FLOAT)    \
    X(F64, f64, 8, 8, CLASS_FLOAT)    \
    X(C64, c64, 8, 4, CLASS_COMPLEX)  \
    X(C128, c128, 16, 8, CLASS_COMPLEX)

#define SCALAR_ID(id, ...) SCALAR_##id,
enum scalar { SCALARS(SCALAR_ID) SCALAR_COUNT };
#undef SCALAR_ID

enum type_kind { TYPE_SCALAR, TYPE_VECTOR, TYPE_ARRAY, TYPE_STRUCT };

struct field {
    const char *name;
    const struct type *type;
    size_t offset;
};

struct type {
    enum type_kind kind;
    const char *name; // a scalar's, or that of a struct declared in a program; else NULL
    size_t size, alignment;
    enum scalar scalar;         // TYPE_SCALAR
    enum scalar_class class_;   // TYPE_SCALAR; else 0
    const struct type *element; // TYPE_VECTOR, TYPE_ARRAY
    size_t count;               // of elements or fields
    struct field *fields;       // TYPE_STRUCT
};

// Scalar types are these objects and no others, so they compare by address.
extern const struct type scalar_types[SCALAR_COUNT];
#define SCALAR_TYPE(id) (&scalar_types[SCALAR_##id])

// Fills in the size, alignment and field offsets. Fails past MAX_TYPE_SIZE.
int type_lay_out(struct type *type, struct error *error);

// Both give a type for type_free, which takes NULL and scalars too. type_copy gives NULL without memory.
int type_parse(const char *text, size_t length, const struct type **type, struct error *error);
const struct type *type_copy(const struct type *type);
void type_free(const struct type *type);

// The text that type_parse reads, for free(); NULL without memory.
char *type_text(const struct type *type);

// Whether two types have the same text. The names of structs do not count; those of fields do.
bool type_equal(const struct type *a, const struct type *b);

// Converts one value, part by part, and says whether nothing was lost; if something was, `converted` is
// rounded or saturated. Vectors and arrays of one length convert to each other, and so do structs with the
// same field names.
bool type_convert(const struct type *from, const void *value, const struct type *to, void *converted);
