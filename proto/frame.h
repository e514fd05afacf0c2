// nanomsg's REQ/REP framing on ipc://. The rings of the shared page carry the same frames.
//
//   stream = greeting frame*
//   frame  = 01, a 64-bit length, route, body
//   route  = 32-bit words, up to one with its top bit set, which is the request's id; a reply repeats them
//
// Numbers are big-endian.
#pragma once

#include "proto/error.h"
#include "proto/queue.h"

#include <stdint.h>

#define REQUESTER_GREETING "\0SP\0\0\x30\0\0"
#define REPLIER_GREETING "\0SP\0\0\x31\0\0"

enum {
    GREETING_SIZE = 8,
    MAX_HOPS = 8,
    MAX_REQUEST_ID = INT32_MAX,
    MAX_REQUEST_SIZE = 64 << 20,
};

struct route {
    uint32_t id;
    uint32_t hop_count, hops[MAX_HOPS]; // added by nanomsg devices on the way
};

struct frame {
    struct route route;
    const char *body;
    size_t body_size, size;
};

// Finds the frame at the front of a queue. Returns 1, 0 until all of it is there, or an error.
int frame_parse(const struct queue *queue, uint64_t limit, struct frame *frame, struct error *error);

// The body is what is appended between the two calls.
size_t frame_begin(struct queue *queue, const struct route *route);
void frame_end(struct queue *queue, size_t mark);
