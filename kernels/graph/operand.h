// A launch whose arrays and range are known, and the bytes that it touches.
#pragma once

#include "kernels/step.h"

// The daemon's: the memory behind arrays, and a scalar that may not be known yet.
struct storage;
struct future;

struct array {
    struct storage *storage;
    size_t offset;
    const struct type *type;
    int rank;
    int64_t shape[MAX_RANK];
};

size_t array_size(const struct array *array);
bool same_shape(const struct array *a, const struct array *b);
bool same_array(const struct array *a, const struct array *b);
bool arrays_overlap(const struct array *a, const struct array *b);

// Bytes lo to hi of a storage.
struct touch {
    size_t lo, hi;
    bool reads, writes;
    bool whole; // if it writes, then all of them
};

// An array, a value (`input`), a result (`output`), or a value that is handed back (both).
struct operand {
    struct array array;
    struct future *input, *output;
    struct touch touch;
    bool own;   // see struct slot
    bool fresh; // it is all zeros, because nothing has written its storage
};

struct issue {
    const struct function *kernel; // NULL for all that is not compiled, which is never fused
    struct range range;
    uint64_t origin;          // the same for each turn of a loop, and for nothing else but by chance
    struct operand *operands; // for the parameters after the indices
    int count;
    uint64_t needs; // earlier issues in its window whose results it waits for, a bit for each
};

int64_t range_volume(const struct range *range);

static inline bool is_touched(const struct touch *touch) {
    return (touch->reads || touch->writes) && touch->lo < touch->hi;
}

static inline bool operands_overlap(const struct operand *a, const struct operand *b) {
    return a->array.storage == b->array.storage && a->touch.lo < b->touch.hi && b->touch.lo < a->touch.hi &&
           is_touched(&a->touch) && is_touched(&b->touch);
}

// All of its array.
void operand_touch(struct operand *operand, bool reads, bool writes);

// Sets each operand's `touch` and `own`. Returns the const operands, a bit for each, that would not show the
// values from before the launch: replace those with copies, and ask again.
uint64_t issue_survey(struct issue *issue);
