// The one tree over the tuple T(state), a subtree at a time. Subtrees come in order, and all but the last
// have one size.

// `stack` holds the complete subtrees of what came before, largest first: one for each bit of `seen`. The new
// subtree has been put after them.
INLINE void T(push)(struct context *c, T(state) *stack, i64 seen) {
    for (int top = popcount_i64(seen); seen & 1; seen >>= 1, top--)
        T(join)(c, &stack[top - 1], &stack[top - 1], &stack[top]);
}

// Joins what came before onto `carry`.
INLINE void T(stack_prefix)(struct context *c, const T(state) *stack, i64 seen, T(state) *carry) {
    for (int k = 0; k < popcount_i64(seen); k++)
        T(join)(c, carry, carry, &stack[k]);
}

// Leaves the root in stack[0].
INLINE void T(stack_root)(struct context *c, T(state) *stack, i64 seen) {
    if (!seen)
        T(init)(c, stack);
    for (int top = popcount_i64(seen) - 1; top > 0; top--)
        T(join)(c, &stack[top - 1], &stack[top - 1], &stack[top]);
}

// Workers share their tiles' totals as a Fenwick tree: nodes[k] is the largest complete subtree that ends
// with tile k.
INLINE void T(nodes_prefix)(struct context *c, const T(state) *nodes, i64 tile, T(state) *carry) {
    T(init)(c, carry);
    for (i64 done = 0; done < tile;) {
        done += 1LL << (63 - clz_i64(tile - done));
        T(join)(c, carry, carry, &nodes[done - 1]);
    }
}

// Leaves the root in the last node, which no prefix needs.
INLINE void T(nodes_root)(struct context *c, T(state) *nodes, i64 tiles) {
    for (i64 left = tiles & (tiles - 1); left; left &= left - 1)
        T(join)(c, &nodes[tiles - 1], &nodes[left - 1], &nodes[tiles - 1]);
}

// Makes nodes of the tiles' totals, with all the threads of one team.
INLINE void T(link)(struct context *c, T(state) *nodes, i64 tiles) {
    for (i64 half = 1; 2 * half <= tiles; half *= 2) {
        for (i64 end = 2 * half * (TEAM_THREAD + 1); end <= tiles; end += 2 * half * TEAM_THREADS)
            T(join)(c, &nodes[end - 1], &nodes[end - 1 - half], &nodes[end - 1]);
        TEAM_SYNC();
    }
    if (LEADS)
        T(nodes_root)(c, nodes, tiles);
}

#ifdef __CUDACC__
// Overloads, for the templates in cuda/warp.h.
INLINE T(state) joined(struct context *c, T(state) a, T(state) b) {
    T(join)(c, &a, &a, &b);
    return a;
}

INLINE bool is_plain(T(state)) {
    return T(plain);
}

INLINE void reset(struct context *c, T(state) *state) {
    T(init)(c, state);
}
#endif
