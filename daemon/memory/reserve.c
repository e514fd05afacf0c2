// A lease holds its buffers' copies, so that they are not evicted, and needs a block behind each.
//
// Two leases that each held part of what they need could fail where either would fit alone. So on a GPU, an
// account's leases that lack blocks stand in line, and only the first holds anything.
#include "daemon/memory/internal.h"

enum { PATIENCE_MILLISECONDS = 10000 }; // for other leases to end, once nothing else can be evicted

// A block that is being allocated. It becomes a spare, where its lease finds it.
struct order {
    struct errand errand;
    struct block *block;
    struct lease *lease; // NULL if that has ended
    struct error error;
};

static void hold(struct place *place, const struct lease *lease, int change) {
    int number = place->device->number;
    for (const struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++) {
        if (!claim->size)
            continue;
        struct copy *copy = &claim->buffer->copies[number];
        bool listed = number != HOST && copy->block;
        if (listed && !copy->holds)
            g_queue_unlink(&place->idle, &copy->link);
        copy->holds += change;
        if (listed && !copy->holds)
            g_queue_push_tail_link(&place->idle, &copy->link);
    }
}

static int reserve_on_host(struct memory *memory, struct lease *lease, struct error *error) {
    int status = 0;
    for (int i = 0; i < lease->claim_count && !status; i++)
        status = lease->claims[i].size ? buffer_ensure_host(lease->claims[i].buffer, error) : 0;
    if (status < 0 || !lease->scratch_size)
        return status;
    return block_take_host(memory, lease->account, lease->scratch_size, &lease->state.scratch, error);
}

struct need {
    struct account *account; // NULL if nothing is needed
    size_t size;
};

// Returns the first need that no spare meets. The scratch comes last, so a lease that has it has everything.
static struct need use_spares(struct place *place, struct lease *lease) {
    for (const struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++) {
        struct buffer *buffer = claim->buffer;
        if (!claim->size || buffer->copies[place->device->number].block)
            continue;
        struct block *block = block_reuse(place, buffer->account, NULL, buffer->size);
        if (!block)
            return (struct need){buffer->account, block_size(buffer->size)};
        buffer_attach(buffer, block);
    }
    if (lease->scratch_size &&
        !(lease->state.scratch = block_reuse(place, lease->account, NULL, lease->scratch_size)))
        return (struct need){lease->account, block_size(lease->scratch_size)};
    return (struct need){0};
}

// Refuses what could not fit even alone, before anything is evicted for it.
static int check_fits(const struct place *place, const struct lease *lease, struct error *error) {
    size_t own = lease->scratch_size ? block_size(lease->scratch_size) : 0, total = own;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++)
        if (claim->size && g_hash_table_add(seen, claim->buffer)) {
            total += block_size(claim->buffer->size);
            own += claim->buffer->account == lease->account ? block_size(claim->buffer->size) : 0;
        }
    if (own > lease->account->limit[RESOURCE_GPU])
        return error_set(error, PP_ELIMIT,
                         "a step needs %zu bytes of GPU memory, past the limit gpu_bytes = %zu", own,
                         lease->account->limit[RESOURCE_GPU]);
    if (total > place->device->memory_size)
        return error_set(error, PP_ENOMEM, "a step needs %zu bytes of GPU memory, and %s has %zu", total,
                         place->device->name, place->device->memory_size);
    return 0;
}

// Starts to free `wanted` bytes, of one account's or of anybody's. Returns a buffer that must arrive on the
// host before it can go, if there is one.
static struct buffer *evict(struct place *place, const struct account *account, size_t wanted) {
    int number = place->device->number;
    struct buffer *awaited = NULL;
    size_t freed = spares_dispose(place, account, wanted);
    for (GList *link = place->idle.head; link && freed < wanted;) {
        struct buffer *buffer = link->data;
        link = link->next;
        if (account && buffer->account != account)
            continue;
        int status = buffer->transfers.length ? LEASE_PENDING : buffer_rescue(buffer, number, NULL);
        if (status < 0)
            continue;
        freed += buffer->copies[number].block->size;
        if (status == LEASE_PENDING)
            awaited = buffer;
        else
            block_dispose(buffer_detach(buffer, number));
    }
    return awaited;
}

// Returns whether the lease now waits for something that may make room.
static bool make_room(struct place *place, struct lease *lease, const struct account *account,
                      size_t wanted) {
    struct memory *memory = place->memory;
    // An account's limit covers every GPU.
    for (int i = 0; i < (account ? memory->place_count - 1 : 1); i++) {
        struct place *other =
            &memory->places[1 + (place->device->number - 1 + i) % (memory->place_count - 1)];
        struct buffer *awaited = other->releasing ? NULL : evict(other, account, wanted);
        if (other->releasing || awaited)
            return lease_wait(lease, other->releasing ? &other->waiters : &awaited->waiters);
    }
    bool patient = uv_now(memory->loop) - lease->state.holding_since < PATIENCE_MILLISECONDS;
    return place->holders && patient && lease_wait(lease, &place->waiters);
}

static void allocate(struct errand *errand) {
    struct order *order = CONTAINER_OF(errand, struct order, errand);
    struct device *device = order->block->place->device;
    void *address = NULL;
    device->backend->allocate(device, order->block->size, &address, &order->error);
    order->block->address = address;
}

static void allocated(struct errand *errand) {
    g_autofree struct order *order = CONTAINER_OF(errand, struct order, errand);
    struct memory *memory = order->block->place->memory;
    struct lease *lease = order->lease;
    if (lease) {
        lease->state.order = NULL;
        lease->state.refusal = order->error;
        lease_wake(memory, lease);
    }
    if (order->error.code)
        block_dispose(order->block);
    else
        block_give_back(order->block);
    if (!lease)
        error_done(&order->error);
    memory->chores--;
    run_woken(memory);
}

static int obtain(struct place *place, struct lease *lease, struct need need, struct error *error) {
    SCOPED_ERROR refusal = lease->state.refusal;
    lease->state.refusal = (struct error){0};
    if (refusal.code == PP_ENOMEM && make_room(place, lease, NULL, need.size))
        return LEASE_PENDING;
    if (refusal.code)
        return error_set(error, refusal.code, "%s", refusal.message);
    size_t room = account_room(need.account, RESOURCE_GPU);
    if (need.size > room && make_room(place, lease, need.account, need.size - room))
        return LEASE_PENDING;
    struct block *block;
    int status = block_new(place, need.account, need.size, &block, error);
    if (status < 0)
        return status;
    struct order *order = lease->state.order = g_new(struct order, 1);
    *order = (struct order){.block = block, .lease = lease};
    place->memory->chores++;
    errand_start(&place->supply, &order->errand, allocate, allocated);
    return LEASE_PENDING;
}

static void join_line(struct place *place, struct lease *lease) {
    GQueue *line = g_hash_table_lookup(place->lines, lease->account);
    if (!line)
        g_hash_table_insert(place->lines, lease->account, line = g_new0(GQueue, 1));
    lease->state.line = line;
    lease->state.line_link.data = lease;
    g_queue_push_tail_link(line, &lease->state.line_link);
}

static void leave_line(struct memory *memory, struct lease *lease) {
    GQueue *line = g_steal_pointer(&lease->state.line);
    if (!line)
        return;
    bool first = g_queue_peek_head(line) == lease;
    g_queue_unlink(line, &lease->state.line_link);
    if (first && line->length)
        lease_wake(memory, g_queue_peek_head(line));
}

static int reserve_on_gpu(struct place *place, struct lease *lease, struct error *error) {
    struct need need = use_spares(place, lease);
    if (!need.account) {
        leave_line(place->memory, lease);
        return LEASE_READY;
    }
    if (!lease->state.line) {
        int status = check_fits(place, lease, error);
        if (status < 0)
            return status;
        join_line(place, lease);
    }
    if (g_queue_peek_head(lease->state.line) == lease)
        return obtain(place, lease, need, error);
    hold(place, lease, -1);
    lease->state.holding = false;
    return LEASE_PENDING;
}

int lease_reserve(struct place *place, struct lease *lease, struct error *error) {
    struct lease_state *state = &lease->state;
    if (state->reserved)
        return LEASE_READY;
    if (!state->holding) {
        hold(place, lease, 1);
        state->holding = true;
        state->holding_since = uv_now(place->memory->loop);
    }
    int status = place->device->number == HOST ? reserve_on_host(place->memory, lease, error)
                                               : reserve_on_gpu(place, lease, error);
    state->reserved = status == LEASE_READY;
    place->holders += state->reserved;
    return status;
}

void lease_unreserve(struct place *place, struct lease *lease) {
    struct lease_state *state = &lease->state;
    if (state->order)
        state->order->lease = NULL;
    leave_line(place->memory, lease);
    if (state->holding)
        hold(place, lease, -1);
    if (state->scratch) {
        state->scratch->zeros = false;
        block_give_back(state->scratch);
    }
    place->holders -= state->reserved;
    error_done(&state->refusal);
    wake_all(place->memory, &place->waiters, NULL);
}
