// A step that does not scan, on a GPU: a block for each tile.

#include "kernels/skeletons/cuda/conclude.h"

ENTRY(run, BLOCK_THREADS) {
    __builtin_assume(blockDim.x == BLOCK_THREADS);
    const struct header *header = &a->header;
    i64 first = piece << header->geometry.shift;
    struct context c = context_of(header, worker);
    L(scope) s = {header->lo[0]};
    L(sum) sum = {};
    L(scan) unused;
#ifdef BINS
    if (header->geometry.private_bins)
        open_block_bins(a, &c);
#endif
    L(span)(a, &s, &c, first, min_i64(1LL << header->geometry.shift, header->count - first), &sum, &unused);
#ifdef BINS
    if (header->geometry.private_bins)
        close_block_bins(a, &c);
#endif
    conclude(&c, piece, sum);
}
