// All that the server builds on: the loop, devices, memory, compilers and the scheduler.
#pragma once

#include "daemon/graph/job.h"
#include "daemon/settings.h"

struct services {
    uv_loop_t *loop;
    struct spinner *spinner;
    struct settings settings;
    struct devices devices;
    struct error no_gpu; // why there is none
    struct memory *memory;
    struct jit *jit;
    struct scheduler *scheduler;
    struct program *standard;
};

// Only `settings` is set beforehand. Call services_stop after a failure too.
int services_start(struct services *services, const char *cache_directory, bool use_gpus,
                   struct error *error);

// From outside the loop, which it runs dry and closes.
void services_stop(struct services *services);

// Charges host bytes, if need be in place of the freed memory that is kept for the account's next job.
int services_charge(const struct services *services, struct account *account, size_t size,
                    struct error *error);
