// Estimates pi from the share of random darts that land in a quarter circle.
// The estimate has the same bits on any CPU or GPU.

kernel throw_darts(index i, reduce(+) long hits) {
    double x = random_uniform(1, i), y = random_uniform(2, i);
    hits += x * x + y * y < 1;
}

graph estimate(long darts, out double pi) {
    long hits;
    throw_darts[darts](hits);
    pi = 4.0 * hits / darts;
}
