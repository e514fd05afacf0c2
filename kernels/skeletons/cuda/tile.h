// A warp's tile. It is made of L(rows) rows, in which each thread has L(lanes) neighbouring
// indices. A WHOLE tile is full and needs no linear checks: it is unrolled, and all of its loads are in
// flight at once. Any other tile goes a row at a time.

#define TILE L(tile)

enum { L(row_length) = L(lanes) * 32, L(tile_length) = L(lanes) * 32 * L(rows) };

INLINE bool L(is_whole)(const struct arguments *a, const L(scope) *s, i64 position, i64 count, int length) {
    i64 first = add_i64(s->first, position);
    return count >= length && (L(axes) > 1 || L(inside)(a, s, first, first + length - 1));
}

template <bool WHOLE> struct TILE {
    enum { LANES = L(lanes), ROWS = L(rows), HELD = WHOLE ? ROWS : 1 };

    const struct arguments *a;
    L(scope) *s;
    struct context *c;
    i64 first;
    int count;
    L(item) items[HELD][LANES];
    L(scan) terms[HELD][LANES];
    climb<ROWS, L(scan)> row_terms;

    METHOD TILE(const struct arguments *arguments, L(scope) *scope, struct context *context, i64 position,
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
        if (L(counts) == 0 && L(scan_used))
            carry = row_terms.prefix(c, carry);
        return over_rows<L(sum), L(sum_used)>([&](int row) { return run_row<REUSE>(row, carry); }).total;
    }
};
