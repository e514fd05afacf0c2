#include "tests/property/value.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    int size;
    bool is_signed;
    int digits, bias; // of a float
} kinds[KINDS] = {
    {"bool", 1},
    {"i8", 1, true},
    {"u8", 1},
    {"i16", 2, true},
    {"u16", 2},
    {"i32", 4, true},
    {"u32", 4},
    {"i64", 8, true},
    {"u64", 8},
    {"f16", 2, true, 11, 15},
    {"bf16", 2, true, 8, 127},
    {"f32", 4, true, 24, 127},
    {"f64", 8, true, 53, 1023},
};

#define SPELLING(id, spelling) spelling,
const char *const spellings[] = {OPERATIONS(SPELLING)};

// Types

struct value_type scalar_of(enum kind kind) {
    return vector_of(kind, 1);
}

struct value_type vector_of(enum kind kind, int lanes) {
    return (struct value_type){kind, lanes};
}

struct value_type complex_of(enum kind kind) {
    return (struct value_type){kind, 2, true};
}

bool is_float(enum kind kind) {
    return kind >= F16;
}

int size_of_kind(enum kind kind) {
    return kinds[kind].size;
}

int size_of(struct value_type type) {
    return size_of_kind(type.kind) * type.lanes;
}

bool same_type(struct value_type a, struct value_type b) {
    return a.kind == b.kind && a.lanes == b.lanes && a.is_complex == b.is_complex;
}

const char *name_of(struct value_type type) {
    if (type.is_complex)
        return type.kind == F32 ? "c64" : "c128";
    g_autofree char *vector = g_strdup_printf("vec<%s,%d>", kinds[type.kind].name, type.lanes);
    return type.lanes == 1 ? kinds[type.kind].name : g_intern_string(vector);
}

enum kind promoted(enum kind kind) {
    return MAX(kind, is_float(kind) ? F32 : I32);
}

enum kind common_kind(enum kind a, enum kind b) {
    return MAX(promoted(a), promoted(b));
}

struct value_type widened(struct value_type type) {
    type.kind = is_float(type.kind) ? promoted(type.kind) : type.kind;
    return type;
}

// Conversions go through long double, which holds every value of every kind.

static union lane wrapped(enum kind kind, uint64_t bits) {
    int spare = 64 - 8 * kinds[kind].size;
    if (kind == BOOL)
        return (union lane){bits != 0};
    return (union lane){kinds[kind].is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare)
                                              : bits << spare >> spare};
}

static union lane rounded(enum kind kind, long double x) {
    if (kind >= F32 || !isfinite(x) || x == 0)
        return (union lane){.real = kind == F32 ? (float)x : (double)x};
    int last_place = MAX(ilogbl(x), 1 - kinds[kind].bias) - (kinds[kind].digits - 1);
    long double nearest = ldexpl(rintl(ldexpl(x, -last_place)), last_place);
    return (union lane){.real =
                            (double)(fabsl(nearest) >= ldexpl(2, kinds[kind].bias) ? x * INFINITY : nearest)};
}

static union lane saturated(enum kind kind, long double x) {
    long double end = ldexpl(1, 8 * kinds[kind].size - kinds[kind].is_signed);
    long double within = isnan(x) ? 0 : CLAMP(x, kinds[kind].is_signed ? -end : 0, end - 1);
    return (union lane){within < 0 ? (uint64_t)(int64_t)within : (uint64_t)within};
}

static long double exactly(enum kind kind, union lane lane) {
    if (is_float(kind))
        return lane.real;
    return kinds[kind].is_signed ? (long double)(int64_t)lane.bits : (long double)lane.bits;
}

static union lane convert_lane(enum kind from, union lane lane, enum kind to) {
    if (is_float(to))
        return rounded(to, exactly(from, lane));
    if (!is_float(from))
        return wrapped(to, lane.bits);
    return to == BOOL ? (union lane){lane.real != 0} : saturated(to, lane.real);
}

struct value convert(struct value value, struct value_type type) {
    struct value result = {type};
    int lanes = type.is_complex ? value.type.lanes : type.lanes;
    for (int k = 0; k < lanes; k++)
        result.lanes[k] = convert_lane(value.type.kind, value.lanes[k % value.type.lanes], type.kind);
    return result;
}

struct value number(struct value_type type, double real) {
    return convert((struct value){scalar_of(F64), {{.real = real}}}, type);
}

struct value lane_of(struct value value, int lane) {
    return (struct value){scalar_of(value.type.kind), {value.lanes[lane]}};
}

// Arithmetic

// A double has more than twice an f32's digits, so rounding its result again changes nothing.
static double operate_on_floats(enum operation operation, double a, double b) {
    bool a_first = a < b || (a == b && signbit(a));
    switch (operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case MIN: return isnan(a) || a_first ? a : b;
    case MAX: return isnan(b) || a_first ? b : a;
    case FMIN: return isnan(b) || a_first ? a : b;
    case FMAX: return isnan(a) || a_first ? b : a;
    case COPYSIGN: return copysign(a, isnan(b) ? 1 : b);
    case NEG: return -a;
    case ABS: return fabs(a);
    case SQRT: return sqrt(a);
    case FLOOR: return floor(a);
    default: g_assert_not_reached();
    }
}

static uint64_t count_bits(enum operation operation, uint64_t bits, int width) {
    uint64_t count = 0;
    for (int k = 0; k < width; k++) {
        bool set = bits >> (operation == CLZ ? width - 1 - k : k) & 1;
        if (set && operation != POPCOUNT)
            break;
        count += set || operation != POPCOUNT;
    }
    return count;
}

static uint64_t operate_on_integers(enum operation operation, enum kind kind, uint64_t a, uint64_t b) {
    int width = 8 * kinds[kind].size;
    __int128 x = kinds[kind].is_signed ? (__int128)(int64_t)a : a,
             y = kinds[kind].is_signed ? (__int128)(int64_t)b : b;
    switch (operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return (uint64_t)(x / y);
    case MOD: return (uint64_t)(x % y);
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case NAND: return ~(a & b);
    case SHL: return a << b % width;
    case SHR: return (uint64_t)(x >> b % width);
    case MIN:
    case FMIN: return x < y ? a : b;
    case MAX:
    case FMAX: return x < y ? b : a;
    case NEG: return -a;
    case NOT: return ~a;
    case ABS: return x < 0 ? -a : a;
    default: return count_bits(operation, a, width);
    }
}

static bool holds(enum operation operation, long double a, long double b) {
    switch (operation) {
    case BOTH: return a != 0 && b != 0;
    case EITHER: return a != 0 || b != 0;
    case EQ: return a == b;
    case NE: return a != b;
    case LT: return a < b;
    case LE: return a <= b;
    case GT: return a > b;
    default: return a >= b;
    }
}

static union lane operate_on_lanes(enum operation operation, enum kind kind, union lane a, union lane b) {
    if (operation >= BOTH && operation <= GE)
        return convert_lane(BOOL, (union lane){holds(operation, exactly(kind, a), exactly(kind, b))}, kind);
    if (is_float(kind))
        return rounded(kind, rounded(promoted(kind), operate_on_floats(operation, a.real, b.real)).real);
    return wrapped(kind, operate_on_integers(operation, kind, a.bits, b.bits));
}

static struct value complex_product(struct value a, struct value b) {
    for (int k = 0; k < 2; k++) {
        struct value first = operate(MUL, lane_of(a, 0), lane_of(b, k));
        struct value second = operate(MUL, lane_of(a, 1), lane_of(b, 1 - k));
        a.lanes[2 + k] = operate(k ? ADD : SUB, first, second).lanes[0];
    }
    return (struct value){a.type, {a.lanes[2], a.lanes[3]}};
}

struct value operate(enum operation operation, struct value a, struct value b) {
    if (operation == CONJ)
        return (struct value){a.type, {a.lanes[0], {.real = -a.lanes[1].real}}};
    if (operation == MUL && a.type.is_complex)
        return complex_product(a, b);
    for (int k = 0; k < a.type.lanes; k++)
        a.lanes[k] = operate_on_lanes(operation, a.type.kind, a.lanes[k], b.lanes[k]);
    return a;
}

bool identity_of(enum operation operation, struct value_type type, struct value *identity) {
    double unordered = is_float(type.kind) ? NAN : 1;
    double least = type.kind == BOOL ? 0 : -INFINITY;
    switch (operation) {
    case MUL:
    case BOTH: *identity = number(type, 1); break;
    case MIN: *identity = number(type, INFINITY); break;
    case MAX: *identity = number(type, least); break;
    case FMIN: *identity = number(type, INFINITY * unordered); break;
    case FMAX: *identity = number(type, least * unordered); break;
    case AND: *identity = convert(number(scalar_of(I64), -1), type); break;
    default: *identity = number(type, 0); break;
    }
    if (type.is_complex)
        return operation == ADD || operation == MUL;
    return !is_float(type.kind) || operation < AND || operation > XOR;
}

// Memory, which is little-endian

static double decode(enum kind kind, uint64_t bits) {
    int fraction_bits = kinds[kind].digits - 1, bias = kinds[kind].bias;
    uint64_t unit = UINT64_C(1) << fraction_bits, fraction = bits % unit;
    int exponent = (int)(bits / unit) & (2 * bias + 1);
    double size =
        ldexp((double)(exponent ? unit + fraction : fraction), MAX(exponent, 1) - bias - fraction_bits);
    if (exponent > 2 * bias)
        size = fraction ? NAN : INFINITY;
    return bits >> (8 * kinds[kind].size - 1) ? -size : size;
}

static uint64_t encode(enum kind kind, double x) {
    int fraction_bits = kinds[kind].digits - 1, bias = kinds[kind].bias;
    uint64_t unit = UINT64_C(1) << fraction_bits, infinity = (2 * bias + 1) * unit;
    if (isnan(x))
        return infinity + unit / 2;
    uint64_t sign = (uint64_t) !!signbit(x) << (8 * kinds[kind].size - 1);
    if (isinf(x) || x == 0)
        return sign + (x == 0 ? 0 : infinity);
    int exponent = MAX(ilogb(x), 1 - bias);
    return sign + (exponent + bias - 1) * unit + (uint64_t)ldexp(fabs(x), fraction_bits - exponent);
}

struct value load(struct value_type type, const void *memory) {
    struct value value = {type};
    size_t size = kinds[type.kind].size;
    for (int k = 0; k < type.lanes; k++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)memory + k * size, size);
        value.lanes[k] =
            is_float(type.kind) ? (union lane){.real = decode(type.kind, bits)} : wrapped(type.kind, bits);
    }
    return value;
}

void store(struct value value, void *memory) {
    enum kind kind = value.type.kind;
    size_t size = kinds[kind].size;
    for (int k = 0; k < value.type.lanes; k++) {
        uint64_t bits = is_float(kind) ? encode(kind, value.lanes[k].real) : value.lanes[k].bits;
        memcpy((char *)memory + k * size, &bits, size);
    }
}

bool same_value(struct value a, struct value b) {
    for (int k = 0; k < a.type.lanes; k++)
        if (a.lanes[k].bits != b.lanes[k].bits &&
            !(is_float(a.type.kind) && isnan(a.lanes[k].real) && isnan(b.lanes[k].real)))
            return false;
    return true;
}

// Text

static void append_lane(GString *text, enum kind kind, union lane lane) {
    g_string_append_printf(text, "(%s)", kinds[kind].name);
    if (!is_float(kind))
        g_string_append_printf(text, "%#" G_GINT64_MODIFIER "x", lane.bits);
    else if (isfinite(lane.real))
        g_string_append_printf(text, "%.17e", lane.real);
    else
        g_string_append(text, isnan(lane.real) ? "NAN" : lane.real < 0 ? "-INFINITY" : "INFINITY");
}

char *literal_of(struct value value) {
    bool vector = value.type.lanes > 1 && !value.type.is_complex;
    GString *text = g_string_new(value.type.is_complex ? "complex(" : "(");
    if (vector)
        g_string_append_printf(text, "(%s){", name_of(value.type));
    for (int k = 0; k < value.type.lanes; k++)
        append_lane(g_string_append(text, k ? ", " : ""), value.type.kind, value.lanes[k]);
    return g_string_free(g_string_append(text, vector ? "})" : ")"), false);
}

void expect_value(const void *memory, struct value expected, const char *format, ...) {
    struct value got = load(expected.type, memory);
    if (same_value(got, expected))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *where = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *got_text = literal_of(got), *expected_text = literal_of(expected);
    cr_assert_fail("got %s, not %s, for %s", got_text, expected_text, where);
}

// Random values

static long double near_tie(GRand *random, enum kind kind) {
    int top = is_float(kind) ? g_rand_int_range(random, -26, 65)
                             : g_rand_int_range(random, 0, 8 * kinds[kind].size);
    int digits = kinds[g_rand_int_range(random, F16, KINDS)].digits;
    return ldexpl(1, top) + g_rand_int_range(random, 0, 4) * ldexpl(1, top - digits) +
           g_rand_int_range(random, -1, 2) * ldexpl(1, top - g_rand_int_range(random, digits, 64));
}

static union lane random_lane(GRand *random, enum kind kind) {
    static const double edges[] = {0,     0,      1,      2,      0.5,    127,      128, 255,
                                   65504, 0x1p31, 0x1p32, 0x1p63, 0x1p64, INFINITY, NAN};
    guint32 pattern[2] = {g_rand_int(random), g_rand_int(random)};
    if (kind == BOOL)
        return (union lane){pattern[0] & 1};
    long double size;
    switch (g_rand_int_range(random, 0, 8)) {
    case 0: size = edges[pattern[0] % G_N_ELEMENTS(edges)]; break;
    case 1: size = near_tie(random, kind); break;
    case 2:
    case 3: return load(scalar_of(kind), pattern).lanes[0];
    default: size = g_rand_double_range(random, 0, 40); break;
    }
    long double x = kinds[kind].is_signed && pattern[1] % 2 ? -size : size;
    return is_float(kind) ? rounded(kind, x) : saturated(kind, x);
}

struct value random_value(GRand *random, struct value_type type) {
    struct value value = {type};
    for (int k = 0; k < type.lanes; k++)
        value.lanes[k] = random_lane(random, type.kind);
    return value;
}
