// printf in kernels. A device records a format's arguments as 64-bit words, and the host makes the text.
#pragma once

#include <glib.h>
#include <stdint.h>

// The letters of conversions, besides c.
#define PRINT_SIGNED "di"
#define PRINT_UNSIGNED "uoxX"
#define PRINT_FLOAT "fFeEgGaA"

// Appends `format`, as the front end has checked and left it in an EXPR_PRINT, with a word for each
// conversion.
void print_format(GString *text, const char *format, const uint64_t *words);
