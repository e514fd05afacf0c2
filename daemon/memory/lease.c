// A lease that cannot go on waits for one thing, and is then tried again from the top.
#include "daemon/memory/internal.h"

int lease_wait(struct lease *lease, GQueue *waiters) {
    lease->state.waiters = waiters;
    lease->state.wait_link.data = lease;
    g_queue_push_tail_link(waiters, &lease->state.wait_link);
    return LEASE_PENDING;
}

static void stop_waiting(struct lease *lease) {
    if (lease->state.waiters)
        g_queue_unlink(g_steal_pointer(&lease->state.waiters), &lease->state.wait_link);
}

static void on_idle(uv_idle_t *waker) {
    run_woken(waker->data);
}

void lease_wake(struct memory *memory, struct lease *lease) {
    stop_waiting(lease);
    lease_wait(lease, &memory->woken);
    uv_idle_start(&memory->waker, on_idle);
}

void wake_all(struct memory *memory, GQueue *waiters, const struct error *failure) {
    while (waiters->length) {
        struct lease *lease = g_queue_peek_head(waiters);
        if (failure)
            error_set(&lease->state.failure, failure->code, "%s", failure->message);
        lease_wake(memory, lease);
    }
}

static int fetch_claim(const struct lease *lease, const struct claim *claim, struct error *error) {
    struct buffer *buffer = claim->buffer;
    int number = lease->device->number;
    size_t lo = claim->offset, hi = lo + claim->size;
    if (number == HOST && lease->ready && buffer_want_huge(buffer, claim->size) == LEASE_PENDING)
        return LEASE_PENDING;
    if (claim->use & USE_OVERWRITE && buffer_in_transit(buffer, lo, hi))
        return LEASE_PENDING;
    // A step may stop before it has overwritten all, and a client may leave some out, where the block holds
    // old bytes.
    if (claim->use & USE_READ || (number != HOST && buffer->account != lease->account))
        return buffer_fetch(buffer, number, lo, hi, error);
    return lease->for_client && buffer->secondhand ? buffer_zero_fresh(buffer, lo, hi, error) : LEASE_READY;
}

static int fetch(struct lease *lease, struct error *error) {
    struct buffer *awaited = NULL;
    for (const struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++) {
        int status = claim->size ? fetch_claim(lease, claim, error) : LEASE_READY;
        if (status < 0)
            return status;
        awaited = status == LEASE_PENDING ? claim->buffer : awaited;
    }
    return awaited ? lease_wait(lease, &awaited->waiters) : LEASE_READY;
}

static void grant(struct lease *lease) {
    int number = lease->device->number;
    for (struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++) {
        claim->address = claim->size ? claim->buffer->copies[number].address + claim->offset : NULL;
        if (claim->size && claim->use & USE_OVERWRITE)
            extents_change(claim->buffer->extents, claim->offset, claim->offset + claim->size, UINT32_MAX,
                           WRITTEN | ON(number));
    }
    lease->scratch = lease->state.scratch ? lease->state.scratch->address : NULL;
}

static int advance(struct memory *memory, struct lease *lease, struct error *error) {
    const struct error *failure = lease->device->lost.code ? &lease->device->lost : &lease->state.failure;
    int status = failure->code ? error_set(error, failure->code, "%s", failure->message)
                               : lease_reserve(&memory->places[lease->device->number], lease, error);
    if (status == LEASE_READY)
        status = fetch(lease, error);
    if (status == LEASE_PENDING)
        lease->moved = MAX(lease->moved, claims_missing(lease->claims, lease->claim_count, lease->device));
    if (status == LEASE_READY)
        grant(lease);
    else if (status < 0)
        lease_end(memory, lease);
    return status;
}

void run_woken(struct memory *memory) {
    while (memory->woken.length) {
        struct lease *lease = g_queue_peek_head(&memory->woken);
        stop_waiting(lease);
        SCOPED_ERROR error = {0};
        int status = advance(memory, lease, &error);
        if (status != LEASE_PENDING)
            lease->ready(lease, status < 0 ? &error : NULL);
    }
    uv_idle_stop(&memory->waker);
}

int lease_begin(struct memory *memory, struct lease *lease, struct error *error) {
    lease->state = (struct lease_state){0};
    lease->moved = 0;
    for (int i = 0; i < lease->claim_count; i++)
        if (lease->claims[i].size)
            buffer_ref(lease->claims[i].buffer);
    return advance(memory, lease, error);
}

void lease_end(struct memory *memory, struct lease *lease) {
    stop_waiting(lease);
    lease_unreserve(&memory->places[lease->device->number], lease);
    error_done(&lease->state.failure);
    for (int i = 0; i < lease->claim_count; i++)
        if (lease->claims[i].size)
            buffer_unref(lease->claims[i].buffer);
}
