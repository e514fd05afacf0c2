#include "daemon/memory/extents.h"

#include <stdbool.h>

#define EXTENT(extents, i) g_array_index(extents, struct extent, i)

GArray *extents_new(size_t size) {
    GArray *extents = g_array_sized_new(false, false, sizeof(struct extent), 1);
    return g_array_append_vals(extents, &(struct extent){.end = size}, 1);
}

static unsigned find(const GArray *extents, size_t offset) {
    unsigned lo = 0, hi = extents->len - 1;
    while (lo < hi) {
        unsigned middle = (lo + hi) / 2;
        if (EXTENT(extents, middle).end > offset)
            hi = middle;
        else
            lo = middle + 1;
    }
    return lo;
}

struct extent extents_at(const GArray *extents, size_t offset) {
    return EXTENT(extents, find(extents, offset));
}

// Makes a run end at `end`, which is not 0, and returns its index.
static unsigned cut(GArray *extents, size_t end) {
    unsigned i = find(extents, end - 1);
    if (EXTENT(extents, i).end != end)
        g_array_insert_vals(extents, i, &(struct extent){end, EXTENT(extents, i).flags}, 1);
    return i;
}

static void merge(GArray *extents, unsigned first, unsigned last) {
    unsigned kept = first;
    for (unsigned i = first + 1; i <= last; i++) {
        kept += EXTENT(extents, i).flags != EXTENT(extents, kept).flags;
        EXTENT(extents, kept) = EXTENT(extents, i);
    }
    if (kept < last)
        g_array_remove_range(extents, kept + 1, last - kept);
}

void extents_change(GArray *extents, size_t lo, size_t hi, uint32_t clear, uint32_t set) {
    struct extent at = extents_at(extents, lo);
    if (lo == hi || (at.end >= hi && ((at.flags & ~clear) | set) == at.flags))
        return;
    unsigned first = lo ? cut(extents, lo) + 1 : 0, last = cut(extents, hi);
    for (unsigned i = first; i <= last; i++)
        EXTENT(extents, i).flags = (EXTENT(extents, i).flags & ~clear) | set;
    merge(extents, first ? first - 1 : 0, MIN(last + 1, extents->len - 1));
}
