// Elements that a file holds as bytes: the data of a .npy file, or raw bytes.
#pragma once

#include "client/ppctl/formats/source.h"
#include "client/ppctl/formats/tensor.h"

struct stored {
    const struct type *type; // owned
    struct layout layout;    // the type's leaves, where the file has them
    struct shape shape;
    bool column_major;
};

void stored_done(struct stored *stored);
#define SCOPED_STORED __attribute__((cleanup(stored_done))) struct stored

// Reads the rest of the source, which must be exactly these elements.
int binary_read(struct source *source, const struct stored *stored, const struct wanted *wanted,
                struct tensor *tensor, struct error *error);

// Little-endian elements with no header. `shape` is the text "NxM", or NULL for one dimension.
int raw_read(struct source *source, const char *shape, const struct wanted *wanted, struct tensor *tensor,
             struct error *error);
