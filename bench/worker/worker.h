// A process that asks for small sums, one at a time: of ppd (ppd.c), or of its own CUDA context (cuda.cu).
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { LENGTH = 4096 };

// Both exit on a failure. `device` is cpu, gpu or auto.
void worker_start(const char *device, const float *values);
float worker_sum(void);

#ifdef __cplusplus
}
#endif
