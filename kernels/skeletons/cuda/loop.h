// A loop on a GPU. A warp takes a tile of L(rows) rows, in which each thread has L(lanes) neighbouring
// indices. A WHOLE tile is full and needs no linear checks: it is unrolled, and all of its loads are in
// flight at once. Any other tile goes a row at a time.

enum { L(row_length) = 32 * L(lanes), L(tile_length) = 32 * L(lanes) *L(rows) };

INLINE bool L(is_whole)(const struct arguments *a, const L(scope) *s, i64 position, i64 count, int length) {
    i64 first = add_i64(s->first, position);
    return count >= length && (L(axes) > 1 || L(inside)(a, s, first, first + length - 1));
}

template <bool WHOLE> struct L(tile) {
    enum { LANES = L(lanes), ROWS = L(rows), HELD = WHOLE ? ROWS : 1 };

    const struct arguments *a;
    L(scope) *s;
    struct context *c;
    i64 first;
    int count;
    L(item) items[HELD][LANES];
    L(scan) terms[HELD][LANES];
    climb<ROWS, L(scan)> row_terms;

    METHOD L(tile)(const struct arguments *arguments, L(scope) *scope, struct context *context, i64 position,
                   i64 left)
        : a(arguments), s(scope), c(context), first(position), count(clamped(left, L(tile_length))) {
    }

    METHOD i64 position(int row) const {
        return first + (row * L(row_length) + LANE * LANES);
    }

    // How many of this thread's indices in a row are real, how many of a row's lanes have any, and how many
    // rows.
    METHOD int real(int row) const {
        return WHOLE ? LANES : count - row * L(row_length) - LANE * LANES;
    }

    METHOD int real_lanes(int row) const {
        return WHOLE ? 32 : (count - row * L(row_length) + LANES - 1) / LANES;
    }

    METHOD int real_rows() const {
        return WHOLE ? ROWS : (count + L(row_length) - 1) / L(row_length);
    }

    METHOD bool packed() const {
        return WHOLE && L(axes) == 1 && a->header.aligned;
    }

    METHOD void load_row(int row) {
        UNROLL for (int k = 0; k < LANES; k++) {
            if (k < real(row))
                L(load)(a, s, COUNTER(a, s, position(row) + k), &items[row % HELD][k]);
        }
    }

    template <reuse REUSE> METHOD void load() {
        if (packed()) {
            UNROLL for (int row = 0; row < HELD; row++)
                L(load_pack)<REUSE, LANES>(a, s->first + position(row), items[row]);
        } else if (WHOLE) {
            UNROLL for (int row = 0; row < HELD; row++) load_row(row);
        }
    }

    template <reuse REUSE> METHOD void store_row(int row) {
        if (packed()) {
            L(store_pack)<REUSE, LANES>(a, s->first + position(row), items[row % HELD]);
            return;
        }
        UNROLL for (int k = 0; k < LANES; k++) {
            if (k < real(row))
                L(store)(a, s, COUNTER(a, s, position(row) + k), &items[row % HELD][k]);
        }
    }

    METHOD void body(i64 at, bool final, L(item) *item, L(sum) *sum, L(scan) running, L(scan) *term) {
        i64 counter = COUNTER(a, s, at);
        int quiet = c->quiet;
        c->quiet |= !final;
        if (WHOLE && (L(axes) == 1 || L(inside)(a, s, counter, counter)))
            L(body)(a, s, c, counter, 1, final, item, sum, &running, term);
        else
            L(body)(a, s, c, counter, 0, final, item, sum, &running, term);
        c->quiet = quiet;
    }

    // Both give this thread's total for the row.
    METHOD L(scan) rehearse_row(int row) {
        UNROLL for (int k = 0; k < LANES; k++) {
            L(sum) unused = identity<L(sum)>(c);
            L(scan) &term = terms[row % HELD][k] = identity<L(scan)>(c);
            L(item) item = items[row % HELD][k];
            if (k < real(row))
                body(position(row) + k, false, &item, &unused, term, &term);
        }
        return thread_total<LANES>(c, terms[row % HELD], real(row));
    }

    // A scan that counts leaves `carry` at the next row's.
    template <reuse REUSE> METHOD L(sum) run_row(int row, L(scan) &carry) {
        L(scan) running[LANES] = {};
        if (L(scan_used)) {
            auto mine = WHOLE ? thread_total<LANES>(c, terms[row % HELD], LANES) : rehearse_row(row);
            L(scan) before;
            if (L(counts)) {
                u32 votes = __ballot_sync(ALL_LANES, is_counted(mine));
                before = joined(c, carry, counted<L(scan)>(__popc(votes & ((1U << LANE) - 1))));
                carry = joined(c, carry, counted<L(scan)>(__popc(votes)));
            } else {
                before = climb<32, L(scan)>(c, mine, real_lanes(row)).prefix(c, from_lane(carry, row));
            }
            thread_prefixes<LANES>(c, terms[row % HELD], real(row), before, running);
        }
        L(sum) sums[LANES];
        UNROLL for (int k = 0; k < LANES; k++) {
            L(scan) unused = identity<L(scan)>(c);
            sums[k] = identity<L(sum)>(c);
            if (k < real(row))
                body(position(row) + k, true, &items[row % HELD][k], &sums[k], running[k], &unused);
        }
        store_row<REUSE>(row);
        return thread_total<LANES>(c, sums, real(row));
    }

    // Calls `each` on every row, and climbs the tree over the rows' totals. Lane r stands for row r.
    template <class T, bool USED, class Each> METHOD climb<ROWS, T> over_rows(Each each) {
        T mine = identity<T>(c);
        if constexpr (WHOLE) {
            T totals[ROWS];
            UNROLL for (int row = 0; row < ROWS; row++) totals[row] = each(row);
            if (USED)
                mine = row_totals<ROWS>(c, totals);
        } else {
            _Pragma("unroll 1") for (int row = 0; row < real_rows(); row++) {
                load_row(row);
                T total = each(row);
                if (USED)
                    total = climb<32, T>(c, total, real_lanes(row)).total;
                if (LANE % ROWS == row)
                    mine = total;
            }
        }
        return climb<ROWS, T>(c, mine, real_rows());
    }

    // Gives the tile's total.
    METHOD L(scan) rehearse() {
        if (!L(counts)) {
            row_terms = over_rows<L(scan), true>([&](int row) { return rehearse_row(row); });
            return row_terms.total;
        }
        int mine = 0;
        over_rows<L(scan), false>(
            [&](int row) { return counted<L(scan)>(mine += is_counted(rehearse_row(row))); });
        return counted<L(scan)>(warp_sum(mine));
    }

    // After a rehearsal, if the loop scans.
    template <reuse REUSE> METHOD L(sum) run(L(scan) carry) {
        if (L(scan_used) &&!L(counts))
            carry = row_terms.prefix(c, carry);
        return over_rows<L(sum), L(sum_used)>([&](int row) { return run_row<REUSE>(row, carry); }).total;
    }
};

// One warp's stretch of a span.
struct L(walk) {
    pile<L(sum)> sums;
    pile<L(scan)> scans;

    template <bool WHOLE> METHOD void visit(L(tile) < WHOLE > tile, bool final, L(scan) carry) {
        tile.template load<ANY_REUSE>();
        if (L(scan_used)) {
            L(scan) total = tile.rehearse();
            if (final)
                carry = scans.prefix(tile.c, carry);
            scans.push(tile.c, total);
        }
        if (!final)
            return;
        L(sum) total = tile.template run<ANY_REUSE>(carry);
        if (L(sum_used))
            sums.push(tile.c, total);
    }

    METHOD L(walk)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, i64 count,
                   bool final, L(scan) carry) {
        for (i64 end = first + count; first < end; first += L(tile_length)) {
            if (L(is_whole)(a, s, first, end - first, L(tile_length)))
                visit(L(tile) < true > (a, s, c, first, end - first), final, carry);
            else
                visit(L(tile) < false > (a, s, c, first, end - first), final, carry);
            if (first + L(tile_length) < end && __any_sync(ALL_LANES, stopping(c, 4)))
                break;
        }
    }
};

// With every thread of a team. The totals are in all of them.
INLINE void L(span)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, i64 count,
                    L(sum) *sum, L(scan) *scan) {
    stretch mine = stretch_of(count, L(tile_length));
    L(scan) carry = identity<L(scan)>(c);
    if (TEAM_THREADS > 32 && L(scan_used)) {
        L(walk) rehearsal(a, s, c, first + mine.first, mine.count, false, carry);
        auto warps = team_climb(c, rehearsal.scans.root(c), mine.warps);
        carry = from_lane(warps.prefix(c, carry), WARP);
        *scan = warps.total;
    }
    L(walk) walk(a, s, c, first + mine.first, mine.count, true, carry);
    if (TEAM_THREADS == 32 && L(scan_used))
        *scan = walk.scans.root(c);
    if (L(sum_used))
        *sum = team_total(c, walk.sums.root(c), mine.warps);
}

// Where order does not matter, threads stride over the counters, and join what they have at the end.
template <bool SAFE> INLINE L(sum) L(stride)(const struct arguments *a, L(scope) *s, struct context *c) {
    enum { TURNS = 256, UNROLLED = SAFE ? L(rows) : 1 };
    L(sum) sum = identity<L(sum)>(c);
    for (i64 done = TEAM_THREAD; done < s->count; done += TURNS * TEAM_THREADS) {
        int end = (int)min_i64(s->count - done, TURNS * TEAM_THREADS);
#pragma unroll UNROLLED
        for (int k = 0; k < end; k += TEAM_THREADS)
            L(body)(a, s, c, s->first + done + k, SAFE, 1, 0, &sum, 0, 0);
        if (end == TURNS * TEAM_THREADS && stopping(c, TURNS))
            break;
    }
    return sum;
}

INLINE void L(parallel)(const struct arguments *a, L(scope) *s, struct context *c, char *room, L(sum) *sum,
                        L(scan) *scan) {
    if (L(sum_ordered) || L(scan_used)) {
        L(span)(a, s, c, 0, s->count, sum, scan);
        return;
    }
    L(sum)
    mine = L(inside)(a, s, s->first, add_i64(s->first, s->count - 1)) ? L(stride)<true>(a, s, c)
                                                                      : L(stride)<false>(a, s, c);
    if (L(sum_used))
        *sum = team_total(c, climb<32, L(sum)>(c, mine, 32).total, TEAM_THREADS / 32);
}
