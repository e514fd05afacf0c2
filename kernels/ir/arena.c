#include "kernels/ir/arena.h"

#include <stdalign.h>
#include <stddef.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 }; // an allocation for each object, so that overruns show
#else
enum { BLOCK_SIZE = 65536 };
#endif

void *arena_alloc(struct arena *arena, size_t size) {
    size_t room = BLOCK_SIZE ? (size + alignof(max_align_t) - 1) & -alignof(max_align_t) : size;
    if (!arena->blocks)
        arena->blocks = g_ptr_array_new_with_free_func(g_free);
    if (room >= (size_t)(arena->end - arena->next)) {
        size_t block_size = MAX(room + 1, MIN(arena->used + 512, BLOCK_SIZE));
        arena->next = g_malloc0(block_size);
        arena->end = arena->next + block_size;
        g_ptr_array_add(arena->blocks, arena->next);
    }
    arena->used += room;
    arena->next += room;
    return arena->next - room;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_copy(arena, text, strlen(text) + 1);
}

void arena_done(struct arena *arena) {
    if (arena->blocks)
        g_ptr_array_unref(arena->blocks);
    *arena = (struct arena){0};
}
