// The GPU's peers: CUB with its storage allocated beforehand, Thrust, and plain kernels. Scalar results go
// straight to pinned host memory.
#include "bench/peers.hpp"

#include <cub/cub.cuh>
#include <memory>
#include <stdexcept>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>

namespace peer {

constexpr int BLOCK = 256, WARP = 32;

const bool on_gpu = true;

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

static void finish() {
    check(cudaGetLastError());
    check(cudaStreamSynchronize(nullptr));
}

void *allocate(size_t size) {
    void *address;
    check(cudaMalloc(&address, size));
    return address;
}

void release(void *address) {
    cudaFree(address);
}

void *result_space() {
    static void *space;
    if (!space)
        check(cudaMallocHost(&space, 64));
    return space;
}

void transfer(void *to, const void *from, size_t size) {
    check(cudaMemcpy(to, from, size, cudaMemcpyDefault));
    finish();
}

void zero(void *address, size_t size) {
    check(cudaMemset(address, 0, size));
    finish();
}

template <class T> static std::shared_ptr<T> temporary(size_t count) {
    return {static_cast<T *>(allocate(count * sizeof(T))), release};
}

template <class F> static Peers launched(const char *name, F launch) {
    return {{name, [=] {
                 launch();
                 finish();
             }}};
}

// `call` takes CUB's first two arguments. The result only enqueues it.
template <class F> static auto with_storage(F call) {
    size_t size = 0;
    check(call(nullptr, size));
    return [=, storage = temporary<char>(size)] {
        size_t given = size;
        check(call(storage.get(), given));
    };
}

#define CUB_LAUNCH(function, ...) \
    with_storage([=](void *storage, size_t &size) { return cub::function(storage, size, __VA_ARGS__); })
#define CUB(function, ...) launched("CUB", CUB_LAUNCH(function, __VA_ARGS__))
#define THRUST(function, ...) \
    launched("Thrust", [=] { thrust::function(thrust::cuda::par_nosync, __VA_ARGS__); })

template <class F> __global__ void each_kernel(int64_t n, F body) {
    if (int64_t i = int64_t(blockIdx.x) * BLOCK + threadIdx.x; i < n)
        body(i);
}

template <class F> static void each(int64_t n, F body) {
    each_kernel<<<cuda::ceil_div(n, BLOCK), BLOCK>>>(n, body);
}

template <class T> struct Product {
    const T *x, *y;
    __device__ T operator()(int i) const {
        return x[i] * y[i];
    }
};

template <class T> static auto products(const T *x, const T *y) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product<T>{x, y});
}

Peers copy(Floats x, Floats y) {
    return launched("cudaMemcpy", [=] {
        cudaMemcpyAsync(y.data, x.data, x.size * sizeof(float), cudaMemcpyDeviceToDevice);
    });
}

Peers fill(Floats x, float value) {
    return THRUST(fill, x.data, x.data + x.size, value);
}

Peers fill_sequence(Ints x, int first) {
    return THRUST(sequence, x.data, x.data + x.size, first);
}

Peers fill_selected(Floats x, Ints indices, float value) {
    auto body = [=] __device__(int64_t i) { x.data[indices.data[i]] = value; };
    return launched("CUDA", [=] { each(indices.size, body); });
}

Peers scatter(Floats x, Ints indices, Floats values) {
    return THRUST(scatter, values.data, values.data + values.size, indices.data, x.data);
}

Peers gather(Floats x, Ints indices, Floats y) {
    return THRUST(gather, indices.data, indices.data + indices.size, x.data, y.data);
}

Peers sum(Floats x, float *result) {
    Peers peers = CUB(DeviceReduce::Sum, x.data, result, int(x.size));
    peers.push_back({"Thrust", [=] { *result = thrust::reduce(thrust::device, x.data, x.data + x.size); }});
    return peers;
}

Peers minimum(Floats x, float *result) {
    return CUB(DeviceReduce::Min, x.data, result, int(x.size));
}

Peers maximum(Floats x, float *result) {
    return CUB(DeviceReduce::Max, x.data, result, int(x.size));
}

template <class T, class F> static Peers transform_reduce(Floats x, F transform, T init, T *result) {
    return CUB(DeviceReduce::TransformReduce, x.data, result, int(x.size), cuda::std::plus<>(), transform,
               init);
}

Peers count(Floats x, float value, int64_t *n) {
    return transform_reduce(
        x, [=] ANYWHERE(float v) { return int64_t(v == value); }, int64_t(0), n);
}

Peers count_near(Floats x, float value, float tolerance, int64_t *n) {
    return transform_reduce(
        x, [=] ANYWHERE(float v) { return int64_t(fabsf(v - value) <= tolerance); }, int64_t(0), n);
}

Peers dot(Floats x, Floats y, float *result) {
    return CUB(DeviceReduce::Sum, products(x.data, y.data), result, int(x.size));
}

Peers argmin(Floats x, int64_t *at) {
    auto low = temporary<float>(1);
    return CUB(DeviceReduce::ArgMin, x.data, low.get(), at, x.size);
}

Peers exclusive_scan(Floats x, Floats y) {
    return CUB(DeviceScan::ExclusiveSum, x.data, y.data, int(x.size));
}

Peers compact(Floats x, Span<bool> keep, Floats y, int64_t *n) {
    return CUB(DeviceSelect::Flagged, x.data, keep.data, y.data, n, x.size);
}

Peers keep_positive(Floats x, Floats y, int64_t *n) {
    auto positive = [] ANYWHERE(float v) { return v > 0; };
    return CUB(DeviceSelect::If, x.data, y.data, n, x.size, positive);
}

Peers unique(Ints x, Ints y, int64_t *n) {
    return CUB(DeviceSelect::Unique, x.data, y.data, n, x.size);
}

Peers reduce_by_key(Ints keys, Floats x, Ints out_keys, Floats y, int64_t *n) {
    return CUB(DeviceReduce::ReduceByKey, keys.data, out_keys.data, x.data, y.data, n, cuda::std::plus<>(),
               int(x.size));
}

Peers segmented_reduce(Floats x, Ints offsets, Floats y) {
    return CUB(DeviceSegmentedReduce::Sum, x.data, y.data, offsets.size - 1, offsets.data, offsets.data + 1);
}

// CUB scans by key, not by offsets. Its keys are made beforehand, untimed.
Peers segmented_scan(Floats x, Ints offsets, Floats y) {
    auto keys = temporary<int>(x.size);
    thrust::counting_iterator<int> positions(0);
    thrust::upper_bound(thrust::device, offsets.data, offsets.data + offsets.size, positions,
                        positions + x.size, keys.get());
    return CUB(DeviceScan::InclusiveSumByKey, keys.get(), x.data, y.data, int(x.size));
}

Peers bincount(Ints x, Ints bins) {
    return CUB(DeviceHistogram::HistogramEven, x.data, bins.data, int(bins.size) + 1, 0, int(bins.size),
               int(x.size));
}

Peers histogram(Floats x, float low, float high, Ints bins) {
    return CUB(DeviceHistogram::HistogramEven, x.data, bins.data, int(bins.size) + 1, low, high, int(x.size));
}

// Sorts in place: an even number of passes ends where it began, and CUB's one pass for few keys does not.
template <class K, class V> static Peers sort_pairs(Span<K> keys, V *values) {
    auto spare_keys = temporary<K>(keys.size);
    auto spare_values = temporary<V>(keys.size);
    return launched("CUB", with_storage([=](void *storage, size_t &size) {
                        cub::DoubleBuffer<K> k(keys.data, spare_keys.get());
                        cub::DoubleBuffer<V> v(values, spare_values.get());
                        cudaError_t status =
                            cub::DeviceRadixSort::SortPairs(storage, size, k, v, int(keys.size));
                        if (k.selector)
                            cudaMemcpyAsync(keys.data, k.Current(), keys.size * sizeof(K), cudaMemcpyDefault);
                        if (k.selector && values)
                            cudaMemcpyAsync(values, v.Current(), keys.size * sizeof(V), cudaMemcpyDefault);
                        return status;
                    }));
}

Peers sort(Floats x) {
    return sort_pairs<float, cub::NullType>(x, nullptr);
}

Peers sort_by_key(Ints keys, Floats values) {
    return sort_pairs(keys, values.data);
}

Peers lower_bound(Ints sorted, Ints x, Ints at) {
    return THRUST(lower_bound, sorted.data, sorted.data + sorted.size, x.data, x.data + x.size, at.data);
}

Peers variance(Floats x, Moments *result) {
    return transform_reduce(
        x,
        [] ANYWHERE(float v) {
            return Moments{1, v, 0};
        },
        Moments{}, result);
}

Peers count_atomically(Ints x, Ints cells) {
    auto body = [=] __device__(int64_t i) { atomicAdd(&cells.data[x.data[i]], 1); };
    return launched("CUDA", [=] { each(x.size, body); });
}

// Each thread adds up a part of one column.
Peers column_sums(Floats x, Floats sums) {
    int64_t threads = std::clamp<int64_t>(x.size / 64, sums.size, 1 << 18);
    auto body = [=] __device__(int64_t first) {
        float total = 0;
#pragma unroll 8
        for (int64_t i = first; i < x.size; i += threads)
            total += x.data[i];
        atomicAdd(&sums.data[first % sums.size], total);
    };
    return launched("CUDA", [=] {
        cudaMemsetAsync(sums.data, 0, sums.size * sizeof(float));
        each(threads, body);
    });
}

// A warp holds its row in registers.
template <int COLUMNS> __global__ void softmax_kernel(Floats x, Floats y) {
    int64_t first = (int64_t(blockIdx.x) * BLOCK + threadIdx.x) / WARP * COLUMNS + threadIdx.x % WARP;
    if (first >= x.size)
        return;
    float row[COLUMNS / WARP], top = -INFINITY, total = 0;
    for (int k = 0; k < COLUMNS / WARP; k++)
        top = fmaxf(top, row[k] = x.data[first + k * WARP]);
    for (int distance = WARP / 2; distance; distance /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0U, top, distance));
    for (float &v : row)
        total += v = expf(v - top);
    for (int distance = WARP / 2; distance; distance /= 2)
        total += __shfl_xor_sync(~0U, total, distance);
    for (int k = 0; k < COLUMNS / WARP; k++)
        y.data[first + k * WARP] = row[k] / total;
}

Peers softmax(Floats x, int64_t columns, Floats y) {
    auto kernel = columns == 64 ? softmax_kernel<64> : softmax_kernel<1024>;
    return launched("CUDA", [=] { kernel<<<cuda::ceil_div(x.size / columns * WARP, BLOCK), BLOCK>>>(x, y); });
}

Peers statistics(Floats x, Statistics *result) {
    return transform_reduce(
        x, [] ANYWHERE(float v) { return Statistics::of(v); }, Statistics{0, 0, INFINITY, -INFINITY, 0},
        result);
}

__global__ void bump(int64_t *cell) {
    ++*cell;
}

Peers tasks(Span<int64_t> cells, int64_t count, int chains) {
    return launched("launches", [=] {
        for (int64_t t = 0; t < count; t++)
            bump<<<1, 1>>>(cells.data + t % chains * CELL_STRIDE);
    });
}

Peers replayed_tasks(Span<int64_t> cells, int64_t count) {
    cudaGraph_t graph;
    cudaGraphNode_t last[CHAINS];
    check(cudaGraphCreate(&graph, 0));
    for (int64_t t = 0; t < count; t++) {
        int64_t *cell = cells.data + t % CHAINS * CELL_STRIDE;
        void *arguments[] = {&cell};
        cudaKernelNodeParams kernel = {reinterpret_cast<void *>(bump), 1, 1, 0, arguments};
        cudaGraphNode_t before = t < CHAINS ? nullptr : last[t % CHAINS];
        check(cudaGraphAddKernelNode(&last[t % CHAINS], graph, &before, before != nullptr, &kernel));
    }
    cudaGraphExec_t made;
    check(cudaGraphInstantiate(&made, graph));
    check(cudaGraphDestroy(graph));
    std::shared_ptr<CUgraphExec_st> executable(made, cudaGraphExecDestroy);
    return launched("CUDA graph", [=] { check(cudaGraphLaunch(executable.get(), nullptr)); });
}

// Scalars stay on the GPU, but for the one that each step tests.
Peers conjugate_gradients(Matrix a, Span<double> b, Span<double> x, int steps) {
    int64_t n = b.size;
    auto work = temporary<double>(3 * n + 3);
    double *r = work.get(), *p = r + n, *ap = p + n, *pap = ap + n, *rr = pap + 1, *before = rr + 1;
    auto start = [=] __device__(int64_t i) {
        x.data[i] = 0;
        r[i] = p[i] = b.data[i];
    };
    auto multiply = [=] __device__(int64_t i) {
        double total = 0;
        for (int k = a.start.data[i]; k < a.start.data[i + 1]; k++)
            total += a.val.data[k] * p[a.col.data[k]];
        ap[i] = total;
    };
    auto advance = [=] __device__(int64_t i) {
        x.data[i] += *rr / *pap * p[i];
        r[i] -= *rr / *pap * ap[i];
        if (i == 0)
            *before = *rr;
    };
    auto turn = [=] __device__(int64_t i) { p[i] = r[i] + *rr / *before * p[i]; };
    auto find_rr = CUB_LAUNCH(DeviceReduce::Sum, products(r, r), rr, int(n));
    auto find_pap = CUB_LAUNCH(DeviceReduce::Sum, products(p, ap), pap, int(n));
    auto *residual = static_cast<double *>(result_space());
    return launched("CUDA", [=, keep = work] {
        each(n, start);
        find_rr();
        for (int step = 0; step < steps; step++) {
            check(cudaMemcpy(residual, rr, sizeof(double), cudaMemcpyDeviceToHost));
            if (*residual <= 0)
                break;
            each(n, multiply);
            find_pap();
            each(n, advance);
            find_rr();
            each(n, turn);
        }
    });
}

} // namespace peer
