#include "tests/math/functions.h"
#include "tests/support/seeded.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Each is used with both signs. The last two are the f32 and the f64 nearest to a multiple of pi / 2.
static const double specials[] = {
    0,
    DBL_TRUE_MIN,
    DBL_MIN,
    FLT_TRUE_MIN,
    FLT_MIN,
    0x1.8p-128,
    0x1.8p-1024,
    1e-10,
    0x1.fffffep-2,
    0x1.fffffffffffffp-2,
    0.5,
    0x1.fffffep-1,
    0x1.fffffffffffffp-1,
    1,
    1 + DBL_EPSILON,
    1 + FLT_EPSILON,
    1.5,
    2,
    2.5,
    3,
    10,
    12,
    20,
    0x1p23 + 1,
    0x1p24,
    0x1p52 + 1,
    0x1p53,
    1e30,
    FLT_MAX,
    DBL_MAX,
    INFINITY,
    NAN,
    0x1.f37c8ap+95,
    0x1.6ac5b262ca1ffp+849,
};

double narrow(enum precision precision, double x) {
    return precision == SINGLE ? (float)x : x;
}

static double any_pattern(GRand *random, enum precision precision) {
    union {
        guint32 words[2];
        float single;
        double twice;
    } pattern = {{g_rand_int(random), g_rand_int(random)}};
    return precision == SINGLE ? pattern.single : pattern.twice;
}

// Up to 2^20 steps from x, and often none.
static double beside(GRand *random, enum precision precision, double x) {
    double steps = trunc(ldexp(g_rand_double_range(random, -2, 2), g_rand_int_range(random, -8, 20)));
    return x + x * steps * (precision == SINGLE ? FLT_EPSILON : DBL_EPSILON) / 2;
}

static double sample(GRand *random, enum precision precision, double reach) {
    double unit = g_rand_double_range(random, -1, 1);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0: return any_pattern(random, precision);
    case 1: return ldexp(unit, g_rand_int_range(random, -30, 30));
    case 2: return beside(random, precision, round(unit * unit * unit * reach * 2) / 2);
    case 3: return beside(random, precision, round(unit * reach) * M_PI_4);
    case 4:
    case 5: return unit * MIN(reach, 2);
    default: return unit * reach;
    }
}

// Powers that stay in range, and so show the logarithm's error.
static struct operands sample_power(GRand *random, enum precision precision) {
    double x = narrow(precision, g_rand_double_range(random, 0.5, 2));
    return (struct operands){x,
                             g_rand_double_range(random, -1, 1) * (precision == SINGLE ? 104 : 745) / log(x)};
}

static void append(GArray *samples, const struct math_function *function, enum precision precision,
                   struct operands operands) {
    operands.x = narrow(precision, operands.x);
    if (function->signature[2] == 'i')
        operands.y = trunc(fmax(fmin(operands.y, INT_MAX), INT_MIN));
    else
        operands.y = narrow(precision, operands.y);
    g_array_append_val(samples, operands);
}

GArray *math_samples(const struct math_function *function, enum precision precision, int count) {
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct operands));
    const int signed_count = 2 * G_N_ELEMENTS(specials);
    for (int i = 0; i < signed_count; i++)
        for (int j = 0; j < (function->signature[2] ? signed_count : 1); j++)
            append(samples, function, precision,
                   (struct operands){i % 2 ? -specials[i / 2] : specials[i / 2],
                                     j % 2 ? -specials[j / 2] : specials[j / 2]});

    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed() + g_str_hash(function->name));
    for (int i = 0; i < count; i++) {
        struct operands operands;
        operands.x = sample(random, precision, function->reach[precision]);
        operands.y = sample(random, precision, function->reach[precision]);
        if (i % 2 && strcmp(function->name, "pow") == 0)
            operands = sample_power(random, precision);
        append(samples, function, precision, operands);
    }
    return samples;
}
