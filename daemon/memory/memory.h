// Buffers, and which device holds the current bytes of each part of one. All on the loop thread.
// Who may touch which bytes when is the scheduler's business: leases that conflict are never held on two
// devices.
#pragma once

#include "daemon/backend.h"
#include "daemon/memory/account.h"

struct memory;
struct buffer;
struct slab; // shared memory that the small buffers of one connection are cut from

struct memory *memory_new(uv_loop_t *loop, const struct devices *devices);
void memory_free(struct memory *memory); // once every buffer and slab has gone, and from outside uv_run
size_t memory_used(const struct memory *memory, const struct device *device); // less what is kept for reuse

// Gives back the freed memory that is kept for an account's next job.
void memory_trim(struct memory *memory, struct account *account);

struct slab *slab_new(struct memory *memory, struct account *account);
void slab_unref(struct slab *slab);

// A buffer of zeros that takes no memory anywhere until it is leased there. One that is `shared` has its host
// copy in a sealed memfd, and is charged to the account now; with a `slab`, a small one shares that memfd,
// and a large one may get the memfd of an earlier one.
int buffer_new(struct memory *memory, struct account *account, size_t size, bool shared, struct slab *slab,
               struct buffer **buffer, struct error *error);
struct buffer *buffer_ref(struct buffer *buffer);
void buffer_unref(struct buffer *buffer);

// Where a client finds a shared buffer. `segment` identifies the memfd, which stays the buffer's.
struct whereabouts {
    int descriptor;
    uint64_t segment;
    size_t segment_size, offset;
};
int buffer_locate(struct buffer *buffer, struct whereabouts *whereabouts, struct error *error);

// Gives a buffer a memfd that holds nothing else and is never used again, so that others can be given it. A
// small one moves, and fails with PP_EBUSY while it is leased on the host; a large one may while it is in
// transit.
int buffer_isolate(struct buffer *buffer, struct error *error);

// Whether nothing has written these bytes yet.
bool buffer_is_fresh(const struct buffer *buffer, size_t offset, size_t size);

// A place for the scheduler's record of the buffer; `release` is called on it when the buffer goes.
void **buffer_attachment(struct buffer *buffer, void (*release)(void *attachment));

// An array, or some rows of one. It holds no reference, and does not own its type.
struct view {
    struct buffer *buffer;
    size_t offset;
    const struct type *type;
    int rank;
    int64_t shape[MAX_RANK];
};

size_t view_size(const struct view *view);

enum use { USE_READ = 1, USE_OVERWRITE = 2, USE_UPDATE = USE_READ | USE_OVERWRITE };

struct claim {
    struct buffer *buffer;
    size_t offset, size;
    enum use use;
    void *address; // of `offset` on the lease's device, once it is ready
};

// All that one operation or mapping needs on one device, reserved together and safe from eviction until it
// ends. Once it is ready, the bytes that it writes count as current on that device and nowhere else.
struct lease {
    struct device *device;
    struct account *account;
    struct claim *claims;
    int claim_count;
    size_t scratch_size;
    void *scratch;                                                 // holds nothing of another user's
    size_t moved;                                                  // bytes that were transferred for it
    void (*ready)(struct lease *lease, const struct error *error); // `error` is NULL on success
    bool for_client; // a mapping: bytes that nothing has written show as zeros, even to USE_OVERWRITE

    struct lease_state {
        bool holding, reserved;
        struct block *scratch;
        struct order *order; // an allocation on its way
        GQueue *line, *waiters;
        GList line_link, wait_link;
        struct error failure, refusal; // of what it waited for; of the GPU's last allocation
        uint64_t holding_since;
    } state; // private to daemon/memory
};

enum { LEASE_READY, LEASE_PENDING };

// Returns LEASE_READY, LEASE_PENDING (`ready` is then called once, later), or an error. A lease that failed
// holds nothing. When a GPU is full, idle buffers are evicted; PP_ENOMEM or PP_ELIMIT means that even that
// was not enough. With no `ready`, a lease on the CPU of a fresh shared buffer never waits.
int lease_begin(struct memory *memory, struct lease *lease, struct error *error);
void lease_end(struct memory *memory, struct lease *lease); // ready or pending

// The bytes that would have to cross to or from a GPU for these claims to be current on `device`.
size_t claims_missing(const struct claim *claims, int count, const struct device *device);
