// Filling and moving elements.

kernel fill<T>(index i, T x[*], T value) { x[i] = value; }

kernel fill_sequence<T>(index i, T x[*], T first = 0) { x[i] = first + i; }

kernel _copy<T, U>(index i, const T x[], U y[]) { y[i] = (U)x[i]; }

graph copy<T, U = T>(const T x[*], U y[*]) {
    assert(len(y) == len(x), "x and y differ in length");
    _copy(x, y);
}

kernel _gather<T, I, U>(index i, const I indices[], const T x[], U y[]) { y[i] = (U)x[indices[i]]; }

graph gather<T, I = long, U = T>(const T x[*], const I indices[*], U y[*]) {
    assert(len(y) == len(indices), "indices and y differ in length");
    _gather(indices, x, y);
}

// Repeated indices race, but to write the same value.
kernel _fill_selected<T, I>(index i, const I indices[], T x[], T value) { x[indices[i]] = value; }

graph fill_selected<T, I = long>(T x[*], const I indices[*], T value) { _fill_selected(indices, x, value); }

kernel _scatter_distinct<T, I>(index i, const I indices[], const T values[], T x[]) {
    x[indices[i]] = values[i];
}

// `x` stands in for the scattered array, and has its name for the sake of a bad index's message.
kernel _find_last<I>(index i, const I indices[], reduce(max) int x[]) { join(x[indices[i]], i); }

kernel _scatter_last<T, I>(index i, const I indices[], const T values[], const int last[], T x[]) {
    if (last[indices[i]] == i) x[indices[i]] = values[i];
}

kernel _scatter_sorted<T, I>(index i, const I indices[], const long order[], const T values[], T x[]) {
    if (i + 1 == len(indices) || indices[i] != indices[i + 1]) x[indices[i]] = values[order[i]];
}

graph _count_distinct<I>(const I indices[], long limit, out long distinct) {
    bool seen[limit];
    _fill_selected(indices, seen, true);
    sum(seen, distinct);
}

// Among repeated indices the last wins. Tables as long as x show soonest whether any repeats, and which is last.
// A few indices into a long x are sorted instead, so that the cost follows their number.
graph scatter<T, I = long>(T x[*], const I indices[*], const T values[*]) {
    long n = len(indices), distinct;
    assert(len(values) == n, "indices and values differ in length");
    if (n <= len(x) && len(x) <= 64 * n) _count_distinct(indices, len(x), distinct);
    if (distinct == n) {
        _scatter_distinct(indices, values, x);
    } else if (len(x) <= 16 * n && n == (int)n) {
        int last[len(x)];
        _find_last(indices, last);
        _scatter_last(indices, values, last, x);
    } else {
        I sorted[n];
        long order[n];
        _sort_with_order(indices, sorted, order);
        _scatter_sorted(sorted, order, values, x);
    }
}
