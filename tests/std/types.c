// Each operation checks for every type that it makes sense for. Nothing is compiled or run here.
#include "kernels/program.h"

#include <criterion/criterion.h>

#define INTEGERS "i8 i16 i32 i64 u8 u16 u32 u64 "
#define REALS INTEGERS "f16 bf16 f32 f64 "
#define ORDERED REALS "bool "
#define VECTORS "vec<f32,3> vec<i16,2> vec<f16,4> "
#define NUMBERS ORDERED VECTORS "c64 c128 "
#define ANY NUMBERS "{a:i32,b:f32[2]} {a:i16,b:i16}"

static const struct {
    const char *entries, *parameters, *types;
} OPERATIONS[] = {
    {"fill copy fill_selected scatter gather compact", "x", ANY},
    {"fill_selected scatter gather", "x indices", INTEGERS},
    {"fill_sequence count count_near unique all any", "x", NUMBERS},
    {"sum product dot reduce exclusive_scan inclusive_scan<*> segmented_reduce segmented_scan", "x", NUMBERS},
    {"minimum maximum minmax reduce<fmin> inclusive_scan<max> segmented_reduce<min>", "x", ORDERED VECTORS},
    {"reduce<&&> reduce<||> exclusive_scan<||> segmented_scan<&&>", "x", ORDERED VECTORS},
    {"reduce<&> reduce<|> reduce<^> bincount", "x", INTEGERS "bool"},
    {"segmented_reduce segmented_scan", "x offsets", INTEGERS},
    {"reduce_by_key reduce_by_key<*>", "keys x", NUMBERS},
    {"argmin argmax histogram sort argsort lower_bound upper_bound", "x", ORDERED},
    {"sort_by_key", "keys values", ORDERED},
};

static void check(struct program *library, const char *entry, const char *parameters, const char *type_text) {
    SCOPED_ERROR error = {0};
    const struct type *type;
    cr_assert(type_parse(type_text, strlen(type_text), &type, &error) == 0);
    g_auto(GStrv) names = g_strsplit(parameters, " ", 0);
    struct given given[] = {{names[0], type}, {names[1], type}};
    const struct function *function;
    cr_expect(program_instantiate(library, entry, given, names[1] ? 2 : 1, &function, &error) == 0,
              "%s on %s: %s", entry, type_text, error.message);
    type_free(type);
}

Test(types, every_operation_takes_its_types) {
    SCOPED_ERROR error = {0};
    struct program *library;
    cr_assert(program_new_standard(&library, &error) == 0, "%s", error.message);
    for (size_t k = 0; k < G_N_ELEMENTS(OPERATIONS); k++) {
        g_auto(GStrv) entries = g_strsplit(OPERATIONS[k].entries, " ", 0);
        g_auto(GStrv) types = g_strsplit(OPERATIONS[k].types, " ", 0);
        for (char **entry = entries; *entry; entry++)
            for (char **type = types; *type && **type; type++)
                check(library, *entry, OPERATIONS[k].parameters, *type);
    }
    program_unref(library);
}
