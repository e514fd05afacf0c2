// Kernels give the very bits that tests/math/accuracy.c measures.
#include "tests/math/functions.h"
#include "tests/support/harness.h"
#include "tests/support/seeded.h"

#include <math.h>

// Several functions share a kernel, each with a row of x, y and z, which saves compiles.
enum { ROWS = 8 };

static char *kernel_source(const struct math_function *functions, int rows, const char *type) {
    GString *source = g_string_new(NULL);
    g_string_printf(source, "kernel k(index i, const %s x[][], const %s y[][], f64 z[][]) {\n", type, type);
    for (int row = 0; row < rows; row++) {
        char second = functions[row].signature[2];
        g_string_append_printf(source, "z[%d][i] = %s(x[%d][i]", row, functions[row].name, row);
        if (second)
            g_string_append_printf(source, ", (%s)y[%d][i]", second == 'i' ? "int" : type, row);
        g_string_append(source, ");\n");
    }
    return g_string_free(g_string_append(source, "}"), false);
}

static pp_array *operand_array(enum precision precision, const int64_t shape[2], const double *values) {
    g_autofree float *singles = g_new(float, shape[0] * shape[1]);
    for (int64_t i = 0; i < shape[0] * shape[1]; i++)
        singles[i] = (float)values[i];
    return make_shaped(precision_names[precision], 2, shape, precision == SINGLE ? (void *)singles : values);
}

static void expect_same_bits(const struct math_function *functions, int rows, enum precision precision) {
    const int count = test_count(20001);
    const int64_t shape[] = {rows, count};
    g_autofree double *x = g_new0(double, (size_t)rows *count), *y = g_new0(double, (size_t)rows *count);
    for (int row = 0; row < rows; row++) {
        g_autoptr(GArray) samples = math_samples(&functions[row], precision, count);
        for (int i = 0; i < count; i++) {
            x[row * count + i] = g_array_index(samples, struct operands, i).x;
            y[row * count + i] = g_array_index(samples, struct operands, i).y;
        }
    }

    g_autofree char *source = kernel_source(functions, rows, precision_names[precision]);
    pp_array *z = make_shaped(PP_F64, 2, shape, NULL);
    OK(RUN(source, NULL, ARG_RANGE(count), ARG_ARRAY("x", operand_array(precision, shape, x)),
           ARG_ARRAY("y", operand_array(precision, shape, y)), ARG_ARRAY("z", z)));

    const double *got = contents(z);
    for (int i = 0; i < rows * count; i++) {
        const struct math_function *function = &functions[i / count];
        double expected = function->compute[precision](x[i], y[i]);
        if (isnan(expected) ? !isnan(got[i]) : got[i] != expected || signbit(got[i]) != signbit(expected))
            cr_assert_fail("%s(%a, %a) is %a, not %a", function->name, x[i], y[i], got[i], expected);
    }
}

static void expect_all(enum precision precision) {
    for (int first = 0; first < math_function_count; first += ROWS)
        expect_same_bits(&math_functions[first], MIN(ROWS, math_function_count - first), precision);
}

DEVICE_TEST(same_bits, f32) {
    expect_all(SINGLE);
}

DEVICE_TEST(same_bits, f64) {
    expect_all(DOUBLE);
}
