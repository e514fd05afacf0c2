// Random numbers without state: each is a function of a seed and a position, so any index can draw its own.

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), with `i` as the counter and `seed` as the key.
vec<u64, 2> _philox(u64 seed, u64 i) {
    u32 a = i, b = i >> 32, c = 0, d = 0;
    u32 key0 = seed, key1 = seed >> 32;
    for (int turn = 0; turn < 10; turn++) {
        u64 p = (u64)a * 0xD2511F53u, q = (u64)c * 0xCD9E8D57u;
        a = (u32)(q >> 32) ^ b ^ key0;
        b = q;
        c = (u32)(p >> 32) ^ d ^ key1;
        d = p;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
    return (vec<u64, 2>){(u64)b << 32 | a, (u64)d << 32 | c};
}

// In [0, 1), from no more bits than T holds, so that nothing rounds up to 1.
T _fraction<T>(u64 bits) {
    static if (is_same<T, f64>) return (long)(bits >> 11) * 0x1p-53;
    else static if (is_same<T, f32>) return (int)(bits >> 40) * 0x1p-24f;
    else static if (is_same<T, f16>) return (int)(bits >> 53) * 0x1p-11f;
    else return (int)(bits >> 56) * 0x1p-8f;
}

u64 random_bits(u64 seed, u64 i) { return _philox(seed, i).x; }

T random_uniform<T = double>(u64 seed, u64 i) { return _fraction<T>(random_bits(seed, i)); }

// Box and Muller's transform.
T random_normal<T = double>(u64 seed, u64 i) {
    vec<u64, 2> bits = _philox(seed, i);
    wide<T> radius = sqrt(-2 * log(1 - _fraction<wide<T>>(bits.x)));
    return radius * cos((wide<T>)(2 * M_PI) * _fraction<wide<T>>(bits.y));
}
