#include "client/ppctl/formats/print.h"

#include "client/ppctl/formats/number.h"

enum { MAX_BRIEF = 1000, BRIEF_EDGE = 3 };

static void print_element(FILE *file, const struct type *type, const char *value, enum style style) {
    if (type->kind == TYPE_SCALAR) {
        char text[NUMBER_TEXT_SIZE];
        (style == STYLE_JSON ? number_format_json : number_format)(type, value, text);
        fputs(text, file);
        return;
    }
    bool record = type->kind == TYPE_STRUCT;
    fputc(record ? '{' : '[', file);
    for (size_t i = 0; i < type->count; i++) {
        fputs(i ? ", " : "", file);
        if (record) {
            const struct field *field = &type->fields[i];
            fprintf(file, style == STYLE_JSON ? "\"%s\": " : "%s: ", field->name); // an identifier
            print_element(file, field->type, value + field->offset, style);
        } else {
            print_element(file, type->element, value + i * type->element->size, style);
        }
    }
    fputc(record ? '}' : ']', file);
}

// `position` counts the arrays of this depth.
static void print_array(FILE *file, const struct tensor *tensor, int depth, int64_t position,
                        enum style style) {
    if (depth == tensor->shape.rank) {
        print_element(file, tensor->type, (const char *)tensor->data + position * tensor->type->size, style);
        return;
    }
    int64_t length = tensor->shape.lengths[depth];
    fputc('[', file);
    for (int64_t i = 0; i < length && !ferror(file); i++) {
        fputs(i ? ", " : "", file);
        if (style == STYLE_BRIEF && i == BRIEF_EDGE && length > 2 * BRIEF_EDGE) {
            fputs("..., ", file);
            i = length - BRIEF_EDGE;
        }
        print_array(file, tensor, depth + 1, position * length + i, style);
    }
    fputc(']', file);
}

void print_tensor(FILE *file, const struct tensor *tensor, enum style style) {
    if (style == STYLE_BRIEF && shape_volume(&tensor->shape) <= MAX_BRIEF)
        style = STYLE_WHOLE;
    print_array(file, tensor, 0, 0, style);
    if (style == STYLE_BRIEF) {
        g_autofree char *shape = shape_text(&tensor->shape);
        fprintf(file, "  # shape %s; -o saves it all", shape);
    }
}

void print_table(FILE *file, const struct tensor *tensor, char delimiter) {
    SCOPED_LAYOUT layout;
    layout_init(&layout, tensor->type);
    int64_t count = shape_volume(&tensor->shape);
    int64_t width = tensor->shape.rank && count ? count / tensor->shape.lengths[0] : 1;
    if (tensor->type->kind == TYPE_STRUCT && width == 1)
        for (size_t k = 0; k < layout.count; k++)
            fprintf(file, "%s%c", layout.leaves[k].name, k + 1 < layout.count ? delimiter : '\n');
    for (int64_t i = 0; i < count && !ferror(file); i++)
        for (size_t k = 0; k < layout.count; k++) {
            const struct leaf *leaf = &layout.leaves[k];
            print_element(file, leaf->type, (const char *)tensor->data + i * layout.size + leaf->offset,
                          STYLE_WHOLE);
            fputc(k + 1 < layout.count || (i + 1) % width ? delimiter : '\n', file);
        }
}
