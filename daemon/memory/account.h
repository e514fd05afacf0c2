// What one user holds, against that user's limits.
#pragma once

#include "proto/error.h"

#include <stddef.h>
#include <sys/types.h>

// X(ID, the limit's name in the settings and in errors)
#define RESOURCES(X)               \
    X(HOST, "host_bytes")          \
    X(PINNED, "pinned_bytes")      \
    X(GPU, "gpu_bytes")            \
    X(SEGMENTS, "shared_segments") \
    X(CONNECTIONS, "connections")  \
    X(JOBS, "queued_jobs")

#define RESOURCE_ID(id, name) RESOURCE_##id,
enum resource { RESOURCES(RESOURCE_ID) RESOURCE_COUNT };
#undef RESOURCE_ID

extern const char *const resource_names[RESOURCE_COUNT];

// The server keeps one for each user that has connected, until the daemon stops.
struct account {
    uid_t user;
    size_t used[RESOURCE_COUNT], limit[RESOURCE_COUNT];
};

size_t account_room(const struct account *account, enum resource resource);

// Fails with PP_ELIMIT, and names the limit.
int account_charge(struct account *account, enum resource resource, size_t amount, struct error *error);
void account_refund(struct account *account, enum resource resource, size_t amount);
