// A file that appears whole or not at all. Its extension chooses the format, which is .npy unless it says
// otherwise.
#pragma once

#include "client/ppctl/formats/tensor.h"

#include <stdio.h>

struct output {
    const char *path; // as given, and borrowed; "-" is standard output
    FILE *file;
    char *target; // the path with links resolved; NULL for a pipe or a device, which is written in place
    char *draft;  // the file's name until it is committed, if it has one
};

bool is_standard_output(const char *path);

// Call output_done after a failure too.
int output_open(struct output *output, const char *path, struct error *error);

// Writes and flushes a tensor that is mapped.
int output_write(struct output *output, const struct tensor *tensor, struct error *error);

// Checks that all that went to `file` was written.
int output_flush(struct output *output, struct error *error);

// Puts a flushed file in its place.
int output_commit(struct output *output, struct error *error);

// Leaves nothing behind of a file that was not committed.
void output_done(struct output *output);
#define SCOPED_OUTPUT __attribute__((cleanup(output_done))) struct output
