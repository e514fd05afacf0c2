// usage: bench-cpu [TEXT...], bench-gpu [TEXT...]. Runs the rows whose label contains any TEXT, or all of
// them.
#include "bench/harness.hpp"

#include <cstdio>

int main(int argc, char **argv) try {
    Row::filters.assign(argv + 1, argv + argc);
    Daemon daemon(peer::on_gpu);
    std::printf("%-32s %9s | each peer's median, and how many times ppd's it is\n", "", "ppd");
    library_rows();
    kernel_rows();
    graph_rows();
    if (peer::on_gpu)
        placement_rows();
    return Row::failures > 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
}
