// A step that does not scan, on a GPU: a block for each tile.

#include "kernels/skeletons/cuda/conclude.h"

ENTRY(run, BLOCK_THREADS) {
    __builtin_assume(blockDim.x == BLOCK_THREADS);
    const struct header *header = &a->header;
    if (header->geometry.shift >= WATCHED_SHIFT && __syncthreads_or(stopped(header)))
        return;
    i64 first = piece << header->geometry.shift;
    struct context c = context_of(header, worker);
    L(scope) s = {header->lo[0]};
    L(sum) sum = {};
    L(scan) unused;
#ifdef BINS
    if (header->geometry.private_bins)
        open_block_bins(a, &c);
#endif
    i64 count = min_i64(1LL << header->geometry.shift, header->count - first);
    if (L(axes) > 1 && header->geometry.by_rows && L(any_order))
        L(span_by_rows)(a, &s, &c, first, count, &sum);
    else
        L(span)(a, &s, &c, first, count, &sum, &unused);
#ifdef BINS
    if (header->geometry.private_bins)
        close_block_bins(a, &c);
#endif
    conclude(&c, piece, sum);
}
