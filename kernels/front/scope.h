// Names in nested blocks. They are kept in a balanced tree, so that no choice of names makes look-ups slow.
#pragma once

#include "kernels/ir/arena.h"

#include <stdbool.h>

struct scope {
    GTree *names;
    struct scope_entry *newest;
    int level;
};

GTree *name_tree_new(void);

// A scope starts as {0}. Binding returns false if the innermost block has the name already.
bool scope_bind(struct scope *scope, struct arena *arena, const char *name, const void *meaning);
const void *scope_find(const struct scope *scope, const char *name);
void scope_open(struct scope *scope);
void scope_close(struct scope *scope);
void scope_done(struct scope *scope);
