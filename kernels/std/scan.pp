// Scans, and the operations that keep some elements in order.

kernel _exclusive_scan<reducer op, T, R>(index i, const T x[], R y[], scan(op) R total) {
    wide<R> before = exclusive(total, (wide<R>)x[i]);
    y[i] = (R)before;
}

kernel _inclusive_scan<reducer op, T, R>(index i, const T x[], R y[], scan(op) R total) {
    wide<R> so_far = inclusive(total, (wide<R>)x[i]);
    y[i] = (R)so_far;
}

graph exclusive_scan<reducer op = +, T, R = result_of<op, T>>(const T x[*], R y[*]) {
    long n = len(x);
    assert(len(y) == n || len(y) == n + 1, "y must have the length of x, or one more");
    R total;
    _exclusive_scan<op>(x, y[0:n], total);
    if (len(y) > n) y[n] = total;
}

graph inclusive_scan<reducer op = +, T, R = result_of<op, T>>(const T x[*], R y[*]) {
    assert(len(y) == len(x), "x and y differ in length");
    R total;
    _inclusive_scan<op>(x, y, total);
}

kernel _compact<T, K, U>(index i, const T x[], const K keep[], U y[], scan(+) long n) {
    bool kept = keep[i] != 0;
    long at = exclusive(n, kept);
    if (kept) y[at] = (U)x[i];
}

graph compact<T, K = bool, U = T, N = long>(const T x[*], const K keep[*], U y[], out N n) {
    assert(len(keep) == len(x), "x and keep differ in length");
    long kept;
    _compact(x, keep, y, kept);
    _give_count(kept, n);
}

graph _give_count<N>(long found, out N n) {
    n = found;
    assert((long)n == found, "the count does not fit the type of n");
}

// A run is a stretch of neighbours that are equal.

kernel _unique<T, U>(index i, const T x[], U y[], scan(+) long n) {
    bool starts = i == 0 || any(x[i] != x[i - 1]);
    long at = exclusive(n, starts);
    if (starts) y[at] = (U)x[i];
}

graph unique<T, U = T, N = long>(const T x[*], U y[], out N n) {
    long runs;
    _unique(x, y, runs);
    _give_count(runs, n);
}

// A stretch of elements: how many runs start in it, and the value of the last run so far. N is an int where it
// can be, as a small state scans faster.
struct _stretch<T, N> {
    N starts;
    T value;
};

// `op`, begun afresh at the start of each run.
reducer _by_run<reducer op, T, N> {
    _stretch<T, N> init() { return (_stretch<T, N>){0, identity<T>(op)}; }
    _stretch<T, N> join(_stretch<T, N> a, _stretch<T, N> b) {
        return (_stretch<T, N>){a.starts + b.starts, b.starts ? b.value : combine(op, a.value, b.value)};
    }
}

kernel _reduce_runs<reducer op, A, N, K, T, R>(index i, const K keys[], const T x[], K out_keys[], R y[],
                                               scan(_by_run<op, A, N>) _stretch<A, N> total) {
    bool starts = i == 0 || any(keys[i] != keys[i - 1]);
    _stretch<A, N> so_far = inclusive(total, (_stretch<A, N>){starts, (A)x[i]});
    bool ends = i + 1 == len(keys) || any(keys[i] != keys[i + 1]);
    if (starts) out_keys[so_far.starts - 1] = keys[i];
    if (ends) y[so_far.starts - 1] = (R)finish(op, so_far.value);
}

graph _reduce_by_key<reducer op, N, K, T, R>(const K keys[], const T x[], K out_keys[], R y[], out long runs) {
    _stretch<wide<R>, N> total;
    _reduce_runs<op, wide<R>, N>(keys, x, out_keys, y, total);
    runs = total.starts;
}

graph reduce_by_key<reducer op = +, K, T, R = result_of<op, T>, N = long>(const K keys[*], const T x[*],
                                                                          K out_keys[], R y[], out N n) {
    assert(len(x) == len(keys), "keys and x differ in length");
    long runs;
    if (len(x) == (int)len(x)) _reduce_by_key<op, int>(keys, x, out_keys, y, runs);
    else _reduce_by_key<op, long>(keys, x, out_keys, y, runs);
    _give_count(runs, n);
}
