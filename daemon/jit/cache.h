// Compiled kernels on disk, by digest. Several threads, and several daemons, may use one cache at once.
#pragma once

#include "proto/error.h"

#include <glib.h>

struct cache;

// Makes the directory, and refuses one that another user could write to.
int cache_open(const char *directory, size_t limit, struct cache **cache, struct error *error);
void cache_close(struct cache *cache);

// The rest block.

// NULL if the entry is missing or damaged.
GBytes *cache_read(struct cache *cache, const char *digest);

// Makes room by removing the entries that were used longest ago. A cache that cannot be written only costs
// time.
void cache_write(struct cache *cache, const char *digest, GBytes *image);

// Leaves a file beside an entry, for people to read.
void cache_annotate(struct cache *cache, const char *digest, const char *suffix, GBytes *text);
