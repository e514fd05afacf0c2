// A loop on one core. It goes a leaf at a time: a plain loop over the body, which the compiler vectorizes,
// writes each index's terms to columns that stay in L1, and the tree is climbed there. Exact results need no
// tree, and run along in the loop.

#include "kernels/skeletons/cpu/move.h"

// In `if (kept) y[at] = value`, where `at` is a scan's count of those kept so far, the store is staged: the
// loop only notes `kept` and `value`, and they are compressed and copied afterwards. Staging ends early at an
// index that is counted but not kept, or kept but not counted.
#define STAGED_COLUMNS(slot, site) \
    b8 slot##_kept[L(leaf)];       \
    __typeof__(((L(item) *)0)->slot) slot[L(leaf)];
#define CLEAR_STAGED(slot, site) item.slot##_kept = item.slot = 0;
#define PUT_STAGED(slot, site)               \
    work->slot##_kept[k] = item.slot##_kept; \
    work->slot[k] = item.slot;               \
    regular &= item.slot##_kept == terms.m0;
#define FLUSH_STAGED(slot, site)                                                                \
    {                                                                                           \
        i64 size = sizeof *work->slot,                                                          \
            kept = compress((char *)work->slot, size, work->slot##_kept, count - unstaged);     \
        __typeof__(start.m0) last = add_i64(start.m0, kept - 1);                                \
        if (kept && fits(c.header, site, start.m0, last, a.slot.n[0]))                          \
            copy_out(a.slot.at + start.m0, work->slot, kept * size, a.header.count * size / 2); \
    }

struct L(work) {
    STAGED(STAGED_COLUMNS)
    L(sum_columns) sums;
    L(scan_columns) scans; // terms after a rehearsal, and running values after a descent
    L(sum) sum;            // exact fields, so far
    L(scan) scan;          // an exact scan, so far
};

// Counters from `first`, for places from `at` in the leaf. Copies tell the compiler that no store changes
// them.
INLINE void L(sweep)(const struct arguments *arguments, const L(scope) *scope, struct context *context,
                     struct L(work) *restrict work, i64 at, i64 first, i64 count, int safe, int final) {
    const struct arguments a = *arguments;
    const L(scope) s = *scope;
    struct context c = *context;
    L(sum) sum = work->sum;
    L(scan) scan = work->scan;
    c.quiet |= !final;
    L(scan) start = scan;
    if (final)
        L(scan_get)(&work->scans, at, &start);
    int regular = safe && final;
    i64 unstaged = 0;
    INDEPENDENT for (i64 k = 0; k < count; k++) {
        L(item) item;
        item.staging = regular;
        unstaged += !regular;
        STAGED(CLEAR_STAGED)
        L(scan) running = scan, terms;
        L(load)(&a, &s, first + k, &item);
        L(sum_renew)(&c, &sum);
        L(scan_init)(&c, &terms);
        if (final)
            L(scan_get)(&work->scans, at + k, &running);
        L(body)(&a, &s, &c, first + k, safe, final, &item, &sum, &running, &terms);
        if (final) {
            L(store)(&a, &s, first + k, &item);
            L(sum_put)(&work->sums, at + k, &sum);
            STAGED(PUT_STAGED)
        } else {
            L(scan_put)(&work->scans, at + k, &terms);
        }
        if (!L(scan_ordered))
            L(scan_join)(&c, &scan, &scan, &terms);
    }
    if (final) {
        L(sum_renew)(&c, &sum);
        work->sum = sum;
    }
    if (safe && final) {
        STAGED(FLUSH_STAGED)
    }
    work->scan = scan;
    context->fuel = c.fuel;
}

#define DEFINE_SWEEP(name, safe, final)                                                   \
    OUTLINE void L(name)(const struct arguments *a, const L(scope) *s, struct context *c, \
                         struct L(work) *work, i64 at, i64 first, i64 count) {            \
        L(sweep)(a, s, c, work, at, first, count, safe, final);                           \
    }
DEFINE_SWEEP(run_safe, 1, 1)
DEFINE_SWEEP(run_checked, 0, 1)
DEFINE_SWEEP(rehearse_safe, 1, 0)
DEFINE_SWEEP(rehearse_checked, 0, 0)

// The offset of a counter's own element.
#define OWN(slot, counter)                                                                    \
    (L(axes) == 1 ? (counter)                                                                 \
                  : (L(axes) == 2 ? s->outer[0] : s->outer[0] * a->slot.n[1] + s->outer[1]) * \
                            a->slot.n[L(axes) - 1] +                                          \
                        (counter))
#define PLUS_SIZE(slot) +sizeof *((struct arguments *)0)->slot.at
enum {
    L(output_size) = 0 OUTPUTS(PLUS_SIZE),
    L(chunk) = STREAM_BUFFER / (L(output_size) ? L(output_size) : 1) & -LINE_SIZE
};

INLINE int L(streams)(const struct arguments *a) {
    return a->header.count * L(output_size) >= STREAMED_FROM && CAN_STREAM && L(chunk);
}

// A scan's second pass finds its inputs in L2. Meanwhile it fetches those of the tile that its worker is
// likely to take next.
#define FETCH_NEXT(slot)                                                                     \
    prefetch((char *)a->slot.at +                                                            \
                 (first + done + (a->header.geometry.workers << a->header.geometry.shift)) * \
                     sizeof *a->slot.at,                                                     \
             length * sizeof *a->slot.at);

// An ordinary store first reads its line from memory. So a large output goes to a buffer, and is streamed
// from there.
OUTLINE void L(run_streamed)(const struct arguments *a, const L(scope) *s, struct context *c,
                             struct L(work) *work, i64 at, i64 first, i64 count) {
#define BUFFER(slot) __typeof__(*a->slot.at) slot[L(chunk)] __attribute__((aligned(LINE_SIZE)));
#define DIVERT(slot) diverted.slot.at = (void *)((u64)slot - OWN(slot, first + done) * sizeof *slot);
#define STREAM(slot) \
    stream((char *)(a->slot.at + OWN(slot, first + done)), (char *)slot, length * sizeof *slot);
    OUTPUTS(BUFFER)
    struct arguments diverted = *a;
    for (i64 done = 0; done < count; done += L(chunk)) {
        i64 length = min_i64(L(chunk), count - done);
        if (L(axes) == 1 && L(scan_used)) {
            INPUTS(FETCH_NEXT)
        }
        OUTPUTS(DIVERT)
        L(run_safe)(&diverted, s, c, work, at + done, first + done, length);
        OUTPUTS(STREAM)
    }
}

// A stencil leaves its arrays only at the ends of a row, so those few indices alone need their checks.
INLINE void L(row)(const struct arguments *a, const L(scope) *s, struct context *c, struct L(work) *work,
                   i64 at, i64 first, i64 count, int final) {
    __typeof__(L(run_safe)) *safe = !final                                    ? L(rehearse_safe)
                                    : L(streams)(a) && count >= 2 * LINE_SIZE ? L(run_streamed)
                                                                              : L(run_safe);
    __typeof__(L(run_safe)) *checked = final ? L(run_checked) : L(rehearse_checked);
    if (L(inside)(a, s, first, first + count - 1)) {
        safe(a, s, c, work, at, first, count);
        return;
    }
    for (i64 edge = 1; 2 * edge < count; edge *= 2)
        if (L(inside)(a, s, first + edge, first + count - 1 - edge)) {
            checked(a, s, c, work, at, first, edge);
            safe(a, s, c, work, at + edge, first + edge, count - 2 * edge);
            checked(a, s, c, work, at + count - edge, first + count - edge, edge);
            return;
        }
    checked(a, s, c, work, at, first, count);
}

INLINE void L(sweep_leaf)(const struct arguments *a, L(scope) *s, struct context *c, struct L(work) *work,
                          i64 position, i64 count, int final) {
    const i64 *lo = a->header.lo, *extent = a->header.extent;
    i64 first = COUNTER(a, s, position);
    if (L(axes) == 1) {
        L(row)(a, s, c, work, 0, first, count, final);
        return;
    }
    for (i64 at = 0, length; at < count; at += length, first = lo[L(axes) - 1]) {
        length = min_i64(count - at, lo[L(axes) - 1] + extent[L(axes) - 1] - first);
        L(row)(a, s, c, work, at, first, length, final);
        if (L(axes) == 2 || ++s->outer[1] == lo[1] + extent[1]) {
            s->outer[1] = lo[1];
            s->outer[0]++;
        }
    }
}

// `scan` is the span's total, except that a final pass over an exact scan includes `carry` in it.
INLINE void L(span)(const struct arguments *a, L(scope) *s, struct context *c, i64 first, i64 count,
                    int final, const L(scan) *carry, L(sum) *sum, L(scan) *scan) {
    struct L(work) work;
    L(sum) sums[48];
    L(scan) scans[48];
    work.scan = *carry;
    i64 seen = 0;
    for (i64 done = 0; done < count && !stopping(c, FIRST_FUEL); done += L(leaf), seen++) {
        int length = (int)min_i64(L(leaf), count - done), top = popcount_i64(seen);
        L(sum_init)(c, &work.sum);
        if (L(scan_ordered) || !final)
            L(sweep_leaf)(a, s, c, &work, first + done, length, 0);
        if (L(scan_ordered)) {
            L(scan_init)(c, &scans[top]);
            L(scan_climb)(c, &work.scans, length, &scans[top]);
            if (final) {
                L(scan) running = *carry;
                L(scan_stack_prefix)(c, scans, seen, &running);
                L(scan_descend)(c, &work.scans, length, &running);
            }
            L(scan_push)(c, scans, seen);
        }
        if (final)
            L(sweep_leaf)(a, s, c, &work, first + done, length, 1);
        if (final && L(sum_used)) {
            sums[top] = work.sum;
            if (L(sum_ordered))
                L(sum_climb)(c, &work.sums, length, &sums[top]);
            L(sum_push)(c, sums, seen);
        }
    }

    if (final && L(sum_used)) {
        L(sum_stack_root)(c, sums, seen);
        *sum = sums[0];
    }
    if (L(scan_ordered))
        L(scan_stack_root)(c, scans, seen);
    *scan = L(scan_ordered) ? scans[0] : work.scan;
}

OUTLINE void L(parallel)(const struct arguments *a, L(scope) *s, struct context *c, char *room, L(sum) *sum,
                         L(scan) *scan) {
    L(scan) carry;
    L(scan_init)(c, &carry);
    L(span)(a, s, c, 0, s->count, 1, &carry, sum, scan);
}
