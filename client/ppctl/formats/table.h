// Numbers in rows and columns: CSV, its relatives, and one number a line.
#pragma once

#include "client/ppctl/formats/source.h"
#include "client/ppctl/formats/tensor.h"

// `choice` is as for columns_find. After a failure the source's
// line is the one at fault, or 0 if that is the file as a whole.
int table_read(struct source *source, const char *choice, const struct wanted *wanted, struct tensor *tensor,
               struct error *error);
