#include "tests/std/numbers.h"

#include "proto/type.h"

double *draw(int64_t n, int64_t low, int64_t high) {
    static guint32 seed;
    g_autoptr(GRand) generator = g_rand_new_with_seed(++seed);
    double *values = g_new0(double, n + 1);
    for (int64_t i = 0; i < n; i++)
        values[i] = floor(g_rand_double_range(generator, low, (double)high + 1));
    return values;
}

static const struct type *scalar_named(const char *name) {
    const struct type *type;
    cr_assert(type_parse(name, strlen(name), &type, NULL) == 0 && type->kind == TYPE_SCALAR);
    return type;
}

pp_array *array_from(const char *type, int64_t n, const double *values) {
    const struct type *scalar = scalar_named(type);
    g_autofree char *elements = g_malloc0_n(n + 1, scalar->size);
    for (int64_t i = 0; i < n; i++)
        type_convert(SCALAR_TYPE(F64), &values[i], scalar, elements + (i + 1) * scalar->size);
    return make_slice(make_array(type, n + 1, elements), 1, n + 1);
}

pp_array *dirty(const char *type, int64_t n) {
    g_autofree double *ones = draw(n, 1, 1);
    return array_from(type, n, ones);
}

void expect_values(const char *file, int line, pp_array *array, int64_t n, const double *expected) {
    const struct type *scalar = scalar_named(pp_array_type(array));
    const char *elements = contents(array);
    cr_assert_leq(n * scalar->size, pp_array_bytes(array), "%s:%d: the array is too short", file, line);
    for (int64_t i = 0; i < n; i++) {
        double got, wanted;
        uint64_t rounded;
        type_convert(scalar, elements + i * scalar->size, SCALAR_TYPE(F64), &got);
        type_convert(SCALAR_TYPE(F64), &expected[i], scalar, &rounded);
        type_convert(scalar, &rounded, SCALAR_TYPE(F64), &wanted);
        if (isnan(got) ? !isnan(wanted) : got != wanted || signbit(got) != signbit(wanted))
            cr_assert_fail("%s:%d: %s element %ld of %ld is %.17g, not %.17g", file, line, scalar->name, i, n,
                           got, wanted);
    }
}
