// The second of three elements is everyone's, and holds 0 at first.
long moves<T>(T cell[], long i) {
    long before = (long)atomic_exchange(cell[1], (T)(i % 100));
    atomic_store(cell[0], 7);
    assert(atomic_load(cell[0]) == 7);
    assert(atomic_compare_exchange(cell[2], 101, 102) != 101);
    if (i % 50 == 0) {
        T seen = atomic_load(cell[2]), expected;
        do {
            expected = seen;
            seen = atomic_compare_exchange(cell[2], expected, (T)(expected + 1));
        } while (seen != expected);
    }
    return before;
}

kernel move_all(index i, i8 a[], u16 b[], i32 c[], u64 d[], f16 e[], bf16 f[], f32 g[], f64 h[],
                reduce(+) vec<long, 8> taken) {
    taken += (vec<long, 8>){moves(a, i), moves(b, i), moves(c, i), moves(d, i),
                            moves(e, i), moves(f, i), moves(g, i), moves(h, i)};
}

struct cell { u8 tag; short count; float3 force; c128 wave; long list[2]; };

kernel parts(index i, cell cells[][]) {
    atomic_inc(cells[1][0].tag);
    atomic_sub(cells[1][0].count, 2);
    atomic_add(cells[1][0].force, (float3){1, 2, 3});
    atomic_add(cells[1][0].force.y, 1);
    atomic_sub(cells[1][0].wave, complex(1.0, -2.0));
    atomic_max(cells[1][0].list[i % 2], i);
}

kernel tickets(index i, int counter[], int drawn[]) { atomic_inc(drawn[atomic_fetch_inc(counter[0])]); }

// The last index to arrive sees what every other wrote.
kernel last_one_sums(index i, long parts[], long arrived[], long total[]) {
    atomic_store(parts[i], i);
    if (i % 2) store_fence();
    else memory_fence();
    if (atomic_inc_fetch(arrived[0]) < len(parts)) return;
    load_fence();
    for (long k = 0; k < len(parts); k++) total[0] += atomic_load(parts[k]);
}
