// What a running step and the host tell each other. Both generated code and the daemon compile this file.
#ifndef SKELETON_LAUNCH_H
#define SKELETON_LAUNCH_H

enum {
    PRINT_WORDS = 1 << 18,
    BLOCK_THREADS = 256, // on a GPU, except for teams
    MOST_TEAM_THREADS = 512,
    BINS_A_PIECE = 1 << 14, // on the CPU, where array results are opened and closed
    GROUP_BLOCKS = 32,      // of a GPU scan, whose carries are worked out together
    LOCK_COUNT = 1024,
    WATCHED_SHIFT = 17,         // blocks with tiles this long, in powers of two, look at the stop flag first
    UNWATCHED_BLOCKS = 1 << 18, // later blocks of a GPU scan look at the stop flag before they start
    PARALLEL_BITS = 36,         // a parallel for has at most 2 to this power turns
};

// In the device's memory, one for each launch in flight. The counters start at zero, and a step that runs to
// its end without printing leaves them so. The flags are compared with the launch's serial, and need no
// clearing.
struct signals {
    unsigned stop;   // the host sets it to cancel, and a fault sets it too
    unsigned failed; // set by the first fault
    unsigned arrived;
    unsigned printed;
};

// In the host's memory.
struct report {
    unsigned finished;
    unsigned site; // of the first fault, counted from 1
    long long index, length;
    unsigned truncated; // not all that was printed found room
};

// A part of the scratch memory, with a share of `size` bytes for each of its users.
struct region {
    long long at, size;
};

// How a launch's work is cut up. Tiles are a power of two long, so that each is a subtree of the one tree.
struct geometry {
    long long tiles;
    long long workers; // that take tiles: CPU threads, GPU threads or GPU teams
    long long lag;     // tiles between the two passes of a GPU scan
    int shift;         // log2 of a tile's length
    int copies;        // of the array results in `bins`
    int private_bins;  // each CPU worker has a copy, or each GPU block has one on chip
    int on_chip;       // a team's shared arrays are in shared memory
    int by_rows;       // the last axis is long enough to give a warp one row at a time
    int signals;       // the last block to finish tells the host
    struct region posted, locks, sums, scans, bins, frames, stacks, shared;
};

// The start of every entry point's argument. Views and values follow it.
struct header {
    long long lo[3], extent[3], count;
    unsigned long long
        inverse[3]; // 2^64 / extent, rounded up, where that divides every position exactly; else 0
    struct geometry geometry;
    struct signals *signals;
    struct report *report;
    char *results, *scratch;
    unsigned long long *printed;
    void (*pause)(void);
    unsigned serial;
    int aligned; // the elements that indices own can be moved in packs
};

#endif
