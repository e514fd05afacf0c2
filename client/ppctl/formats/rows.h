// Splits text into rows of cells, through libcsv. Finds the delimiter, and drops comments and blank rows.
#pragma once

#include "client/ppctl/formats/source.h"

#include <csv.h>

struct rows {
    struct source *source;
    char delimiter; // ' ' for any run of spaces and tabs
    struct csv_parser parser;
    GString *text;    // the row's cells, each with a NUL after it
    GPtrArray *cells; // of char *, into `text`; trimmed, and with a NULL after the last
    size_t count;     // of cells, less empty ones at the end
    bool comment;     // the row is the text after a '#'
    bool complete;
};

void rows_init(struct rows *rows, struct source *source, bool decimal_comma);
void rows_done(struct rows *rows);

// Returns 1, or 0 at the end. With `comments` those come too, as a header may be one.
int rows_next(struct rows *rows, bool comments, struct error *error);

// The empty string past the last.
char *rows_cell(const struct rows *rows, size_t column);
