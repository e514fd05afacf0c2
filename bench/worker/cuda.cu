// The quickest way to a small result: one block, and a word of host memory that is watched until it changes.
#include "bench/worker/worker.h"

#include <cub/block/block_reduce.cuh>
#include <err.h>

constexpr int BLOCK = 256;

static float *x;
static volatile float *answer;

__global__ void sum(const float4 *quads, volatile float *result) {
    float total = 0;
    for (int k = 0; k < LENGTH / 4 / BLOCK; k++) {
        float4 v = quads[k * BLOCK + threadIdx.x];
        total += v.x + v.y + v.z + v.w;
    }
    total = cub::BlockReduce<float, BLOCK>().Sum(total);
    if (threadIdx.x == 0)
        *result = total;
}

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        errx(1, "%s", cudaGetErrorString(status));
}

void worker_start(const char *, const float *values) {
    check(cudaMalloc(&x, LENGTH * sizeof(float)));
    check(cudaMemcpy(x, values, LENGTH * sizeof(float), cudaMemcpyHostToDevice));
    check(cudaMallocHost((void **)&answer, sizeof(float)));
}

float worker_sum(void) {
    *answer = -1;
    sum<<<1, BLOCK>>>(reinterpret_cast<float4 *>(x), answer);
    check(cudaGetLastError());
    for (int looks = 1; *answer < 0; looks++)
        if (looks % (1 << 24) == 0)
            check(cudaStreamSynchronize(nullptr));
    return *answer;
}
