// Where a GPU's data is not already in place.
#include "bench/harness.hpp"

static void map_and_unmap(Twin &array, pp_access access) {
    void *data;
    ok(pp_array_map(array.ours(), access, &data));
    ok(pp_array_unmap(array.ours()));
}

// Each side's data lies in its ordinary host memory: a shared array, or malloc's.
static void transfer_rows(int64_t n) {
    if (Row row{"upload and sum", n}) {
        Array<float> x({n}, noise);
        Result<float> result;
        std::vector<float> host(n);
        x.generate(host.data());
        Call sum("sum", {{"x", x}, {"result", result}});
        Peer resident = peer::sum(x, result)[0];
        auto ours = [&] {
            map_and_unmap(x, PP_READ_WRITE);
            sum.run();
        };
        auto theirs = [&] {
            peer::transfer(x.theirs(), host.data(), x.size);
            resident.run();
        };
        row.compare(ours, sum.arguments, {{"cudaMemcpy", theirs}});
    }
    if (Row row{"fill and download", n}) {
        Array<float> x({n});
        std::vector<float> host(n);
        Call fill("fill", {{"x", x}, {"value", 1.5}});
        Peer resident = peer::fill(x, 1.5)[0];
        auto ours = [&] {
            fill.run();
            map_and_unmap(x, PP_READ);
        };
        auto theirs = [&] {
            resident.run();
            peer::transfer(host.data(), x.theirs(), x.size);
        };
        row.compare(ours, fill.arguments, {{"cudaMemcpy", theirs}});
    }
}

void placement_rows() {
    constexpr int64_t SMALL = 4096;
    if (Row row{"sum under auto", SMALL}) {
        Array<float> x({SMALL}, noise);
        Result<float> result;
        Call sum("sum", {{"x", x}, {"result", result}});
        pp_call_set_device(sum.handle(), PP_AUTO);
        row.compare(sum, peer::sum(x, result));
    }
    transfer_rows(int64_t(1) << 26);
}
