// The one interface to the CPU and to GPUs. Calls and callbacks are on the loop thread unless marked
// "blocks": those are for a pool thread.
#pragma once

#include "daemon/spin.h"
#include "kernels/step.h"

struct account;

struct module {
    const struct code *code;
    void *handle; // the backend's
    // GPUs only. A backend that could launch several one-block steps as one sets `wants_convoy`; some time
    // later `convoy` may hold the same code, compiled with CONVOY defined. See
    // kernels/skeletons/cuda/target.h.
    bool wants_convoy;
    void *convoy;
};

enum operation_kind {
    OPERATION_STEP,
    OPERATION_SORT,
    OPERATION_ZERO,     // `to`
    OPERATION_COPY,     // within the device
    OPERATION_UPLOAD,   // GPUs only, from pinned memory
    OPERATION_DOWNLOAD, // GPUs only, to pinned memory
};

struct sort {
    enum scalar key; // any but complex
    void *keys, *values;
    size_t value_size; // 0, 4 or 8
    int64_t count;
};

// The submitter owns an operation and all that it points to, until it has finished.
struct operation {
    enum operation_kind kind;
    union {
        struct {
            struct module *module;
            struct launch launch;
            struct arrangement arrangement; // set by `prepare`
            GString *printed;               // appended to, if the step prints
        } step;
        struct sort sort;
        struct {
            void *to;
            const void *from;
            size_t size;
        } move;
    };
    size_t scratch_size; // set by `prepare`
    void *scratch;       // then supplied by the submitter, aligned to 256

    // Unfinished operations on the same device that this one follows; only where the backend `orders`. They
    // finish first. It runs even if they fail. Read during `submit` only.
    struct operation *const *after;
    int after_count;

    double estimate;               // seconds; the CPU runs a tiny one at once
    bool unbounded;                // a step that may take any time, whatever its estimate
    bool crowded;                  // more work is ready behind it, so even a small one is better shared out
    const struct account *account; // users share the CPU equally; may be NULL
    int priority;                  // on the CPU, among one user's operations: the higher goes first
    void (*done)(struct operation *operation);

    struct error error; // the outcome, which the submitter releases
    double seconds;     // roughly how long the device took
    int track;          // the stream or first worker that ran it
    void *state;        // the backend's
};

struct compiler {
    char **command; // up to a NULL; it compiles standard input to the file named by one more argument
    char *identity; // its version, flags and target, for the cache's key
};

void compiler_done(struct compiler *compiler);

struct device {
    const struct backend *backend;
    int number;       // 0 is the CPU; GPUs count from 1
    const char *name; // "cpu", "gpu0"
    const char *model;
    struct machine machine;
    size_t memory_size;
    double bandwidth,
        link_bandwidth; // bytes a second, in its memory and to the host: where placement starts from
    struct error lost;  // set for good by a fatal error; every operation then fails
    struct compiler compiler;
};

struct backend {
    enum target target;
    bool orders;

    // Both block. `image` is what the compiler made, and `entries` ends with a NULL.
    int (*load)(struct device *device, GBytes *image, char **entries, void **handle, struct error *error);
    void (*unload)(struct device *device, void *handle);

    // For steps and sorts, before addresses are known.
    int (*prepare)(struct device *device, struct operation *operation, struct error *error);
    // Returns true if the operation has finished already. Otherwise `done` is called once, later.
    bool (*submit)(struct device *device, struct operation *operation);
    // It finishes soon, with PP_ECANCELED unless it got to its end.
    void (*cancel)(struct device *device, struct operation *operation);

    // GPUs only, and all four block. New memory is zeros. What one GPU has pinned, all can use.
    int (*allocate)(struct device *device, size_t size, void **address, struct error *error);
    void (*release)(struct device *device, void *address);
    int (*pin)(struct device *device, void *host, size_t size, struct error *error);
    void (*unpin)(struct device *device, void *host);

    void (*close)(struct device *device); // once nothing is in flight, and from outside uv_run
};

// For backends: a step's scratch is what its arrangement asks for, followed by its large values.
int step_prepare(const struct device *device, struct operation *operation, struct error *error);
void *step_values(const struct operation *operation);

enum { MAX_DEVICES = 17 };

struct devices {
    struct device *list[MAX_DEVICES]; // by number
    int count;
};

// `threads` may be 0, for as many as the affinity mask and the cgroup allow. Call it before anything uses
// libuv's pool.
int cpu_open(uv_loop_t *loop, struct spinner *spinner, int threads, struct devices *devices,
             struct error *error);

// Adds every GPU. An error says why there is none, and the daemon goes on without.
int cuda_open(uv_loop_t *loop, struct spinner *spinner, struct devices *devices, struct error *error);

// The compiler for GPUs of a compute capability, such as 90. It needs no GPU.
int cuda_compiler(int capability, struct compiler *compiler, struct error *error);

// `ppd --compile-cuda ARCHITECTURE OUTPUT`: a GPU's `compiler`, in a process that can be limited and killed.
int cuda_compile_main(int argc, char **argv);
