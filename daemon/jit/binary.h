// Source becomes a loaded binary: read from the cache or compiled, then loaded, all off the loop thread.
// Recipes that give the same source share one.
#pragma once

#include "daemon/errand.h"
#include "daemon/jit/cache.h"
#include "daemon/jit/jit.h"

#include <stdatomic.h>

struct binary;

struct foundry {
    struct cache *cache;
    int compile_seconds;
    bool keeps_source;
    struct errands lookups, compilers, loaders[MAX_DEVICES];
    GHashTable *binaries; // by digest and device; those that are loaded, or on their way and wanted
    int count;            // of all binaries
    // Called once a binary is loaded or has failed, unless its last reference has gone.
    void (*finished)(struct binary *binary);
};

struct binary {
    bool building; // while it is, the next two are a pool thread's
    void *handle;
    struct error error;
    GQueue waiters; // the owner's

    struct foundry *foundry;
    struct device *device;
    char *key;
    int references;
    atomic_bool abandoned;
    struct errand errand;
    char **entries;
    // The second is only compiled, to see that it can be.
    struct translation {
        const struct compiler *compiler;
        const char *suffix;
        char *digest;
        GBytes *source, *image;
    } translations[2];
    int translation_count;
};

int foundry_init(struct foundry *foundry, uv_loop_t *loop, const struct jit_settings *settings,
                 struct error *error);
void foundry_done(
    struct foundry *foundry); // once no binary is referred to; it runs the loop until all are gone

// A new reference to the binary of this code. A `rehearsal` may be NULL; else the binary fails unless it
// compiles too.
struct binary *binary_get(struct foundry *foundry, struct device *device, const struct code *code,
                          const struct code *rehearsal, const struct compiler *rehearsal_compiler);
void binary_unref(struct binary *binary);
