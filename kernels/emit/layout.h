// What the host must know about emitted code to launch it.
#pragma once

#include "kernels/step.h"

#define ENTRIES(X)            \
    X(OPEN_BINS, "open_bins") \
    X(REHEARSE, "rehearse")   \
    X(LINK, "link")           \
    X(RUN, "run")             \
    X(TOTAL, "total")         \
    X(CLOSE_BINS, "close_bins")

// In the order of their passes.
#define ENTRY_ID(id, name) ENTRY_##id,
enum entry { ENTRIES(ENTRY_ID) ENTRY_COUNT };
#undef ENTRY_ID

enum passing {
    PASS_NOTHING, // a result of rank 0
    PASS_VIEW,    // an address and a shape
    PASS_BINS,    // a view, then the region of its states
    PASS_VALUE,
    PASS_LARGE_VALUE, // the address of a copy
};

struct slot_layout {
    enum passing passing;
    int rank;
    size_t size;       // of a value, an element or a result
    size_t state_size; // of an array result's element, while it is joined
    size_t at;         // in the packed argument
    size_t value_at;   // of a large value, among the values
    size_t result_at;
    bool has_result;
    size_t pack_size; // on a GPU, the alignment that own elements need to move in packs
};

// A team's shared array is passed as its offset and its shape.
struct shared_layout {
    int variable;
    size_t at;
};

// A place in the source that can fail or print.
struct site {
    const char *where;   // "file:line:column: kernel name"
    const char *subject; // what was indexed, or NULL
    const char *text;    // any other fault's cause, or a format
    int words;           // that a format takes
};

// How a loop's indices are grouped.
struct shape {
    int lanes, rows; // GPU: neighbours in a thread, and rows in a warp's tile
    int leaf;        // CPU
};

struct layout {
    struct arena arena;
    int entries[ENTRY_COUNT]; // its place in code->entries, or -1
    struct slot_layout slots[MAX_SLOTS];
    GArray *shared, *sites;
    size_t packed_size, values_size, results_size;
    size_t frame_size;          // for each thread
    size_t exchange_size;       // of static shared memory, for each block
    size_t sum_size, scan_size; // 0 for a tuple with no fields
    size_t index_size;          // bytes of memory that one index moves, roughly
    double cost;                // of one index
    struct shape shape;
    int axes;    // 1 where a range of more is run as a flat one
    bool serial; // see skeletons/README.md
    bool team, bounded, locks;
    bool float_bins; // an array result is a float sum
};

static inline size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static inline int64_t divide_up(int64_t count, int64_t unit) {
    return (count + unit - 1) / unit;
}

// The memory behind L(stacks) in skeletons/serial_loop.h, with one more state for a carry.
static inline size_t stacks_size(size_t sum_size, size_t scan_size, int depth) {
    return round_up(MAX(sum_size, 1) * depth, 16) + round_up(MAX(scan_size, 1) * (depth + 2), 16);
}

static inline int64_t range_count(const struct range *range) {
    int64_t count = 1;
    for (int axis = 0; axis < MAX_AXES; axis++)
        if (__builtin_mul_overflow(count, range->hi[axis] - range->lo[axis], &count))
            return 0; // the volume is bounded, so a later axis is empty
    return count;
}

static inline int64_t bin_count(const struct slot_layout *slot, const struct binding *binding) {
    uint64_t count = 1;
    for (int d = 0; d < slot->rank; d++)
        count *= (uint64_t)binding->shape[d];
    return (int64_t)count;
}
