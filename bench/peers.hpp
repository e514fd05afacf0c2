// What ppd is measured against. peers/cpu.cpp and peers/gpu.cu each define all of this, for their device.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

// `run` returns with the work finished and scalar results in the caller's hands.
struct Peer {
    const char *name;
    std::function<void()> run;
    bool same_work =
        true; // false for a ceiling, such as a copy beside a scan, whose results are not compared
};
using Peers = std::vector<Peer>;

// Elements in the device's memory.
template <class T> struct Span {
    T *data;
    int64_t size;
};

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

struct Moments {
    double n, mean, m2;
    ANYWHERE Moments operator+(Moments b) const {
        double total = n + b.n, d = b.mean - mean;
        if (total == 0)
            return *this;
        return {total, mean + d * b.n / total, m2 + b.m2 + d * d * n * b.n / total};
    }
};

struct Statistics {
    float sum, squares, low, high;
    int64_t positive;
    ANYWHERE static Statistics of(float x) {
        float y = 2 * x + 0.25f;
        return {y, y * y, y, y, y > 0};
    }
    ANYWHERE Statistics operator+(Statistics b) const {
        return {sum + b.sum, squares + b.squares, low < b.low ? low : b.low, high > b.high ? high : b.high,
                positive + b.positive};
    }
};

struct Matrix {
    Span<int> start, col;
    Span<double> val;
};

// Tiny tasks form this many chains, each of which counts in its own cell.
constexpr int CHAINS = 16, CELL_STRIDE = 16;

namespace peer {

extern const bool on_gpu;

// Device memory, and host memory that the device can write.
void *allocate(size_t size);
void release(void *address);
void *result_space();
void transfer(void *to, const void *from, size_t size);
void zero(void *address, size_t size);

using Floats = Span<float>;
using Ints = Span<int>;

Peers copy(Floats x, Floats y);
Peers fill(Floats x, float value);
Peers fill_sequence(Ints x, int first);
Peers fill_selected(Floats x, Ints indices, float value);
Peers scatter(Floats x, Ints indices, Floats values);
Peers gather(Floats x, Ints indices, Floats y);

Peers sum(Floats x, float *result);
Peers minimum(Floats x, float *result);
Peers maximum(Floats x, float *result);
Peers count_near(Floats x, float value, float tolerance, int64_t *n);
Peers count(Floats x, float value, int64_t *n);
Peers dot(Floats x, Floats y, float *result);
Peers argmin(Floats x, int64_t *at);

Peers exclusive_scan(Floats x, Floats y);
Peers compact(Floats x, Span<bool> keep, Floats y, int64_t *n);
Peers keep_positive(Floats x, Floats y, int64_t *n);
Peers unique(Ints x, Ints y, int64_t *n);
Peers reduce_by_key(Ints keys, Floats x, Ints out_keys, Floats y, int64_t *n);
Peers segmented_reduce(Floats x, Ints offsets, Floats y);
Peers segmented_scan(Floats x, Ints offsets, Floats y);

Peers bincount(Ints x, Ints bins);
Peers histogram(Floats x, float low, float high, Ints bins);
Peers sort(Floats x);
Peers sort_by_key(Ints keys, Floats values);
Peers lower_bound(Ints sorted, Ints x, Ints at);

Peers variance(Floats x, Moments *result);
Peers count_atomically(Ints x, Ints cells);
Peers column_sums(Floats x, Floats sums);
Peers softmax(Floats x, int64_t columns, Floats y);

Peers statistics(Floats x, Statistics *result);
Peers tasks(Span<int64_t> cells, int64_t count, int chains);
Peers replayed_tasks(Span<int64_t> cells, int64_t count);
Peers conjugate_gradients(Matrix a, Span<double> b, Span<double> x, int steps);

} // namespace peer
