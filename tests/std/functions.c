// The library's functions for kernels.
#include "tests/std/numbers.h"

DEVICE_TEST(functions, vectors) {
    pp_array *y = dirty(PP_F32, 10);
    OK(RUN("kernel k(index i, const float x[], float y[]) {\n"
           "    float3 a = (float3){x[0], x[1], x[2]}, b = (float3){4, 5, 6}, c = cross(a, b);\n"
           "    y[0] = dot(a, b); y[1] = length(a); y[2] = c.x; y[3] = c.y; y[4] = c.z;\n"
           "    y[5] = all(a < b); y[6] = all(a > 1); y[7] = any(a > 1); y[8] = any(a == b);\n"
           "    y[9] = dot((int2){3, 4}, (int2){5, -6});\n"
           "}",
           NULL, X(NUMBERS(PP_F32, 1, 2, 2)), Y(y), ARG_RANGE(1)));
    EXPECT_NUMBERS(y, 26, 3, 2, 2, -3, 1, 0, 1, 0, -9);
}

// Philox4x32-10, as its paper gives it.
static uint64_t philox(uint64_t seed, uint64_t i) {
    uint32_t c[4] = {i, i >> 32};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t p = c[0] * UINT64_C(0xD2511F53), q = c[2] * UINT64_C(0xCD9E8D57);
        uint32_t next[4] = {(q >> 32) ^ c[1] ^ (seed + round * 0x9E3779B9), q,
                            (p >> 32) ^ c[3] ^ ((seed >> 32) + round * 0xBB67AE85), p};
        memcpy(c, next, sizeof c);
    }
    return (uint64_t)c[1] << 32 | c[0];
}

DEVICE_TEST(functions, random_bits_are_philoxs) {
    cr_assert_eq(philox(0, 0), 0xe169c58d6627e8d5); // the published answer for zeros
    enum { COUNT = 100 };
    uint64_t expected[COUNT];
    for (uint64_t i = 0; i < COUNT; i++)
        expected[i] = philox(i * 0x123456789abcdef, i * 0xfedcba987);
    pp_array *y = make_array(PP_U64, COUNT, NULL);
    OK(RUN("kernel k(index i, u64 y[]) { y[i] = random_bits(i * 0x123456789abcdef, i * 0xfedcba987); }", NULL,
           Y(y)));
    EXPECT_BYTES(y, expected, sizeof expected);
}

DEVICE_TEST(functions, random_numbers_have_their_moments) {
    enum { COUNT = 1 << 18 };
    double sums[2][4], squares[2][4];
    float top;
    const char *source =
        "kernel k(index i, u64 seed, reduce(+) double4 sums, reduce(+) double4 squares,\n"
        "         reduce(max) float top) {\n"
        "    double4 v = (double4){random_uniform(seed, i), random_uniform<float>(seed, i),\n"
        "                          random_normal(seed, i), random_normal<float>(seed, i)};\n"
        "    sums += v;\n"
        "    squares += v * v;\n"
        "    join(top, random_uniform<f16>(seed, i));\n"
        "}";
    for (int seed = 0; seed < 2; seed++) {
        OK(RUN(source, NULL, ARG_INT("seed", seed), ARG_RANGE(COUNT), ARG_RESULT("sums", &sums[seed]),
               ARG_RESULT("squares", &squares[seed]), ARG_RESULT("top", &top)));
        for (int k = 0; k < 4; k++) {
            cr_assert_float_eq(sums[seed][k] / COUNT, k < 2 ? 0.5 : 0, 0.01);
            cr_assert_float_eq(squares[seed][k] / COUNT, k < 2 ? 1.0 / 3 : 1, 0.015);
        }
        cr_assert_eq(top, 1 - 0x1p-11F);
    }
    cr_assert_neq(sums[0][0], sums[1][0]);
}
