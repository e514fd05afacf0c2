// An array for a kernel: a slice, at any alignment, of a larger one whose other bytes must not change.
#pragma once

#include "tests/support/harness.h"

struct column {
    pp_array *whole, *slice;
    char *bytes; // the slice's elements, while it is open
    int64_t before, length;
    size_t size; // of an element
};

// Open for writing, and full of a pattern. `before` rows of guard come first.
struct column column_new(const char *type, int64_t length, int64_t before);

// Closes it, and makes it an argument.
void column_pass(struct column *column, pp_call *call, const char *name);

// Opens it for reading, and checks the guards.
void column_read(struct column *column);

void *column_at(const struct column *column, int64_t index);
void column_done(struct column *column);

// For the last kernel of `source`. The session frees it.
pp_call *call_of(const char *name, const char *source);
