#include "client/ppctl/formats/layout.h"

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <string.h>

static void add_leaves(GArray *leaves, const struct type *type, size_t offset, GString *name) {
    if (type->kind == TYPE_SCALAR) {
        struct leaf leaf = {type, offset, g_strdup(name->str)};
        g_array_append_val(leaves, leaf);
        return;
    }
    size_t length = name->len;
    for (size_t i = 0; i < type->count; i++) {
        if (type->kind == TYPE_STRUCT) {
            g_string_append_printf(name, "%s%s", length ? "." : "", type->fields[i].name);
            add_leaves(leaves, type->fields[i].type, offset + type->fields[i].offset, name);
        } else {
            g_string_append_printf(name, "[%zu]", i);
            add_leaves(leaves, type->element, offset + i * type->element->size, name);
        }
        g_string_truncate(name, length);
    }
}

void layout_init(struct layout *layout, const struct type *type) {
    GArray *leaves = g_array_new(false, false, sizeof(struct leaf));
    g_autoptr(GString) name = g_string_new(NULL);
    add_leaves(leaves, type, 0, name);
    layout->count = leaves->len;
    layout->size = type->size;
    layout->leaves = (void *)g_array_free(leaves, false);
}

void layout_done(struct layout *layout) {
    for (size_t i = 0; i < layout->count; i++)
        g_free(layout->leaves[i].name);
    g_free(layout->leaves);
    *layout = (struct layout){0};
}

bool layout_equal(const struct layout *a, const struct layout *b) {
    if (a->size != b->size || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const struct leaf *x = &a->leaves[i], *y = &b->leaves[i];
        if (x->type != y->type || x->offset != y->offset || x->swapped != y->swapped)
            return false;
    }
    return true;
}

int leaf_convert(const struct leaf *from, const void *source, const struct leaf *to, void *target,
                 struct error *error) {
    _Alignas(double) unsigned char value[MAX_SCALAR_SIZE] = {0};
    const unsigned char *bytes = (const unsigned char *)source + from->offset;
    // A scalar's alignment is the size of each of its parts, and each part is reversed by itself.
    size_t flip = from->swapped ? from->type->alignment - 1 : 0;
    for (size_t i = 0; i < from->type->size; i++)
        value[i] = bytes[i ^ flip];
    if (from->type == SCALAR_TYPE(BOOL))
        value[0] = value[0] != 0;

    char *place = (char *)target + to->offset;
    if (from->type == to->type) {
        memcpy(place, value, to->type->size);
    } else if (!type_convert(from->type, value, to->type, place)) {
        char text[NUMBER_TEXT_SIZE];
        number_format(from->type, value, text);
        return error_set(error, PP_EINVAL, "the %s value %s does not convert to %s without loss",
                         from->type->name, text, to->type->name);
    }
    return 0;
}

static const struct {
    const char *name, *text;
} aliases[] = {
    {"int", "i32"},
    {"unsigned", "u32"},
    {"long", "i64"},
    {"half", "f16"},
    {"float", "f32"},
    {"double", "f64"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"uint8", "u8"},
    {"uint16", "u16"},
    {"uint32", "u32"},
    {"uint64", "u64"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"float32", "f32"},
    {"float64", "f64"},
    {"complex64", "c64"},
    {"complex128", "c128"},
    {"int2", "vec<i32,2>"},
    {"int3", "vec<i32,3>"},
    {"int4", "vec<i32,4>"},
    {"float2", "vec<f32,2>"},
    {"float3", "vec<f32,3>"},
    {"float4", "vec<f32,4>"},
    {"double2", "vec<f64,2>"},
    {"double3", "vec<f64,3>"},
    {"double4", "vec<f64,4>"},
};

int type_read(const char *text, const struct type **type, struct error *error) {
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_autofree char *joined = g_strjoinv("", words);
    const char *spelling = joined;
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (strcmp(joined, aliases[i].name) == 0)
            spelling = aliases[i].text;
    if (strpbrk(spelling, "<{["))
        return type_parse(spelling, strlen(spelling), type, error);
    if (type_parse(spelling, strlen(spelling), type, NULL) == 0)
        return 0;
    const char *names[SCALAR_COUNT + 1] = {0};
    for (int i = 0; i < SCALAR_COUNT; i++)
        names[i] = scalar_types[i].name;
    return error_unknown(error, PP_EINVAL, "type", text, names);
}

void type_clear(const struct type **type) {
    type_free(*type);
    *type = NULL;
}
