#include "daemon/graph/output.h"

#include "proto/limits.h"

#include <stdbool.h>

struct piece {
    uint64_t order;
    unsigned start, length;
};

struct output {
    GString *text;
    GArray *pieces;
    bool cut;
};

void output_add(struct output **output, uint64_t order, const GString *text) {
    if (!*output) {
        *output = g_new(struct output, 1);
        **output = (struct output){g_string_new(NULL), g_array_new(false, false, sizeof(struct piece))};
    }
    GString *all = (*output)->text;
    struct piece piece = {order, all->len, MIN(text->len, MAX_PRINTED - all->len)};
    (*output)->cut |= piece.length < text->len;
    if (piece.length == 0)
        return;
    g_string_append_len(all, text->str, piece.length);
    g_array_append_val((*output)->pieces, piece);
}

static int by_order(const void *a, const void *b) {
    uint64_t first = ((const struct piece *)a)->order, second = ((const struct piece *)b)->order;
    return (first > second) - (first < second);
}

void output_finish(struct output *output, uint64_t last) {
    if (!output)
        return;
    g_autoptr(GString) unsorted = output->text;
    output->text = g_string_sized_new(unsorted->len);
    g_array_sort(output->pieces, by_order);
    for (unsigned i = 0; i < output->pieces->len; i++) {
        const struct piece *piece = &g_array_index(output->pieces, struct piece, i);
        if (piece->order <= last)
            g_string_append_len(output->text, unsorted->str + piece->start, piece->length);
    }
    if (output->cut)
        g_string_append_printf(output->text, "\n[output cut off at %d bytes]\n", MAX_PRINTED);
}

const char *output_text(const struct output *output) {
    return output ? output->text->str : "";
}

void output_free(struct output *output) {
    if (!output)
        return;
    g_string_free(output->text, true);
    g_array_unref(output->pieces);
    g_free(output);
}
