// Counting into bins.

kernel bincount<T, N = long>(index i, const T x[*], reduce(+) N bins[]) { bins[x[i]] += 1; }

// As in NumPy, an edge is computed in f64 and rounded to E, the type in which values are compared with it.
E _edge<E>(long k, double low, double width) { return (E)(k * width + low); }

// Rounding moves an edge by less than a bin, unless bins are narrower than E can tell apart.
long _find_bin<E>(E v, long n, double low, double width) {
    long guess = min(max((long)((v - low) / width), 0), n - 1);
    if (v < _edge<E>(guess, low, width)) return guess - 1;
    return guess + (guess + 1 < n && v >= _edge<E>(guess + 1, low, width));
}

// Scaling finds the bin, and only a value that lands further than `sure` from its middle is tried on the edges.
kernel _count_bins<E, T, N>(index i, const T x[], double low, double high, double width, wide<E> scale,
                            wide<E> sure, reduce(+) N bins[]) {
    E v = x[i];
    if (v >= (E)low && v <= (E)high) {
        wide<E> place = (v - (E)low) * scale, whole = floor(place);
        if (abs(place - whole - 0.5f) < sure) bins[(int)whole] += 1;
        else bins[_find_bin(v, len(bins), low, width)] += 1;
    }
}

graph _histogram<E, T, N>(const T x[], double low, double high, N bins[]) {
    double width = (high - low) / len(bins);
    double epsilon = sizeof(E) == 8 ? 0x1p-52 : sizeof(E) == 4 ? 0x1p-23 : 1;
    double rounding = 4 * epsilon * (max(abs(low), abs(high)) / width + len(bins)); // in bins
    _count_bins<E>(x, low, high, width, 1 / width, len(bins) == (int)len(bins) ? 0.5 - rounding : 0, bins);
}

graph histogram<T, N = long>(const T x[*], double low, double high, N bins[]) {
    assert(len(bins) > 0, "bins is empty");
    assert(low <= high && high - low < INFINITY, "low and high must be finite, and low must not be above high");
    double margin = low == high ? 0.5 : 0;
    static if (is_float<T>) _histogram<T>(x, low - margin, high + margin, bins);
    else _histogram<double>(x, low - margin, high + margin, bins);
}
