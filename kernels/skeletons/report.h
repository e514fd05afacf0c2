// What a running step and the host tell each other. Both generated code and the daemon compile this file.
#ifndef SKELETON_REPORT_H
#define SKELETON_REPORT_H

enum { PRINT_WORDS = 1 << 18 };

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

// How a launch's work is cut up.
struct geometry {
    long long tiles, lag;
    int shift, copies;
    long long totals_at, tallies_at, frames_at, frame_size, bins_at, shared_at, shared_size;
};

#endif
