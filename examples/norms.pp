// ppctl run examples/norms.pp x=[3,4]

kernel square(index i, const float x[], float y[]) { y[i] = x[i] * x[i]; }

graph norms(const float x[], out float sum_of_squares, out float largest) {
    float y[len(x)];    // never allocated: the three steps are one pass
    square(x, y);
    sum(y, sum_of_squares);
    maximum(y, largest);
}
