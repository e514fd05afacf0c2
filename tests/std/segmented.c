#include "tests/std/numbers.h"

#define OFFSETS(array) ARG_ARRAY("offsets", array)

static const char USERS[] = LAST_REDUCER
    "graph totals(const int x[], const long offsets[], int y[]) { segmented_reduce<last>(x, offsets, y); }\n"
    "graph running(const int x[], const long offsets[], int y[]) { segmented_scan<last>(x, offsets, y); }\n";

// Offsets for segments of very uneven lengths, some empty, that leave both ends of x out.
static double *draw_offsets(int64_t count, int longest_log2) {
    g_autofree double *scales = draw(count, 0, longest_log2);
    double *offsets = draw(count, 0, 1 << 20), at = 3;
    for (int64_t s = 0; s <= count; s++) {
        double length = (double)((int64_t)offsets[s] % (1 << (int)scales[s]));
        offsets[s] = at;
        at += length;
    }
    return offsets;
}

// With `users`, the operator is LAST_REDUCER's; else it is +.
static void check_segments(int64_t count, const double *at, bool users) {
    int64_t n = (int64_t)at[count] + 2;
    g_autofree double *values = draw(n, 0, 3), *totals = draw(count, 0, 0), *running = draw(n, 1, 1);
    for (int64_t s = 0; s < count; s++) {
        double total = 0;
        for (int64_t k = (int64_t)at[s]; k < (int64_t)at[s + 1]; k++) {
            if (users)
                values[k] = k % 1500 == 7 || (s % 2 && values[k] == 0) ? k : 0;
            running[k] = total = !users ? total + values[k] : values[k] != 0 ? values[k] : total;
        }
        totals[s] = users ? 0 - total : total;
    }
    const char *type = users ? PP_I32 : PP_F32, *source = users ? USERS : NULL;
    pp_array *x = array_from(type, n, values), *offsets = array_from(users ? PP_I64 : PP_I32, count + 1, at);
    pp_array *y = dirty(type, count);
    OK(RUN(source, users ? "totals" : "segmented_reduce", X(x), OFFSETS(offsets), Y(y)));
    EXPECT_VALUES(y, count, totals);
    y = dirty(type, n);
    OK(RUN(source, users ? "running" : "segmented_scan", X(x), OFFSETS(offsets), Y(y)));
    EXPECT_VALUES(y, n, running);
}

static void check_shapes(bool users) {
    static const struct {
        int64_t count;
        int longest_log2;
    } shapes[] = {{0, 0}, {5, 0}, {1, 4}, {5000, 4}, {700, 8}, {200, 12}, {40, 17}};
    for (size_t k = 0; k < G_N_ELEMENTS(shapes); k++) {
        g_autofree double *offsets = draw_offsets(shapes[k].count, shapes[k].longest_log2);
        check_segments(shapes[k].count, offsets, users);
    }
    check_segments(7, (double[]){0, 4096, 4096, 12288, 12320, 12353, 20479, 28673},
                   users); // around tiles' edges

    // Mostly short, so that the few long ones are listed.
    g_autofree double *offsets = draw_offsets(3000, 6);
    for (int64_t s = 1000; s <= 3000; s++)
        offsets[s] += 15000;
    check_segments(3000, offsets, users);
}

DEVICE_TEST(segmented, sums) {
    check_shapes(false);
}

DEVICE_TEST(segmented, keeps_order_and_applies_final_once) {
    check_shapes(true);
}

DEVICE_TEST(segmented, an_empty_segment_gives_the_identity) {
    pp_array *x = NUMBERS(PP_F16, 3, 1, 2), *offsets = NUMBERS(PP_U8, 0, 0, 2, 3, 3), *y = dirty(PP_F16, 4);
    OK(RUN(NULL, "segmented_reduce<min>", X(x), OFFSETS(offsets), Y(y)));
    EXPECT_NUMBERS(y, INFINITY, 1, 2, INFINITY);
    OK(RUN(NULL, "segmented_scan<max>", X(x), OFFSETS(offsets), Y(x)));
    EXPECT_NUMBERS(x, 3, 3, 2);
}

DEVICE_TEST(segmented, refuses_bad_offsets) {
    static const double bad[][3] = {{0, 3, 2}, {-1, 2, 4}, {0, 2, 5}, {0, INT32_MAX, 4}, {INT32_MIN, 0, 4}};
    pp_array *x = dirty(PP_F32, 4);
    for (size_t k = 0; k < G_N_ELEMENTS(bad); k++) {
        pp_array *offsets = array_from(PP_I32, 3, bad[k]);
        FAILS(RUN(NULL, "segmented_reduce", X(x), OFFSETS(offsets), Y(dirty(PP_F32, 2))), PP_EFAULT,
              "offsets must not");
        FAILS(RUN(NULL, "segmented_scan", X(x), OFFSETS(offsets), Y(dirty(PP_F32, 4))), PP_EFAULT,
              "offsets must not");
    }
    FAILS(RUN(NULL, "segmented_reduce", X(dirty(PP_F32, 20000)), OFFSETS(NUMBERS(PP_I32, 0, 19000, 5)),
              Y(dirty(PP_F32, 2))),
          PP_EFAULT, "offsets must not");
    pp_array *offsets = NUMBERS(PP_I32, 0, 4);
    FAILS(RUN(NULL, "segmented_reduce", X(x), OFFSETS(offsets), Y(dirty(PP_F32, 2))), PP_EFAULT,
          "one longer");
    FAILS(RUN(NULL, "segmented_scan", X(x), OFFSETS(offsets), Y(dirty(PP_F32, 3))), PP_EFAULT,
          "x and y differ");
    FAILS(RUN(NULL, "segmented_scan", X(x), OFFSETS(dirty(PP_I32, 0)), Y(dirty(PP_F32, 4))), PP_EFAULT,
          "one longer");
}

// The short segments' totals land inside the long one.
DEVICE_TEST(segmented, reduces_into_its_own_input) {
    pp_array *x = dirty(PP_I32, 52);
    OK(RUN(NULL, "fill", X(x), ARG_INT("value", 1)));
    pp_array *y = make_slice(x, 0, 3);
    OK(RUN(NULL, "segmented_reduce", X(x), OFFSETS(NUMBERS(PP_I32, 0, 48, 50, 52)), Y(y)));
    EXPECT_NUMBERS(y, 48, 2, 2);
}
