// Source text, and diagnostics that point into it.
#pragma once

#include "kernels/ir/ir.h"

// A location's `file` is its source's `name`, which is how a diagnostic finds the line to quote.
struct source {
    const char *text; // ends with a NUL, and has no byte order mark
    size_t length;
    char name[];
};

const struct source *source_new(struct arena *arena, const char *name, const char *text, size_t length);

// Up to `limit` characters of a client's text, on one line and with nothing in it that a terminal would act
// on.
char *harmless_text(struct arena *arena, const char *text, size_t length, size_t limit);

// Appends "file:line:column: severity: message", the source line and a caret.
void diagnostic_append(GString *text, struct location at, const char *severity, const char *message);

// The search for what a mistyped name was meant to be. It starts as {typed}.
struct spelling {
    const char *typed, *best;
    int distance;
};

void spelling_consider(struct spelling *spelling, const char *candidate);

// "; did you mean 'name'?", or "".
const char *spelling_hint(const struct spelling *spelling, struct arena *arena);
