#include "tests/property/column.h"

enum { AFTER = 67, PATTERN = 0xa5 };

struct column column_new(const char *type, int64_t length, int64_t before) {
    struct column column = {make_array(type, before + length + AFTER, NULL), .before = before,
                            .length = length};
    column.slice = make_slice(column.whole, before, before + length);
    column.size = pp_array_bytes(column.whole) / (before + length + AFTER);
    void *start;
    OK(pp_array_map(column.whole, PP_WRITE, &start));
    memset(start, PATTERN, pp_array_bytes(column.whole));
    column.bytes = (char *)start + before * column.size;
    return column;
}

void column_pass(struct column *column, pp_call *call, const char *name) {
    OK(pp_array_unmap(column->whole));
    column->bytes = NULL;
    OK(pp_call_set_array(call, name, column->slice));
}

static void expect_untouched(const struct column *column, int64_t from, int64_t to) {
    for (const unsigned char *byte = column_at(column, from); (const void *)byte < column_at(column, to);
         byte++)
        if (*byte != PATTERN)
            cr_assert_fail("byte %td of a slice of %ld elements was written",
                           (const char *)byte - column->bytes, (long)column->length);
}

void column_read(struct column *column) {
    void *start;
    OK(pp_array_map(column->whole, PP_READ, &start));
    column->bytes = (char *)start + column->before * column->size;
    expect_untouched(column, -column->before, 0);
    expect_untouched(column, column->length, column->length + AFTER);
}

void *column_at(const struct column *column, int64_t index) {
    return column->bytes + index * (int64_t)column->size;
}

void column_done(struct column *column) {
    if (column->bytes)
        OK(pp_array_unmap(column->whole));
    pp_array_free(column->slice);
    pp_array_free(column->whole);
}

pp_call *call_of(const char *name, const char *source) {
    pp_program *program;
    pp_call *call;
    OK(pp_program_new(test_client, name, source, strlen(source), &program));
    OK(pp_call_new(test_client, program, NULL, &call));
    return call;
}
