// Sorting on a GPU, by CUB, in the order of daemon/cpu/sort.h. A NaN may lose its sign and payload.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "proto/type.h"

#include <cuda.h>
#include <stdint.h>

// With a NULL `scratch` it only sets `scratch_size`, and needs no addresses. Otherwise it enqueues the sort.
// CUB uses the CUDA runtime, so the current context must be the device's primary one. Returns a cudaError_t.
int cuda_sort(enum scalar key, void *keys, void *values, size_t value_size, int64_t count, void *scratch,
              size_t *scratch_size, CUstream stream);

#ifdef __cplusplus
}
#endif
