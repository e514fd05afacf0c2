// One run of a compiler, in a process group of its own with limits on its time and memory.
#pragma once

#include "daemon/backend.h"

#include <stdatomic.h>

// Blocks. The compiler is killed once `abandoned` is set. What it prints goes to the log, never into the
// error.
int compile(const struct compiler *compiler, GBytes *source, int seconds, const atomic_bool *abandoned,
            GBytes **image, struct error *error);
