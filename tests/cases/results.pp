struct tally { long count; double sum; vec<short, 2> steps; };

reducer only_init {
    tally init() { return (tally){0}; }
}

reducer only_final {
    tally final(tally a) {
        a.sum /= a.count;
        return a;
    }
}

reducer only_join {
    long join(long a, long b) { return max(a, b); }
}

reducer everything {
    long init() { return 1000000000; }
    long join(long a, long b) { return min(a, b); }
    long final(long a) { return -a; }
}

kernel defaults(index i, long running[], reduce(only_init) tally a, reduce(only_final) tally b,
                reduce(only_join) long c, scan(everything) long d) {
    long lowest = inclusive(d, 500000 - i);
    running[i] = lowest;
    tally one = {1, i, (vec<short, 2>){1, -1}};
    join(a, one);
    if (i % 2 == 0)
        for (int turn = 0; turn < 3; turn++) join(b, one);
    join(c, -1 - i);
}

// 40,000 bytes. `last` shows the order of the operands.
struct large { long last; int counts[9998]; };

reducer gather_large {
    large join(large a, large b) {
        for (int k = 0; k < 9998; k++) a.counts[k] += b.counts[k];
        if (b.last != 0) a.last = b.last;
        return a;
    }
}

large large_of(long i) {
    large one;
    one.last = i + 1;
    one.counts[i * 97 % 9998] = 1;
    return one;
}

kernel reduce_large(index i, reduce(gather_large) large total) { join(total, large_of(i)); }

kernel scan_large(index i, long y[], scan(gather_large) large total) {
    large before = exclusive(total, large_of(i));
    y[i] = before.last + before.counts[97];
}

kernel team_large(team t, long y[], long width) {
    reduce(gather_large) large total;
    parallel for (long j = 0; j < width; j++) join(total, large_of(t + j));
    y[t] = total.last + total.counts[t * 97 % 9998];
}

reducer add_large {
    large init() { return (large){0}; }
}

kernel large_bins(index i, reduce(add_large) large bins[]) { join(bins[i % 2], large_of(i / 2)); }

kernel pass_large(index i, large y[], large value) {
    y[i] = value;
    y[i].counts[i]++;
}

long sum_of(const long x[]) {
    long sum;
    for (long k = 0; k < len(x); k++) sum += x[k];
    return sum;
}

// 800,000 bytes for each index, which start at zero on each turn.
kernel local_arrays(index i, long y[]) {
    y[i] = 0;
    for (int turn = 0; turn < 2; turn++) {
        long scratch[100000];
        for (long k = i + turn; k < 100000; k += 1000) scratch[k] += k;
        y[i] += sum_of(scratch);
    }
}

struct span { int low, high; };

reducer widest {
    span init() { return (span){1000000000, -1}; }
    span join(span a, span b) { return (span){min(a.low, b.low), max(a.high, b.high)}; }
    span final(span a) { return (span){a.low, a.high + 1}; }
}

// Index i adds to bin i % len of each. The floats stay whole and small, so their order does not show.
kernel bins(index i, reduce(+) float counts[], reduce(max) short tops[], reduce(^) u8 marks[],
            reduce(||) bool seen[], reduce(+) double2 pairs[], reduce(+) half halves[], reduce(widest) span spans[]) {
    long k = i % len(counts);
    counts[k] += 1;
    join(tops[k], (short)(k - 30000));
    marks[k] ^= 1;
    join(seen[k], true);
    pairs[k] += (double2){1, 1};
    halves[k] += i == k ? 2048 : i < 3 * len(counts) ? 1 : 0;
    join(spans[k], (span){i, i});
}

kernel ranks(index i, reduce(+) long two[][], reduce(+) long three[][][], reduce(+) long four[][][][]) {
    two[i / 3 % 2][i % 3] += i % 6;
    three[i / 12 % 2][i / 4 % 3][i % 4] += i % 24;
    four[i / 60 % 2][i / 20 % 3][i / 5 % 4][i % 5] += i % 120;
}

// Each scan needs the one before.
kernel dependent(index i, long y[], scan(+) long a, scan(+) long b, scan(max) long c, reduce(+) long all) {
    all += 1;
    long position = exclusive(a, 1);
    long triangle = inclusive(b, position);
    long even = inclusive(c, position % 2 == 0 ? triangle : 0);
    all += position;
    y[i] = even;
}

// What comes before a scan runs once, as far as anyone can tell.
kernel before_scan(index i, reduce(+) int counts[], scan(+) int n) {
    counts[i % 3] += 1;
    if (i == 40000) printf("once\n");
    exclusive(n, 1);
}

kernel keep_thirds(index i, long kept[], scan(+) long n) {
    long at = exclusive(n, i % 3 == 0);
    if (i % 3 != 0) return;
    kept[at] = i;
}

// Reads what it overwrites.
kernel scan_own_array(index i, int x[], scan(+) int total) {
    int sum = inclusive(total, x[i]);
    x[i] = sum;
}

// Compactions of each size of value.
kernel keep_each(index i, const int x[], u8 a[], short b[], float c[], long d[], scan(+) int n) {
    bool kept = x[i] % 3 != 0;
    int at = exclusive(n, kept);
    if (kept) {
        a[at] = x[i];
        b[at] = x[i];
        c[at] = x[i];
        d[at] = x[i];
    }
}

kernel keep_unevenly(index i, index j, int holes[], int shifted[], scan(+) long n) {
    int position = i * 50 + j;
    long at = exclusive(n, position % 2 == 0);
    long elsewhere = position % 700 < 350 ? at : len(shifted) - 1 - at;
    if (position % 2 == 0 && position % 300 != 100) holes[at] = position;
    if (position % 2 == 0) shifted[elsewhere] = position;
}

// The lightest of bodies, which have paths of their own.
kernel plain_sum<T>(index i, const T x[], u8 marks[], reduce(+) T total) {
    total += x[i];
    marks[i] = i;
}

kernel plain_scan<T>(index i, const T x[], T y[], scan(+) T total) {
    T before = exclusive(total, x[i]);
    y[i] = before;
}
