#include "kernels/front/scope.h"

#include <string.h>

struct scope_entry {
    const char *name;
    const void *meaning;
    int level;
    struct scope_entry *hidden, *older;
};

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

GTree *name_tree_new(void) {
    return g_tree_new(compare_names);
}

bool scope_bind(struct scope *scope, struct arena *arena, const char *name, const void *meaning) {
    if (!scope->names)
        scope->names = name_tree_new();
    struct scope_entry *hidden = g_tree_lookup(scope->names, name);
    scope->newest = ARENA_NEW(arena, struct scope_entry, name, meaning, scope->level, hidden, scope->newest);
    g_tree_insert(scope->names, (char *)name, scope->newest);
    return !hidden || hidden->level < scope->level;
}

const void *scope_find(const struct scope *scope, const char *name) {
    const struct scope_entry *entry = scope->names ? g_tree_lookup(scope->names, name) : NULL;
    return entry ? entry->meaning : NULL;
}

void scope_open(struct scope *scope) {
    scope->level++;
}

void scope_close(struct scope *scope) {
    for (; scope->newest && scope->newest->level == scope->level; scope->newest = scope->newest->older)
        if (scope->newest->hidden)
            g_tree_insert(scope->names, (char *)scope->newest->name, scope->newest->hidden);
        else
            g_tree_remove(scope->names, scope->newest->name);
    scope->level--;
}

void scope_done(struct scope *scope) {
    g_clear_pointer(&scope->names, g_tree_unref);
}
