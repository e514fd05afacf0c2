// The page that a client shares with the daemon: a ring of request frames, and a ring of reply frames.
//
// A side that stops polling first says so in the page, and then looks once more. The client wakes the daemon
// with a byte on the socket; the daemon wakes the client through a futex. The daemon trusts nothing that it
// finds here.
#pragma once

#include "proto/queue.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

enum { RING_SIZE = 32 << 10, CACHE_LINE = 64 };

struct ring {
    alignas(CACHE_LINE) _Atomic uint32_t written; // counts of bytes, modulo 2^32
    alignas(CACHE_LINE) _Atomic uint32_t read;
    _Atomic uint32_t stalled; // the writer found no room, and wants waking when there is some
    alignas(CACHE_LINE) char bytes[RING_SIZE];
};

struct page {
    alignas(CACHE_LINE) _Atomic uint32_t daemon_asleep;
    alignas(CACHE_LINE) _Atomic uint32_t client_futex; // odd while a thread of the client sleeps
    alignas(CACHE_LINE) _Atomic int32_t cores_busy;    // advice to the client: sleep rather than spin
    // Where each side ran last. One that finds itself on the other's core yields rather than spins.
    _Atomic int32_t client_core, daemon_core;
    struct ring requests, replies;
};

// One side's private view of a ring.
struct ring_end {
    struct ring *ring;
    uint32_t position;
    uint32_t seen_read; // a writer looks at the reader's cache line only when this says that the ring is full
};

// Moves what fits from the queue to the ring, and returns how many bytes that was.
size_t ring_write(struct ring_end *writer, struct queue *queue);
bool ring_has_room(const struct ring_end *writer);

// Moves up to `limit` bytes from the ring to the queue. Sets `wake` if the writer was waiting for the room.
size_t ring_read(struct ring_end *reader, struct queue *queue, size_t limit, bool *wake);

static inline bool ring_has_bytes(const struct ring *ring, uint32_t position) {
    return atomic_load(&ring->written) != position;
}

// Stores only a change, so that the cache line stays shared.
static inline void page_note(_Atomic int32_t *field, int32_t value) {
    if (atomic_load(field) != value)
        atomic_store(field, value);
}

// The client takes a ticket, looks for news once more, and only then sleeps. Returns false if nobody woke it.
uint32_t page_take_ticket(struct page *page);
bool page_sleep(struct page *page, uint32_t ticket, int64_t nanoseconds);
void page_wake_client(struct page *page);
