// Kernels as users write them.
#include "bench/harness.hpp"

static const char *const SOURCE = R"(
struct moments { double n, mean, m2; };
reducer variance {
    moments join(moments a, moments b) {
        double n = a.n + b.n, d = b.mean - a.mean;
        if (n == 0) return a;
        return (moments){n, a.mean + d * b.n / n, a.m2 + b.m2 + d * d * a.n * b.n / n};
    }
}
kernel add_moments(index i, const float x[], reduce(variance) moments m) { join(m, (moments){1, x[i], 0}); }
graph spread(const float x[], out double m2) {
    moments m;
    add_moments(x, m);
    m2 = m.m2;
}

kernel count_atomically(index i, const int x[], int cells[]) { atomic_inc(cells[x[i]]); }

kernel column_sums(index i, index j, const float x[][], reduce(+) float sums[]) { sums[j] += x[i][j]; }

kernel softmax(team row, const float x[][], float y[][]) {
    shared float e[len(x, 1)];
    reduce(max) float top;
    parallel for (long j = 0; j < len(x, 1); j++) join(top, x[row][j]);
    reduce(+) float sum;
    parallel for (long j = 0; j < len(x, 1); j++) { e[j] = exp(x[row][j] - top); sum += e[j]; }
    parallel for (long j = 0; j < len(x, 1); j++) y[row][j] = e[j] / sum;
}
)";

static void matrix_rows(int64_t n, int64_t columns) {
    std::string width = " by " + std::to_string(columns);
    Array<float> x({n / columns, columns}, noise);
    if (Row row{"column sums" + width, n}) {
        Array<float> sums({columns});
        row.compare(Call("column_sums", {{"x", x}, {"sums", sums}}, SOURCE), peer::column_sums(x, sums));
    }
    if (Row row{"softmax" + width, n}) {
        Array<float> y({n / columns, columns});
        row.compare(Call("softmax", {{"x", x}, {"y", y}}, SOURCE), peer::softmax(x, columns, y));
    }
}

void kernel_rows() {
    for (int64_t n : sizes(25)) {
        if (Row row{"struct reducer", n}) {
            Array<float> x({n}, noise);
            Result<Moments> result;
            row.compare(Call("spread", {{"x", x}, {"m2", result_at(&result->m2)}}, SOURCE),
                        peer::variance(x, result));
        }
        matrix_rows(n, 64);
        matrix_rows(n, 1024);
    }
    for (int64_t n : sizes(22))
        if (Row row{"contended atomic", n}) {
            Array<int> x({n}, [](int64_t i) { return int(mix(i) % 4); });
            Array<int> zeros({4}, [](int64_t) { return 0; }), cells(&zeros);
            row.compare(Call("count_atomically", {{"x", x}, {"cells", cells}}, SOURCE),
                        peer::count_atomically(x, cells));
        }
}
