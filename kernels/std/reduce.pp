// Reductions. An element is converted to the accumulator's type before it is joined.

kernel reduce<reducer op = +, T, R = result_of<op, T>>(index i, const T x[*], reduce(op) R result) {
    join(result, (wide<R>)x[i]);
}

kernel sum<T, R = result_of<+, T>>(index i, const T x[*], reduce(+) R result) { result += (wide<R>)x[i]; }

kernel product<T, R = result_of<*, T>>(index i, const T x[*], reduce(*) R result) { result *= (wide<R>)x[i]; }

kernel minimum<T, R = T>(index i, const T x[*], reduce(min) R result) { join(result, (wide<R>)x[i]); }

kernel maximum<T, R = T>(index i, const T x[*], reduce(max) R result) { join(result, (wide<R>)x[i]); }

kernel minmax<T, R = T>(index i, const T x[*], reduce(min) R low, reduce(max) R high) {
    join(low, (wide<R>)x[i]);
    join(high, (wide<R>)x[i]);
}

kernel all<T, R = result_of<&&, T>>(index i, const T x[*], reduce(&&) R result) {
    static if (is_vector<R>) join(result, (wide<R>)(x[i] != 0));
    else join(result, all(x[i]));
}

kernel any<T, R = result_of<||, T>>(index i, const T x[*], reduce(||) R result) {
    static if (is_vector<R>) join(result, (wide<R>)(x[i] != 0));
    else join(result, any(x[i]));
}

kernel _dot<T, R>(index i, const T x[], const T y[], reduce(+) R result) {
    result += (wide<R>)x[i] * (wide<R>)y[i];
}

graph dot<T, R = result_of<+, T>>(const T x[*], const T y[*], out R result) {
    assert(len(y) == len(x), "x and y differ in length");
    _dot(x, y, result);
}

// Counting

kernel count<T, N = long>(index i, const T x[*], T value, reduce(+) N n) { n += all(x[i] == value); }

bool _near<T, E>(T a, T b, E tolerance) {
    static if (is_vector<T>) {
        bool near = true;
        for (int k = 0; k < len(a); k++) near &= _near(a[k], b[k], tolerance);
        return near;
    } else static if (is_integer<T>) {
        return (bits_of<T>)(max(a, b) - min(a, b)) <= (bits_of<T>)tolerance; // the distance may not fit T
    } else {
        return (a == b) | (abs(a - b) <= tolerance); // equal infinities have no distance
    }
}

kernel _count_near<T, E, N>(index i, const T x[], T value, E tolerance, reduce(+) N n) {
    n += _near(x[i], value, tolerance);
}

graph count_near<T, N = long>(const T x[*], T value, wide<element_of<T>> tolerance, out N n) {
    assert(tolerance >= 0, "tolerance must be 0 or more");
    _count_near(x, value, tolerance, n);
}

// Positions of extremes. Both ways below need only exact operators, which are the quickest.

// An int that is lowest for the value that `op` prefers, and for NaN. T has at most 32 bits.
int _preference<reducer op, T>(T v) {
    int rank;
    static if (is_float<T>) {
        int magnitude = bit_cast<int>((float)v) & 0x7fffffff;
        rank = v < 0 ? -magnitude : magnitude;
    } else static if (is_signed<T>) {
        rank = v;
    } else {
        rank = (u32)v ^ 0x80000000u;
    }
    return v != v ? identity<int>(max) : identity<int>(op) > 0 ? rank : ~rank;
}

// The position fills the low half of the word, where it breaks ties.
kernel _best_and_position<reducer op, T>(index i, const T x[], reduce(min) long best) {
    join(best, (long)_preference<op>(x[i]) << 32 | i);
}

// If x holds a NaN then `best` is one, and equals nothing.
kernel _find_best<T>(index i, const T x[], T best, reduce(min) long at) {
    join(at, (x[i] == best) | (x[i] != x[i]) ? i : identity<long>(min));
}

graph _position<reducer op, T, I>(const T x[], out I at) {
    long position = -1;
    if (sizeof(T) > 4 || len(x) >> 32 != 0) {
        T best;
        reduce<op>(x, best);
        if (len(x) > 0) _find_best(x, best, position);
    } else if (len(x) > 0) {
        static if (sizeof(T) <= 4) _best_and_position<op>(x, position);
        position = (u32)position;
    }
    at = position;
    assert((long)at == position, "the position does not fit the type of at");
}

graph argmin<T, I = long>(const T x[*], out I at) { _position<min>(x, at); }

graph argmax<T, I = long>(const T x[*], out I at) { _position<max>(x, at); }
