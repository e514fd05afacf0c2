#include "tests/std/numbers.h"

#define INDICES(array) ARG_ARRAY("indices", array)
#define VALUES(array) ARG_ARRAY("values", array)

DEVICE_TEST(fill, fills_and_copies) {
    static const type_name types[] = {PP_I32, PP_F16};
    foreach(type_name, type, types) foreach(int64_t, n, LENGTHS) {
        g_autofree double *expected = draw(n, 7, 7);
        pp_array *x = dirty(type, n), *y = dirty(PP_F32, n);
        OK(RUN(NULL, "fill", X(x), ARG_INT("value", 7)));
        EXPECT_VALUES(x, n, expected);

        for (int64_t i = 0; i < n; i++)
            expected[i] = i - 5;
        OK(RUN(NULL, "fill_sequence", X(x), ARG_INT("first", -5)));
        EXPECT_VALUES(x, n, expected);
        OK(RUN(NULL, "copy", X(x), Y(y)));
        EXPECT_VALUES(y, MIN(n, 2048), expected);
    }
}

DEVICE_TEST(fill, takes_any_rank_and_type) {
    pp_array *grid = make_shaped(PP_I32, 2, (int64_t[]){2, 3}, NULL), *flat = dirty(PP_F32, 6);
    OK(RUN(NULL, "fill_sequence", X(grid), ARG_INT("first", 1)));
    OK(RUN(NULL, "copy", X(grid), Y(flat)));
    EXPECT_NUMBERS(flat, 1, 2, 3, 4, 5, 6);

    const char *pair = "{a:i16,b:i16[2]}";
    pp_array *x = make_array(pair, 2, NULL), *y = make_array(pair, 2, NULL);
    OK(RUN(NULL, "fill", X(x), ARG_VALUE("value", pair, ((int16_t[]){1, 2, 3}))));
    OK(RUN(NULL, "copy", X(x), Y(y)));
    EXPECT_ARRAY(y, int16_t, 1, 2, 3, 1, 2, 3);
}

DEVICE_TEST(fill, moves_by_index) {
    static const int64_t targets[] = {1, 50, 300000}; // from every index repeated to few of them
    foreach(int64_t, size, targets) foreach(int64_t, n, LENGTHS) {
        g_autofree double *at = draw(n, 0, size - 1), *values = draw(n, 2, 1 << 20);
        g_autofree double *expected = draw(size, 1, 1);
        pp_array *x = dirty(PP_F32, size), *indices = array_from(PP_I32, n, at), *y = dirty(PP_F32, n);
        for (int64_t i = 0; i < n; i++)
            expected[(int64_t)at[i]] = values[i];
        OK(RUN(NULL, "scatter", X(x), INDICES(indices), VALUES(array_from(PP_F32, n, values))));
        EXPECT_VALUES(x, size, expected);

        for (int64_t i = 0; i < n; i++)
            values[i] = expected[(int64_t)at[i]];
        OK(RUN(NULL, "gather", X(x), INDICES(indices), Y(y)));
        EXPECT_VALUES(y, n, values);

        for (int64_t i = 0; i < n; i++)
            expected[(int64_t)at[i]] = -1;
        OK(RUN(NULL, "fill_selected", X(x), INDICES(indices), ARG_INT("value", -1)));
        EXPECT_VALUES(x, size, expected);
    }
}

DEVICE_TEST(fill, permutes_in_place) {
    pp_array *x = NUMBERS(PP_F32, 10, 20, 30, 40), *indices = NUMBERS(PP_I32, 1, 2, 3, 0);
    OK(RUN(NULL, "scatter", X(x), INDICES(indices), VALUES(x)));
    EXPECT_NUMBERS(x, 40, 10, 20, 30);
    OK(RUN(NULL, "gather", X(x), INDICES(indices), Y(x)));
    EXPECT_NUMBERS(x, 10, 20, 30, 40);
}

DEVICE_TEST(fill, refuses_bad_indices_and_lengths) {
    static const int64_t bad[] = {100, -1}, counts[] = {1, 40, 200};
    foreach(int64_t, index, bad) foreach(int64_t, n, counts) {
        g_autofree double *at = draw(n, 0, 99);
        g_autofree char *text = g_strdup_printf("index %ld ", index);
        at[n / 2] = index;
        pp_array *indices = array_from(PP_I32, n, at);
        FAILS(RUN(NULL, "fill_selected", X(dirty(PP_F32, 100)), INDICES(indices), ARG_INT("value", 0)),
              PP_EFAULT, text);
        FAILS(RUN(NULL, "scatter", X(dirty(PP_F32, 100)), INDICES(indices), VALUES(dirty(PP_F32, n))),
              PP_EFAULT, text);
        FAILS(RUN(NULL, "gather", X(dirty(PP_F32, 100)), INDICES(indices), Y(dirty(PP_F32, n))), PP_EFAULT,
              text);
    }
    pp_array *two = NUMBERS(PP_I32, 0, 1);
    FAILS(RUN(NULL, "copy", X(two), Y(dirty(PP_F32, 3))), PP_EFAULT, "x and y differ in length");
    FAILS(RUN(NULL, "copy", X(dirty(PP_I32, 0)), Y(dirty(PP_F32, 1))), PP_EFAULT, "x and y differ in length");
    FAILS(RUN(NULL, "gather", X(dirty(PP_F32, 3)), INDICES(two), Y(dirty(PP_F32, 3))), PP_EFAULT,
          "indices and y differ");
    FAILS(RUN(NULL, "scatter", X(dirty(PP_F32, 3)), INDICES(two), VALUES(dirty(PP_F32, 1))), PP_EFAULT,
          "indices and values differ");
}
