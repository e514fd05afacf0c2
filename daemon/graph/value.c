#include "daemon/graph/value.h"

struct future *future_new(size_t size, const void *bytes) {
    struct future *future = g_malloc(sizeof *future + size);
    *future = (struct future){.references = 1, .settled = true};
    if (bytes)
        memcpy(future->bytes, bytes, size);
    else
        memset(future->bytes, 0, size);
    return future;
}

struct future *future_ref(struct future *future) {
    future->references++;
    return future;
}

void future_unref(struct future *future) {
    if (future && --future->references == 0)
        g_free(future);
}

struct storage *storage_new(struct buffer *buffer) {
    struct storage *storage = g_new(struct storage, 1);
    *storage = (struct storage){.references = 1, .holders = 1, .buffer = buffer};
    return storage;
}

void storage_unref(struct storage *storage) {
    if (!storage || --storage->references > 0)
        return;
    if (storage->counted)
        *storage->counted -= storage->size;
    buffer_unref(storage->buffer);
    g_free(storage);
}

void storage_claim(struct storage *storage, size_t *total) {
    if (total && !storage->claimed) {
        storage->counted = total;
        *total += storage->size;
    }
    storage->claimed = true;
}

struct array array_hold(const struct array *array) {
    array->storage->references++;
    array->storage->holders++;
    return *array;
}

void array_release(struct array *array) {
    if (array->storage)
        array->storage->holders--;
    storage_unref(array->storage);
    array->storage = NULL;
}

void cell_clear(struct cell *cell) {
    future_unref(cell->future);
    array_release(&cell->array);
    *cell = (struct cell){0};
}
