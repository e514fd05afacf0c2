// usage: bench-worker DEVICE. Prints the seconds to its first result. Then, for each number of seconds on
// standard input, it asks for sums for that long, and prints how many it got.
#include "bench/worker/worker.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void check_sum(void) {
    if (worker_sum() != LENGTH)
        errx(1, "a sum is wrong");
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "name one device");
    setlinebuf(stdout);
    static float ones[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        ones[i] = 1;
    double start = now();
    worker_start(argv[1], ones);
    check_sum();
    printf("%g\n", now() - start);

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        long count = 0;
        for (double end = now() + strtod(line, NULL); now() < end; count++)
            check_sum();
        printf("%ld\n", count);
    }
}
