#include "client/ppctl/formats/table.h"

#include "client/ppctl/formats/cells.h"
#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"
#include "client/ppctl/formats/rows.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TITLE_ROWS = 100 }; // above a header that is looked for by name

struct table {
    const struct wanted *wanted;
    struct rows rows;
    struct cells cells;
    char **header;      // NULL if there is none
    GArray *picked;     // of size_t: the columns that are read, in order
    bool chosen;        // by the user, or by the fields of a struct
    size_t width;       // of the header, or of the first row, with empty cells at the end
    size_t first_count; // of cells in the first row of data, without those
    int64_t count;      // of rows read

    // What the rows so far say of the decimal mark.
    int64_t mark_line; // of the first number with a point or a comma
    char mark;
    bool settled;     // by a number in which the mark cannot be for thousands
    bool digit_pairs; // every row looks like 12,5

    int64_t total_line; // of the row just read, if it is labelled as a total
    struct error *error;
};

// The header

// Whether a cell could name a column. A damaged number cannot, nor can a word for a missing one.
static bool is_name(const char *cell) {
    static const char *const missing[] = {"NA", "N/A", "null", "None", "missing"};
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (g_ascii_strcasecmp(cell, missing[i]) == 0)
            return false;
    if (!*cell || number_type(cell) || strchr("#+-.", *cell) || g_ascii_isdigit(*cell))
        return false;
    for (const char *c = cell; *c && !g_ascii_isalpha(*c); c++) // as in "$5" or "(5)"
        if (g_ascii_isdigit(*c))
            return false;
    return strpbrk(cell, G_CSET_a_2_z G_CSET_A_2_Z) || (unsigned char)*cell >= 0x80;
}

static bool has_number(const struct rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        g_autofree char *cell = g_strdelimit(g_strdup(rows_cell(rows, i)), ",", '.');
        if (number_type(cell))
            return true;
    }
    return false;
}

static void keep_header(struct table *table) {
    g_strfreev(table->header);
    table->header = g_strdupv(table->rows.cells);
    table->width = g_strv_length(table->header);
}

// How many columns have the name, and one of them. Case matters only between columns that differ in nothing
// else.
static size_t find_name(char **header, const char *name, size_t *column) {
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--)
        for (size_t i = 0; header[i]; i++)
            if ((exact ? strcmp(header[i], name) : g_ascii_strcasecmp(header[i], name)) == 0) {
                *column = i;
                matches++;
            }
    return matches;
}

static int pick_names(struct table *table, char **names) {
    for (size_t column = 0; *names; names++) {
        size_t matches = find_name(table->header, *names, &column);
        if (matches == 0)
            return error_unknown(table->error, PP_EINVAL, "column", *names,
                                 (const char *const *)table->header);
        if (matches > 1)
            return error_about(table->error, *names,
                               "names several columns: pick one by its position, from 1");
        g_array_append_val(table->picked, column);
    }
    return 0;
}

// The functions that find the header leave the first row of data in `rows`. They return 1, or 0 if there is
// none.

// Looks for the row with the names, below any titles. NumPy's savetxt writes it as the last comment.
static int begin_by_name(struct table *table, const char *columns) {
    struct rows *rows = &table->rows;
    g_auto(GStrv) names = g_strsplit(columns, ",", 0);
    char *whole[] = {(char *)columns, NULL};
    int64_t header_line = 0;
    size_t column;
    int status;
    for (int titles = 0; (status = rows_next(rows, true, table->error)) > 0; titles += !rows->comment) {
        char **cells = rows->cells;
        bool one = find_name(cells, columns, &column), found = one || find_name(cells, names[0], &column);
        if (found && !rows->comment) {
            keep_header(table);
            return pick_names(table, one ? whole : names) < 0 ? table->error->code
                                                              : rows_next(rows, false, table->error);
        }
        bool data = !rows->comment && has_number(rows);
        bool commented = table->header && find_name(table->header, names[0], &column);
        if ((data && commented && rows->width == table->width) || titles == MAX_TITLE_ROWS)
            break;
        if (found || (!data && !rows->comment && rows->count >= table->width && !commented)) {
            keep_header(table);
            header_line = rows->source->line;
        } else if (data && commented) {
            g_clear_pointer(&table->header, g_strfreev);
        }
    }
    if (status < 0)
        return status;
    if (table->header && pick_names(table, names) == 0)
        return status;
    rows->source->line = header_line;
    return error_about(table->error, columns,
                       "cannot be found, as there is no header: pick a position, from 1");
}

// Adds the columns of a text such as "2" or "1,3", if it is one.
static bool pick_positions(struct table *table, const char *columns) {
    for (int64_t position; number_scan_extent(&columns, &position); columns++) {
        size_t column = position - 1;
        g_array_append_val(table->picked, column);
        if (*columns != ',')
            break;
    }
    if (*columns)
        g_array_set_size(table->picked, 0);
    return table->picked->len > 0;
}

// Whether the row's first word is a name, and no cell is a number.
static bool is_heading(const struct rows *rows) {
    size_t first = 0;
    while (first < rows->count && !*rows_cell(rows, first))
        first++;
    return is_name(rows_cell(rows, first)) && !has_number(rows);
}

// A title is a heading with a blank line below it, and then another heading or a wider row.
static int skip_headings(struct table *table) {
    struct rows *rows = &table->rows;
    int64_t heading_line = -1;
    size_t heading_count = 0;
    int status;
    while ((status = rows_next(rows, false, table->error)) > 0) {
        bool apart = rows->source->line > heading_line + 1;
        if (apart && heading_count == 1 && rows->count > 1)
            g_clear_pointer(&table->header, g_strfreev);
        if (!apart || !is_heading(rows))
            break;
        keep_header(table);
        heading_line = rows->source->line;
        heading_count = rows->count;
    }
    if (status > 0 && !table->header)
        table->width = rows->width;
    return status;
}

static int begin_by_position(struct table *table, const char *columns) {
    struct rows *rows = &table->rows;
    int status = skip_headings(table);
    if (status <= 0)
        return status;
    char **first = table->header ?: rows->cells;
    bool named = false; // a header with numbers in it
    for (size_t i = 0; i < table->picked->len; i++) {
        size_t *column = &g_array_index(table->picked, size_t, i);
        if (*column < table->width)
            named |= is_name(first[*column]);
        else if (find_name(first, columns, column) == 1) // such as a year
            named = true;
        else
            return error_set(table->error, PP_EINVAL, "there is no column %zu: positions run from 1 to %zu",
                             *column + 1, table->width);
    }
    if (table->header || !named)
        return 1;
    keep_header(table);
    return rows_next(rows, false, table->error);
}

static int pick_fields(struct table *table) {
    const struct layout *layout = &table->cells.layout;
    g_autofree char **names = g_new0(char *, layout->count + 1);
    for (size_t i = 0; i < layout->count; i++)
        names[i] = layout->leaves[i].name;
    table->chosen = true;
    return pick_names(table, names);
}

// Columns without a name at the end of the header are left by trailing delimiters.
static size_t named_width(const struct table *table) {
    size_t width = table->width;
    while (width > 0 && !*table->header[width - 1])
        width--;
    return width;
}

static int begin_with_all(struct table *table) {
    int status = skip_headings(table);
    if (status == 0 && table->header)
        return error_about(table->error, table->header[0], "is not a number, and no numbers follow it");
    if (status <= 0)
        return status;
    if (table->header && table->cells.type->kind == TYPE_STRUCT)
        return pick_fields(table) ?: 1;
    for (size_t column = 0; column < (table->header ? named_width(table) : table->rows.count); column++)
        g_array_append_val(table->picked, column);
    return 1;
}

// The rows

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
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    const char *label = *rows_cell(rows, 0) ? rows_cell(rows, 0) : rows_cell(rows, 1);
    for (size_t i = 0; g_ascii_isalpha(*label) && i < G_N_ELEMENTS(labels); i++)
        if (g_ascii_strcasecmp(label, labels[i]) == 0)
            return true;
    return false;
}

// Cells that are missing or added shift the others, unless they are empty ones at the end.
static int check_width(struct table *table) {
    const struct rows *rows = &table->rows;
    size_t width = rows->width;
    size_t least = table->header   ? named_width(table)
                   : table->chosen ? table->first_count
                                   : table->picked->len;
    size_t most = table->chosen ? table->width : table->picked->len;
    if (width >= least && rows->count <= most)
        return 0;
    bool more = width >= least;
    return error_set(
        table->error, PP_EINVAL, "the row has %zu cell%s, but the %s has %zu%s", more ? rows->count : width,
        width == 1 ? "" : "s", table->header ? "header" : "first row", more ? most : least,
        more && rows->delimiter == ',' ? "; if commas start fractions, add --decimal-mark ," : "");
}

static int add_row(struct table *table) {
    struct rows *rows = &table->rows;
    if (table->count == 0)
        table->first_count = rows->count;
    if (check_width(table) < 0)
        return table->error->code;
    table->total_line = table->count > 0 && is_total(rows) ? rows->source->line : 0;
    table->digit_pairs = table->digit_pairs && rows->count == 2 && is_digits(rows_cell(rows, 1));
    for (size_t i = 0; i < table->picked->len; i++) {
        size_t column = g_array_index(table->picked, size_t, i);
        if (add_cell(table, rows_cell(rows, column)) < 0)
            return table->width > 1 ? error_locate(table->error, "column %zu", column + 1)
                                    : table->error->code;
    }
    table->count++;
    return 0;
}

// The whole

static int ask_for_column(struct table *table) {
    size_t example = 0;
    while (table->header && example + 1 < table->picked->len &&
           !number_type(rows_cell(&table->rows, example)))
        example++;
    g_autofree char *choice = g_strconcat("FILE:", table->header ? table->header[example] : "1", NULL);
    g_autofree char *all = table->header ? g_strjoinv(", ", table->header) : g_strdup("");
    g_autofree char *names = quoted(all), *shown = quoted(choice);
    table->rows.source->line = 0;
    return error_set(table->error, PP_EINVAL, "has %u columns%s%s: pick one, as in %s", table->picked->len,
                     table->header ? ", " : "", table->header ? names : "", shown);
}

// Whether each row has several numbers where the parameter may want one.
static bool has_spare_columns(const struct table *table) {
    int rank = table->wanted->rank;
    return !table->chosen && table->picked->len > 1 && table->cells.layout.count == 1 &&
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

static int read_table(struct table *table, const char *columns, struct tensor *tensor) {
    table->chosen = columns != NULL;
    int status = !columns                         ? begin_with_all(table)
                 : pick_positions(table, columns) ? begin_by_position(table, columns)
                                                  : begin_by_name(table, columns);
    if (status > 0 && has_spare_columns(table) && table->header)
        return ask_for_column(table);
    for (; status > 0; status = rows_next(&table->rows, false, table->error))
        if (add_row(table) < 0)
            return table->error->code;
    if (status < 0 || check_ambiguity(table) < 0)
        return table->error->code;

    size_t parts = table->cells.layout.count;
    struct shape shape = {2, {table->count, table->count ? table->picked->len : parts}};
    if (table->wanted->rank == ANY_RANK && parts == 1 && (table->count == 1 || shape.lengths[1] == 1))
        shape = (struct shape){1, {shape_volume(&shape)}};
    return cells_finish(&table->cells, parts, &shape, table->wanted->rank, tensor, table->error);
}

int table_read(struct source *source, const char *columns, const struct wanted *wanted, struct tensor *tensor,
               struct error *error) {
    g_autoptr(GArray) picked = g_array_new(false, false, sizeof(size_t));
    struct table table = {wanted,
                          .picked = picked,
                          .mark = wanted->decimal_mark,
                          .settled = wanted->decimal_mark,
                          .digit_pairs = true,
                          .error = error};
    rows_init(&table.rows, source, wanted->decimal_mark == ',');
    cells_init(&table.cells, wanted);
    int status = read_table(&table, columns, tensor);
    g_strfreev(table.header);
    cells_done(&table.cells);
    rows_done(&table.rows);
    return status;
}
