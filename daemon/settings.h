// What an operator may change, in the config file.
#pragma once

#include "daemon/backend.h"
#include "daemon/memory/account.h"

// X(section, key, default), besides the resources of account.h, which are in [limits].
#define SETTINGS(X)                  \
    X(limits, source_bytes, 4 << 20) \
    X(limits, compile_seconds, 60)   \
    X(limits, watchdog_seconds, 10)  \
    X(daemon, threads, 0)            \
    X(daemon, cache_bytes, 1 << 30)  \
    X(daemon, drain_seconds, 30)

struct settings {
    size_t limit[RESOURCE_COUNT]; // for each user; SIZE_MAX where the machine decides
#define SETTING_MEMBER(section, key, fallback) size_t key;
    SETTINGS(SETTING_MEMBER)
#undef SETTING_MEMBER
};

// The defaults, and over them the file's values. `path` may be NULL.
int settings_read(const char *path, struct settings *settings, struct error *error);

// Fills in the limits that the file left open.
void settings_fit(struct settings *settings, const struct devices *devices);
