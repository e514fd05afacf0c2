// What the user gave as a VALUE: tells its form, and hands it to the reader of that form.
#pragma once

#include "client/ppctl/formats/source.h"
#include "client/ppctl/formats/tensor.h"

#define ZEROS_PREFIX "zeros:"

enum form { FORM_LITERAL, FORM_ZEROS, FORM_NAMED, FORM_NPY, FORM_RAW, FORM_LIST, FORM_TABLE, FORM_MATRIX };

struct input {
    enum form form;
    const char *text;     // borrowed
    const char *selector; // what follows the colon in FILE:SELECTOR, or NULL
    struct source source; // for the forms from FORM_NPY on
};

// Opens a file and looks at its first bytes. Call input_done after a failure too.
int input_open(struct input *input, const char *text, const struct wanted *wanted, struct error *error);

// Reads it, once, into an empty tensor: on the heap, or an array that is not mapped.
int input_read(struct input *input, const struct wanted *wanted, struct tensor *tensor, struct error *error);

void input_done(struct input *input);
#define SCOPED_INPUT __attribute__((cleanup(input_done))) struct input

// Whether the path ends in one of the extensions, as in ".bin .raw", in either case.
bool has_extension(const char *path, const char *extensions);

#define RAW_EXTENSIONS ".bin .raw"
