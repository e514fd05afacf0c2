// Functions on vectors, for kernels. Lanes are joined from first to last.

wide<T> dot<T, int N>(vec<T, N> a, vec<T, N> b) {
    wide<T> sum = a[0] * b[0];
    for (int k = 1; k < N; k++) sum += a[k] * b[k];
    return sum;
}

vec<T, 3> cross<T>(vec<T, 3> a, vec<T, 3> b) {
    return (vec<T, 3>){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

wide<T> length<T, int N>(vec<T, N> v) { return sqrt(dot(v, v)); }

// These two take a scalar as well, so that generic code can write all(a == b).
bool all<T>(T v) {
    static if (is_vector<T>) {
        bool every = true;
        for (int k = 0; k < len(v); k++) every &= v[k] != 0;
        return every;
    } else {
        return v != 0;
    }
}

bool any<T>(T v) { return !all(v == 0); }
