#include "proto/frame.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum { FRAME_TYPE = 1, HEADER_SIZE = 1 + sizeof(uint64_t) };
#define LAST_WORD UINT32_C(0x80000000)

static int parse_route(struct frame *frame, struct error *error) {
    struct route *route = &frame->route;
    for (route->hop_count = 0; frame->body_size >= sizeof(uint32_t); route->hop_count++) {
        uint32_t word;
        memcpy(&word, frame->body, sizeof word);
        word = be32toh(word);
        frame->body += sizeof word;
        frame->body_size -= sizeof word;
        if (word & LAST_WORD) {
            route->id = word & ~LAST_WORD;
            return 1;
        }
        if (route->hop_count == MAX_HOPS)
            break;
        route->hops[route->hop_count] = word;
    }
    return error_set(error, PP_EPROTO, "a frame has no request id");
}

int frame_parse(const struct queue *queue, uint64_t limit, struct frame *frame, struct error *error) {
    if (queue_size(queue) < HEADER_SIZE)
        return 0;
    const char *header = queue_front(queue);
    if (header[0] != FRAME_TYPE)
        return error_set(error, PP_EPROTO, "a frame starts with byte %u, not 1", (unsigned char)header[0]);
    uint64_t length;
    memcpy(&length, header + 1, sizeof length);
    length = be64toh(length);
    if (length > limit)
        return error_set(error, PP_ELIMIT, "a frame of %" PRIu64 " bytes is past the limit of %" PRIu64,
                         length, limit);
    if (queue_size(queue) - HEADER_SIZE < length)
        return 0;
    frame->body = header + HEADER_SIZE;
    frame->body_size = length;
    frame->size = HEADER_SIZE + length;
    return parse_route(frame, error);
}

static void append_word(struct queue *queue, uint32_t word) {
    word = htobe32(word);
    queue_append(queue, &word, sizeof word);
}

size_t frame_begin(struct queue *queue, const struct route *route) {
    size_t mark = queue_size(queue);
    queue_append(queue, (char[HEADER_SIZE]){FRAME_TYPE}, HEADER_SIZE);
    for (uint32_t i = 0; i < route->hop_count; i++)
        append_word(queue, route->hops[i]);
    append_word(queue, route->id | LAST_WORD);
    return mark;
}

void frame_end(struct queue *queue, size_t mark) {
    uint64_t length = htobe64(queue_size(queue) - mark - HEADER_SIZE);
    if (!queue->failed)
        memcpy(queue->data + queue->start + mark + 1, &length, sizeof length);
}
