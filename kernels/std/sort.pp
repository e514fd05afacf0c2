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

// How many elements of `sorted` precede v, or, with `past_equal`, do not follow it.
long _search<T, U>(const T sorted[], U v, bool past_equal) {
    long at = 0;
    for (long n = len(sorted); n > 0; n >>= 1) {
        long half_way = at + (n >> 1);
        bool passed = past_equal ? !_precedes(v, sorted[half_way]) : _precedes(sorted[half_way], v);
        at += passed ? n - (n >> 1) : 0;
    }
    return at;
}

kernel _search_each<int PAST_EQUAL, T, I>(index i, const T x[], const T sorted[], I at[]) {
    at[i] = _search(sorted, x[i], PAST_EQUAL);
}

graph _bound<int PAST_EQUAL, T, I>(const T sorted[], const T x[], I at[]) {
    assert(len(at) == len(x), "x and at differ in length");
    assert((long)(I)len(sorted) == len(sorted), "positions in sorted do not fit the type of at");
    _search_each<PAST_EQUAL>(x, sorted, at);
}

graph lower_bound<T, I = long>(const T sorted[], const T x[*], I at[*]) { _bound<0>(sorted, x, at); }

graph upper_bound<T, I = long>(const T sorted[], const T x[*], I at[*]) { _bound<1>(sorted, x, at); }
