// Kernels as users write them.
#include "bench/harness.hpp"

static const char *const SOURCE =
#include "kernels.pp.h"
    ;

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
