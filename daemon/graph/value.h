// What a running graph's variables hold.
#pragma once

#include "daemon/graph/hazard.h"
#include "daemon/memory/memory.h"
#include "kernels/graph/operand.h"

#include <stdalign.h>

// A scalar. It is written once, by its producer, and lives on the host.
struct future {
    int references;
    bool settled;
    uint64_t needs;        // while its producer is in the window: the actions there that it waits for
    struct node *producer; // from then until it is settled
    alignas(16) char bytes[];
};

// Zeros, or a copy of `bytes`; either is settled.
struct future *future_new(size_t size, const void *bytes);
struct future *future_ref(struct future *future);
void future_unref(struct future *future);

// A job's use of a buffer.
struct storage {
    int references;
    // The variables and the operands in the window that refer to it. With none, nothing will read it again.
    int holders;
    struct buffer *buffer;
    struct ledger ledger; // of tasks
    bool shared;          // the job made it, and can hand it to the client
    bool fresh;           // the job made it, and has issued no write
    size_t size;          // of a temporary
    bool claimed;         // a task has taken memory for it
    size_t *counted;      // a total that includes its size for as long as it lasts
};

// Takes over a reference to the buffer. The caller is the first holder.
struct storage *storage_new(struct buffer *buffer);
void storage_unref(struct storage *storage);
void storage_claim(struct storage *storage, size_t *total); // `total` may be NULL

// A holder has a reference too.
struct array array_hold(const struct array *array);
void array_release(struct array *array);

// One variable.
struct cell {
    struct future *future;
    struct array array;
    size_t capacity; // bytes that `resize` has set aside for the array
};

void cell_clear(struct cell *cell);
