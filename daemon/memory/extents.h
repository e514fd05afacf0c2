// A set of flags for every byte of a range, kept as runs of equal bytes.
#pragma once

#include <glib.h>
#include <stdint.h>

// It starts where the one before it ends. Neighbours differ.
struct extent {
    size_t end;
    uint32_t flags;
};

GArray *extents_new(size_t size); // with no flags set

// The run that holds the byte at `offset`.
struct extent extents_at(const GArray *extents, size_t offset);

// Clears, then sets, flags of the bytes from `lo` up to `hi`.
void extents_change(GArray *extents, size_t lo, size_t hi, uint32_t clear, uint32_t set);
