// Puts a draft's launches in an order that honours both their explicit edges and their data.
#pragma once

#include "kernels/ir/ir.h"

struct explicit_edge {
    int before, after;
};

// Reorders `launches`, as little as it can; `edges` count from their first order. Refuses a cycle, naming its
// nodes. The launches' variables have ids below `variable_count`, and their slices are constant.
int order_launches(struct stmt **launches, int count, const struct explicit_edge *edges, int edge_count,
                   int variable_count, struct error *error);
