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
