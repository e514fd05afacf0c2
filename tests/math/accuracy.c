// The math functions against MPFR. With --verbose, prints the largest errors, as in docs/math.md.
#include "tests/math/functions.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

static const struct {
    int digits, least_exponent;
} formats[PRECISIONS] = {{FLT_MANT_DIG, FLT_MIN_EXP}, {DBL_MANT_DIG, DBL_MIN_EXP}};

// In units of the last place of the true result. A wrong sign, NaN or exact result is an infinite error.
static double error_at(const struct math_function *function, enum precision precision, struct operands at) {
    MPFR_DECL_INIT(truth, 128);
    MPFR_DECL_INIT(y, DBL_MANT_DIG);
    mpfr_t x;
    mpfr_init2(x, formats[precision].digits);
    mpfr_set_d(x, at.x, MPFR_RNDN);
    mpfr_set_d(y, at.y, MPFR_RNDN);
    function->reference(truth, x, y);
    mpfr_clear(x);

    double got = function->compute[precision](at.x, at.y);
    double nearest = precision == SINGLE && function->signature[0] == 'T' ? mpfr_get_flt(truth, MPFR_RNDN)
                                                                          : mpfr_get_d(truth, MPFR_RNDN);
    if (isnan(got) || isnan(nearest))
        return isnan(got) && isnan(nearest) ? 0 : INFINITY;
    if (signbit(got) != signbit(nearest))
        return INFINITY;
    if (function->bound == 0 || !mpfr_regular_p(truth) || isinf(got) || isinf(nearest))
        return got == nearest ? 0 : INFINITY;

    long last_place = MAX(mpfr_get_exp(truth), formats[precision].least_exponent) - formats[precision].digits;
    mpfr_sub_d(truth, truth, got, MPFR_RNDN);
    mpfr_div_2si(truth, truth, last_place, MPFR_RNDN);
    return fabs(mpfr_get_d(truth, MPFR_RNDN));
}

static void expect_within_bound(const struct math_function *function, enum precision precision,
                                GArray *samples) {
    double worst = 0;
    struct operands where = {0};
    for (guint i = 0; i < samples->len; i++) {
        struct operands at = g_array_index(samples, struct operands, i);
        double error = error_at(function, precision, at);
        if (error > worst)
            worst = error, where = at;
    }
    cr_log_info("%s %s %.2f", function->name, precision_names[precision], worst);
    cr_expect_leq(worst, function->bound, "%s_%s(%a, %a) is %a, off by %.2f ulp", function->name,
                  precision_names[precision], where.x, where.y,
                  function->compute[precision](where.x, where.y), worst);
}

TestSuite(accuracy, .fini = mpfr_free_cache);

Test(accuracy, samples) {
    for (int i = 0; i < math_function_count; i++)
        for (enum precision precision = SINGLE; precision < PRECISIONS; precision++) {
            g_autoptr(GArray) samples = math_samples(&math_functions[i], precision, test_count(4000));
            expect_within_bound(&math_functions[i], precision, samples);
        }
}

// The point between the two at which lgamma changes sign.
static double lgamma_zero(double positive, double negative) {
    for (int step = 0; step < 64; step++) {
        double middle = (positive + negative) / 2;
        *(lgammal(middle) > 0 ? &positive : &negative) = middle;
    }
    return positive;
}

// All but a few bits cancel there, and samples would not find those places.
Test(accuracy, lgamma_beside_its_zeros) {
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++) {
        const struct math_function *function = math_function_named("lgamma");
        g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct operands));
        for (int n = 0; n < 48; n++) {
            int pair = n / 2;
            struct operands at = {n < 2 ? n + 1 : lgamma_zero(-1 - pair - n % 2, -1.5 - pair)};
            for (int step = -64; step < 64; step++) {
                at.x = math_function_named("nextafter")->compute[precision](at.x, step < -32 ? -99 : 99);
                g_array_append_val(samples, at);
            }
        }
        expect_within_bound(function, precision, samples);
    }
}

static void expect_exact(enum precision precision, const char *name, double x, double y, double expected) {
    if (narrow(precision, x) != x || narrow(precision, expected) != expected || fmax(x, expected) > 0x1p53)
        return;
    double got = math_function_named(name)->compute[precision](x, y);
    cr_assert_eq(got, expected, "%s_%s(%g, %g) is %.17g", name, precision_names[precision], x, y, got);
}

Test(accuracy, whole_results_are_exact) {
    for (enum precision precision = SINGLE; precision < PRECISIONS; precision++) {
        double factorial = 1;
        for (int n = 1; n < 3000; n++) {
            double power = 1;
            for (int k = 0; k < 54 && power < 0x1p53; k++) {
                expect_exact(precision, "pow", n, k, power);
                if (n == 2 || n == 10) {
                    expect_exact(precision, n == 2 ? "exp2" : "exp10", k, 0, power);
                    expect_exact(precision, n == 2 ? "log2" : "log10", power, 0, k);
                }
                power *= n;
            }
            expect_exact(precision, "pow", n * n, 0.5, n);
            expect_exact(precision, "cbrt", (double)n * n * n, 0, n);
            expect_exact(precision, "tgamma", n, 0, factorial);
            factorial *= n;
        }
    }
}
