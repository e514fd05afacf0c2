// Numbers and nested lists, as typed on the command line, printed by ppctl, or saved as JSON.
#pragma once

#include "client/ppctl/formats/tensor.h"

// After a failure `*line` is where it happened, from 1.
int list_read(const char *text, const struct wanted *wanted, struct tensor *tensor, int64_t *line,
              struct error *error);
