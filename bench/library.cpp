// The standard operations.
#include "bench/harness.hpp"

#include <algorithm>

static void reductions(int64_t n, Array<float> &x) {
    Result<float> result;
    Result<int64_t> found;
    if (Row row{"sum", n})
        row.compare(Call("sum", {{"x", x}, {"result", result}}), peer::sum(x, result));
    if (Row row{"minimum", n})
        row.compare(Call("minimum", {{"x", x}, {"result", result}}), peer::minimum(x, result));
    if (Row row{"maximum", n})
        row.compare(Call("maximum", {{"x", x}, {"result", result}}), peer::maximum(x, result));
    if (Row row{"count", n})
        row.compare(Call("count", {{"x", x}, {"value", noise(7)}, {"n", found}}),
                    peer::count(x, noise(7), found));
    if (Row row{"count_near", n})
        row.compare(Call("count_near", {{"x", x}, {"value", 0.25}, {"tolerance", 0.125}, {"n", found}}),
                    peer::count_near(x, 0.25, 0.125, found));
    if (Row row{"argmin", n})
        row.compare(Call("argmin", {{"x", x}, {"at", found}}), peer::argmin(x, found));
    if (Row row{"dot", n}) {
        Array<float> y({n}, [n](int64_t i) { return noise(n + i); });
        row.compare(Call("dot", {{"x", x}, {"y", y}, {"result", result}}), peer::dot(x, y, result));
    }
}

static void streams(int64_t n, Array<float> &x) {
    if (Row row{"copy", n}) {
        Array<float> y({n});
        row.compare(Call("copy", {{"x", x}, {"y", y}}), peer::copy(x, y));
    }
    if (Row row{"exclusive_scan", n}) {
        Array<float> y({n});
        Peers peers = peer::exclusive_scan(x, y);
        peers.push_back({"a copy", peer::copy(x, y)[0].run, false});
        row.compare(Call("exclusive_scan", {{"x", x}, {"y", y}}), peers);
    }
    if (Row row{"compact", n}) {
        Array<bool> keep({n}, [](int64_t i) { return noise(i) > 0; });
        Array<float> y({n});
        Result<int64_t> kept;
        row.compare(Call("compact", {{"x", x}, {"keep", keep}, {"y", y}, {"n", kept}}),
                    peer::compact(x, keep, y, kept));
    }
}

// Scrambles 0 to n - 1, for a power of two. Peers promise nothing about repeated indices.
static int shuffled(uint64_t i, int64_t n) {
    for (int turn = 0; turn < 2; turn++) {
        i = i * 0x9e3779b1 & (n - 1);
        i ^= i >> __builtin_ctzll(n) / 2;
    }
    return int(i);
}

static void movements(int64_t n, Array<float> &x) {
    Array<int> indices({n}, [n](int64_t i) { return shuffled(i, n); });
    if (Row row{"fill", n}) {
        Array<float> y({n});
        row.compare(Call("fill", {{"x", y}, {"value", 1.5}}), peer::fill(y, 1.5));
    }
    if (Row row{"fill_sequence", n}) {
        Array<int> y({n});
        row.compare(Call("fill_sequence", {{"x", y}, {"first", 3}}), peer::fill_sequence(y, 3));
    }
    if (Row row{"fill_selected", n}) {
        Array<float> y({n});
        row.compare(Call("fill_selected", {{"x", y}, {"indices", indices}, {"value", 1.5}}),
                    peer::fill_selected(y, indices, 1.5));
    }
    if (Row row{"scatter", n}) {
        Array<float> y({n});
        row.compare(Call("scatter", {{"x", y}, {"indices", indices}, {"values", x}}),
                    peer::scatter(y, indices, x));
    }
    if (Row row{"gather", n}) {
        Array<float> y({n});
        row.compare(Call("gather", {{"x", x}, {"indices", indices}, {"y", y}}), peer::gather(x, indices, y));
    }
}

static void runs(int64_t n, Array<float> &x) {
    Array<int> keys({n}, [](int64_t i) { return int(i / 8 + (i % 8 > int64_t(mix(i / 8) % 8))); });
    Result<int64_t> found;
    if (Row row{"unique", n}) {
        Array<int> y({n});
        row.compare(Call("unique", {{"x", keys}, {"y", y}, {"n", found}}), peer::unique(keys, y, found));
    }
    if (Row row{"reduce_by_key", n}) {
        Array<int> out_keys({n / 4});
        Array<float> y({n / 4});
        row.compare(
            Call("reduce_by_key", {{"keys", keys}, {"x", x}, {"out_keys", out_keys}, {"y", y}, {"n", found}}),
            peer::reduce_by_key(keys, x, out_keys, y, found));
    }
}

// Segments of `mean` elements on average. If they are skewed, the last has half of x.
static void segments(int64_t n, Array<float> &x, const std::string &kind, int64_t mean, bool skewed) {
    int64_t count = n / mean / (skewed ? 2 : 1);
    Array<int> offsets({count + 1}, [=](int64_t s) {
        return int(s == 0 ? 0 : s == count ? n : s * mean + mix(s) % mean);
    });
    if (Row row{"segmented_reduce " + kind, n}) {
        Array<float> y({count});
        row.compare(Call("segmented_reduce", {{"x", x}, {"offsets", offsets}, {"y", y}}),
                    peer::segmented_reduce(x, offsets, y));
    }
    if (Row row{"segmented_scan " + kind, n}) {
        Array<float> y({n});
        row.compare(Call("segmented_scan", {{"x", x}, {"offsets", offsets}, {"y", y}}),
                    peer::segmented_scan(x, offsets, y));
    }
}

static void histograms(int64_t n, Array<float> &x) {
    if (Row row{"bincount", n}) {
        Array<int> values({n}, [](int64_t i) { return int(mix(i) % 256); }), bins({256});
        row.compare(Call("bincount", {{"x", values}, {"bins", bins}}), peer::bincount(values, bins));
    }
    if (Row row{"histogram", n}) {
        Array<int> bins({256});
        row.compare(Call("histogram", {{"x", x}, {"low", -0.5}, {"high", 0.5}, {"bins", bins}}),
                    peer::histogram(x, -0.5, 0.5, bins));
    }
}

static void sorts(int64_t n) {
    Array<float> x({n}, noise);
    Array<int> keys({n}, [](int64_t i) { return int(mix(i)); });
    if (Row row{"sort", n}) {
        Array<float> y(&x);
        row.compare(Call("sort", {{"x", y}}), peer::sort(y));
    }
    if (Row row{"sort_by_key", n}) {
        Array<int> sorted(&keys);
        Array<float> values(&x);
        row.compare(Call("sort_by_key", {{"keys", sorted}, {"values", values}}),
                    peer::sort_by_key(sorted, values));
    }
    if (Row row{"lower_bound", n}) {
        Array<int> sorted({n}, [n](int64_t i) { return int(INT32_MIN + i * ((int64_t(1) << 32) / n)); }),
            at({n});
        row.compare(Call("lower_bound", {{"sorted", sorted}, {"x", keys}, {"at", at}}),
                    peer::lower_bound(sorted, keys, at));
    }
}

void library_rows() {
    for (int64_t n : sizes(27)) {
        Array<float> x({n}, noise);
        reductions(n, x);
        streams(n, x);
    }
    for (int64_t n : sizes(25)) {
        Array<float> x({n}, noise);
        movements(n, x);
        runs(n, x);
        segments(n, x, "by 8", 8, false);
        segments(n, x, "by 1024", 1024, false);
        segments(n, x, "skewed", 64, true);
        histograms(n, x);
    }
    for (int64_t n : sizes(peer::on_gpu ? 25 : 22))
        sorts(n);
}
