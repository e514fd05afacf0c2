// Memory that is freed all at once: a program's tokens, trees and types.
#pragma once

#include <glib.h>

struct arena {
    GPtrArray *blocks;
    char *next, *end;
    size_t used; // bytes handed out, for limits
};

// Zeroed, and aligned for any type. An arena starts as {0}.
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
G_GNUC_PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_done(struct arena *arena);

#define ARENA_NEW(arena, type, ...) ((type *)arena_copy(arena, &(type){__VA_ARGS__}, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
