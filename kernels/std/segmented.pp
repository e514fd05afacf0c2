// Operations on each segment x[offsets[s]:offsets[s + 1]].

void _check_segment(long lo, long hi, long n) {
    assert(0 <= lo && lo <= hi && hi <= n, "offsets must not decrease, and must lie from 0 to len(x)");
}

// A reduction gives each segment a team. So that no team is left with much more than the others, the tiles of x
// that lie within one segment are reduced first. Where most segments are short, those take one index each.

const long _SHORT_SEGMENT = 32;
const int _SHORTEST_TILE_LOG2 = 12;

kernel _reduce_tiles<reducer op, T, I, A>(team t, A tiles[], int shift, const I offsets[], const T x[]) {
    long lo = t << shift, hi = (t + 1) << shift;
    vec<long, 2> next = _search(offsets, (vec<long, 2>){lo, hi - 1}, true);
    if (next.x != next.y || next.x == 0 || next.x == len(offsets)) return;
    reduce(unfinished<op>) A total;
    parallel for (long k = lo; k < hi; k++) join(total, (A)x[k]);
    tiles[t] = total;
}

// An empty list of segments stands for all of them. Without the code for tiles, a GPU runs this far faster.
kernel _reduce_segments<reducer op, int TILED, T, I, R, A>(team t, const long segments[], const I offsets[],
                                                           const T x[], const A tiles[], int shift, R y[]) {
    long s = len(segments) > 0 ? segments[t] : t, lo = offsets[s], hi = offsets[s + 1];
    _check_segment(lo, hi, len(x));
    long first = (lo + (1L << shift) - 1) >> shift, last = hi >> shift;
    long head_end = TILED && first < last ? first << shift : hi;
    reduce(unfinished<op>) A head;
    parallel for (long k = lo; k < head_end; k++) join(head, (A)x[k]);
    A total = head;
    static if (TILED) {
        if (first < last) {
            reduce(unfinished<op>) A middle;
            parallel for (long k = first; k < last; k++) join(middle, tiles[k]);
            reduce(unfinished<op>) A tail;
            parallel for (long k = last << shift; k < hi; k++) join(tail, (A)x[k]);
            total = combine(op, combine(op, total, middle), tail);
        }
    }
    y[s] = (R)finish(op, total);
}

kernel _longest_segment<I>(index s, const I offsets[], reduce(max) long longest) {
    join(longest, (long)offsets[s + 1] - (long)offsets[s]);
}

graph _reduce_by_teams<reducer op, T, I, R>(const T x[], const I offsets[], const long segments[], R y[]) {
    // About sqrt(len(x)) elements, so that both a tile and the number of tiles are small.
    int shift = max(_SHORTEST_TILE_LOG2, (64 - clz(len(x))) / 2);
    long teams = len(segments) > 0 ? len(segments) : len(y), longest;
    if (len(x) >> shift > 1) _longest_segment[len(y)](offsets, longest);
    wide<R> tiles[longest >> shift > 1 ? len(x) >> shift : 0];
    if (len(tiles) > 0) {
        _reduce_tiles<op>(tiles, shift, offsets, x);
        _reduce_segments<op, 1>[teams](segments, offsets, x, tiles, shift, y);
    } else {
        _reduce_segments<op, 0>[teams](segments, offsets, x, tiles, shift, y);
    }
}

kernel _reduce_short_segments<reducer op, T, I, R>(index s, R y[], const I offsets[], const T x[],
                                                   reduce(+) long left) {
    long lo = offsets[s], hi = offsets[s + 1];
    _check_segment(lo, hi, len(x));
    if (hi - lo > _SHORT_SEGMENT) {
        left += 1;
        return;
    }
    wide<R> total = identity<wide<R>>(op);
    for (long k = lo; k < hi; k++) total = combine(op, total, (wide<R>)x[k]);
    y[s] = (R)finish(op, total);
}

kernel _list_long_segments<I>(index s, const I offsets[], long segments[], scan(+) long n) {
    bool is_long = offsets[s + 1] - offsets[s] > _SHORT_SEGMENT;
    long at = exclusive(n, is_long);
    if (is_long) segments[at] = s;
}

graph segmented_reduce<reducer op = +, T, I = long, R = result_of<op, T>>(const T x[*], const I offsets[], R y[*]) {
    assert(len(offsets) == len(y) + 1, "offsets must be one longer than y");
    if (len(x) > _SHORT_SEGMENT * len(y)) {
        long every[0];
        _reduce_by_teams<op>(x, offsets, every, y);
        return;
    }
    R totals[len(y)]; // y may overlap x, which the long segments still need
    long left;
    _reduce_short_segments<op>(totals, offsets, x, left);
    if (left > 0) {
        long segments[left];
        _list_long_segments[len(y)](offsets, segments, left);
        _reduce_by_teams<op>(x, offsets, segments, totals);
    }
    copy(totals, y);
}

// A scan marks where segments start, and then treats them as runs.

kernel _mark_segments<I>(index s, const I offsets[], bool starts[], reduce(min) long first, reduce(max) long last) {
    long lo = offsets[s], hi = offsets[s + 1];
    _check_segment(lo, hi, len(starts));
    if (lo < hi) starts[lo] = true;
    join(first, lo);
    join(last, hi);
}

kernel _scan_runs<reducer op, A, N, T, R>(index i, const T x[], const bool starts[], R y[],
                                          scan(_by_run<op, A, N>) _stretch<A, N> total) {
    _stretch<A, N> so_far = inclusive(total, (_stretch<A, N>){starts[i], (A)x[i]});
    y[i] = (R)so_far.value;
}

graph _scan_marked<reducer op, N, T, R>(const T x[], const bool starts[], R y[]) {
    _stretch<wide<R>, N> total;
    _scan_runs<op, wide<R>, N>(x, starts, y, total);
}

graph segmented_scan<reducer op = +, T, I = long, R = result_of<op, T>>(const T x[*], const I offsets[], R y[*]) {
    assert(len(y) == len(x), "x and y differ in length");
    assert(len(offsets) > 0, "offsets must be one longer than the number of segments");
    if (len(offsets) > 1) {
        bool starts[len(x)];
        long first, last;
        _mark_segments[len(offsets) - 1](offsets, starts, first, last);
        if (len(x) == (int)len(x)) _scan_marked<op, int>(x[first:last], starts[first:last], y[first:last]);
        else _scan_marked<op, long>(x[first:last], starts[first:last], y[first:last]);
    }
}
