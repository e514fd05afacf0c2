#include "daemon/memory/internal.h"

#include <string.h>

// A segment that comes back keeps its pages, and stays pinned.
static int make_segment(struct buffer *buffer, struct error *error) {
    struct memory *memory = buffer->memory;
    struct block *segment =
        buffer->slab ? block_reuse(&memory->places[HOST], buffer->account, buffer->slab, buffer->size) : NULL;
    int status = segment ? 0 : block_new_segment(memory, buffer->account, buffer->size, &segment, error);
    if (status < 0)
        return status;
    segment->home = buffer->slab;
    buffer->secondhand = !segment->zeros;
    buffer_attach(buffer, segment);
    return 0;
}

static int make_shared(struct buffer *buffer, struct slab *slab, struct error *error) {
    buffer->slab = slab ? slab_ref(slab) : NULL;
    if (!slab || buffer->size > MAX_CELL)
        return make_segment(buffer, error);
    int status = slab_take(slab, buffer->size, &buffer->copies[HOST], error);
    buffer->in_cell = status == 0;
    extents_change(buffer->extents, 0, buffer->size, 0, ON(HOST));
    return status;
}

int buffer_new(struct memory *memory, struct account *account, size_t size, bool shared, struct slab *slab,
               struct buffer **buffer, struct error *error) {
    struct buffer *made = g_malloc0(sizeof *made + memory->place_count * sizeof(struct copy));
    *made = (struct buffer){memory, account, .size = size, .references = 1, .extents = extents_new(size)};
    int status = shared ? make_shared(made, slab, error) : 0;
    if (status < 0)
        buffer_unref(made);
    else
        *buffer = made;
    return status;
}

struct buffer *buffer_ref(struct buffer *buffer) {
    buffer->references++;
    return buffer;
}

void buffer_unref(struct buffer *buffer) {
    if (!buffer || --buffer->references)
        return;
    if (buffer->attachment)
        buffer->release(buffer->attachment);
    if (buffer->in_cell)
        slab_give_back(buffer->slab, buffer->size, &buffer->copies[HOST]);
    for (int number = buffer->in_cell ? HOST + 1 : HOST; number < buffer->memory->place_count; number++)
        if (buffer->copies[number].block)
            block_give_back(buffer_detach(buffer, number));
    slab_unref(buffer->slab);
    g_array_unref(buffer->extents);
    g_free(buffer);
}

// On a GPU, the lease that asks for the copy holds it already, so it is not idle.
void buffer_attach(struct buffer *buffer, struct block *block) {
    int number = block->place->device->number;
    struct copy *copy = &buffer->copies[number];
    copy->block = block;
    copy->address = block->address;
    copy->link.data = buffer;
    for (size_t at = 0; block->zeros && at < buffer->size;) {
        struct extent extent = extents_at(buffer->extents, at);
        if (!(extent.flags & WRITTEN))
            extents_change(buffer->extents, at, extent.end, 0, ON(number));
        at = extent.end;
    }
    block->zeros = false;
}

struct block *buffer_detach(struct buffer *buffer, int number) {
    struct copy *copy = &buffer->copies[number];
    if (number != HOST)
        g_queue_unlink(&copy->block->place->idle, &copy->link);
    extents_change(buffer->extents, 0, buffer->size, ON(number), 0);
    copy->address = NULL;
    return g_steal_pointer(&copy->block);
}

int buffer_ensure_host(struct buffer *buffer, struct error *error) {
    if (buffer->copies[HOST].block)
        return 0;
    struct block *block;
    int status = block_take_host(buffer->memory, buffer->account, buffer->size, &block, error);
    if (status == 0)
        buffer_attach(buffer, block);
    return status;
}

void buffer_begin_chore(struct buffer *buffer) {
    buffer_ref(buffer)->memory->chores++;
}

void buffer_end_chore(struct buffer *buffer, const struct error *failure) {
    struct memory *memory = buffer->memory;
    wake_all(memory, &buffer->waiters, failure);
    buffer_unref(buffer);
    memory->chores--;
    run_woken(memory);
}

int buffer_locate(struct buffer *buffer, struct whereabouts *whereabouts, struct error *error) {
    const struct copy *host = &buffer->copies[HOST];
    const struct block *block = host->block;
    if (!block || block->descriptor < 0)
        return error_set(error, PP_EINVAL, "the array is not in shared memory");
    *whereabouts =
        (struct whereabouts){block->descriptor, block->segment, block->size, host->address - block->address};
    return 0;
}

static int leave_cell(struct buffer *buffer, struct error *error) {
    struct copy *host = &buffer->copies[HOST];
    if (host->holds)
        return error_set(error, PP_EBUSY, "the array is mapped, or a job is using it");
    struct block *segment;
    int status = block_new_segment(buffer->memory, buffer->account, buffer->size, &segment, error);
    if (status < 0)
        return status;
    memcpy(segment->address, host->address, buffer->size);
    slab_give_back(buffer->slab, buffer->size, host);
    host->block = segment;
    host->address = segment->address;
    buffer->in_cell = false;
    return 0;
}

// Whoever is given a segment can read all of it.
static int clear_old_bytes(struct buffer *buffer, struct error *error) {
    const struct block *segment = buffer->copies[HOST].block;
    if (buffer->transfers.length)
        return error_set(error, PP_EBUSY, "a job is using the array");
    for (size_t at = 0; at < buffer->size;) {
        struct extent extent = extents_at(buffer->extents, at);
        if (!(extent.flags & ON(HOST)))
            memset(segment->address + at, 0, extent.end - at);
        at = extent.end;
    }
    memset(segment->address + buffer->size, 0, segment->size - buffer->size);
    buffer->secondhand = false;
    return 0;
}

int buffer_isolate(struct buffer *buffer, struct error *error) {
    int status = buffer->in_cell      ? leave_cell(buffer, error)
                 : buffer->secondhand ? clear_old_bytes(buffer, error)
                                      : 0;
    if (status == 0 && buffer->slab) {
        buffer->copies[HOST].block->home = NULL;
        g_clear_pointer(&buffer->slab, slab_unref);
    }
    return status;
}

bool buffer_is_fresh(const struct buffer *buffer, size_t offset, size_t size) {
    for (size_t at = offset; at < offset + size;) {
        struct extent extent = extents_at(buffer->extents, at);
        if (extent.flags & WRITTEN)
            return false;
        at = extent.end;
    }
    return true;
}

void **buffer_attachment(struct buffer *buffer, void (*release)(void *attachment)) {
    buffer->release = release;
    return &buffer->attachment;
}

size_t view_size(const struct view *view) {
    size_t size = view->type->size;
    for (int i = 0; i < view->rank; i++)
        size *= view->shape[i];
    return size;
}
