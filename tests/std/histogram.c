#include "tests/std/numbers.h"

#define BINS(array) ARG_ARRAY("bins", array)

static int histogram(pp_array *x, double low, double high, pp_array *bins) {
    return RUN(NULL, "histogram", X(x), ARG_FLOAT("low", low), ARG_FLOAT("high", high), BINS(bins));
}

DEVICE_TEST(histogram, bincount) {
    static const int64_t sizes[] = {1, 100, 50000};
    foreach(int64_t, size, sizes) foreach(int64_t, n, LENGTHS) {
        g_autofree double *values = draw(n, 0, size - 1), *counts = draw(size, 0, 0);
        for (int64_t i = 0; i < n; i++)
            counts[(int64_t)values[i]]++;
        pp_array *bins = dirty(PP_I64, size);
        OK(RUN(NULL, "bincount", X(array_from(PP_I32, n, values)), BINS(bins)));
        EXPECT_VALUES(bins, size, counts);
    }
    FAILS(RUN(NULL, "bincount", X(NUMBERS(PP_I32, 0, 3)), BINS(dirty(PP_I64, 3))), PP_EFAULT, "index 3 ");
    FAILS(RUN(NULL, "bincount", X(NUMBERS(PP_I32, -1, 0)), BINS(dirty(PP_I64, 3))), PP_EFAULT, "index -1 ");
}

// Every edge of numpy.linspace, with its two neighbours among floats or doubles.
static void check_edges(bool single, double low, double high, int64_t size) {
    int64_t n = 3 * (size + 1);
    g_autofree double *values = draw(n, 0, 0), *edges = draw(size, 0, 0), *counts = draw(size, 0, 0);
    for (int64_t k = 0; k <= size; k++) {
        double edge = k == size ? high : (double)k * ((high - low) / (double)size) + low;
        values[3 * k] = edges[k] = single ? (float)edge : edge;
        values[3 * k + 1] = single ? nextafterf((float)edge, -INFINITY) : nextafter(edge, -INFINITY);
        values[3 * k + 2] = single ? nextafterf((float)edge, INFINITY) : nextafter(edge, INFINITY);
    }
    for (int64_t i = 0; i < n; i++) {
        int64_t bin = 0;
        while (bin + 1 < size && edges[bin + 1] <= values[i])
            bin++;
        counts[bin] += edges[0] <= values[i] && values[i] <= edges[size];
    }
    pp_array *bins = dirty(PP_I64, size);
    OK(histogram(array_from(single ? PP_F32 : PP_F64, n, values), low, high, bins));
    EXPECT_VALUES(bins, size, counts);
}

DEVICE_TEST(histogram, edges_are_numpys) {
    static const double ranges[][2] = {{0, 1}, {-0.7, 2.3}, {1e6, 1e6 + 200}, {-3e38, 3e38}, {1e-42, 1e-39}};
    static const int64_t sizes[] = {1, 10, 49, 3001};
    for (size_t k = 0; k < G_N_ELEMENTS(ranges); k++)
        foreach(int64_t, size, sizes) {
            check_edges(true, ranges[k][0], ranges[k][1], size);
            check_edges(false, ranges[k][0], ranges[k][1], size);
        }
}

DEVICE_TEST(histogram, special_values_and_ranges) {
    pp_array *bins = dirty(PP_I64, 3);
    OK(histogram(NUMBERS(PP_F64, NAN, INFINITY, -INFINITY, 0, 3, 1.5), 0, 3, bins));
    EXPECT_NUMBERS(bins, 1, 1, 1);
    OK(histogram(NUMBERS(PP_I32, 0, 1, 2, 3, 4, 5), 0.5, 5, bins));
    EXPECT_NUMBERS(bins, 1, 2, 2);
    OK(histogram(NUMBERS(PP_I32, 2, 2, 3), 2, 2, bins));
    EXPECT_NUMBERS(bins, 0, 2, 0);
    OK(histogram(dirty(PP_I32, 0), 0, 1, bins));
    EXPECT_NUMBERS(bins, 0, 0, 0);

    pp_array *x = NUMBERS(PP_F64, 1);
    FAILS(histogram(x, 2, 1, dirty(PP_I64, 3)), PP_EFAULT, "low must not be above high");
    FAILS(histogram(x, 0, INFINITY, dirty(PP_I64, 3)), PP_EFAULT, "must be finite");
    FAILS(histogram(x, NAN, 1, dirty(PP_I64, 3)), PP_EFAULT, "must be finite");
    FAILS(histogram(x, 0, 1, dirty(PP_I64, 0)), PP_EFAULT, "bins is empty");
}
