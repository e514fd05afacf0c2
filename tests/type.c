#include "proto/type.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

static const struct type *parse(const char *text) {
    const struct type *type;
    cr_assert_eq(type_parse(text, strlen(text), &type, NULL), 0, "%s", text);
    return type;
}

Test(type, text_and_layout) {
    static const struct {
        const char *text;
        size_t size, alignment;
    } rows[] = {
        {"c64", 8, 4},
        {"vec<f32,3>", 12, 4},
        {"i16[2][3]", 12, 2},
        {"{a:i8,b:f64,c:i16}", 24, 8},
        {"{id:i64,w:f32[3],p:{x:bool,y:vec<u8,2>[2]}[2],z:f16}", 32, 8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const struct type *type = parse(rows[i].text), *copy = type_copy(type);
        cr_assert(type_equal(type, copy));
        type_free(type);
        g_autofree char *text = type_text(copy);
        cr_assert_str_eq(text, rows[i].text);
        cr_assert(copy->size == rows[i].size && copy->alignment == rows[i].alignment, "%s", text);
        type_free(copy);
    }
}

Test(type, bad_text_is_refused) {
    g_autofree char *deep = g_strnfill(100000, '{');
    const char *texts[] = {"",
                           "f3",
                           "f32 x",
                           "vec<f32,17>",
                           "vec<f32>",
                           "vec<x,2>",
                           "{}",
                           "{a:i8,",
                           "{a:i8",
                           "{a:i8}[0]",
                           "i8[2",
                           "f64[1000][1000]",
                           "i8[99999999999999999999999]",
                           deep};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        SCOPED_ERROR error = {0};
        const struct type *type = NULL;
        cr_assert_lt(type_parse(texts[i], strlen(texts[i]), &type, &error), 0, "%s", texts[i]);
        cr_assert(!type && error.message);
    }
}

Test(type, every_half_survives_a_round_trip) {
    const struct type *halves[] = {SCALAR_TYPE(F16), SCALAR_TYPE(BF16)};
    int wrong = 0;
    for (int i = 0; i < 2 << 16; i++) {
        uint16_t bits = (uint16_t)i, back;
        float wide;
        wrong += !type_convert(halves[i >> 16], &bits, SCALAR_TYPE(F32), &wide) ||
                 !type_convert(SCALAR_TYPE(F32), &wide, halves[i >> 16], &back) ||
                 (back != bits && !isnan(wide));
    }
    cr_assert_eq(wrong, 0);
}

Test(type, conversions_report_loss) {
    uint16_t half;
    cr_assert(!type_convert(SCALAR_TYPE(I32), &(int32_t){2049}, SCALAR_TYPE(F16), &half) && half == 0x6800);
    cr_assert(!type_convert(SCALAR_TYPE(F64), &(double){65520}, SCALAR_TYPE(F16), &half) && half == 0x7c00);
    int8_t small;
    cr_assert(type_convert(SCALAR_TYPE(F64), &(double){-128}, SCALAR_TYPE(I8), &small) && small == -128);
    cr_assert(!type_convert(SCALAR_TYPE(U64), &(uint64_t){UINT64_MAX}, SCALAR_TYPE(I8), &small) &&
              small == 127);
    cr_assert(!type_convert(SCALAR_TYPE(F32), &(float){NAN}, SCALAR_TYPE(I8), &small) && small == 0);
    double real;
    cr_assert(!type_convert(SCALAR_TYPE(I64), &(int64_t){INT64_MAX}, SCALAR_TYPE(F64), &real));
    cr_assert(!type_convert(SCALAR_TYPE(C64), (float[]){1, 2}, SCALAR_TYPE(F64), &real));

    const struct type *from = parse("i64[2]"), *to = parse("vec<f32,2>");
    float lanes[2];
    cr_assert(type_convert(from, (int64_t[]){3, -4}, to, lanes) && lanes[0] == 3 && lanes[1] == -4);
    type_free(from);
    type_free(to);
}
