// Matrix Market files, as compressed sparse rows or as a dense array.
#pragma once

#include "client/ppctl/formats/source.h"
#include "client/ppctl/formats/tensor.h"

#define MATRIX_BANNER "%%MatrixMarket"

// `part` is "start", "col" or "val". Without it the parameter's name picks one of those, and any other name
// takes the matrix of a dense file. Errors leave the source's line as table_read's do.
int matrix_read(struct source *source, const char *part, const struct wanted *wanted, struct tensor *tensor,
                struct error *error);
