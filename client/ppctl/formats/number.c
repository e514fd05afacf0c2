#include "client/ppctl/formats/number.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct type *complex_part(const struct type *type) {
    return type == SCALAR_TYPE(C64) ? SCALAR_TYPE(F32) : SCALAR_TYPE(F64);
}

static double as_double(const struct type *type, const void *value) {
    double result = NAN;
    type_convert(type, value, SCALAR_TYPE(F64), &result);
    return result;
}

// Reading

static bool is_integer(const char *text) {
    if (strcmp(text, "-0") == 0) // only a float keeps the sign
        return false;
    text += *text == '-' || *text == '+';
    bool hexadecimal = text[0] == '0' && g_ascii_tolower(text[1]) == 'x';
    const char *digits = hexadecimal ? text + 2 : text, *end = digits;
    while (hexadecimal ? g_ascii_isxdigit(*end) : g_ascii_isdigit(*end))
        end++;
    return end > digits && !*end;
}

static long double read_rounded(const char *text, char **end, int direction) {
    fesetround(direction);
    long double value = strtold(text, end);
    fesetround(FE_TONEAREST);
    return value;
}

// Of the two f32 around an inexact decimal, the odd one: it cannot be a tie between two halves, so that
// rounding it again gives what rounding the decimal would.
static float read_rounded_to_odd(const char *text, char **end) {
    fesetround(FE_DOWNWARD);
    float below = strtof(text, end);
    fesetround(FE_UPWARD);
    float above = strtof(text, end);
    fesetround(FE_TONEAREST);
    uint32_t bits;
    memcpy(&bits, &below, sizeof bits);
    return bits & 1 ? below : above;
}

// Reads a float from the start of the text. Returns where it ends, or NULL.
static const char *scan_float(const char *text, const struct type *type, void *value) {
    char *end;
    bool overflow;
    errno = 0;
    if (type == SCALAR_TYPE(F64)) {
        double number = strtod(text, &end);
        overflow = errno == ERANGE && isinf(number);
        memcpy(value, &number, sizeof number);
    } else if (type == SCALAR_TYPE(F32)) {
        float number = strtof(text, &end);
        overflow = errno == ERANGE && isinf(number);
        memcpy(value, &number, sizeof number);
    } else {
        float number = read_rounded_to_odd(text, &end);
        type_convert(SCALAR_TYPE(F32), &number, type, value);
        overflow = isfinite(number) && isinf(as_double(type, value));
    }
    return end == text || overflow || g_ascii_isspace(*text) ? NULL : end;
}

static bool parse_float(const char *text, const struct type *type, void *value) {
    const char *end = scan_float(text, type, value);
    if (end && g_ascii_tolower(*end) == 'd') { // Fortran's exponent, as in 1.5D+03
        g_autofree char *copy = g_strdup(text);
        copy[end - text] = 'e';
        end = scan_float(copy, type, value);
        return end && !*end;
    }
    return end && !*end;
}

// complex = real | real "j" | real signed-real "j", perhaps in parentheses, with "i" for "j" too
static bool parse_complex(const char *text, const struct type *type, void *value) {
    const struct type *part = complex_part(type);
    char *real = value, *imaginary = real + part->size;
    memset(value, 0, type->size);
    bool enclosed = *text == '(';
    const char *end = scan_float(text + enclosed, part, real);
    if (end && (*end == '+' || *end == '-')) {
        end = scan_float(end, part, imaginary);
        if (!end || (*end != 'j' && *end != 'i'))
            return false;
        end++;
    } else if (end && (*end == 'j' || *end == 'i')) {
        memcpy(imaginary, real, part->size);
        memset(real, 0, part->size);
        end++;
    } else if (enclosed) { // to an accountant, (5) is negative
        return false;
    }
    return end && strcmp(end, enclosed ? ")" : "") == 0;
}

static bool parse_integer(const char *text, const struct type *type, void *value) {
    char *end;
    errno = 0;
    int64_t small = strtoll(text, &end, 10);
    if (end > text && !*end && !errno)
        return type_convert(SCALAR_TYPE(I64), &small, type, value);

    // Large, hexadecimal, or written like a float, as NumPy's savetxt writes every number.
    _Static_assert(LDBL_MANT_DIG >= 64, "a long double holds any integer");
    long double number = read_rounded(text, &end, FE_DOWNWARD);
    if (end == text || *end || number != read_rounded(text, &end, FE_UPWARD) || number != truncl(number) ||
        number < INT64_MIN || number > UINT64_MAX)
        return false;
    if (number < 0)
        return type_convert(SCALAR_TYPE(I64), &(int64_t){(int64_t)number}, type, value);
    return type_convert(SCALAR_TYPE(U64), &(uint64_t){(uint64_t)number}, type, value);
}

static bool parse_truth(const char *text, bool *truth) {
    *truth = g_ascii_strcasecmp(text, "true") == 0;
    return *truth || g_ascii_strcasecmp(text, "false") == 0;
}

bool number_parse(const char *text, const struct type *type, void *value) {
    _Alignas(double) char parsed[MAX_SCALAR_SIZE];
    bool truth, valid = type->class_ == CLASS_COMPLEX               ? parse_complex(text, type, parsed)
                        : type->class_ & (CLASS_FLOAT | CLASS_HALF) ? parse_float(text, type, parsed)
                                                                    : parse_integer(text, type, parsed);
    if (!valid && parse_truth(text, &truth))
        valid = type_convert(SCALAR_TYPE(BOOL), &truth, type, parsed);
    if (valid)
        memcpy(value, parsed, type->size);
    return valid;
}

// While the digits and the power of ten are both exact floats, dividing them rounds once.
bool number_parse_short(const char *text, const struct type *type, void *value) {
    enum { MAX_DIGITS = 18, MAX_F32_POWER = 10 };
    static const double powers[MAX_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    bool negative = *text == '-';
    const char *start = text + negative, *end = start, *point = NULL;
    int64_t digits = 0;
    for (; *end; end++)
        if (*end >= '0' && *end <= '9' && end - start < MAX_DIGITS)
            digits = digits * 10 + (*end - '0');
        else if (*end == '.' && !point && end > start)
            point = end;
        else
            return false;
    if (end == start || (negative && digits == 0))
        return false;
    ptrdiff_t power = point ? end - point - 1 : 0;
    int64_t whole = negative ? -digits : digits;
    if (type == SCALAR_TYPE(F64) && digits <= INT64_C(1) << DBL_MANT_DIG)
        memcpy(value, &(double){(double)whole / powers[power]}, sizeof(double));
    else if (type == SCALAR_TYPE(F32) && digits <= 1 << FLT_MANT_DIG && power <= MAX_F32_POWER)
        memcpy(value, &(float){(float)whole / (float)powers[power]}, sizeof(float));
    else
        return !point && type->class_ & CLASS_INTEGER && type_convert(SCALAR_TYPE(I64), &whole, type, value);
    return true;
}

const struct type *number_type(const char *text) {
    double parts[2];
    bool truth;
    char *end;
    if (is_integer(text))
        return SCALAR_TYPE(I64);
    if (parse_truth(text, &truth))
        return SCALAR_TYPE(BOOL);
    if (parse_float(text, SCALAR_TYPE(F64), parts) || (isinf(strtod(text, &end)) && !*end))
        return SCALAR_TYPE(F64);
    return parse_complex(text, SCALAR_TYPE(C128), parts) ? SCALAR_TYPE(C128) : NULL;
}

bool number_scan_extent(const char **text, int64_t *extent) {
    if (!g_ascii_isdigit(**text))
        return false;
    char *end;
    *extent = strtoll(*text, &end, 10);
    *text = end;
    return *extent <= MAX_EXTENT;
}

// Writing

enum { PART_TEXT_SIZE = 32 };

static void format_float(const struct type *type, const void *value, char text[PART_TEXT_SIZE]) {
    double number = as_double(type, value);
    if (isnan(number)) {
        g_strlcpy(text, "nan", PART_TEXT_SIZE);
        return;
    }
    if (number == trunc(number) && fabs(number) < 1e16) {
        snprintf(text, PART_TEXT_SIZE, "%.1f", number);
        return;
    }
    // %g drops trailing zeros, so there is no need to try fewer digits than the type always keeps.
    int digits = type == SCALAR_TYPE(F64) ? DBL_DIG : type == SCALAR_TYPE(F32) ? FLT_DIG : 2;
    for (double again; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, PART_TEXT_SIZE, "%.*g", digits, number);
        if (scan_float(text, type, &again) && memcmp(&again, value, type->size) == 0)
            break;
    }
}

static void format_float_json(const struct type *type, const void *value, char text[PART_TEXT_SIZE]) {
    double number = as_double(type, value);
    if (isfinite(number))
        format_float(SCALAR_TYPE(F64), &number, text);
    else
        g_strlcpy(text, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity", PART_TEXT_SIZE);
}

static void format_exact(const struct type *type, const void *value, char text[NUMBER_TEXT_SIZE]) {
    if (type->class_ == CLASS_BOOL) {
        g_strlcpy(text, *(const char *)value ? "true" : "false", NUMBER_TEXT_SIZE);
    } else if (type->class_ == CLASS_SIGNED) {
        int64_t number = 0;
        type_convert(type, value, SCALAR_TYPE(I64), &number);
        snprintf(text, NUMBER_TEXT_SIZE, "%" PRId64, number);
    } else {
        uint64_t number = 0;
        type_convert(type, value, SCALAR_TYPE(U64), &number);
        snprintf(text, NUMBER_TEXT_SIZE, "%" PRIu64, number);
    }
}

static void format(const struct type *type, const void *value, bool json, char text[NUMBER_TEXT_SIZE]) {
    __auto_type format_part = json ? format_float_json : format_float;
    if (type->class_ & (CLASS_BOOL | CLASS_INTEGER)) {
        format_exact(type, value, text);
    } else if (type->class_ == CLASS_COMPLEX) {
        const struct type *part = complex_part(type);
        char real[PART_TEXT_SIZE], imaginary[PART_TEXT_SIZE];
        format_part(part, value, real);
        format_part(part, (const char *)value + part->size, imaginary);
        if (json)
            snprintf(text, NUMBER_TEXT_SIZE, "[%s, %s]", real, imaginary);
        else
            snprintf(text, NUMBER_TEXT_SIZE, "%s%s%sj", real, *imaginary == '-' ? "" : "+", imaginary);
    } else {
        format_part(type, value, text);
    }
}

void number_format(const struct type *type, const void *value, char text[NUMBER_TEXT_SIZE]) {
    format(type, value, false, text);
}

void number_format_json(const struct type *type, const void *value, char text[NUMBER_TEXT_SIZE]) {
    format(type, value, true, text);
}
