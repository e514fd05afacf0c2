#include "client/ppctl/formats/table.h"

#include "client/ppctl/formats/cells.h"
#include "client/ppctl/formats/columns.h"
#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <string.h>

struct table {
    const struct wanted *wanted;
    struct rows rows;
    struct cells cells;
    struct columns columns;
    int64_t count; // of rows read

    // What the rows so far say of the decimal mark.
    int64_t mark_line; // of the first number with a point or a comma
    char mark;
    bool settled;     // by a number in which the mark cannot be for thousands
    bool digit_pairs; // every row looks like 12,5

    int64_t total_line; // of the row just read, if it is labelled as a total
    struct error *error;
};

static bool is_digits(const char *text) {
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

// As in 1,234 or 12.345.
static bool may_mark_thousands(const char *cell, const char *mark) {
    cell += *cell == '-' || *cell == '+';
    return *cell != '0' && mark > cell && mark - cell <= 3 && strlen(mark + 1) == 3 && is_digits(mark + 1);
}

// Turns a decimal comma into a point, and sees that the file keeps to one mark.
static int read_mark(struct table *table, char *cell, char *mark) {
    char found = *mark;
    if (!table->mark_line) {
        table->mark_line = table->rows.source->line;
        table->mark = table->mark ?: found;
    }
    if (found == ',') {
        *mark = '.';
        if (!number_type(cell))
            *mark = found;
    }
    if (found != table->mark && number_type(cell)) {
        *mark = found;
        return error_about(table->error, cell,
                           table->wanted->decimal_mark
                               ? "does not have the mark that --decimal-mark gives"
                               : "mixes points and commas with the numbers before it");
    }
    table->settled = table->settled || !may_mark_thousands(cell, mark);
    return 0;
}

static int add_cell(struct table *table, char *cell) {
    static const char minus_sign[] = "\u2212";
    if (!*cell)
        return error_set(table->error, PP_EINVAL, "the cell is empty: fill it in, with nan if need be");
    if (*cell == *minus_sign && strncmp(cell, minus_sign, strlen(minus_sign)) == 0) {
        cell += strlen(minus_sign) - 1;
        *cell = '-';
    }
    char *mark = cell;
    while (*mark && *mark != '.' && *mark != ',')
        mark++;
    if (!*mark || (*mark == '.' && table->mark == '.' && table->settled))
        return cells_add(&table->cells, cell, table->error);
    if (strchr(cell, ',') && strpbrk(mark + 1, ".,"))
        return error_about(table->error, cell, "is not a number: save it without thousands separators");
    return read_mark(table, cell, mark) ?: cells_add(&table->cells, cell, table->error);
}

static bool is_total(const struct rows *rows) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total"};
    const char *label = *rows_cell(rows, 0) ? rows_cell(rows, 0) : rows_cell(rows, 1);
    for (size_t i = 0; g_ascii_isalpha(*label) && i < G_N_ELEMENTS(labels); i++)
        if (g_ascii_strcasecmp(label, labels[i]) == 0)
            return true;
    return false;
}

// Cells that are missing or added shift the others, unless they are empty ones at the end.
static int check_width(struct table *table) {
    const struct rows *rows = &table->rows;
    const struct columns *columns = &table->columns;
    size_t width = rows->width, least = columns->filled, most = columns->chosen ? columns->width : least;
    if (width >= least && rows->count <= most)
        return 0;
    bool more = width >= least;
    return error_set(
        table->error, PP_EINVAL, "the row has %zu cell%s, but the %s has %zu%s", more ? rows->count : width,
        width == 1 ? "" : "s", table->columns.header ? "header" : "first row", more ? most : least,
        more && rows->delimiter == ',' ? "; if commas start fractions, add --decimal-mark ," : "");
}

static int add_row(struct table *table) {
    struct rows *rows = &table->rows;

    if (check_width(table) < 0)
        return table->error->code;
    table->total_line = table->count > 0 && is_total(rows) ? rows->source->line : 0;
    table->digit_pairs = table->digit_pairs && rows->count == 2 && is_digits(rows_cell(rows, 1));
    for (size_t i = 0; i < table->columns.picked->len; i++) {
        size_t column = g_array_index(table->columns.picked, size_t, i);
        if (add_cell(table, rows_cell(rows, column)) < 0)
            return table->columns.width > 1 ? error_locate(table->error, "column %zu", column + 1)
                                            : table->error->code;
    }
    table->count++;
    return 0;
}

static int ask_for_column(struct table *table) {
    size_t example = 0;
    while (table->columns.header && example + 1 < table->columns.picked->len &&
           !number_type(rows_cell(&table->rows, example)))
        example++;
    g_autofree char *choice =
        g_strconcat("FILE:", table->columns.header ? table->columns.header[example] : "1", NULL);
    g_autofree char *all = table->columns.header ? g_strjoinv(", ", table->columns.header) : g_strdup("");
    g_autofree char *names = quoted(all), *shown = quoted(choice);
    table->rows.source->line = 0;
    return error_set(table->error, PP_EINVAL, "has %u columns%s%s: pick one, as in %s",
                     table->columns.picked->len, table->columns.header ? ", " : "",
                     table->columns.header ? names : "", shown);
}

// Whether each row has several numbers where the parameter may want one.
static bool has_spare_columns(const struct table *table) {
    int rank = table->wanted->rank;
    return !table->columns.chosen && table->columns.picked->len > 1 && table->cells.layout.count == 1 &&
           (rank == 1 || rank == ANY_RANK);
}

static int check_ambiguity(struct table *table) {
    struct source *source = table->rows.source;
    if ((source->line = table->total_line))
        return error_set(table->error, PP_EINVAL, "the last row is a total: delete it, or start it with #");
    // Semicolons come from where points mark thousands.
    bool doubtful = table->mark == ',' || (table->mark == '.' && table->rows.delimiter == ';');
    if (doubtful && !table->settled) {
        source->line = table->mark_line;
        return error_set(
            table->error, PP_EINVAL,
            "'%c' in a number could mark fractions or thousands: add --decimal-mark %c or save the "
            "file without thousands separators",
            table->mark, table->mark);
    }
    if (!has_spare_columns(table) || table->count == 1)
        return 0;
    if (table->digit_pairs && table->rows.delimiter == ',' && !table->mark)
        return error_set(table->error, PP_EINVAL,
                         "could be two columns, or one with decimal commas: pick one, as in FILE:1, or add "
                         "--decimal-mark . or ,");
    return table->wanted->rank == 1 ? ask_for_column(table) : 0;
}

static int read_table(struct table *table, const char *choice, struct tensor *tensor) {
    const struct layout *fields = table->cells.type->kind == TYPE_STRUCT ? &table->cells.layout : NULL;
    int status = columns_find(&table->columns, &table->rows, choice, fields, table->error);
    if (status > 0 && has_spare_columns(table) && table->columns.header)
        return ask_for_column(table);
    for (; status > 0; status = rows_next(&table->rows, false, table->error))
        if (add_row(table) < 0)
            return table->error->code;
    if (status < 0 || check_ambiguity(table) < 0)
        return table->error->code;

    size_t parts = table->cells.layout.count;
    struct shape shape = {2, {table->count, table->count ? table->columns.picked->len : parts}};
    if (table->wanted->rank == ANY_RANK && parts == 1 && (table->count == 1 || shape.lengths[1] == 1))
        shape = (struct shape){1, {shape_volume(&shape)}};
    return cells_finish(&table->cells, parts, &shape, table->wanted->rank, tensor, table->error);
}

int table_read(struct source *source, const char *choice, const struct wanted *wanted, struct tensor *tensor,
               struct error *error) {

    struct table table = {wanted,

                          .mark = wanted->decimal_mark, .settled = wanted->decimal_mark, .digit_pairs = true,
                          .error = error};
    rows_init(&table.rows, source, wanted->decimal_mark == ',');
    cells_init(&table.cells, wanted);
    int status = read_table(&table, choice, tensor);
    columns_done(&table.columns);
    cells_done(&table.cells);
    rows_done(&table.rows);
    return status;
}
