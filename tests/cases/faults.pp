const int primes[] = {2, 3, 5, 7};

int element(const int x[], long at) { return x[at]; }

// Index 77 makes the fault that `which` names, with `at`. Tests expect the line to be 10 + which.
kernel faulty(index i, int y[], const int x[], int m[][], int which, long at, reduce(+) int bins[]) {
    int local[5];
    int3 v;
    switch (i == 77 ? which : -1) {
    case 0: y[at] = 1; break;
    case 1: y[i] = x[at]; break;
    case 2: m[0][at] = 1; break;
    case 3: y[i] = m[at][0]; break;
    case 4: local[at] = 1; break;
    case 5: v[at] = 1; break;
    case 6: y[i] = primes[at]; break;
    case 7: bins[at] += 1; break;
    case 8: atomic_inc(y[at]); break;
    case 9: y[i] = 1 / at; break;
    case 10: y[i] = 1 % at; break;
    case 11: atomic_div(y[i], at); break;
    case 12: assert(at > 0); break;
    case 13: assert(at > 0, "at is 100% \"wrong\""); break;
    case 14: y[i] = element(x, at); break;
    }
}

kernel shifted(index i, int y[], const int x[], long by) { y[i] = x[i + by]; }

kernel next(index i, int y[], const int x[]) { y[i] = x[i + 1]; }

kernel guarded(index i, int y[], const int x[], int divisor) {
    y[i] = i + 1 < len(x) && x[i + 1] == 0 ? 1 : 0;
    y[i] += i > 0 ? x[i - 1] + 2 : 0;
    if (divisor != 0) y[i] += x[len(x)] / divisor;
    for (int k = 0; k < divisor; k++) y[i + 1000000] = 0;
    if (i >= len(x) - 5) return;
    y[i] += x[i + 5] + 4;
}

kernel in_scan(index i, int y[], long at, scan(+) int n) {
    assert(i != at);
    int before = exclusive(n, 1);
    y[i] = before;
}

reducer limited {
    long join(long a, long b) {
        assert(a + b < 90000, "too many");
        return a + b;
    }
    long final(long a) { return 100 / a; }
}

kernel in_reducer(index i, reduce(limited) long n) { join(n, 1); }

kernel in_team(team t, int y[], long size) {
    shared int scratch[size];
    reduce(+) int sum;
    parallel for (long j = 0; j < 100; j++) sum += scratch[t == 3 ? j : 0];
    y[t] = sum;
}

// With no 1 in x, only a fault ends the search.
kernel search(index i, long y[], const int x[]) {
    long at = i;
    while (x[at] != 1) at++;
    y[i] = at;
}

u64 spin(u64 state) {
    while (state % 2 == 1) state = state * 3 + 2;
    return state;
}

kernel endless(index i, u64 y[], u64 seed) { y[i] = spin(seed); }

kernel endless_scan(index i, u64 y[], u64 seed, scan(+) u64 n) {
    u64 before = exclusive(n, i == 5 ? spin(seed) : 1);
    y[i] = before;
}

kernel endless_team(team t, u64 y[], u64 seed) {
    u64 state = seed;
    while (state % 2 == 1) {
        reduce(+) u64 sum;
        parallel for (long j = 0; j < 100; j++) sum += 2;
        state += sum;
    }
    y[t] = state;
}

kernel long_loop(team t, u64 y[], u64 seed) {
    reduce(^) u64 mixed;
    parallel for (long j = 0; j < (long)seed << 35; j++) mixed ^= j * j;
    y[t] = mixed;
}

kernel long_range(index i, reduce(^) long mixed) { mixed ^= i * i; }

kernel formats(index i, int n, double x) {
    printf("%d %5d|%-5d|%05d %u %x %ld %lld %c%%\n", n, n, n, n, n, 255, -1L << 40, (long)n, 65);
    printf("%f %.2f %e %g %8.3f %g %g\n", x, (float)x, x, (half)x, x, x / 0, (double)true);
    printf("*/ \\ \"quoted\"\n");
}

kernel numbers(index i, int fail) {
    printf("%ld\n", i);
    assert(!fail);
}
