// Scalars as text.
#pragma once

#include "proto/type.h"

#include <stdint.h>

enum { MAX_SCALAR_SIZE = 16, NUMBER_TEXT_SIZE = 80 };

// What a spelling suggests: bool for `true`, i64 for `7`, f64 for `7.0` or `nan`, c128 for `1+2j`; else NULL.
const struct type *number_type(const char *text);

// Whether the text has a value of this type. Floats round once, from the decimal, but do not overflow;
// for other types the value must be exact. `value` need not be aligned.
bool number_parse(const char *text, const struct type *type, void *value);

// The same for most of a large file, and several times as fast: a few digits, with a point only for f32 and
// f64. False says nothing about any other text.
bool number_parse_short(const char *text, const struct type *type, void *value);

// Reads a length or position from the start of `*text`, and moves past it: digits, up to MAX_EXTENT.
bool number_scan_extent(const char **text, int64_t *extent);

// The shortest text that number_parse reads back to the same bits.
void number_format(const struct type *type, const void *value, char text[NUMBER_TEXT_SIZE]);

// As Python's json writes it. Its readers hold floats as f64, so narrower ones are written as that f64.
void number_format_json(const struct type *type, const void *value, char text[NUMBER_TEXT_SIZE]);
