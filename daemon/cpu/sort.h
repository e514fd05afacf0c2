// A stable, parallel radix sort. -0 equals +0, and every NaN is last.
#pragma once

#include "daemon/backend.h"
#include "daemon/cpu/work.h"

size_t cpu_sort_scratch_size(const struct sort *sort, int workers);

// The work lives in the scratch, which needs no clearing. There is nothing to free.
struct work *cpu_sort_begin(const struct sort *sort, void *scratch, int workers);
