kernel stencil(index i, index j, int y[][], const int x[][]) {
    y[i][j] = x[i - 1][j] + x[i + 1][j] + x[i][j - 1] + x[i][j + 1];
}

kernel number_cells(index i, index j, index k, long y[][][][]) {
    for (long l = 0; l < len(y, 3); l++) y[i][j][k][l] = ((i * len(y, 1) + j) * len(y, 2) + k) * len(y, 3) + l;
}

kernel index_extremes(index i, index j, index k, reduce(min) vec<long, 3> low, reduce(max) vec<long, 3> high, reduce(+) long n) {
    join(low, (vec<long, 3>){i, j, k});
    join(high, (vec<long, 3>){i, j, k});
    n += 1;
}

kernel move(index i, int y[], const int x[]) { y[i] = x[i]; }

kernel reverse(index i, int y[], const int x[]) { y[i] = x[len(x) - 1 - i]; }

kernel write_then_read(index i, int y[], const int x[]) {
    y[i] = -1;
    y[i] += x[i];
}

kernel two_names(index i, int a[], int b[]) {
    a[i] = 1;
    b[i] += 2;
    a[i] *= 5;
}

kernel count_into_input(index i, const int x[], reduce(+) int counts[]) { counts[x[i]] += 1; }

void add_to(int row[], const int other[], int times) {
    for (long j = 0; j < len(row); j++) row[j] += times * other[j];
}

kernel add_first_row(index i, int y[][], const int x[][]) { add_to(y[i], x[0], i + 1); }

kernel race(index i, long y[]) { y[i % 2] = 7; }

kernel count_flags(index i, const bool flags[], int y[], reduce(+) long n) {
    y[i] = flags[i] + !flags[i] * 2 + (flags[i] == true) * 4;
    n += flags[i];
}

struct pair { int a, b; };

// Each array gets a 1 in every other int, and keeps the rest.
kernel write_some(index i, int branch[], pair field[], int2 lane[], int loop[], int operand[], int chosen[],
                  int late[]) {
    if (i % 2) branch[i] = 1;
    field[i].b = 1;
    lane[i][i >= 0] = 1;
    for (int turn = 0; turn < i % 2; turn++) loop[i] = 1;
    i % 2 && (operand[i] = 1);
    switch (i % 2) {
    case 1: chosen[i] = 1;
    }
    if (i % 2 == 0) return;
    late[i] = 1;
}

// An index reads what it wrote itself, under subscripts that cannot be seen to be equal. `zero` is 0.
kernel read_back(index i, int y[], int pairs[], long zero) {
    pairs[2 * i] = i;
    int first = pairs[2 * i + zero];
    pairs[2 * i + 1] = first + 1;
    y[i] = pairs[2 * i + zero + 1];
}

kernel read_back_local(index i, int y[], long zero) {
    int local[4];
    local[1] = i + 1;
    y[i] = local[zero + 1];
}

// Subscripts that are in range only because they wrap. `big` is 2^32.
kernel wrapping(index i, int y[], const int x[], long big) {
    int k = i + 2147483000;
    y[i] = x[k - 2147483000] + x[(int)(i + big)] + x[(u32)(i - 500) + 500u] + x[i * big * big] + x[(u8)i];
}

kernel large_outputs(index i, index j, int a[][], u8 b[][], float3 c[][]) {
    long position = i * len(a, 1) + j;
    a[i][j] = position;
    b[i][j] = position;
    c[i][j] = (float3){1, 1, 1} * (position % 1000);
}

struct large_offset { long by; float unused[300]; };
kernel offset_from_large(index i, int y[], const int x[], large_offset p) {
    large_offset copy = p;
    y[i] = x[i + copy.by];
}
graph shifted(int y[], const int x[]) {
    large_offset p = {1};
    offset_from_large(y, x, p);
}
