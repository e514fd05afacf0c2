#include "client/ppctl/formats/cells.h"

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <string.h>

void cells_init(struct cells *cells, const struct wanted *wanted) {
    const struct type *type = wanted->type ?: wanted->input_type ?: wanted->hint;
    *cells = (struct cells){type ?: SCALAR_TYPE(BOOL), .open = !type, .bytes = g_string_new(NULL)};
    layout_init(&cells->layout, cells->type);
}

void cells_done(struct cells *cells) {
    layout_done(&cells->layout);
    if (cells->bytes)
        g_string_free(cells->bytes, true);
    g_free(cells->too_big);
}

// In place, from the last element down. An i64 rounds to the f64 that its text would.
static void widen(struct cells *cells, const struct type *type) {
    size_t count = cells->bytes->len / cells->type->size;
    char *bytes = g_string_set_size(cells->bytes, count * type->size)->str;
    while (count-- > 0) {
        _Alignas(double) char value[MAX_SCALAR_SIZE];
        memcpy(value, bytes + count * cells->type->size, cells->type->size);
        type_convert(cells->type, value, type, bytes + count * type->size);
    }
    cells->type = cells->layout.leaves[0].type = type;
    cells->layout.size = type->size;
}

static void make_room_for(struct cells *cells, const char *text) {
    const struct type *type = number_type(text);
    if (type && type->scalar > SCALAR_I64)
        g_clear_pointer(&cells->too_big, g_free);
    if (type && type->scalar > cells->type->scalar)
        widen(cells, type);
}

static bool store(struct cells *cells, const char *text,
                  bool (*parse)(const char *, const struct type *, void *)) {
    const struct leaf *leaf = &cells->layout.leaves[cells->next];
    GString *bytes = cells->bytes;
    size_t size = cells->layout.size, length = bytes->len;
    if (cells->next == 0)
        g_string_set_size(bytes, length + size);
    if (cells->next == 0 && cells->layout.count > 1) // padding
        memset(bytes->str + length, 0, size);
    if (!parse(text, leaf->type, bytes->str + bytes->len - size + leaf->offset)) {
        bytes->len = length;
        return false;
    }
    cells->next = cells->next + 1 < cells->layout.count ? cells->next + 1 : 0;
    return true;
}

int cells_add(struct cells *cells, const char *text, struct error *error) {
    if (!cells->too_big && store(cells, text, number_parse_short))
        return 0;
    // Once the type is f64, the spelling matters only if it does not parse.
    if (cells->open && (cells->type->scalar <= SCALAR_I64 || cells->too_big))
        make_room_for(cells, text);
    if (store(cells, text, number_parse))
        return 0;
    const struct type *spelled = number_type(text);
    if (!spelled)
        return error_about(error, text, "is not a number");
    if (cells->open) {
        if (cells->type == SCALAR_TYPE(I64))
            cells->too_big = g_strdup(text);
        widen(cells, &scalar_types[MAX(MAX(spelled->scalar, cells->type->scalar), SCALAR_F64)]);
        if (store(cells, text, number_parse))
            return 0;
    }
    g_autofree char *complaint =
        g_strconcat("does not fit ", cells->layout.leaves[cells->next].type->name, NULL);
    return error_about(error, text, complaint);
}

int cells_add_complex(struct cells *cells, const char *real, const char *imaginary, struct error *error) {
    g_autofree char *text =
        g_strconcat(real, *imaginary == '-' || *imaginary == '+' ? "" : "+", imaginary, "j", NULL);
    return cells_add(cells, text, error);
}

int cells_finish(struct cells *cells, size_t parts, const struct shape *found, int rank,
                 struct tensor *tensor, struct error *error) {
    if (cells->too_big)
        return error_about(error, cells->too_big,
                           "does not fit i64: add --input-type u64 or --input-type f64");
    if (cells->open && cells->bytes->len == 0)
        widen(cells, SCALAR_TYPE(I64));
    if ((cells->open ? tensor_fit_open(tensor, cells->type, found, rank, error)
                     : tensor_fit(tensor, cells->type, parts, found, rank, error)) < 0)
        return error->code;
    tensor->data = g_string_free(g_steal_pointer(&cells->bytes), false);
    return 0;
}
