// Tuples: all of a loop's reductions, or all of its scans, as one value with one operator.
#include "kernels/emit/emitter.h"

int tuple_add(struct emitter *e, struct tuple *tuple, const struct variable *result, int slot) {
    const struct accumulation *accumulation = accumulation_of(e, result);
    tuple->end = round_up(tuple->end, accumulation->state->alignment) + accumulation->state->size;
    tuple->alignment = MAX(tuple->alignment, accumulation->state->alignment);
    tuple->size = round_up(tuple->end, tuple->alignment);
    tuple->members[tuple->count] = (struct member){result, accumulation, slot};
    return tuple->count++;
}

static bool is_ordered(const struct tuple *tuple, int k) {
    return tuple->ordered || !tuple->members[k].accumulation->exact;
}

size_t tuple_ordered_size(const struct tuple *tuple) {
    size_t size = 0;
    for (int k = 0; k < tuple->count; k++)
        size += is_ordered(tuple, k) ? tuple->members[k].accumulation->state->size : 0;
    return size;
}

struct column {
    const char *type, *path;
};

struct column_list {
    GArray *columns;
    int member;
};

static void list_column(struct emitter *e, const struct type *type, const char *path, void *data) {
    struct column_list *list = data;
    struct column column = {scalar_name(type), text(e, "m%d%s", list->member, path)};
    g_array_append_val(list->columns, column);
}

// A line for each column. In `format`, 1 is its number, 2 its type and 3 its path in the tuple.
static void for_columns(struct emitter *e, const GArray *columns, const char *format) {
    for (unsigned k = 0; k < columns->len; k++) {
        const struct column *column = &g_array_index(columns, struct column, k);
        g_autoptr(GString) row = g_string_new(format);
        g_string_replace(row, "$1", text(e, "%u", k), 0);
        g_string_replace(row, "$2", column->type, 0);
        g_string_replace(row, "$3", column->path, 0);
        line(e, "%s", row->str);
    }
    line(e, "}");
}

static void emit_columns(struct emitter *e, const struct tuple *tuple, int leaf) {
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    bool sums = true;
    line(e, "INLINE void T(renew)(struct context *c, T(state) *out) {");
    for (int k = 0; k < tuple->count; k++) {
        const struct accumulation *accumulation = tuple->members[k].accumulation;
        if (!is_ordered(tuple, k))
            continue;
        line(e, "%s_init(c, &out->m%d);", accumulation->name, k);
        each_leaf(e, accumulation->state,
                  &(struct leaves){list_column, &(struct column_list){columns, k}, .splits_complex = true});
        sums &= accumulation->sums;
    }
    // Adding to -0 is no operation at all, and a climb's total is added to +0 once.
    if (sums && columns->len && tuple->members->result->role == ROLE_REDUCE)
        for_columns(e, columns, "out->$3 = -0.0;");
    else
        line(e, "}");

    line(e, "typedef struct __attribute__((aligned(64))) {");
    for_columns(e, columns, text(e, "$2 c$1[%d];", 2 * leaf + 128));
    line(e, "T(columns);");
    line(e, "INLINE void T(get)(const T(columns) *columns, i64 k, T(state) *out) {");
    for_columns(e, columns, "out->$3 = columns->c$1[k];");
    line(e, "INLINE void T(put)(T(columns) *columns, i64 k, const T(state) *in) {");
    for_columns(e, columns, "columns->c$1[k] = in->$3;");
    if (!sums) {
        paste(e, e->routine->text, "cpu/columns.h");
        return;
    }
    paste(e, e->routine->text, "cpu/sums.h");
    line(e, "INLINE void T(climb)(struct context *c, T(columns) *columns, int count, T(state) *total) {");
    for_columns(e, columns, "total->$3 = climb_$2(columns->c$1, count);");
    line(
        e,
        "INLINE void T(descend)(struct context *c, T(columns) *columns, int count, const T(state) *carry) {");
    for_columns(e, columns, "descend_$2(columns->c$1, count, carry->$3);");
}

// T(deliver) hands the step's own results to the host.
static void emit_delivery(struct emitter *e, const struct tuple *tuple) {
    line(e, "INLINE void T(deliver)(struct context *c, const T(state) *total) {");
    for (int k = 0; k < tuple->count; k++) {
        const struct member *member = &tuple->members[k];
        if (member->slot >= 0)
            line(e, "%s_finish(c, (%s *)(c->header->results + %zu), &total->m%d);",
                 member->accumulation->name, type_name(e, member->result->type),
                 e->layout->slots[member->slot].result_at, k);
    }
    line(e, "}");
}

void emit_tuple(struct emitter *e, const struct tuple *tuple, int leaf) {
    line(e, "#define T(name) %s_##name", tuple->name);
    line(e, "typedef struct {");
    for (int k = 0; k < tuple->count; k++)
        line(e, "%s m%d;", type_name(e, tuple->members[k].accumulation->state), k);
    if (!tuple->count)
        line(e, "u8 nothing;");
    line(e, "} %s, T(state);", tuple->name);
    bool plain = true;
    for (int k = 0; k < tuple->count; k++)
        plain &= tuple->members[k].accumulation->plain;
    line(e, "enum { T(used) = %d, T(ordered) = %d, T(plain) = %d };", tuple->count > 0,
         tuple_ordered_size(tuple) > 0, plain);

    line(e, "INLINE void T(init)(struct context *c, T(state) *out) {");
    for (int k = 0; k < tuple->count; k++)
        line(e, "%s_init(c, &out->m%d);", tuple->members[k].accumulation->name, k);
    line(e, "}");
    line(e, "INLINE void T(join)(struct context *c, T(state) *out, const T(state) *x, const T(state) *y) {");
    for (int k = 0; k < tuple->count; k++)
        line(e, "%s_join(c, &out->m%d, &x->m%d, &y->m%d);", tuple->members[k].accumulation->name, k, k, k);
    line(e, "}");
    emit_delivery(e, tuple);
    paste(e, e->routine->text, "tuple.h");
    if (leaf)
        emit_columns(e, tuple, leaf);
    line(e, "#undef T");
}
