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
