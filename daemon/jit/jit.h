// From a recipe to a loaded module: emitted once, compiled once for all who wait, and kept on disk. Loop
// thread only.
#pragma once

#include "daemon/backend.h"

struct jit;

struct jit_settings {
    const char *cache_directory;
    size_t cache_size;
    int compile_seconds;
};

int jit_new(uv_loop_t *loop, const struct jit_settings *settings, struct jit **jit, struct error *error);
void jit_free(struct jit *jit); // once every request has ended, and from outside uv_run

// What placement has learned about a recipe on a device. It lasts as long as the module stays cached.
struct timing {
    double seconds_per_index; // 0 until it has run
};

struct jit_request {
    // Set on success. The module stays loaded until jit_release.
    struct module *module;
    struct timing *timing;
    void (*ready)(struct jit_request *request, const struct error *error); // `error` is NULL on success
    void *state;
    GList link;
};

enum { JIT_READY, JIT_PENDING };

// Returns JIT_READY, JIT_PENDING (`ready` is then called once, later), or an error.
int jit_acquire(struct jit *jit, struct device *device, const struct recipe *recipe,
                struct jit_request *request, struct error *error);

// Ends a request, ready, pending or failed. A compiler that nobody waits for is killed.
void jit_release(struct jit *jit, struct jit_request *request);

// NULL unless the recipe is loaded on that device.
const struct timing *jit_timing(struct jit *jit, const struct device *device, const struct recipe *recipe);
