// Graphs: what fusion saves, and what a step costs.
#include "bench/harness.hpp"
#include "ppgraph.h"

static const char *const SOURCE = R"(
kernel affine(index i, const float x[], float y[]) { y[i] = 2 * x[i] + 0.25f; }
kernel count_positive(index i, const float x[], reduce(+) long n) { n += x[i] > 0; }
graph statistics(const float x[], out float total, out float squares, out float low, out float high,
                 out long positive) {
    float y[len(x)];
    affine(x, y);
    sum(y, total);
    dot(y, y, squares);
    minimum(y, low);
    maximum(y, high);
    count_positive(y, positive);
}

kernel flag(index i, const float x[], bool keep[]) { keep[i] = x[i] > 0; }
kernel number(index i, const bool keep[], long at[], scan(+) long n) { at[i] = exclusive(n, keep[i]); }
kernel place(index i, const float x[], const bool keep[], const long at[], float y[]) {
    if (keep[i]) y[at[i]] = x[i];
}
graph keep_positive(const float x[], float y[], out long n) {
    bool keep[len(x)];
    long at[len(x)];
    flag(x, keep);
    number(keep, at, n);
    place(x, keep, at, y);
}

kernel bump(index i, long cell[]) { cell[i]++; }
graph loop(long cells[], long turns) {
    for (long t = 0; t < turns; t++) bump(cells[0:1]);
}

kernel spmv(index row, double y[], const int start[], const int col[], const double val[], const double x[]) {
    double sum = 0;
    for (long k = start[row]; k < start[row + 1]; k++) sum += val[k] * x[col[k]];
    y[row] = sum;
}
kernel axpby(index i, double y[], double a, const double x[], double b) { y[i] = a * x[i] + b * y[i]; }
graph cg(const int start[], const int col[], const double val[], const double b[], double x[], long steps) {
    double r[len(b)], p[len(b)], ap[len(b)];
    double rr, pap;
    fill(x, 0);
    copy(b, r);
    copy(b, p);
    dot(r, r, rr);
    for (long step = 0; step < steps && rr > 0; step++) {
        spmv(ap, start, col, val, p);
        dot(p, ap, pap);
        double alpha = rr / pap, before = rr;
        axpby(x, alpha, p, 1.0);
        axpby(r, -alpha, ap, 1.0);
        dot(r, r, rr);
        axpby(p, 1.0, r, rr / before);
    }
}
)";

static void fusion_rows(int64_t n) {
    Array<float> x({n}, noise);
    if (Row row{"six-step statistics", n}) {
        Result<Statistics> result;
        Call one_pass("sum", {{"x", x}});
        Peers peers = peer::statistics(x, result);
        peers.push_back({"ppd's sum", [&] { one_pass.run(); }, false});
        row.compare(Call("statistics",
                         {{"x", x},
                          {"total", result_at(&result->sum)},
                          {"squares", result_at(&result->squares)},
                          {"low", result_at(&result->low)},
                          {"high", result_at(&result->high)},
                          {"positive", result_at(&result->positive)}},
                         SOURCE),
                    peers);
    }
    if (Row row{"flag, scan, scatter", n}) {
        Array<float> y({n});
        Result<int64_t> kept;
        row.compare(Call("keep_positive", {{"x", x}, {"y", y}, {"n", kept}}, SOURCE),
                    peer::keep_positive(x, y, kept));
    }
}

static void loop_row(int64_t turns) {
    if (Row row{"loop, turns:", turns}) {
        Array<int64_t> zeros({1}, [](int64_t) { return 0; }), cells(&zeros);
        row.shows_memory = true;
        row.compare(Call("loop", {{"cells", cells}, {"turns", double(turns)}}, SOURCE),
                    peer::tasks(cells, turns, 1));
    }
}

static Call build_chains(const Call &bump, Twin &cells, int64_t nodes) {
    pp_graph *graph;
    ok(pp_graph_new(client, "chains", &graph));
    std::shared_ptr<pp_graph> owner(graph, pp_graph_free);
    ok(pp_graph_parameter(graph, "cells", PP_UPDATED, PP_I64, 1));
    for (int64_t t = 0; t < nodes; t++) {
        int64_t cell = t % CHAINS * CELL_STRIDE;
        ok(pp_call_set_variable_rows(bump.handle(), "cell", "cells", cell, cell + 1));
        ok(pp_graph_add(graph, bump.handle(), nullptr));
    }
    pp_call *call;
    ok(pp_graph_prepare(graph, &call));
    return {call, {{"cells", cells}}};
}

static void node_rows(int64_t nodes) {
    Array<int64_t> zeros({CHAINS * CELL_STRIDE}, [](int64_t) { return 0; }), cells(&zeros);
    if (Row row{"graph built, nodes:", nodes}) {
        Call bump("bump", {}, SOURCE);
        row.shows_memory = true;
        row.compare([&] { build_chains(bump, cells, nodes).run(); }, {{"cells", cells}},
                    peer::tasks(cells, nodes, CHAINS));
    }
    if (Row row{"graph replayed, nodes:", nodes})
        row.compare(build_chains(Call("bump", {}, SOURCE), cells, nodes), peer::replayed_tasks(cells, nodes));
}

// The 27-point stencil on a cube whose faces wrap around, as a sparse matrix.
static void solver_row(int64_t side) {
    constexpr int STEPS = 30, POINTS = 27;
    int64_t n = side * side * side;
    auto neighbour = [side](int64_t k) {
        int64_t cell = k / POINTS, point = k % POINTS, column = 0;
        for (int64_t stride = 1; stride < side * side * side; stride *= side, point /= 3)
            column += (cell / stride + point % 3 + side - 1) % side * stride;
        return int(column);
    };
    if (Row row{"conjugate gradients", n}) {
        Array<int> start({n + 1}, [](int64_t i) { return int(i * POINTS); }), col({n * POINTS}, neighbour);
        Array<double> val({n * POINTS}, [](int64_t k) { return k % POINTS == POINTS / 2 ? 26.01 : -1; });
        Array<double> b({n}, noise), x({n});
        row.compare(Call("cg",
                         {{"start", start}, {"col", col}, {"val", val}, {"b", b}, {"x", x}, {"steps", STEPS}},
                         SOURCE),
                    peer::conjugate_gradients({start, col, val}, b, x, STEPS));
    }
}

void graph_rows() {
    for (int64_t n : sizes(27))
        fusion_rows(n);
    for (int64_t turns : {1000, 10000, 100000, 1000000})
        loop_row(turns);
    node_rows(10000);
    node_rows(100000);
    solver_row(32);
    solver_row(peer::on_gpu ? 200 : 100);
}
