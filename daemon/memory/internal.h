// What the files of daemon/memory share.
//
//   lease.c     takes a lease through its stages: reserve, fetch, ready
//   reserve.c   finds a lease its blocks, by allocating and evicting
//   transfer.c  makes bytes current on a device;  groom.c  huge pages and pinning
//   buffer.c    buffers and their copies;  slab.c  small shared buffers
//   block.c     allocations, their charges, and the spares that are kept for the next job
#pragma once

#include "daemon/errand.h"
#include "daemon/memory/extents.h"
#include "daemon/memory/memory.h"

enum {
    HOST = 0, // the CPU's number
    ALIGNMENT = 256,
    HUGE_PAGE = 2 << 20,
    MAX_CELL = 128 << 10, // the largest buffer in a slab
    STAGE_SIZE = 512 << 10,
    STAGE_COUNT = 16,
};

// One device's memory.
struct place {
    struct memory *memory;
    struct device *device;
    size_t used;   // in all blocks
    GQueue spares; // blocks, newest first
    size_t spare_size;
    struct errands supply, disposal; // a GPU's may wait for its running steps
    int releasing;                   // blocks on their way back

    // GPUs only.
    GQueue idle; // copies that no lease holds, the one used longest ago first
    int holders; // leases that have all of their blocks, and so will end
    GHashTable
        *lines;     // by account, a GQueue of the leases that lack blocks; only the first one looks for them
    GQueue waiters; // leases that wait for memory to come free
};

struct memory {
    uv_loop_t *loop;
    struct place places[MAX_DEVICES];
    int place_count;
    int chores; // errands and transfers in progress
    uint64_t segment_count;
    uv_timer_t spare_timer;

    GQueue woken; // leases that may be able to go on
    uv_idle_t waker;

    // Pinned memory, which the bytes of buffers that are not pinned pass through.
    struct block *staging;
    unsigned free_stages; // a bit for each
    GQueue unstaged;      // transfers that wait for one
};

// One allocation on one device. Only its account's bytes have ever been in it.
struct block {
    struct place *place;
    struct account *account;
    char *address;
    size_t size;
    int descriptor;          // of a segment; else -1
    uint64_t segment;        // its id
    const struct slab *home; // a segment that only this connection has seen, and may have again
    bool zeros;              // nobody has used it yet
    bool huge;               // it has what huge pages it can get
    bool unpinnable;
    struct device *pinner;
    uint64_t spare_since;
    GList link;
    struct errand errand;
};

struct copy {
    struct block *block; // NULL while there is no copy
    char *address;
    int holds;
    GList link; // its data is the buffer
};

// An extent's flags are the devices that hold its current bytes, and WRITTEN unless those are the first
// zeros.
#define ON(number) (UINT32_C(1) << (number))
#define WRITTEN (UINT32_C(1) << 31)

struct buffer {
    struct memory *memory;
    struct account *account;
    struct slab *slab; // of the only connection that has seen the host's copy, if there is one
    bool in_cell;      // the copy is cut from that slab, and is not a segment of its own
    bool secondhand;   // where it is not current, the copy may hold that connection's old bytes
    size_t size;
    int references;
    GArray *extents;
    GQueue transfers;
    bool grooming; // the host's copy is being given huge pages, or pinned
    size_t traveled;
    GQueue waiters; // leases that wait for a transfer or for grooming
    void *attachment;
    void (*release)(void *attachment);
    struct copy copies[]; // by device
};

// block.c

size_t block_size(size_t wanted); // what is allocated, and charged

// A spare block of the account's that suits `size`, or NULL. With a `home`, it is a segment.
struct block *block_reuse(struct place *place, struct account *account, const struct slab *home, size_t size);

// Private host memory, spare or new; and a new sealed memfd.
int block_take_host(struct memory *memory, struct account *account, size_t size, struct block **block,
                    struct error *error);
int block_new_segment(struct memory *memory, struct account *account, size_t size, struct block **block,
                      struct error *error);

// Charges for a block, which has no address yet.
int block_new(struct place *place, struct account *account, size_t size, struct block **block,
              struct error *error);

void block_give_back(struct block *block); // it may stay as a spare
void block_dispose(struct block *block);

// Disposes of spares, oldest first, until `wanted` bytes are on their way back, and returns how many are.
// A NULL account is anybody's.
size_t spares_dispose(struct place *place, const struct account *account, size_t wanted);

void spares_forget_home(struct place *place, const struct slab *home);

// slab.c

struct slab *slab_ref(struct slab *slab);
int slab_take(struct slab *slab, size_t size, struct copy *copy,
              struct error *error); // zeros
void slab_give_back(struct slab *slab, size_t size, const struct copy *copy);

// buffer.c

void buffer_attach(struct buffer *buffer, struct block *block); // as its copy on the block's device
struct block *buffer_detach(struct buffer *buffer, int number);
int buffer_ensure_host(struct buffer *buffer, struct error *error);

// A transfer or a grooming keeps its buffer alive, and wakes the buffer's waiters when it ends.
void buffer_begin_chore(struct buffer *buffer);
void buffer_end_chore(struct buffer *buffer, const struct error *failure);

// transfer.c. Those that return int give LEASE_READY, an error, or LEASE_PENDING: the buffer's waiters are
// then woken when it is worth asking again.

void staging_open(struct memory *memory);
bool buffer_in_transit(const struct buffer *buffer, size_t lo, size_t hi);
int buffer_fetch(struct buffer *buffer, int number, size_t lo, size_t hi, struct error *error);
int buffer_zero_fresh(struct buffer *buffer, size_t lo, size_t hi, struct error *error); // on the host
int buffer_rescue(struct buffer *buffer, int number, struct error *error); // fetches what only that GPU has

// groom.c. Each is asked before `size` bytes are used on the host, or travel, and answers in the same way.

int buffer_want_huge(struct buffer *buffer, size_t size);
int buffer_want_pinned(struct buffer *buffer, struct device *gpu, size_t size);

// reserve.c

int lease_reserve(struct place *place, struct lease *lease,
                  struct error *error); // ready, pending or an error
void lease_unreserve(struct place *place, struct lease *lease);

// lease.c

int lease_wait(struct lease *lease, GQueue *waiters); // returns LEASE_PENDING
void lease_wake(struct memory *memory, struct lease *lease);
void wake_all(struct memory *memory, GQueue *waiters, const struct error *failure); // `failure` may be NULL
void run_woken(struct memory *memory); // at once; else they run at the loop's next turn
