// Tensors as text. They are written as they are read, so that an array of any size takes no memory.
#pragma once

#include "client/ppctl/formats/tensor.h"

#include <stdio.h>

enum style {
    STYLE_WHOLE, // nested lists, which list_read takes back
    STYLE_BRIEF, // the same, with the middle of a large array left out
    STYLE_JSON,
};

void print_tensor(FILE *file, const struct tensor *tensor, enum style style);

// A line for each index of the first dimension. Structs get a header.
void print_table(FILE *file, const struct tensor *tensor, char delimiter);
