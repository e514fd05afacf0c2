// Atomic moves, places and fences. tests/property has the arithmetic.
#include "tests/cases/cases.h"

#define PROGRAM "atomics"

DEVICE_TEST(atomics, loads_stores_and_exchanges) {
    static const char *const types[] = {PP_I8, PP_U16, PP_I32, PP_U64, PP_F16, PP_BF16, PP_F32, PP_F64};
    pp_array *cells[8];
    for (int k = 0; k < 8; k++)
        cells[k] = make_array(types[k], 3, NULL);
    int64_t taken[8];
    OK(KERNEL("move_all", ARG_RANGE(5000), ARG_ARRAY("a", cells[0]), ARG_ARRAY("b", cells[1]),
              ARG_ARRAY("c", cells[2]), ARG_ARRAY("d", cells[3]), ARG_ARRAY("e", cells[4]),
              ARG_ARRAY("f", cells[5]), ARG_ARRAY("g", cells[6]), ARG_ARRAY("h", cells[7]),
              ARG_RESULT("taken", &taken)));

    // All that was put in was taken out again, but for what is left.
    for (int k = 0; k < 8; k++) {
        pp_array *left = DIRTY(PP_I64, 3);
        OK(RUN(NULL, "copy", ARG_ARRAY("x", cells[k]), ARG_ARRAY("y", left)));
        EXPECT_ARRAY(left, int64_t, 7, 50L * 4950 - taken[k], 100);
    }
}

DEVICE_TEST(atomics, fields_vectors_and_complex_numbers) {
    enum { N = 30001 };
    static const struct {
        uint8_t tag;
        int16_t count;
        float force[3];
        double wave[2];
        int64_t list[2];
    } expected[3] = {[1] = {N % 256, (int16_t)(-2 * N), {N, 3 * N, 3 * N}, {-N, 2 * N}, {N - 1, N - 2}}};
    pp_array *cells =
        make_shaped("{tag:u8,count:i16,force:vec<f32,3>,wave:c128,list:i64[2]}", 2, (int64_t[]){3, 1}, NULL);
    OK(KERNEL("parts", ARG_RANGE(N), ARG_ARRAY("cells", cells)));
    EXPECT_BYTES(cells, expected, sizeof expected);
}

DEVICE_TEST(atomics, each_ticket_is_drawn_once) {
    pp_array *counter = make_array(PP_I32, 1, NULL), *drawn = make_array(PP_I32, 500000, NULL);
    OK(KERNEL("tickets", ARG_RANGE(500000), ARG_ARRAY("counter", counter), ARG_ARRAY("drawn", drawn)));
    EXPECT_EACH(drawn, int32_t, 1);
}

DEVICE_TEST(atomics, fences_order_a_handover) {
    pp_array *total = make_array(PP_I64, 1, NULL);
    OK(KERNEL("last_one_sums", ARG_ARRAY("parts", DIRTY(PP_I64, 200000)),
              ARG_ARRAY("arrived", make_array(PP_I64, 1, NULL)), ARG_ARRAY("total", total)));
    EXPECT_ARRAY(total, int64_t, 100000L * 199999);
}
