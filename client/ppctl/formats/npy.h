// NumPy's .npy format, versions 1 to 3.
#pragma once

#include "client/ppctl/formats/source.h"
#include "client/ppctl/formats/tensor.h"

#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"

int npy_read(struct source *source, const struct wanted *wanted, struct tensor *tensor, struct error *error);

// Vectors become a last dimension, structs records, and bf16, which NumPy lacks, f32.
int npy_write(FILE *file, const struct tensor *tensor, struct error *error);
