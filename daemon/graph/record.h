// What the scheduler knows about a buffer, from one job to the next.
#pragma once

#include "daemon/graph/hazard.h"
#include "daemon/memory/memory.h"

struct record {
    struct ledger ledger; // of jobs and mappings
    GArray *taints;
    double regret; // seconds that would have been saved so far, had it been on a GPU
};

struct record *record_of(struct buffer *buffer);

// Marks bytes that a failed job would have written, unless they are marked already.
void taint_add(struct record *record, size_t lo, size_t hi, const struct error *cause);

// Fails with the first cause if the claim reads marked bytes. Clears the mark from those that it overwrites.
int taint_settle(const struct claim *claim, struct error *error);
