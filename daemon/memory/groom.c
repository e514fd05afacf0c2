// The host's copy of a large buffer is given huge pages before it is first used, and is pinned before it
// first travels. Both are done to the whole copy, once enough of it is wanted.
#include "daemon/memory/internal.h"

#include <errno.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 // Linux 6.1, and newer than some C libraries
#endif

enum {
    WORTHWHILE_PART = 8,     // an eighth of a buffer is enough
    STRETCH = 8 * HUGE_PAGE, // for one errand; other buffers get a turn in between
};

struct grooming {
    struct buffer *buffer;
    struct block *block;
    struct device *pinner;
    size_t next; // the first stretch that no hand has taken
    int busy_hands;
};

// One of the errands that share a grooming.
struct hand {
    struct errand errand;
    struct grooming *grooming;
    size_t at;
    bool failed;
};

static struct hand *hand_of(struct errand *errand) {
    return CONTAINER_OF(errand, struct hand, errand);
}

static struct grooming *grooming_new(struct buffer *buffer, struct device *pinner) {
    struct grooming *grooming = g_new(struct grooming, 1);
    *grooming = (struct grooming){buffer, buffer->copies[HOST].block, pinner};
    buffer->grooming = true;
    buffer_begin_chore(buffer);
    return grooming;
}

static void start_hand(struct grooming *grooming, void (*run)(struct errand *),
                       void (*done)(struct errand *)) {
    struct place *place =
        &grooming->buffer->memory->places[grooming->pinner ? grooming->pinner->number : HOST];
    struct hand *hand = g_new(struct hand, 1);
    *hand = (struct hand){.grooming = grooming, .at = grooming->next};
    grooming->next += STRETCH;
    grooming->busy_hands++;
    errand_start(&place->supply, &hand->errand, run, done);
}

static void end_hand(struct hand *hand) {
    struct grooming *grooming = hand->grooming;
    struct buffer *buffer = grooming->buffer;
    g_free(hand);
    if (--grooming->busy_hands)
        return;
    grooming->block->huge = true;
    g_free(grooming);
    buffer->grooming = false;
    buffer_end_chore(buffer, NULL);
}

// Shared memory gets huge pages only on request, and only for ranges that have a page already.
static void collapse(struct errand *errand) {
    struct hand *hand = hand_of(errand);
    const struct block *block = hand->grooming->block;
    size_t end = MIN(hand->at + STRETCH, block->size);
    for (size_t at = hand->at; at + HUGE_PAGE <= end && !hand->failed; at += HUGE_PAGE)
        hand->failed = madvise(block->address + at, 1, MADV_POPULATE_READ) < 0 ||
                       (madvise(block->address + at, HUGE_PAGE, MADV_COLLAPSE) < 0 && errno != EAGAIN);
}

static void collapsed(struct errand *errand) {
    struct hand *hand = hand_of(errand);
    if (!hand->failed && hand->grooming->next < hand->grooming->block->size)
        start_hand(hand->grooming, collapse, collapsed);
    end_hand(hand);
}

int buffer_want_huge(struct buffer *buffer, size_t size) {
    const struct block *block = buffer->copies[HOST].block;
    if (buffer->in_cell || block->huge || size < buffer->size / WORTHWHILE_PART)
        return LEASE_READY;
    if (buffer->grooming)
        return LEASE_PENDING;
    struct grooming *grooming = grooming_new(buffer, NULL);
    do
        start_hand(grooming, collapse, collapsed);
    while (grooming->busy_hands < block->place->supply.limit && grooming->next < block->size);
    return LEASE_PENDING;
}

static void pin(struct errand *errand) {
    struct hand *hand = hand_of(errand);
    struct device *gpu = hand->grooming->pinner;
    const struct block *block = hand->grooming->block;
    hand->failed = gpu->backend->pin(gpu, block->address, block->size, NULL) < 0;
}

static void pinned(struct errand *errand) {
    struct hand *hand = hand_of(errand);
    struct block *block = hand->grooming->block;
    block->unpinnable = hand->failed;
    if (hand->failed)
        account_refund(block->account, RESOURCE_PINNED, block->size);
    else
        block->pinner = hand->grooming->pinner;
    end_hand(hand);
}

// Pinning costs less than one trip through the stages. Where it is not allowed, they serve.
int buffer_want_pinned(struct buffer *buffer, struct device *gpu, size_t size) {
    struct block *block = buffer->copies[HOST].block;
    if (block->pinner || block->unpinnable || buffer->size <= STAGE_SIZE ||
        buffer->traveled + size < buffer->size / WORTHWHILE_PART)
        return LEASE_READY;
    if (buffer->grooming || buffer_want_huge(buffer, buffer->size) == LEASE_PENDING)
        return LEASE_PENDING;
    if (account_charge(block->account, RESOURCE_PINNED, block->size, NULL) < 0)
        return LEASE_READY;
    start_hand(grooming_new(buffer, gpu), pin, pinned);
    return LEASE_PENDING;
}
