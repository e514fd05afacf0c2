// The skeletons run all of a kernel's scans at once, so a scan that feeds a later one needs a launch of its
// own.
#pragma once

#include "kernels/ir/ir.h"

// Both halves take some of the kernel's parameters, then an array that carries the running values from the
// first to the second and has the range's shape, then the start of the range on each axis.
struct half {
    struct function *kernel;
    int sources[MAX_PARAMETERS]; // for each parameter that is kept, its place after the original's indices
    int kept;
};

// Whether a running value is used before the last scan call.
bool scans_chain(const struct function *kernel);

// The first half runs the first scan, and the second does all else. The kernel needs room for the new
// parameters.
void split_first_scan(struct arena *arena, const struct function *kernel, struct half halves[2]);
