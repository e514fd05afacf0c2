reducer one_more {
    long init() { return 0; }
    long join(long a, long b) { return a + b; }
    long final(long a) { return a + 1; }
}

kernel every_result(index i, reduce(*) double product, reduce(one_more) long count, scan(max) int top,
                    reduce(one_more) long counts[], reduce(min) int lows[]) {
    product *= 2;
    join(count, 1);
    inclusive(top, 1);
    join(counts[0], 1);
    join(lows[0], 1);
}

kernel every_team_result(team t, long counts[], int tops[], long width, reduce(one_more) long teams) {
    reduce(one_more) long count;
    scan(max) int top;
    parallel for (long j = 0; j < width; j++) {
        inclusive(top, 1);
        join(count, 1);
    }
    counts[t] = count;
    tops[t] = top;
    join(teams, 1);
}

kernel row_sums(team row, const float x[][], float y[]) {
    reduce(+) float sum;
    parallel for (long j = 0; j < len(x, 1); j++) sum += x[row][j];
    y[row] = sum;
}

kernel extremes<T>(index i, const T x[], reduce(min) T a, reduce(max) T b, reduce(fmin) T c, reduce(fmax) T d) {
    join(a, x[i]);
    join(b, x[i]);
    join(c, x[i]);
    join(d, x[i]);
}

kernel churn(index i, reduce(+) double sum) { sum += sqrt((double)i); }

kernel square(index i, const float a[], float y[]) { y[i] = a[i] * a[i]; }
kernel subtract(index i, const float x[], float c, float y[]) { y[i] = x[i] - c; }

graph square_less(const float a[], float c, out float y[len(a)]) {
    float squares[len(a)];
    square(a, squares);
    subtract(squares, c, y);
}

reducer latest {
    long join(long a, long b) { return b != 0 ? b : a; }
}

kernel fill_forward(index i, long y[], scan(latest) long last) {
    long here = inclusive(last, i % 7 == 0 ? i + 1 : 0);
    y[i] = here;
}

struct marked { int mark; float sum; };

reducer wary {
    marked init() { return (marked){77, 0}; }
    marked join(marked a, marked b) {
        assert(a.mark == 77 && b.mark == 77);
        return (marked){77, a.sum + b.sum};
    }
}

kernel wary_results(index i, float y[], reduce(wary) marked total, scan(wary) marked running,
                    reduce(wary) marked bins[]) {
    marked before = exclusive(running, (marked){77, 1});
    join(total, (marked){77, 1});
    join(bins[i % 2], (marked){77, 1});
    y[i] = before.sum;
}

kernel wary_team(team t, float y[], long width, reduce(wary) marked all) {
    reduce(wary) marked total;
    scan(wary) marked running;
    parallel for (long j = 0; j < width; j++) {
        exclusive(running, (marked){77, 1});
        join(total, (marked){77, 1});
    }
    y[t] = total.sum + running.sum;
    join(all, total);
}

struct three { i16 a, b, c; };
struct nine { i16 parts[9]; };

reducer three_sum {
    three init() { return (three){0, 0, 0}; }
}

reducer nine_sum {
    nine init() { return (nine){0}; }
}

kernel odd_sizes(index i, const three x[], const nine y[], reduce(three_sum) three a, reduce(nine_sum) nine b) {
    join(a, x[i]);
    join(b, y[i]);
}

kernel column_sums(index row, long columns, reduce(+) int sums[]) {
    for (long j = 0; j < columns; j++) sums[j] += 1;
}

kernel exchange_first(index i, u8 bytes[]) { assert(atomic_compare_exchange(bytes[0], 0xaa, 0xff) == 0xaa); }

kernel multiply_nan(index i, float a[], double b[], half c[]) {
    for (int turn = 0; turn < 2; turn++) {
        float factor = turn ? 2 : NAN;
        atomic_mul(a[0], factor);
        atomic_mul(b[0], factor);
        atomic_mul(c[0], factor);
    }
}
