// Reductions and scans of an array that is spread over several daemons, with the bits that one daemon would give.
//
// Each part falls into complete subtrees of the whole array's tree, at most two of each size. Only their totals
// travel. `y` is where results will go; its type decides the accumulator's.

// The size of the largest subtree that starts at `at` and has no more than n elements.
long _subtree_size(long at, long n) { return 1L << min(ctz(at), 63 - clz(n)); }

graph part_totals<reducer op = +, T, R>(const T x[*], long first, const R y[*], out wide<R> totals[128]) {
    long count = 0;
    for (long at = 0, size; at < len(x); at += size) {
        size = _subtree_size(first + at, len(x) - at);
        reduce<unfinished<op>>(x[at:at + size], totals[count]);
        count++;
    }
    resize(totals, count);
}

// Like a binary counter: where bit b of `at` is set, pending[b] is the total of a subtree of 2^b elements before it.
void _add_subtree<reducer op, A>(A pending[], long at, long size, A total) {
    int b = ctz(size);
    for (; at >> b & 1; b++) total = combine(op, pending[b], total);
    pending[b] = total;
}

A _running_value<reducer op, A>(const A pending[], long at) {
    A value = identity<A>(op);
    for (int b = 63 - clz(at); b >= 0; b--)
        if (at >> b & 1) value = combine(op, value, pending[b]);
    return value;
}

// Adds every part's subtrees, and returns how many elements they hold. For those of the part `own`, it notes the
// sizes, and the running values at their starts.
long _add_parts<reducer op, A>(A pending[], const A totals[], const long lengths[], long own, long sizes[],
                               A before[]) {
    long at = 0, next = 0;
    for (long part = 0; part < len(lengths); part++)
        for (long end = at + lengths[part], k = 0; at < end; k++) {
            long size = _subtree_size(at, end - at);
            if (part == own) {
                sizes[k] = size;
                before[k] = _running_value<op>(pending, at);
            }
            _add_subtree<op>(pending, at, size, totals[next++]);
            at += size;
        }
    return at;
}

// The subtrees that are left join from the right, as odd ones out move up.
A _root<reducer op, A>(const A pending[], long n) {
    A root = n ? pending[ctz(n)] : identity<A>(op);
    for (n &= n - 1; n; n &= n - 1) root = combine(op, pending[ctz(n)], root);
    return finish(op, root);
}

graph reduce_parts<reducer op = +, R>(const wide<R> totals[], const long lengths[], R y[]) {
    wide<R> pending[64], before[0];
    long sizes[0];
    long n = _add_parts<op>(pending, totals, lengths, -1, sizes, before);
    y[0] = (R)_root<op>(pending, n);
}

// A scan cannot start from a running value, so a subtree is scanned by hand, 8 nodes at a time: totals go up, and
// running values come down. The lowest level holds elements, and the others totals.

A _node<reducer op, int LOWEST, A, T>(T x) {
    static if (LOWEST) return combine(op, identity<A>(op), (A)x);
    else return x;
}

A _total<reducer op, int LOWEST, int N, A, T>(const T x[], long at) {
    static if (N == 1) return _node<op, LOWEST, A>(x[at]);
    else return combine(op, _total<op, LOWEST, N / 2, A>(x, at), _total<op, LOWEST, N / 2, A>(x, at + N / 2));
}

kernel _go_up<reducer op, int LOWEST, A, T>(index t, A totals[], const T x[]) {
    totals[t] = _total<op, LOWEST, 8, A>(x, 8 * t);
}

// Writes the running values of N nodes, and returns their total.
A _spread<reducer op, int LOWEST, int INCLUSIVE, int N, A, T, R>(A before, const T x[], R y[], long at) {
    static if (N == 1) {
        A own = _node<op, LOWEST, A>(x[at]);
        y[at] = (R)(INCLUSIVE ? combine(op, before, own) : before);
        return own;
    } else {
        A left = _spread<op, LOWEST, INCLUSIVE, N / 2>(before, x, y, at);
        if (at + N / 2 >= len(x)) return left;
        A right = _spread<op, LOWEST, INCLUSIVE, N / 2>(combine(op, before, left), x, y, at + N / 2);
        return combine(op, left, right);
    }
}

kernel _go_down<reducer op, int LOWEST, int INCLUSIVE, A, T, R>(index t, const A before[], const T x[], R y[]) {
    _spread<op, LOWEST, INCLUSIVE, 8>(before[t], x, y, 8 * t);
}

// len(x) is a power of two. A level of n nodes lies at [n:2 * n].
graph _scan_subtree<reducer op, int INCLUSIVE, A, T, R>(const A start[], const T x[], R y[]) {
    long lowest = len(x) / 8, n = lowest;
    if (len(x) <= 8) {
        _go_down<op, 1, INCLUSIVE>(start, x, y);
        return;
    }
    A totals[2 * n], before[2 * n];
    _go_up<op, 1>(totals[n:], x);
    for (; n > 8; n /= 8) _go_up<op, 0>(totals[n / 8:n / 4], totals[n:2 * n]);
    _go_down<op, 0, 0>(start, totals[n:2 * n], before[n:2 * n]);
    for (; n < lowest; n *= 8) _go_down<op, 0, 0>(before[n:2 * n], totals[8 * n:16 * n], before[8 * n:16 * n]);
    _go_down<op, 1, INCLUSIVE>(before[n:], x, y);
}

graph scan_part<reducer op = +, int INCLUSIVE = 0, T, R>(const wide<R> totals[], const long lengths[], long own,
                                                         const T x[*], R y[*]) {
    assert(len(y) == len(x), "x and y differ in length");
    wide<R> pending[64], before[128];
    long sizes[128];
    _add_parts<op>(pending, totals, lengths[:own + 1], own, sizes, before);
    for (long at = 0, k = 0; at < len(x); k++) {
        long size = sizes[k];
        assert(size > 0, "x is longer than lengths says");
        _scan_subtree<op, INCLUSIVE>(before[k:k + 1], x[at:at + size], y[at:at + size]);
        at += size;
    }
}
