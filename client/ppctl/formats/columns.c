#include "client/ppctl/formats/columns.h"

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <string.h>

enum { MAX_TITLE_ROWS = 100 }; // above a header that is looked for by name

// Whether a cell could name a column. A damaged number cannot, nor can a word for a missing one.
static bool is_name(const char *cell) {
    static const char *const missing[] = {"NA", "N/A", "null", "None", "missing"};
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (g_ascii_strcasecmp(cell, missing[i]) == 0)
            return false;
    if (!*cell || number_type(cell) || strchr("#+-.", *cell))
        return false;
    for (const char *c = cell; *c && !g_ascii_isalpha(*c); c++) // as in "5x", "$5" or "(5)"
        if (g_ascii_isdigit(*c))
            return false;
    return strpbrk(cell, G_CSET_a_2_z G_CSET_A_2_Z) || (unsigned char)*cell >= 0x80;
}

static bool has_number(const struct rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        g_autofree char *cell = g_strdelimit(g_strdup(rows->cells[i]), ",", '.');
        if (number_type(cell))
            return true;
    }
    return false;
}

// Whether the row's first word is a name and no cell is a number, or it is what pandas writes above an index
// and columns that have no names.
static bool is_heading(const struct rows *rows) {
    size_t first = 0;
    while (first < rows->count && !*rows->cells[first])
        first++;
    const char *word = rows_cell(rows, first);
    return (is_name(word) && !has_number(rows)) || (first == 1 && strcmp(word, "0") == 0);
}

static void measure(struct columns *columns, const struct rows *rows) {
    columns->width = rows->width;
    columns->filled = rows->count;
}

static void keep_header(struct columns *columns, const struct rows *rows) {
    g_strfreev(columns->header);
    columns->header = g_strdupv(rows->cells);
    measure(columns, rows);
}

// How many cells have the name, and one of them. Case matters only where names differ in nothing else.
static size_t find_name(char **cells, const char *name, size_t *column) {
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--)
        for (size_t i = 0; cells[i]; i++)
            if ((exact ? strcmp(cells[i], name) : g_ascii_strcasecmp(cells[i], name)) == 0) {
                *column = i;
                matches++;
            }
    return matches;
}

static int pick_name(struct columns *columns, const char *name, struct error *error) {
    size_t column = 0, matches = find_name(columns->header, name, &column);
    if (matches == 0)
        return error_unknown(error, PP_EINVAL, "column", name, (const char *const *)columns->header);
    if (matches > 1)
        return error_about(error, name, "names several columns: pick one by its position, from 1");
    g_array_append_val(columns->picked, column);
    return 0;
}

// A name may have commas of its own.
static GStrv split_names(char **cells, const char *choice) {
    return g_strsplit(choice, ",", find_name(cells, choice, &(size_t){0}) ? 1 : 0);
}

static bool has_first_name(char **cells, const char *choice) {
    g_auto(GStrv) names = split_names(cells, choice);
    return find_name(cells, names[0], &(size_t){0});
}

static int pick_names(struct columns *columns, const char *choice, struct error *error) {
    g_auto(GStrv) names = split_names(columns->header, choice);
    for (char **name = names; *name; name++)
        if (pick_name(columns, *name, error) < 0)
            return error->code;
    return 0;
}

// Looks for the row with the names, below any titles. NumPy's savetxt writes it as a comment just above the
// data.
static int find_by_name(struct columns *columns, struct rows *rows, const char *choice, struct error *error) {
    int64_t likeliest = 0; // the line of the widest heading, which is kept for the message
    bool in_comment = false;
    int status;
    for (int titles = 0; titles < MAX_TITLE_ROWS && (status = rows_next(rows, true, error)) > 0;) {
        if (has_first_name(rows->cells, choice)) {
            keep_header(columns, rows);
            if (!(in_comment = rows->comment))
                return pick_names(columns, choice, error) ?: rows_next(rows, false, error);
        } else if (!rows->comment) {
            if (in_comment && has_number(rows) && rows->width == columns->width)
                return pick_names(columns, choice, error) ?: 1;
            if (in_comment)
                g_clear_pointer(&columns->header, g_strfreev);
            if (is_heading(rows) && (!columns->header || rows->count > columns->filled)) {
                keep_header(columns, rows);
                likeliest = rows->source->line;
            }
            in_comment = false;
            titles++;
        }
    }
    if (status < 0)
        return status;
    rows->source->line = likeliest;
    if (columns->header)
        return pick_names(columns, choice, error);
    return error_about(error, choice, "cannot be found, as there is no header: pick a position, from 1");
}

// A title is a heading with a blank line below it, and then another heading or a wider row.
static int skip_headings(struct columns *columns, struct rows *rows, struct error *error) {
    int64_t heading_line = -1;
    int status;
    while ((status = rows_next(rows, false, error)) > 0) {
        bool apart = rows->source->line > heading_line + 1;
        if (apart && columns->filled == 1 && rows->count > 1)
            g_clear_pointer(&columns->header, g_strfreev);
        if (!apart || !is_heading(rows))
            break;
        keep_header(columns, rows);
        heading_line = rows->source->line;
    }
    if (!columns->header)
        measure(columns, rows);
    return status;
}

// Picks the columns of a text such as "2" or "1,3", if it is one.
static bool pick_positions(struct columns *columns, const char *choice) {
    for (int64_t position; number_scan_extent(&choice, &position); choice++) {
        size_t column = position - 1;
        g_array_append_val(columns->picked, column);
        if (*choice != ',')
            break;
    }
    if (*choice)
        g_array_set_size(columns->picked, 0);
    return columns->picked->len > 0;
}

static int find_by_position(struct columns *columns, struct rows *rows, const char *choice,
                            struct error *error) {
    int status = skip_headings(columns, rows, error);
    if (status <= 0)
        return status;
    char **first = columns->header ?: rows->cells;
    bool named = false; // a header with numbers in it
    for (size_t i = 0; i < columns->picked->len; i++) {
        size_t *column = &g_array_index(columns->picked, size_t, i);
        if (*column < columns->width)
            named |= is_name(first[*column]);
        else if (find_name(first, choice, column) == 1) // such as a year
            named = true;
        else
            return error_set(error, PP_EINVAL, "there is no column %zu: positions run from 1 to %zu",
                             *column + 1, columns->width);
    }
    if (columns->header || !named)
        return 1;
    keep_header(columns, rows);
    return rows_next(rows, false, error);
}

static int find_all(struct columns *columns, struct rows *rows, const struct layout *fields,
                    struct error *error) {
    int status = skip_headings(columns, rows, error);
    if (status == 0 && columns->header)
        return error_about(error, columns->header[0], "is not a number, and no numbers follow it");
    if (status <= 0)
        return status;
    columns->chosen = columns->header && fields;
    for (size_t i = 0; i < (columns->chosen ? fields->count : columns->filled); i++)
        if (!columns->chosen)
            g_array_append_val(columns->picked, i);
        else if (pick_name(columns, fields->leaves[i].name, error) < 0)
            return error->code;
    return 1;
}

int columns_find(struct columns *columns, struct rows *rows, const char *choice, const struct layout *fields,
                 struct error *error) {
    *columns = (struct columns){.picked = g_array_new(false, false, sizeof(size_t)), .chosen = choice};
    if (!choice)
        return find_all(columns, rows, fields, error);
    return (pick_positions(columns, choice) ? find_by_position : find_by_name)(columns, rows, choice, error);
}

void columns_done(struct columns *columns) {
    g_strfreev(columns->header);
    g_array_unref(columns->picked);
}
