// A loop on a GPU. Where results must follow the one tree, warps walk through tiles. Where order does not
// matter and tiles would cost more than they give, threads simply stride over the counters.

#include "kernels/skeletons/cuda/tile.h"

// One warp's stretch of a span.
struct L(walk) {
    pile<L(sum)> sums;
    pile<L(scan)> scans;

    template <bool WHOLE> METHOD void visit(TILE<WHOLE> tile, bool final, L(scan) carry) {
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
                visit(TILE<true>(a, s, c, first, end - first), final, carry);
            else
                visit(TILE<false>(a, s, c, first, end - first), final, carry);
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

enum { L(any_order) = L(sum_ordered) == 0 && L(scan_used) == 0 };

template <bool SAFE, int N>
INLINE void L(turns)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, int step,
                     L(sum) *sum) {
    L(item) items[N];
    UNROLL for (int k = 0; k < N; k++) L(load)(a, s, first + k * step, &items[k]);
    UNROLL for (int k = 0; k < N; k++) L(body)(a, s, c, first + k * step, SAFE, 1, &items[k], sum, 0, 0);
    UNROLL for (int k = 0; k < N; k++) L(store)(a, s, first + k * step, &items[k]);
}

// Counters from `first`, for one of `threads`. A stencil leaves its arrays only at the ends of a row, so
// those few counters alone need their checks.
INLINE void L(stride)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, int count,
                      int thread, int threads, L(sum) *sum) {
    int edge = 0;
    while (2 * edge < count && !L(inside)(a, s, first + edge, first + (count - 1 - edge)))
        edge = edge ? 2 * edge : 1;
    int safe = max(count - 2 * edge, 0), done = 0, group = threads * L(rows);
    for (; L(rows) > 1 && done + group <= safe; done += group)
        L(turns)<true, L(rows)>(a, s, c, first + (edge + done + thread), threads, sum);
    _Pragma("unroll 1") for (int k = done + thread; k < safe; k += threads)
        L(turns)<true, 1>(a, s, c, first + (edge + k), 0, sum);
    _Pragma("unroll 1") for (int k = thread; k < count - safe; k += threads)
        L(turns)<false, 1>(a, s, c, first + (k < edge ? k : k + safe), 0, sum);
}

INLINE L(sum) L(gather)(struct context *c, L(sum) mine) {
    return L(sum_used) ? team_total(c, climb<32, L(sum)>(c, mine, 32).total, TEAM_THREADS / 32) : mine;
}

enum { L(longest_stride) = 1 << 14 };

// As L(span), for a range of several axes: each warp goes a row at a time, and finds its place once for each.
INLINE void L(span_by_rows)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, i64 count,
                            L(sum) *sum) {
    const struct header *header = &a->header;
    stretch mine = stretch_of(count, L(tile_length));
    L(sum) part = identity<L(sum)>(c);
    for (i64 done = 0; done < mine.count && !stopping(c, 4);) {
        i64 counter = COUNTER(a, s, first + mine.first + done);
        i64 row_left = header->lo[L(axes) - 1] + header->extent[L(axes) - 1] - counter;
        int length = clamped(min_i64(row_left, mine.count - done), L(longest_stride));
        L(stride)(a, s, c, counter, length, LANE, 32, &part);
        done += length;
    }
    *sum = L(gather)(c, part);
}

INLINE void L(parallel)(const struct arguments *a, L(scope) *s, struct context *c, char *room, L(sum) *sum,
                        L(scan) *scan) {
    if (!L(any_order)) {
        L(span)(a, s, c, 0, s->count, sum, scan);
        return;
    }
    L(sum) part = identity<L(sum)>(c);
    for (i64 done = 0; done < s->count && !(done && stopping(c, FUEL)); done += L(longest_stride))
        L(stride)(a, s, c, s->first + done, clamped(s->count - done, L(longest_stride)), TEAM_THREAD,
                  TEAM_THREADS, &part);
    *sum = L(gather)(c, part);
}
