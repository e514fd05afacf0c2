// The daemon's devices and memory inside the test's own process, with no server or scheduler above them.
#pragma once

#include "daemon/errand.h"
#include "daemon/memory/memory.h"
#include "tests/support/harness.h"

enum rig_gpus { NO_GPUS, DOUBLE_GPUS, REAL_GPUS };

extern struct rig {
    uv_loop_t *loop;
    struct spinner *spinner;
    struct devices devices;
    struct memory *memory;
    struct account accounts[2]; // with no limits
} rig;

// Skips the test if the GPUs cannot be had.
void rig_open(enum rig_gpus gpus);

// Asserts that the accounts hold nothing any more.
void rig_close(void);

// Has this process's later daemons load the double for libcuda. Skips the test in a build without CUDA.
void use_double_in_daemons(void);

#define RUN_UNTIL(condition) \
    while (!(condition))     \
    uv_run(rig.loop, UV_RUN_ONCE)

struct buffer *rig_buffer(struct account *account, size_t size, bool shared, struct slab *slab);

// A lease whose outcome is kept.
struct loan {
    struct lease lease;
    struct claim claims[2];
    int status; // LEASE_PENDING until it is known
    char message[200];
};

void loan_begin(struct loan *loan, int device, struct account *account, struct claim first,
                struct claim second);
int loan_wait(struct loan *loan);
void loan_end(struct loan *loan);

// Each takes a lease, waits for it, moves the bytes between it and the test, and gives the lease's status.
int rig_write(int device, struct buffer *buffer, size_t offset, const void *bytes, size_t size);
int rig_read(int device, struct buffer *buffer, size_t offset, void *bytes, size_t size);
