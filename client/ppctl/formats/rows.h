// Splits text into rows of cells, through libcsv. Finds the delimiter, and drops comments and blank rows.
#pragma once

#include "client/ppctl/formats/source.h"

#include <csv.h>

struct rows {
    struct source *source;
    char delimiter;         // ' ' for any run of spaces and tabs
    char **cells;           // trimmed, with a NULL after the last; they last until the next row
    size_t width, capacity; // of `cells`
    size_t count;           // the width, less empty cells at the end
    bool comment;           // the row is the text after a '#'

    struct csv_parser parser;
    GString *text; // the cells from libcsv, each with a NUL after it
    bool complete;
};

void rows_init(struct rows *rows, struct source *source, bool decimal_comma);
void rows_done(struct rows *rows);

// Returns 1, or 0 at the end. With `comments` those come too, as a header may be one.
int rows_next(struct rows *rows, bool comments, struct error *error);

// The empty string past the last.
static inline char *rows_cell(const struct rows *rows, size_t column) {
    return column < rows->count ? rows->cells[column] : "";
}
