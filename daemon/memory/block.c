#include "daemon/memory/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIN_MAPPED = 64 << 10, // smaller private blocks come from the heap
    MAX_SPARES = 512,
    MANY_SPARE_BYTES = 256 << 20,
    MAX_SPARE_SEGMENT = 1 << 30, // publishing one may have to clear it on the loop thread
    SPARE_MILLISECONDS = 5000,
};

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

// Few sizes, so that spares fit, with at most an eighth wasted.
size_t block_size(size_t wanted) {
    wanted = CLAMP(wanted, 1, SIZE_MAX >> 8);
    size_t eighth = ((size_t)1 << (g_bit_storage(wanted) - 1)) / 8;
    return round_up(wanted, CLAMP(eighth, ALIGNMENT, HUGE_PAGE));
}

static bool on_host(const struct place *place) {
    return place->device->number == HOST;
}

static enum resource resource_of(const struct place *place) {
    return on_host(place) ? RESOURCE_HOST : RESOURCE_GPU;
}

// The place whose device must let go of a block.
static struct place *keeper_of(const struct block *block) {
    return block->pinner ? &block->place->memory->places[block->pinner->number] : block->place;
}

static bool is_mapped(const struct block *block) {
    return block->descriptor >= 0 || block->size >= MIN_MAPPED;
}

int block_new(struct place *place, struct account *account, size_t size, struct block **block,
              struct error *error) {
    size_t room = account_room(account, resource_of(place));
    if (size > room && on_host(place))
        spares_dispose(place, account, size - room);
    int status = account_charge(account, resource_of(place), size, error);
    if (status < 0)
        return status;
    place->used += size;
    *block = g_new(struct block, 1);
    **block =
        (struct block){place, account, .size = size, .descriptor = -1, .zeros = true, .link.data = *block};
    return 0;
}

static void release(struct errand *errand) {
    struct block *block = CONTAINER_OF(errand, struct block, errand);
    struct device *device = block->place->device;
    if (block->pinner)
        block->pinner->backend->unpin(block->pinner, block->address);
    if (block->address && !on_host(block->place))
        device->backend->release(device, block->address);
    else if (block->address && is_mapped(block))
        munmap(block->address, block->size);
    else
        g_aligned_free(block->address);
    if (block->descriptor >= 0)
        close(block->descriptor);
}

// What a GPU holds stays charged until it has let go, which may take as long as its running steps.
static void forget(struct block *block) {
    if (block->pinner)
        account_refund(block->account, RESOURCE_PINNED, block->size);
    if (!on_host(block->place))
        account_refund(block->account, RESOURCE_GPU, block->size);
    g_free(block);
}

static void released(struct errand *errand) {
    struct block *block = CONTAINER_OF(errand, struct block, errand);
    struct place *place = block->place;
    forget(block);
    place->releasing--;
    place->memory->chores--;
    wake_all(place->memory, &place->waiters, NULL);
}

void block_dispose(struct block *block) {
    struct place *place = block->place;
    place->used -= block->size;
    if (on_host(place))
        account_refund(block->account, RESOURCE_HOST, block->size);
    if (block->descriptor >= 0)
        account_refund(block->account, RESOURCE_SEGMENTS, 1);
    if (!block->address || (on_host(place) && !block->pinner && block->size < HUGE_PAGE)) {
        release(&block->errand);
        forget(block);
        return;
    }
    place->releasing++;
    place->memory->chores++;
    errand_start(&keeper_of(block)->disposal, &block->errand, release, released);
}

static struct block *unlist(struct block *spare) {
    g_queue_unlink(&spare->place->spares, &spare->link);
    spare->place->spare_size -= spare->size;
    return spare;
}

static size_t dispose_smaller(struct place *place, const struct account *account, size_t bound,
                              size_t wanted) {
    size_t freed = 0;
    for (GList *link = place->spares.tail; link && freed < wanted;) {
        struct block *spare = link->data;
        link = link->prev;
        if ((!account || spare->account == account) && spare->size < bound) {
            freed += spare->size;
            block_dispose(unlist(spare));
        }
    }
    return freed;
}

size_t spares_dispose(struct place *place, const struct account *account, size_t wanted) {
    return dispose_smaller(place, account, SIZE_MAX, wanted);
}

void spares_forget_home(struct place *place, const struct slab *home) {
    for (GList *link = place->spares.head; link;) {
        struct block *spare = link->data;
        link = link->next;
        if (spare->home == home)
            block_dispose(unlist(spare));
    }
}

struct block *block_reuse(struct place *place, struct account *account, const struct slab *home,
                          size_t size) {
    size = block_size(size);
    size_t outgrown = 0;
    for (GList *link = place->spares.head; link; link = link->next) {
        struct block *spare = link->data;
        if (spare->account != account || spare->home != home)
            continue;
        if (spare->size >= size && spare->size - size <= MIN(size / 8, home ? HUGE_PAGE : SIZE_MAX))
            return unlist(spare);
        outgrown += spare->size < size ? spare->size : 0;
    }
    // A temporary that grows each turn would otherwise leave every earlier size behind.
    if (outgrown > MANY_SPARE_BYTES)
        dispose_smaller(place, account, size, size);
    return NULL;
}

// A GPU stands still while it lets go of memory, so for spares it is asked only when idle.
static void expire_spares(uv_timer_t *timer) {
    struct memory *memory = timer->data;
    bool some_left = false;
    for (struct place *place = memory->places; place < memory->places + memory->place_count; place++) {
        for (GList *link = place->spares.tail; link;) {
            struct block *spare = link->data;
            link = link->prev;
            if (uv_now(memory->loop) - spare->spare_since >= SPARE_MILLISECONDS &&
                (on_host(keeper_of(spare)) || !keeper_of(spare)->holders))
                block_dispose(unlist(spare));
        }
        some_left |= place->spares.length > 0;
    }
    if (!some_left)
        uv_timer_stop(timer);
}

void block_give_back(struct block *block) {
    struct place *place = block->place;
    struct memory *memory = place->memory;
    // Any client that has seen a segment may still have it mapped.
    if (block->descriptor >= 0 && (!block->home || block->size > MAX_SPARE_SEGMENT)) {
        block_dispose(block);
        return;
    }
    block->spare_since = uv_now(memory->loop);
    g_queue_push_head_link(&place->spares, &block->link);
    place->spare_size += block->size;
    if (place->spares.length > MAX_SPARES)
        spares_dispose(place, NULL, 1);
    if (!uv_is_active((uv_handle_t *)&memory->spare_timer))
        uv_timer_start(&memory->spare_timer, expire_spares, SPARE_MILLISECONDS, SPARE_MILLISECONDS / 2);
    wake_all(memory, &place->waiters, NULL);
}

// Maps the block's memfd, or anonymous memory, where huge pages can back it.
static char *map_aligned(const struct block *block) {
    size_t slack = block->size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *room = mmap(NULL, block->size + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t before = slack ? round_up((uintptr_t)room, slack) - (uintptr_t)room : 0;
    int sharing = block->descriptor >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    char *address =
        mmap(room + before, block->size, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, block->descriptor, 0);
    if (address == MAP_FAILED) {
        munmap(room, block->size + slack);
        return NULL;
    }
    if (slack) {
        munmap(room, before);
        munmap(address + block->size, slack - before);
        madvise(address, block->size, MADV_HUGEPAGE);
    }
    return address;
}

static int give_up(struct block *block, struct error *error) {
    int status = error_set(error, PP_ENOMEM, "cannot get %zu bytes of host memory: %s", block->size,
                           g_strerror(errno));
    block_dispose(block);
    return status;
}

int block_take_host(struct memory *memory, struct account *account, size_t size, struct block **block,
                    struct error *error) {
    struct block *taken = block_reuse(&memory->places[HOST], account, NULL, size);
    if (!taken) {
        int status = block_new(&memory->places[HOST], account, block_size(size), &taken, error);
        if (status < 0)
            return status;
        taken->huge = true;
        taken->address = is_mapped(taken) ? map_aligned(taken) : g_aligned_alloc0(1, taken->size, ALIGNMENT);
        if (!taken->address)
            return give_up(taken, error);
    }
    *block = taken;
    return 0;
}

int block_new_segment(struct memory *memory, struct account *account, size_t size, struct block **block,
                      struct error *error) {
    if (!account_room(account, RESOURCE_SEGMENTS))
        spares_dispose(&memory->places[HOST], account, SIZE_MAX);
    struct block *made;
    int status =
        block_new(&memory->places[HOST], account, round_up(block_size(size), getpagesize()), &made, error);
    if (status < 0)
        return status;
    if ((status = account_charge(account, RESOURCE_SEGMENTS, 1, error)) < 0) {
        block_dispose(made);
        return status;
    }
    made->segment = ++memory->segment_count;
    made->huge = made->size < HUGE_PAGE;
    made->descriptor = memfd_create("ppd-array", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (made->descriptor < 0)
        account_refund(account, RESOURCE_SEGMENTS, 1);
    // The mode keeps whoever is given a read-only descriptor from opening it again for writing.
    if (made->descriptor < 0 || fchmod(made->descriptor, 0600) < 0 ||
        ftruncate(made->descriptor, made->size) < 0 ||
        fcntl(made->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
        !(made->address = map_aligned(made)))
        return give_up(made, error);
    *block = made;
    return 0;
}
