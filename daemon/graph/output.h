// What a job prints. Steps finish in any order, and their text is put back in the order of the program.
#pragma once

#include <glib.h>
#include <stdint.h>

struct output;

// Starts the output if it is NULL. What goes past MAX_PRINTED is left out.
void output_add(struct output **output, uint64_t order, const GString *text);

// Leaves out all that comes after `last`. The text lasts as long as the output, which may be NULL.
void output_finish(struct output *output, uint64_t last);
const char *output_text(const struct output *output);
void output_free(struct output *output);
