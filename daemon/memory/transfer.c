// Bytes become current on a device by being zeroed there, uploaded from the host, or downloaded to it;
// between GPUs they take both trips. They count as current only when a transfer ends, and until then nothing
// else may move or write them, so a transfer needs no lease and outlives one that is ended early.
#include "daemon/log.h"
#include "daemon/memory/internal.h"

#include <string.h>

enum { MAX_TRANSFERS = 16 }; // of one buffer at a time

struct transfer {
    struct operation operation;
    struct buffer *buffer;
    struct device *device; // that runs it
    size_t lo, hi;
    size_t at;   // how far it has got
    char *stage; // if the host's copy is not pinned
    GList link;
};

static struct account unlimited = {.limit = {[RESOURCE_HOST] = SIZE_MAX, [RESOURCE_PINNED] = SIZE_MAX}};

// If it cannot be pinned, the driver copies through a buffer of its own: slower, but right.
void staging_open(struct memory *memory) {
    struct device *gpu = memory->places[HOST + 1].device;
    SCOPED_ERROR error = {0};
    if (block_take_host(memory, &unlimited, STAGE_COUNT * STAGE_SIZE, &memory->staging, &error) < 0)
        g_error("%s", error.message);
    memory->free_stages = (1U << STAGE_COUNT) - 1;
    if (gpu->backend->pin(gpu, memory->staging->address, memory->staging->size, &error) < 0) {
        log_line(LOG_WARNING, "transfers to and from GPUs will be slow: %s", error.message);
        return;
    }
    memory->staging->pinner = gpu;
    account_charge(&unlimited, RESOURCE_PINNED, memory->staging->size, NULL);
}

// Returns true if the operation has finished already.
static bool submit_next(struct transfer *transfer) {
    struct operation *operation = &transfer->operation;
    struct device *device = transfer->device;
    const struct copy *copies = transfer->buffer->copies;
    size_t size = MIN(transfer->hi - transfer->at, transfer->stage ? STAGE_SIZE : SIZE_MAX);
    char *there = copies[device->number].address + transfer->at;
    operation->move.size = size;
    operation->move.to = there;
    operation->estimate =
        size / (operation->kind == OPERATION_ZERO ? device->bandwidth : device->link_bandwidth);
    if (operation->kind != OPERATION_ZERO) {
        char *host = copies[HOST].address + transfer->at, *here = transfer->stage ? transfer->stage : host;
        bool up = operation->kind == OPERATION_UPLOAD;
        if (up && transfer->stage)
            memcpy(transfer->stage, host, size);
        operation->move.to = up ? there : here;
        operation->move.from = up ? here : there;
    }
    return device->backend->submit(device, operation);
}

// Takes note of a finished operation, and returns whether the transfer needs another.
static bool took_step(struct transfer *transfer) {
    const struct operation *operation = &transfer->operation;
    struct buffer *buffer = transfer->buffer;
    if (operation->error.code)
        return false;
    bool down = operation->kind == OPERATION_DOWNLOAD;
    if (down && transfer->stage)
        memcpy(buffer->copies[HOST].address + transfer->at, transfer->stage, operation->move.size);
    transfer->at += operation->move.size;
    if (transfer->at < transfer->hi)
        return true;
    extents_change(buffer->extents, transfer->lo, transfer->hi, 0,
                   ON(down ? HOST : transfer->device->number));
    return false;
}

// Returns true once the transfer has ended.
static bool drive(struct transfer *transfer) {
    while (submit_next(transfer))
        if (!took_step(transfer))
            return true;
    return false;
}

static void transfer_free(struct transfer *transfer) {
    struct memory *memory = transfer->buffer->memory;
    if (transfer->stage)
        memory->free_stages |= 1U << (transfer->stage - memory->staging->address) / STAGE_SIZE;
    error_done(&transfer->operation.error);
    g_free(transfer);
}

static bool take_stage(struct memory *memory, struct transfer *transfer) {
    if (!memory->free_stages)
        return false;
    transfer->stage = memory->staging->address + (size_t)__builtin_ctz(memory->free_stages) * STAGE_SIZE;
    memory->free_stages &= memory->free_stages - 1;
    return true;
}

static void end_transfer(struct transfer *transfer) {
    struct buffer *buffer = transfer->buffer;
    SCOPED_ERROR failure = transfer->operation.error;
    transfer->operation.error = (struct error){0};
    g_queue_unlink(&buffer->transfers, &transfer->link);
    transfer_free(transfer);
    buffer_end_chore(buffer, failure.code ? &failure : NULL);
}

static void operation_done(struct operation *operation) {
    struct transfer *transfer = CONTAINER_OF(operation, struct transfer, operation);
    struct memory *memory = transfer->buffer->memory;
    if (took_step(transfer) && !drive(transfer))
        return;
    end_transfer(transfer);
    while (memory->unstaged.length && take_stage(memory, g_queue_peek_head(&memory->unstaged)))
        if (drive(transfer = g_queue_pop_head(&memory->unstaged)))
            end_transfer(transfer);
}

static int start_transfer(struct buffer *buffer, enum operation_kind kind, int number, size_t lo, size_t hi,
                          struct error *error) {
    struct memory *memory = buffer->memory;
    struct device *device = memory->places[number].device;
    bool travels = kind != OPERATION_ZERO;
    if (travels && buffer_want_pinned(buffer, device, hi - lo) == LEASE_PENDING)
        return LEASE_PENDING;
    buffer->traveled += travels ? hi - lo : 0;
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){
        {.kind = kind, .done = operation_done}, buffer, device, lo, hi, .at = lo, .link.data = transfer};
    if (travels && !buffer->copies[HOST].block->pinner &&
        (memory->unstaged.length || !take_stage(memory, transfer))) {
        g_queue_push_tail(&memory->unstaged, transfer);
    } else if (drive(transfer)) {
        const struct error *failure = &transfer->operation.error;
        int status = failure->code ? error_set(error, failure->code, "%s", failure->message) : LEASE_READY;
        transfer_free(transfer);
        return status;
    }
    g_queue_push_tail_link(&buffer->transfers, &transfer->link);
    buffer_begin_chore(buffer);
    return LEASE_PENDING;
}

bool buffer_in_transit(const struct buffer *buffer, size_t lo, size_t hi) {
    for (const GList *link = buffer->transfers.head; link; link = link->next) {
        const struct transfer *transfer = link->data;
        if (transfer->lo < hi && lo < transfer->hi)
            return true;
    }
    return false;
}

static int download(struct buffer *buffer, uint32_t flags, size_t lo, size_t hi, struct error *error) {
    const struct device *holder = NULL;
    for (int number = HOST + 1; number < buffer->memory->place_count; number++)
        if (flags & ON(number) && (!holder || holder->lost.code))
            holder = buffer->memory->places[number].device;
    if (!holder || holder->lost.code)
        return error_set(error, PP_EDEVICE, "the array's contents were lost with the GPU that held them");
    int status = buffer_ensure_host(buffer, error);
    return status < 0 ? status : start_transfer(buffer, OPERATION_DOWNLOAD, holder->number, lo, hi, error);
}

// For bytes that have the same flags, and are not current on the device.
static int fetch_extent(struct buffer *buffer, int number, uint32_t flags, size_t lo, size_t hi,
                        struct error *error) {
    if (buffer->transfers.length >= MAX_TRANSFERS || buffer_in_transit(buffer, lo, hi))
        return LEASE_PENDING;
    if (!(flags & WRITTEN))
        return start_transfer(buffer, OPERATION_ZERO, number, lo, hi, error);
    int status = flags & ON(HOST) ? LEASE_READY : download(buffer, flags, lo, hi, error);
    if (status != LEASE_READY || number == HOST)
        return status;
    return start_transfer(buffer, OPERATION_UPLOAD, number, lo, hi, error);
}

// Fetches the extents for which `(flags & mask) == missing`.
static int fetch_matching(struct buffer *buffer, int number, size_t lo, size_t hi, uint32_t mask,
                          uint32_t missing, struct error *error) {
    int outcome = LEASE_READY;
    for (size_t at = lo, end; at < hi; at = end) {
        struct extent extent = extents_at(buffer->extents, at);
        end = MIN(extent.end, hi);
        if ((extent.flags & mask) != missing)
            continue;
        int status = fetch_extent(buffer, number, extent.flags, at, end, error);
        if (status < 0 || (status == LEASE_PENDING && buffer->transfers.length >= MAX_TRANSFERS))
            return status;
        outcome = MAX(outcome, status);
    }
    return outcome;
}

int buffer_fetch(struct buffer *buffer, int number, size_t lo, size_t hi, struct error *error) {
    return fetch_matching(buffer, number, lo, hi, ON(number), 0, error);
}

int buffer_zero_fresh(struct buffer *buffer, size_t lo, size_t hi, struct error *error) {
    return fetch_matching(buffer, HOST, lo, hi, WRITTEN | ON(HOST), 0, error);
}

int buffer_rescue(struct buffer *buffer, int number, struct error *error) {
    return fetch_matching(buffer, HOST, 0, buffer->size, UINT32_MAX, WRITTEN | ON(number), error);
}

size_t claims_missing(const struct claim *claims, int count, const struct device *device) {
    size_t missing = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++)
        for (size_t at = claim->offset, hi = at + claim->size, end; claim->use & USE_READ && at < hi;
             at = end) {
            struct extent extent = extents_at(claim->buffer->extents, at);
            end = MIN(extent.end, hi);
            if (extent.flags & WRITTEN && !(extent.flags & ON(device->number)))
                missing += (end - at) * (extent.flags & ON(HOST) || device->number == HOST ? 1 : 2);
        }
    return missing;
}
