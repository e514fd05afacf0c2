// Dependencies from who reads and writes which bytes. Jobs and mappings are ordered this way, and so are the
// tasks within a job. Adding an access takes logarithmic time, and constant time for each edge that it makes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The accesses to one piece of memory that a new one may have to follow. It starts as {0}.
struct ledger {
    struct access *readers, *writers; // interval trees
};

struct node {
    int waiting;                     // predecessors that have not retired
    bool refuses;                    // others are turned away instead of following it: see ledger_refuses
    void (*wake)(struct node *node); // a predecessor has retired; it must not change any node
    struct edge *predecessors, *successors, *last_successor;
    struct access *accesses;
};

struct edge {
    struct node *from, *to; // `from` is NULL once it has retired
    bool for_value;         // `to` needs a scalar that `from` hands to the host
    struct edge *next_predecessor, *next_successor;
};

// Its node's owner keeps it until the node retires.
struct access {
    size_t lo, hi;
    bool writes;
    struct node *node;
    struct ledger *ledger; // NULL once a later writer stands in for it
    struct access *next, *left, *right, *next_found;
    size_t reach; // the highest `hi` in its subtree
};

// A node gets all of its edges before the next node gets any.
void node_follow(struct node *node, struct node *earlier, bool for_value);
void node_access(struct node *node, struct ledger *ledger, struct access *access, size_t lo, size_t hi,
                 bool writes);

// Only once it waits for nothing, as its successors rely on it for what came before.
void node_retire(struct node *node);

// Frees its edges without a word to the others, for a whole graph that is thrown away.
void node_forget_predecessors(struct node *node);

// Whether such an access would have to follow a node that `refuses`.
bool ledger_refuses(const struct ledger *ledger, size_t lo, size_t hi, bool writes);
