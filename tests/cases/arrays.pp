kernel stencil(index i, index j, int y[][], const int x[][]) {
    y[i][j] = x[i - 1][j] + x[i + 1][j] + x[i][j - 1] + x[i][j + 1];
}

kernel number_cells(index i, index j, index k, long y[][][][]) {
    for (long l = 0; l < len(y, 3); l++) y[i][j][k][l] = ((i * len(y, 1) + j) * len(y, 2) + k) * len(y, 3) + l;
}

kernel index_extremes(index i, index j, index k, reduce(min) vec<long, 3> low, reduce(max) vec<long, 3> high, reduce(+) long n) {
    join(low, (vec<long, 3>){i, j, k});
    join(high, (vec<long, 3>){i, j, k});
    n += 1;
}

kernel move(index i, int y[], const int x[]) { y[i] = x[i]; }

kernel reverse(index i, int y[], const int x[]) { y[i] = x[len(x) - 1 - i]; }

kernel write_then_read(index i, int y[], const int x[]) {
    y[i] = -1;
    y[i] += x[i];
}

kernel two_names(index i, int a[], int b[]) {
    a[i] = 1;
    b[i] += 2;
    a[i] *= 5;
}

kernel count_into_input(index i, const int x[], reduce(+) int counts[]) { counts[x[i]] += 1; }

void add_to(int row[], const int other[], int times) {
    for (long j = 0; j < len(row); j++) row[j] += times * other[j];
}

kernel add_first_row(index i, int y[][], const int x[][]) { add_to(y[i], x[0], i + 1); }

kernel race(index i, long y[]) { y[i % 2] = 7; }

kernel count_flags(index i, const bool flags[], int y[], reduce(+) long n) {
    y[i] = flags[i] + !flags[i] * 2 + (flags[i] == true) * 4;
    n += flags[i];
}
