// Bytes on their way in or out. A queue starts as {0}.
#pragma once

#include <stdbool.h>
#include <string.h>

struct queue {
    char *data;
    size_t start, end, capacity;
    bool failed; // memory ran out, and something was left out
};

static inline size_t queue_size(const struct queue *queue) {
    return queue->end - queue->start;
}

static inline const char *queue_front(const struct queue *queue) {
    return queue->data ? queue->data + queue->start : "";
}

// Room for `size` more bytes, or NULL. The caller adds what it wrote there to `end`.
char *queue_reserve(struct queue *queue, size_t size);

static inline void queue_append(struct queue *queue, const void *bytes, size_t size) {
    if (size < queue->capacity - queue->end || queue_reserve(queue, size)) {
        memcpy(queue->data + queue->end, bytes, size);
        queue->end += size;
    }
}

// Takes bytes off the front. A large queue that empties gives its memory back.
void queue_drop(struct queue *queue, size_t size);
void queue_done(struct queue *queue);
