#include "proto/queue.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 512, KEPT_CAPACITY = 32 << 10 };

char *queue_reserve(struct queue *queue, size_t size) {
    // Moving only once half is spent keeps the cost per byte constant.
    if (queue->capacity - queue->end < size && queue->start > queue_size(queue)) {
        memmove(queue->data, queue_front(queue), queue_size(queue));
        queue->end -= queue->start;
        queue->start = 0;
    }
    if (queue->capacity - queue->end < size || !queue->data) {
        size_t capacity = queue->capacity + queue->end / 2 + size + FIRST_CAPACITY;
        char *data = realloc(queue->data, capacity);
        if (!data) {
            queue->failed = true;
            return NULL;
        }
        queue->data = data;
        queue->capacity = capacity;
    }
    return queue->data + queue->end;
}

void queue_drop(struct queue *queue, size_t size) {
    queue->start += size;
    if (queue->start < queue->end)
        return;
    queue->start = queue->end = 0;
    if (queue->capacity > KEPT_CAPACITY)
        queue_done(queue);
}

void queue_done(struct queue *queue) {
    free(queue->data);
    *queue = (struct queue){0};
}
