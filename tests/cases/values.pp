// Each kernel checks itself. `one` is 1, given at run time, so that the compiled code does the work.

kernel integers(index i, int one) {
    int top = 2147483647 * one;
    assert(top + one == -top - 1 && top + one < top && -(top + one) == top + one && abs(top + one) < 0);
    assert((top + one) / -one == top + one && (top + one) % -one == 0);
    assert(-7 * one / 2 == -3 && -7 * one % 2 == -1);
    assert(one << 33 == 2 && one << -1 == top + one && (long)one << 65 == 2 && -8 * one >> 34 == -2);
    assert((u16)(65535 * one) * (u16)65535 == -131071 && -one > 0u && (u8)(255 * one) + 1 == 256);
    assert(popcount(-one) == 32 && clz(one - 1) == 32 && ctz((long)one - 1) == 64 && clz((u64)one) == 63);
    assert((int)(1e30 * one) == top && (int)(-INFINITY * one) == -top - 1 && (int)(NAN * one) == 0);
    assert((u8)(-1.5f * one) == 0 && (u8)(300.0f * one) == 255 && (i8)(-1.9 * one) == -1 && (u64)(1e30 * one) == ~0ul);
    assert((bool)(0.25 * one) && (bool)(NAN * one) && (bool)(256 * one) && !(bool)(-0.0 * one));
}

kernel floats(index i, int one) {
    float a = one + 0x1p-12f, c = one + 0x1p-11f, nan = (one - 1.0f) / (one - 1), zero = one - 1;
    assert(a * a - c == 0 && fma(a, a, -c) == 0x1p-24f);
    assert(0x1p-126f / (4 * one) == 0x1p-128f && 0x1p-149f * one != 0);
    assert(isnan(min(nan, a)) && isnan(max(a, nan)) && fmin(nan, a) == a && fmax(a, nan) == a);
    assert(signbit(min(zero, -zero)) && signbit(fmin(-zero, zero)) && !signbit(max(-zero, zero)));
    assert(bit_cast<u32>(nan) == 0x7fc00000 && bit_cast<u32>(-nan) == 0x7fc00000 && copysign(a, -nan) == a);
    assert(signbit(-zero * 2) && !signbit(-zero + 0) && signbit(sqrt(-zero)));
    assert(!signbit((float)(int)(-a / 2)) && !signbit((double)(long)(-0.5 * one)));
    assert(!signbit(0.0f - (float)(one - 1)) && !signbit(0.0 - abs((double)zero)) && !signbit(0 + -(float)(one - 1)));
}

kernel halves(index i, int one) {
    half h = 2048 * one;
    assert(h + 1 == 2049 && h + 1 + 1 == 2050);
    h += 1;
    assert(h == 2048);
    h = 2051 * one;
    assert(h == 2052 && (half)(65519.0f * one) == 65504 && isinf((float)(half)(65520.0f * one)));
    assert((half)(0x1p-25 * one) == 0 && (half)(0x1.000000001p-25 * one) == 0x1p-24);
    bf16 b = 257 * one;
    assert(b == 256 && (bf16)(259 * one) == 260 && (bf16)(3e38f * one) < INFINITY);
    for (int bits = 0; bits < 65536; bits++) {
        half f = bit_cast<half>((u16)bits);
        assert(bit_cast<u16>((half)((float)f * one)) == (f == f ? bits : 0x7e00));
    }
}

void check_complex<C, T>(T one, T huge) {
    C a = complex(3 * one, 4 * one), b = complex(one, -2 * one);
    assert(a + b == complex(4 * one, 2 * one) && (a - b).im == 6 && a * b == complex(11 * one, -2 * one));
    assert(a * b / b == a && a / 2 == complex(1.5f * one, 2 * one) && (1 + a).re == 4 && (2 * a).im == 8);
    assert(conj(a).im == -4 && abs(a) == 5 && -a != a);
    assert(abs(a * huge) == 5 * huge && abs(a / huge) == 5 / huge && a * huge / (a * huge) == 1);
    a.im = 0;
    a *= a;
    assert(a == 9);
}

kernel complex_numbers(index i, int one) {
    check_complex<c64>((float)one, 0x1p100f);
    check_complex<c128>((double)one, 0x1p1000);
}

kernel vectors(index i, int one) {
    float3 a = (float3){1, 2, 3} * one, b = {4, 5, 6};
    assert(all(a + b == (float3){5, 7, 9}) && all(10 - a == (float3){9, 8, 7}) && all(b / 2 == (float3){2, 2.5, 3}));
    assert(dot(a, b) == 32 && all(cross(a, b) == (float3){-3, 6, -3}) && length((double2){3 * one, 4}) == 5);
    assert(all((int3)(a * -1.5f) == (int3){-1, -3, -4}) && any(a == 2) && !any(a == 4) && sizeof(float3) == 12);
    a[one] = 7;
    a.z += a.y;
    assert(a[2] == 10 && max(a, b).x == 4 && sqrt(b).x == 2);
    vec<u8, 16> wide;
    for (int k = 0; k < 16; k++) wide[k] = 16 * k * one;
    wide += wide;
    assert(wide[15] == 224 && (wide >> 4)[3] == 6 && (wide + wide)[15] == 448);
}

struct inner { u8 tag; double weights[2][3]; };
struct outer { inner parts[2]; short count; };
const inner table[] = {{1, {{1, 2, 3}, {4, 5, 6}}}, {2}};
const int answer = 6 * 7;

outer bumped(outer o) {
    o.parts[1].weights[1][2]++;
    return o;
}

int no_return(int x) {
    if (x > 5) return x;
}

kernel structs(index i, int one) {
    outer o;
    assert(sizeof(outer) == 120 && o.count == 0 && o.parts[one].weights[one][2] == 0);
    o.parts[one] = table[one - 1];
    outer copy = bumped(o);
    assert(copy.parts[1].weights[1][2] == 7 && o.parts[1].weights[1][2] == 6 && bumped(copy).parts[one].tag == 1);
    assert(table[one].weights[0][0] == 0 && len(table) == 2 && answer * one == 42 && no_return(one) == 0);
    o.parts[0] = o.parts[1] = (inner){9};
    assert(o.parts[0].tag == 9 && o.parts[1].weights[0][0] == 0);
}

kernel order(index i, int one) {
    int n = one, list[4];
    list[n++] += 5;
    assert(n == 2 && list[1] == 5);
    assert((n > 5 && ++n > 0) == false && (n < 5 || ++n > 0) && (one ? n : ++n) == 2 && n == 2);
    int a = n++, b = ++n, c = (n += 2, n * 2);
    assert(a == 2 && b == 4 && c == 12);
    switch (n) {
    default: a = 0;
    case 1: a += 10; break;
    case 2: a = -1;
    }
    assert(a == 10);
}
