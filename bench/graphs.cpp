// Graphs: what fusion saves, and what a step costs.
#include "bench/harness.hpp"
#include "ppgraph.h"

static const char *const SOURCE =
#include "graphs.pp.h"
    ;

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
