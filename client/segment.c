// The daemon's memfds, each mapped once however many arrays lie in it.
#include "client/client.h"
#include "proto/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

struct segment {
    struct handle handle;
    int64_t id;
    bool read_only;
    char *address;
    size_t size;
};

static void segment_done(struct handle *handle) {
    struct segment *segment = (struct segment *)handle;
    if (segment->address)
        munmap(segment->address, segment->size);
}

static const struct handle_class segment_class = {NULL, segment_done};

// The kernel uses huge pages only where the address is aligned to them. `size` is in whole pages.
static void *map_aligned(int descriptor, size_t size, int protection) {
    if (size < HUGE_PAGE)
        return mmap(NULL, size, protection, MAP_SHARED, descriptor, 0);
    char *space = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED)
        return space;
    size_t gap = -(uintptr_t)space % HUGE_PAGE;
    char *address = mmap(space + gap, size, protection, MAP_SHARED | MAP_FIXED, descriptor, 0);
    if (address == MAP_FAILED) {
        munmap(space, size + HUGE_PAGE);
        return address;
    }
    if (gap)
        munmap(space, gap);
    munmap(address + size, HUGE_PAGE - gap);
    return address;
}

static int segment_new(pp_client *client, int64_t array, const struct message *whereabouts,
                       struct segment **segment) {
    SCOPED_DESCRIPTOR descriptor = -1;
    int status = client_ask_descriptor(client, &(struct message){VERB_SEGMENT, .handle = array}, &descriptor);
    if (status < 0)
        return status;
    struct segment *made = handle_new(client, &segment_class, sizeof *made);
    if (!made)
        return PP_ENOMEM;
    size_t page = (size_t)getpagesize();
    made->id = whereabouts->segment;
    made->read_only = whereabouts->read_only;
    made->size = ((size_t)whereabouts->size + page - 1) / page * page;
    char *address =
        map_aligned(descriptor, made->size, PROT_READ | (whereabouts->read_only ? 0 : PROT_WRITE));
    if (address == MAP_FAILED) {
        const char *cause = strerror(errno);
        handle_unref(made);
        return FAIL(PP_ENOMEM, "cannot map an array's memory: %s", cause);
    }
    made->address = address;
    *segment = made;
    return 0;
}

static struct segment *take_if_right(pp_client *client, struct segment **cache,
                                     const struct message *whereabouts) {
    pthread_mutex_lock(&client->lock);
    struct segment *segment = *cache;
    bool right =
        segment && segment->id == whereabouts->segment && segment->read_only == whereabouts->read_only;
    segment = handle_ref(right ? segment : NULL);
    pthread_mutex_unlock(&client->lock);
    return segment;
}

static void remember(pp_client *client, struct segment **cache, struct segment *segment) {
    pthread_mutex_lock(&client->lock);
    struct segment *old = *cache;
    *cache = handle_ref(segment);
    pthread_mutex_unlock(&client->lock);
    handle_unref(old);
}

int segment_get(pp_client *client, int64_t array, size_t array_size, const struct message *whereabouts,
                struct segment **cache, struct segment **segment) {
    if ((*segment = take_if_right(client, cache, whereabouts)))
        return 0;
    if (!(*segment = take_if_right(client, &client->slab, whereabouts))) {
        int status = segment_new(client, array, whereabouts, segment);
        if (status < 0)
            return status;
        // Small arrays are cut from a slab one after another, so the next one is likely to lie here too.
        if (array_size < (*segment)->size / 4)
            remember(client, &client->slab, *segment);
    }
    remember(client, cache, *segment);
    return 0;
}

char *segment_address(const struct segment *segment) {
    return segment->address;
}
