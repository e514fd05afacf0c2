// All accesses are sequentially consistent, which is what makes "announce, then look once more" sound.
#include "proto/page.h"

#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t room(uint32_t written, uint32_t read) {
    return RING_SIZE - least(written - read, RING_SIZE);
}

bool ring_has_room(const struct ring_end *writer) {
    return room(writer->position, atomic_load(&writer->ring->read)) > 0;
}

size_t ring_write(struct ring_end *writer, struct queue *queue) {
    struct ring *ring = writer->ring;
    size_t wanted = queue_size(queue);
    if (room(writer->position, writer->seen_read) < wanted)
        writer->seen_read = atomic_load(&ring->read);
    if (room(writer->position, writer->seen_read) < wanted) {
        atomic_store(&ring->stalled, 1);
        writer->seen_read = atomic_load(&ring->read);
    }
    size_t size = least(wanted, room(writer->position, writer->seen_read));
    if (size == 0)
        return 0;
    size_t at = writer->position % RING_SIZE, first = least(size, RING_SIZE - at);
    memcpy(ring->bytes + at, queue_front(queue), first);
    memcpy(ring->bytes, queue_front(queue) + first, size - first);
    writer->position += (uint32_t)size;
    atomic_store(&ring->written, writer->position);
    queue_drop(queue, size);
    return size;
}

size_t ring_read(struct ring_end *reader, struct queue *queue, size_t limit, bool *wake) {
    struct ring *ring = reader->ring;
    size_t size = least(atomic_load(&ring->written) - reader->position, least(limit, RING_SIZE));
    *wake = false;
    if (size == 0)
        return 0;
    size_t at = reader->position % RING_SIZE, first = least(size, RING_SIZE - at);
    queue_append(queue, ring->bytes + at, first);
    queue_append(queue, ring->bytes, size - first);
    reader->position += (uint32_t)size;
    atomic_store(&ring->read, reader->position);
    *wake = atomic_load(&ring->stalled) && atomic_exchange(&ring->stalled, 0);
    return size;
}

uint32_t page_take_ticket(struct page *page) {
    return atomic_fetch_or(&page->client_futex, 1) | 1;
}

bool page_sleep(struct page *page, uint32_t ticket, int64_t nanoseconds) {
    struct timespec timeout = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    syscall(SYS_futex, &page->client_futex, FUTEX_WAIT, ticket, &timeout);
    return atomic_load(&page->client_futex) != ticket;
}

void page_wake_client(struct page *page) {
    uint32_t ticket = atomic_load(&page->client_futex);
    if (ticket & 1) {
        atomic_store(&page->client_futex, ticket + 1);
        syscall(SYS_futex, &page->client_futex, FUTEX_WAKE, INT_MAX);
    }
}
