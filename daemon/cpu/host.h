// What this machine's processor offers the daemon.
#pragma once

#include "daemon/backend.h"

// As many as the affinity mask and the cgroup's quota allow.
int host_cores(void);

size_t host_cache_size(void); // a core's L2
char *host_model(void);       // for g_free

// The system's cc, set to compile for this processor.
int host_compiler(struct compiler *compiler, struct error *error);
