// The CPU's peers: oneTBB, OpenMP and the parallel STL, as a careful user writes them.
#include "bench/peers.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <execution>
#include <memory>
#include <numeric>
#include <omp.h>
#include <sys/mman.h>
#include <tbb/flow_graph.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>
#include <utility>

// glibc has a vector expf, but declares it only under -ffast-math.
extern "C" float expf(float) noexcept __attribute__((simd("notinbranch")));

namespace peer {

using Range = tbb::blocked_range<int64_t>;
constexpr int64_t GRAIN = 4096; // less is not worth a second thread

constexpr auto lower = [](float a, float b) { return a < b ? a : b; };
constexpr auto higher = [](float a, float b) { return a > b ? a : b; };

const bool on_gpu = false;

// Huge pages, as ppd's arrays have.
void *allocate(size_t size) {
    constexpr size_t PAGE = 2 << 20;
    size = (size + PAGE - 1) / PAGE * PAGE;
    void *address = std::aligned_alloc(PAGE, size);
    if (!address)
        throw std::bad_alloc();
    madvise(address, size, MADV_HUGEPAGE);
    return address;
}

void release(void *address) {
    std::free(address);
}

void *result_space() {
    alignas(64) static char space[64];
    return space;
}

void transfer(void *to, const void *from, size_t size) {
    std::memcpy(to, from, size);
}

void zero(void *address, size_t size) {
    std::memset(address, 0, size);
}

// Calls body(lo, hi) on each thread for its share of 0 to n. gcc vectorizes a loop in there far better than
// it does `omp parallel for simd`.
template <class F> static void omp_shares(int64_t n, F body) {
#pragma omp parallel if (n > GRAIN) firstprivate(body)
    body(n * omp_get_thread_num() / omp_get_num_threads(),
         n * (omp_get_thread_num() + 1) / omp_get_num_threads());
}

template <class F> static Peers omp_for(int64_t n, F body) {
    auto part = [=](int64_t lo, int64_t hi) {
#pragma omp simd
        for (int64_t i = lo; i < hi; i++)
            body(i);
    };
    return {{"omp simd", [=] { omp_shares(n, part); }}};
}

// The loop of `reduction(+ : total)`, for any join. It has lanes enough to hide a join's latency.
template <class T, class Element, class Join>
static T simd_reduce(int64_t lo, int64_t hi, T init, Element element, Join join) {
    constexpr int LANES = 128 / sizeof(T);
    T lanes[LANES], total = init;
    std::fill_n(lanes, LANES, init);
    for (; lo + LANES <= hi; lo += LANES)
#pragma omp simd
        for (int k = 0; k < LANES; k++)
            lanes[k] = join(lanes[k], element(lo + k));
    for (; lo < hi; lo++)
        total = join(total, element(lo));
    return std::accumulate(lanes, lanes + LANES, total, join);
}

template <class T, class Element, class Join>
static Peer omp_reduce(int64_t n, T init, Element element, Join join, T *result) {
    return {"omp simd", [=] {
                std::vector<T> totals(omp_get_max_threads(), init);
                omp_shares(n, [&](int64_t lo, int64_t hi) {
                    totals[omp_get_thread_num()] = simd_reduce(lo, hi, init, element, join);
                });
                *result = std::accumulate(totals.begin(), totals.end(), init, join);
            }};
}

template <class T, class Element, class Join>
static Peer tbb_reduce(int64_t n, T init, Element element, Join join, T *result) {
    auto part = [=](Range range, T total) {
        for (int64_t i = range.begin(); i < range.end(); i++)
            total = join(total, element(i));
        return total;
    };
    return {"oneTBB", [=] {
                *result = tbb::parallel_deterministic_reduce(Range(0, n, std::max(GRAIN, n / 1024)), init,
                                                             part, join);
            }};
}

template <class T, class Element, class Join = std::plus<T>>
static Peers reduce(int64_t n, Element element, T *result, T init = 0, Join join = {}) {
    return {tbb_reduce(n, init, element, join, result), omp_reduce(n, init, element, join, result)};
}

// Calls write(i, before) with the sum of element(0) to element(i - 1).
template <class T, class Element, class Write> static T tbb_scan(int64_t n, Element element, Write write) {
    auto part = [=](Range range, T total, bool is_final) {
        for (int64_t i = range.begin(); i < range.end(); i++) {
            if (is_final)
                write(i, total);
            total += element(i);
        }
        return total;
    };
    return tbb::parallel_scan(Range(0, n, GRAIN), T(0), part, std::plus<T>());
}

template <class T, class Keep> static Peers select(Span<T> x, Keep keep, Span<T> y, int64_t *n) {
    auto write = [=](int64_t i, int64_t at) {
        if (keep(i))
            y.data[at] = x.data[i];
    };
    return {{"oneTBB", [=] { *n = tbb_scan<int64_t>(x.size, keep, write); }}};
}

template <class F> static Peers each_segment(Ints offsets, F body) {
    auto part = [=](Range range) {
        for (int64_t s = range.begin(); s < range.end(); s++)
            body(s, offsets.data[s], offsets.data[s + 1]);
    };
    return {{"oneTBB", [=] { tbb::parallel_for(Range(0, offsets.size - 1, 16), part); }}};
}

template <class F> static Peers count_bins(int64_t n, F bin_of, Ints bins) {
    return {{"OpenMP", [=] {
                 int *counts = bins.data;
                 std::fill_n(counts, bins.size, 0);
#pragma omp parallel for if (n > GRAIN) reduction(+ : counts[:bins.size]) firstprivate(bin_of)
                 for (int64_t i = 0; i < n; i++)
                     if (int64_t bin = bin_of(i); bin >= 0)
                         counts[bin]++;
             }}};
}

Peers copy(Floats x, Floats y) {
    auto part = [=](int64_t lo, int64_t hi) { std::copy(x.data + lo, x.data + hi, y.data + lo); };
    return {{"memcpy", [=] { omp_shares(x.size, part); }}};
}

Peers fill(Floats x, float value) {
    return omp_for(x.size, [=](int64_t i) { x.data[i] = value; });
}

Peers fill_sequence(Ints x, int first) {
    return omp_for(x.size, [=](int64_t i) { x.data[i] = first + int(i); });
}

Peers fill_selected(Floats x, Ints indices, float value) {
    return omp_for(indices.size, [=](int64_t i) { x.data[indices.data[i]] = value; });
}

Peers scatter(Floats x, Ints indices, Floats values) {
    return omp_for(indices.size, [=](int64_t i) { x.data[indices.data[i]] = values.data[i]; });
}

Peers gather(Floats x, Ints indices, Floats y) {
    return omp_for(indices.size, [=](int64_t i) { y.data[i] = x.data[indices.data[i]]; });
}

Peers sum(Floats x, float *result) {
    return reduce(
        x.size, [=](int64_t i) { return x.data[i]; }, result);
}

Peers minimum(Floats x, float *result) {
    return reduce(
        x.size, [=](int64_t i) { return x.data[i]; }, result, INFINITY, lower);
}

Peers maximum(Floats x, float *result) {
    return reduce(
        x.size, [=](int64_t i) { return x.data[i]; }, result, -INFINITY, higher);
}

Peers count(Floats x, float value, int64_t *n) {
    return reduce(
        x.size, [=](int64_t i) { return x.data[i] == value; }, n);
}

Peers count_near(Floats x, float value, float tolerance, int64_t *n) {
    return reduce(
        x.size, [=](int64_t i) { return std::abs(x.data[i] - value) <= tolerance; }, n);
}

Peers dot(Floats x, Floats y, float *result) {
    return reduce(
        x.size, [=](int64_t i) { return x.data[i] * y.data[i]; }, result);
}

Peers argmin(Floats x, int64_t *at) {
    return {{"par STL",
             [=] { *at = std::min_element(std::execution::par_unseq, x.data, x.data + x.size) - x.data; }}};
}

Peers exclusive_scan(Floats x, Floats y) {
    auto element = [=](int64_t i) { return x.data[i]; };
    auto write = [=](int64_t i, float before) { y.data[i] = before; };
    return {{"oneTBB", [=] { tbb_scan<float>(x.size, element, write); }}};
}

Peers compact(Floats x, Span<bool> keep, Floats y, int64_t *n) {
    return select(
        x, [=](int64_t i) { return keep.data[i]; }, y, n);
}

Peers keep_positive(Floats x, Floats y, int64_t *n) {
    return select(
        x, [=](int64_t i) { return x.data[i] > 0; }, y, n);
}

Peers unique(Ints x, Ints y, int64_t *n) {
    return select(
        x, [=](int64_t i) { return i == 0 || x.data[i] != x.data[i - 1]; }, y, n);
}

Peers reduce_by_key(Ints keys, Floats x, Ints out_keys, Floats y, int64_t *n) {
    auto starts = [=](int64_t i) { return i == 0 || keys.data[i] != keys.data[i - 1]; };
    auto write = [=](int64_t i, int64_t at) {
        if (!starts(i))
            return;
        float total = 0;
        for (int64_t k = i; k < x.size && keys.data[k] == keys.data[i]; k++)
            total += x.data[k];
        out_keys.data[at] = keys.data[i];
        y.data[at] = total;
    };
    return {{"oneTBB", [=] { *n = tbb_scan<int64_t>(x.size, starts, write); }}};
}

Peers segmented_reduce(Floats x, Ints offsets, Floats y) {
    return each_segment(offsets, [=](int64_t s, int64_t lo, int64_t hi) {
        y.data[s] = std::reduce(x.data + lo, x.data + hi, 0.0F);
    });
}

Peers segmented_scan(Floats x, Ints offsets, Floats y) {
    return each_segment(offsets, [=](int64_t, int64_t lo, int64_t hi) {
        std::inclusive_scan(x.data + lo, x.data + hi, y.data + lo);
    });
}

Peers bincount(Ints x, Ints bins) {
    return count_bins(
        x.size, [=](int64_t i) { return x.data[i]; }, bins);
}

Peers histogram(Floats x, float low, float high, Ints bins) {
    float scale = float(bins.size) / (high - low);
    auto bin_of = [=](int64_t i) {
        return x.data[i] >= low && x.data[i] < high ? int((x.data[i] - low) * scale) : -1;
    };
    return count_bins(x.size, bin_of, bins);
}

Peers sort(Floats x) {
    return {{"oneTBB", [=] { tbb::parallel_sort(x.data, x.data + x.size); }}};
}

Peers sort_by_key(Ints keys, Floats values) {
    using Pair = std::pair<int, float>;
    auto pairs = std::make_shared<std::vector<Pair>>(keys.size);
    return {{"par STL", [=] {
                 Pair *p = pairs->data();
                 tbb::parallel_for(int64_t(0), keys.size, [=](int64_t i) {
                     p[i] = {keys.data[i], values.data[i]};
                 });
                 std::stable_sort(std::execution::par, p, p + keys.size,
                                  [](Pair a, Pair b) { return a.first < b.first; });
                 tbb::parallel_for(int64_t(0), keys.size,
                                   [=](int64_t i) { std::tie(keys.data[i], values.data[i]) = p[i]; });
             }}};
}

Peers lower_bound(Ints sorted, Ints x, Ints at) {
    return omp_for(x.size, [=](int64_t i) {
        at.data[i] = int(std::lower_bound(sorted.data, sorted.data + sorted.size, x.data[i]) - sorted.data);
    });
}

Peers variance(Floats x, Moments *result) {
    return {tbb_reduce(
        x.size, Moments{},
        [=](int64_t i) {
            return Moments{1, x.data[i], 0};
        },
        std::plus<>(), result)};
}

Peers count_atomically(Ints x, Ints cells) {
    return {{"OpenMP", [=] {
#pragma omp parallel for if (x.size > GRAIN)
                 for (int64_t i = 0; i < x.size; i++)
#pragma omp atomic
                     cells.data[x.data[i]]++;
             }}};
}

Peers column_sums(Floats x, Floats sums) {
    return {{"omp simd", [=] {
                 float *totals = sums.data;
                 std::fill_n(totals, sums.size, 0);
#pragma omp parallel for if (x.size > GRAIN) reduction(+ : totals[:sums.size])
                 for (int64_t first = 0; first < x.size; first += sums.size)
#pragma omp simd
                     for (int64_t j = 0; j < sums.size; j++)
                         totals[j] += x.data[first + j];
             }}};
}

static void softmax_row(const float *x, int64_t columns, float *y) {
    float top = -INFINITY, total = 0;
#pragma omp simd reduction(max : top)
    for (int64_t j = 0; j < columns; j++)
        top = x[j] > top ? x[j] : top;
#pragma omp simd reduction(+ : total)
    for (int64_t j = 0; j < columns; j++)
        total += y[j] = expf(x[j] - top);
#pragma omp simd
    for (int64_t j = 0; j < columns; j++)
        y[j] /= total;
}

Peers softmax(Floats x, int64_t columns, Floats y) {
    return {{"omp simd", [=] {
#pragma omp parallel for if (x.size > GRAIN)
                 for (int64_t first = 0; first < x.size; first += columns)
                     softmax_row(x.data + first, columns, y.data + first);
             }}};
}

// One pass over memory, in blocks that stay in L1.
Peers statistics(Floats x, Statistics *result) {
    auto block = [=](int64_t b) {
        auto y = [=](int64_t i) { return Statistics::of(x.data[i]).sum; };
        auto over = [=](auto init, auto element, auto join) {
            return simd_reduce(b * GRAIN, (b + 1) * GRAIN, init, element, join);
        };
        return Statistics{over(0.0F, y, std::plus<>()),
                          over(
                              0.0F, [=](int64_t i) { return y(i) * y(i); }, std::plus<>()),
                          over(INFINITY, y, lower), over(-INFINITY, y, higher),
                          over(
                              0, [=](int64_t i) { return y(i) > 0; }, std::plus<>())};
    };
    auto part = [=](Range range, Statistics total) {
        for (int64_t b = range.begin(); b < range.end(); b++)
            total = total + block(b);
        return total;
    };
    return {{"omp simd", [=] {
                 Statistics none = {0, 0, INFINITY, -INFINITY, 0};
                 *result = tbb::parallel_reduce(Range(0, x.size / GRAIN), none, part, std::plus<>());
             }}};
}

Peers tasks(Span<int64_t> cells, int64_t count, int chains) {
    return {{"omp depend", [=] {
#pragma omp parallel
#pragma omp single
                 for (int64_t t = 0; t < count; t++) {
                     int64_t *cell = cells.data + t % chains * CELL_STRIDE;
#pragma omp task depend(inout : cell[0])
                     ++*cell;
                 }
             }}};
}

Peers replayed_tasks(Span<int64_t> cells, int64_t count) {
    using namespace tbb::flow;
    struct Flow {
        graph whole;
        std::deque<continue_node<continue_msg>> nodes;
    };
    auto flow = std::make_shared<Flow>();
    for (int64_t t = 0; t < count; t++) {
        flow->nodes.emplace_back(flow->whole, [=](continue_msg) { cells.data[t % CHAINS * CELL_STRIDE]++; });
        if (t >= CHAINS)
            make_edge(flow->nodes[t - CHAINS], flow->nodes[t]);
    }
    return {{"TBB flow", [=] {
                 for (int chain = 0; chain < CHAINS; chain++)
                     flow->nodes[chain].try_put({});
                 flow->whole.wait_for_all();
             }}};
}

static void solve(Matrix a, const double *b, double *x, int64_t n, int steps, double *work) {
    double *r = work, *p = r + n, *ap = p + n, rr = 0;
#pragma omp parallel for simd reduction(+ : rr)
    for (int64_t i = 0; i < n; i++) {
        x[i] = 0;
        r[i] = p[i] = b[i];
        rr += b[i] * b[i];
    }
    for (int step = 0; step < steps && rr > 0; step++) {
        double pap = 0;
#pragma omp parallel for reduction(+ : pap)
        for (int64_t i = 0; i < n; i++) {
            double total = 0;
            for (int64_t k = a.start.data[i]; k < a.start.data[i + 1]; k++)
                total += a.val.data[k] * p[a.col.data[k]];
            ap[i] = total;
            pap += p[i] * total;
        }
        double alpha = rr / pap, before = std::exchange(rr, 0);
#pragma omp parallel for simd reduction(+ : rr)
        for (int64_t i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
            rr += r[i] * r[i];
        }
        double beta = rr / before;
#pragma omp parallel for simd
        for (int64_t i = 0; i < n; i++)
            p[i] = r[i] + beta * p[i];
    }
}

Peers conjugate_gradients(Matrix a, Span<double> b, Span<double> x, int steps) {
    std::shared_ptr<void> work(allocate(3 * b.size * sizeof(double)), release);
    return {{"OpenMP", [=] { solve(a, b.data, x.data, b.size, steps, static_cast<double *>(work.get())); }}};
}

} // namespace peer
