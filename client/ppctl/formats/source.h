// A file or a pipe that is read once, from start to end. Its errors do not name it: callers do.
#pragma once

#include "proto/error.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct source {
    char *name;      // for messages
    int descriptor;  // owned
    int64_t size;    // of a regular file; -1 for a pipe
    int64_t fetched; // bytes taken from the descriptor
    bool ended;      // the descriptor has no more
    GString *buffer; // what is fetched, and from `start` on not yet consumed
    size_t start;
    int64_t line; // the number of the last line read
};

// Opens a path, or standard input for "-", and fetches its first bytes. Call source_done after a failure too.
int source_open(struct source *source, const char *path, struct error *error);
void source_done(struct source *source);
#define SCOPED_SOURCE __attribute__((cleanup(source_done))) struct source

// The bytes that are fetched and not consumed, with a NUL after them. At first they are 64 KiB, or all there
// is.
const char *source_peek(const struct source *source, size_t *length);

// Fetches everything, for source_peek.
int source_fetch_all(struct source *source, struct error *error);

// The bytes left, or -1 while a pipe has not ended.
int64_t source_remaining(const struct source *source);

// Reads straight into `data`. Returns how many bytes there were, up to `size`.
int64_t source_read(struct source *source, void *data, size_t size, struct error *error);

// Drops a byte order mark, and turns what it announces as UTF-16 into UTF-8.
int source_begin_text(struct source *source, struct error *error);

// Gives the next line without its LF, CRLF or CR, to use or change until the next call. Returns 1, or 0 at
// the end.
int source_line(struct source *source, char **line, struct error *error);
