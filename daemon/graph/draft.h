// A graph that is built node by node. It ends up as the IR that the same graph has in the language.
//
// Nodes are counted from 0. Those that share data run in the order in which they were added.
#pragma once

#include "daemon/graph/job.h"

enum { MAX_NODES = 1 << 20 }; // and as many variables, and as many explicit edges

struct draft;

int draft_new(struct program *standard, const char *name, struct draft **draft, struct error *error);
void draft_free(struct draft *draft);
size_t draft_size(const struct draft *draft); // in bytes

// Only `name`, `type`, `rank`, `constant` and `out` count, and all is copied. A temporary array has the given
// shape, or that of the array `model`.
int draft_parameter(struct draft *draft, const struct variable *parameter, struct error *error);
int draft_temporary(struct draft *draft, const struct variable *temporary, const int64_t *shape,
                    const char *model, struct error *error);

// One of the draft's variables as an argument, or rows lo to hi of it.
struct link {
    const char *variable; // NULL if the argument is a constant
    bool sliced;
    int64_t lo, hi;
};

// Of `launch`, only the program, entry, arguments and range count. There is a link for each argument.
int draft_add(struct draft *draft, const struct job_request *launch, const struct link *links,
              struct error *error);
int draft_order(struct draft *draft, int64_t before, int64_t after, struct error *error);

// Gives a new reference to a program whose entry is the graph. The draft can then only be freed.
int draft_finish(struct draft *draft, struct program **program, struct error *error);
