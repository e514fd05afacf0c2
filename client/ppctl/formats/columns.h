// Finds a table's header, and decides which of its columns are read.
#pragma once

#include "client/ppctl/formats/layout.h"
#include "client/ppctl/formats/rows.h"

struct columns {
    char **header;  // NULL if there is none
    size_t width;   // of the header, or of the first row
    size_t filled;  // the same, less empty cells at the end, which trailing delimiters leave
    GArray *picked; // of size_t: the columns that are read, in order
    bool chosen;    // by the user, or by the fields of a struct
};

// `choice` is NULL, or names or positions from 1, with commas between them. Without one, a header's columns
// are picked by the names of `fields`, unless that is NULL too. Returns 1 with the first row of data in
// `rows`, or 0 if there is none. Call columns_done after a failure too.
int columns_find(struct columns *columns, struct rows *rows, const char *choice, const struct layout *fields,
                 struct error *error);
void columns_done(struct columns *columns);
