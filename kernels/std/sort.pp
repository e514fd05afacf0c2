// Sorting and searching. The order is that of `<`, so -0 equals +0, with every NaN last. Sorts are stable.

native _sort_keys<K>(K keys[]);
native _sort_pairs<K, V>(K keys[], V values[]); // V has 4 or 8 bytes

graph sort<T>(T x[]) { _sort_keys(x); }

graph _sort_with_order<K, I>(const K keys[], K sorted[], I order[]) {
    _copy(keys, sorted);
    fill_sequence(order, 0);
    _sort_pairs(sorted, order);
}

graph sort_by_key<K, V>(K keys[], V values[]) {
    assert(len(values) == len(keys), "keys and values differ in length");
    static if (sizeof(V) == 4 || sizeof(V) == 8) {
        _sort_pairs(keys, values);
    } else {
        long order[len(keys)];
        _sort_with_order(keys, keys, order);
        _gather(order, values, values);
    }
}

graph argsort<T, I = long>(const T x[], I order[]) {
    long n = len(x);
    assert(len(order) == n, "x and order differ in length");
    assert(n == 0 || (long)(I)(n - 1) == n - 1, "positions in x do not fit the type of order");
    T sorted[n];
    if (n >> 32 == 0) {
        u32 narrow[n]; // half the bytes to move in each of the sort's passes
        _sort_with_order(x, sorted, narrow);
        _copy(narrow, order);
    } else {
        long broad[n];
        _sort_with_order(x, sorted, broad);
        _copy(broad, order);
    }
}

bool _precedes<T, U>(T a, U b) { return (a < b) | ((a == a) & (b != b)); }

// How far a search moves on among its last n candidates, given the middle one.
long _advance<T, U>(T middle, U v, long n, bool past_equal) {
    long passed = past_equal ? !_precedes(v, middle) : _precedes(middle, v);
    return -passed & (n - (n >> 1));
}

// For each lane, how many elements of `sorted` precede it, or, with `past_equal`, do not follow it. The lanes
// wait for memory together, until each is down to one cache line, which it then uses before it can be evicted.
vec<long, N> _search<T, U, int N>(const T sorted[], vec<U, N> v, bool past_equal) {
    vec<long, N> at;
    long n = len(sorted);
    for (; n * sizeof(T) > 64; n >>= 1) {
        vec<T, N> middle;
        for (int k = 0; k < N; k++) middle[k] = sorted[at[k] + (n >> 1)];
        for (int k = 0; k < N; k++) at[k] += _advance(middle[k], v[k], n, past_equal);
    }
    for (int k = 0; k < N; k++)
        for (long m = n; m > 0; m >>= 1) at[k] += _advance(sorted[at[k] + (m >> 1)], v[k], m, past_equal);
    return at;
}

const int _SEARCHES = 8;

// An index takes elements a whole range apart, so that neighbouring indices read neighbouring elements.
kernel _search_each<int PAST_EQUAL, T, I>(index i, long range, const T x[], const T sorted[], I at[]) {
    vec<T, _SEARCHES> v;
    for (int k = 0; k < _SEARCHES; k++) v[k] = x[min(i + k * range, len(x) - 1)];
    vec<long, _SEARCHES> found = _search(sorted, v, PAST_EQUAL);
    for (int k = 0; k < _SEARCHES; k++)
        if (i + k * range < len(x)) at[i + k * range] = found[k];
}

graph _bound<int PAST_EQUAL, T, I>(const T sorted[], const T x[], I at[]) {
    assert(len(at) == len(x), "x and at differ in length");
    assert((long)(I)len(sorted) == len(sorted), "positions in sorted do not fit the type of at");
    long range = (len(x) + _SEARCHES - 1) / _SEARCHES;
    _search_each<PAST_EQUAL>[range](range, x, sorted, at);
}

graph lower_bound<T, I = long>(const T sorted[], const T x[*], I at[*]) { _bound<0>(sorted, x, at); }

graph upper_bound<T, I = long>(const T sorted[], const T x[*], I at[*]) { _bound<1>(sorted, x, at); }
