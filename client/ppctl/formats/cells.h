// Collects numbers from text, in row-major order, into elements of the wanted type. Where no type is wanted
// it takes the first of bool, i64, f64 and c128 that suits every spelling.
#pragma once

#include "client/ppctl/formats/tensor.h"

struct cells {
    const struct type *type; // borrowed
    struct layout layout;
    bool open; // the type may still widen
    GString *bytes;
    size_t next;   // the leaf that the next number fills
    char *too_big; // an integer past i64, while all are integers
};

void cells_init(struct cells *cells, const struct wanted *wanted);
void cells_done(struct cells *cells);
#define SCOPED_CELLS __attribute__((cleanup(cells_done))) struct cells

int cells_add(struct cells *cells, const char *text, struct error *error);

// Adds a complex number from its parts.
int cells_add_complex(struct cells *cells, const char *real, const char *imaginary, struct error *error);

// Hands the elements to an empty tensor. `found` counts `parts` items for each element.
int cells_finish(struct cells *cells, size_t parts, const struct shape *found, int rank,
                 struct tensor *tensor, struct error *error);
