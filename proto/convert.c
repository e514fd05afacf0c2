// Conversion between element types. Every scalar passes through a pair of long doubles, which hold it
// exactly.
#include "proto/type.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every 64-bit integer");

struct number {
    long double re, im;
};

union cell {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64[2];
};

// The fraction bits of the two 16-bit floats; the exponent has the rest.
enum { F16_FRACTION = 10, BF16_FRACTION = 7, HALF_SIGN = 0x8000 };

static long double half_value(unsigned bits, int fraction_bits) {
    int top = 0x7fff >> fraction_bits, exponent = (int)(bits & 0x7fff) >> fraction_bits;
    unsigned one = 1U << fraction_bits, fraction = bits & (one - 1);
    long double size = fraction ? NAN : INFINITY;
    if (exponent < top)
        size =
            ldexpl(exponent ? one + fraction : fraction, (exponent ? exponent : 1) - top / 2 - fraction_bits);
    return bits & HALF_SIGN ? -size : size;
}

static uint16_t half_bits(long double value, int fraction_bits) {
    int top = 0x7fff >> fraction_bits, bias = top / 2;
    unsigned infinity = (unsigned)top << fraction_bits, sign = signbit(value) ? HALF_SIGN : 0;
    if (isnan(value))
        return (uint16_t)(infinity | 1U << (fraction_bits - 1));
    int exponent = ilogbl(value);
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    // The leading one, and any carry from rounding, add to the exponent's field.
    unsigned rounded = (unsigned)rintl(ldexpl(fabsl(value), fraction_bits - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + rounded));
}

static struct number load(const struct type *type, const void *value) {
    union cell cell = {.f64 = {0, 0}};
    memcpy(&cell, value, type->size);
    switch (type->scalar) {
    case SCALAR_BOOL: return (struct number){cell.u8 != 0};
    case SCALAR_I8: return (struct number){cell.i8};
    case SCALAR_I16: return (struct number){cell.i16};
    case SCALAR_I32: return (struct number){cell.i32};
    case SCALAR_I64: return (struct number){cell.i64};
    case SCALAR_U8: return (struct number){cell.u8};
    case SCALAR_U16: return (struct number){cell.u16};
    case SCALAR_U32: return (struct number){cell.u32};
    case SCALAR_U64: return (struct number){cell.u64};
    case SCALAR_F16: return (struct number){half_value(cell.u16, F16_FRACTION)};
    case SCALAR_BF16: return (struct number){half_value(cell.u16, BF16_FRACTION)};
    case SCALAR_F32:
    case SCALAR_C64: return (struct number){cell.f32[0], cell.f32[1]};
    default: return (struct number){cell.f64[0], cell.f64[1]};
    }
}

static uint64_t saturate(const struct type *type, long double value) {
    bool is_signed = type->class_ == CLASS_SIGNED;
    long double span = (long double)(UINT64_MAX >> (64 - 8 * type->size + is_signed));
    value = isnan(value) ? 0 : fmaxl(fminl(value, span), is_signed ? -span - 1 : 0);
    return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static void store(const struct type *type, struct number number, void *value) {
    union cell cell;
    switch (type->scalar) {
    case SCALAR_BOOL: cell.u8 = number.re != 0; break;
    case SCALAR_I8:
    case SCALAR_U8: cell.u8 = (uint8_t)saturate(type, number.re); break;
    case SCALAR_I16:
    case SCALAR_U16: cell.u16 = (uint16_t)saturate(type, number.re); break;
    case SCALAR_I32:
    case SCALAR_U32: cell.u32 = (uint32_t)saturate(type, number.re); break;
    case SCALAR_I64:
    case SCALAR_U64: cell.u64 = saturate(type, number.re); break;
    case SCALAR_F16: cell.u16 = half_bits(number.re, F16_FRACTION); break;
    case SCALAR_BF16: cell.u16 = half_bits(number.re, BF16_FRACTION); break;
    case SCALAR_F32:
    case SCALAR_C64: cell = (union cell){.f32 = {(float)number.re, (float)number.im}}; break;
    default: cell = (union cell){.f64 = {(double)number.re, (double)number.im}};
    }
    memcpy(value, &cell, type->size);
}

static bool same(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool convert_scalar(const struct type *from, const void *value, const struct type *to,
                           void *converted) {
    if (from == to && from->class_ != CLASS_BOOL) {
        memmove(converted, value, to->size);
        return true;
    }
    struct number before = load(from, value);
    store(to, before, converted);
    struct number after = load(to, converted);
    return same(before.re, after.re) && same(before.im, after.im);
}

static struct field part(const struct type *type, size_t i) {
    return type->kind == TYPE_STRUCT ? type->fields[i]
                                     : (struct field){"", type->element, i * type->element->size};
}

bool type_convert(const struct type *from, const void *value, const struct type *to, void *converted) {
    if (from->kind == TYPE_SCALAR && to->kind == TYPE_SCALAR)
        return convert_scalar(from, value, to, converted);
    memset(converted, 0, to->size);
    if (from->kind == TYPE_SCALAR || to->kind == TYPE_SCALAR || from->count != to->count)
        return false;
    bool exact = true;
    for (size_t i = 0; i < to->count; i++) {
        struct field a = part(from, i), b = part(to, i);
        if (strcmp(a.name, b.name) != 0)
            return false;
        exact &= type_convert(a.type, (const char *)value + a.offset, b.type, (char *)converted + b.offset);
    }
    return exact;
}
