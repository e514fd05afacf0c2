// Limits that hold on every machine. Those that an operator may change are in the daemon's settings.
#pragma once

#include <stdint.h>

enum {
    MAX_RANK = 4,            // dimensions of an array
    MAX_AXES = 3,            // dimensions of a range
    MAX_LANES = 16,          // elements of a vector
    MAX_PARAMETERS = 64,     // of one kernel, function or graph
    MAX_NESTING = 256,       // of types, expressions, statements and calls
    MAX_TYPE_SIZE = 1 << 20, // bytes in one value
    MAX_PRINTED = 1 << 20,   // bytes that one job may print
};

// Bounds every length, every end of a range and a range's volume, so that sums of them cannot overflow.
#define MAX_EXTENT (INT64_C(1) << 48)
