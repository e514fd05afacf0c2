// The one tree over a leaf of any tuple, as loops that vectorize where its join does. Each level of the tree
// follows the one below it in the columns. For tuples of float sums the emitter calls cpu/sums.h instead.

// Sets the ordered fields of `total`. There is at least one term.
OUTLINE void T(climb)(struct context *context, T(columns) *restrict columns, int count, T(state) *total) {
    struct context c = *context;
    T(state) a = {0}, b = {0}, parent;
    int level = 0;
    for (; count > 1; level += count, count = (count + 1) / 2) {
        _Pragma("GCC ivdep") for (i64 k = 0; k < count / 2; k++) {
            T(get)(columns, level + 2 * k, &a);
            T(get)(columns, level + 2 * k + 1, &b);
            T(join)(&c, &parent, &a, &b);
            T(put)(columns, level + count + k, &parent);
        }
        if (count % 2) {
            T(get)(columns, level + count - 1, &a);
            T(put)(columns, level + count + count / 2, &a);
        }
    }
    T(get)(columns, level, total);
    context->fuel = c.fuel;
}

OUTLINE void T(descend_from)(struct context *context, T(columns) *restrict columns, int level, int count,
                             const T(state) *carry) {
    if (count == 1) {
        T(put)(columns, level, carry);
        return;
    }
    T(descend_from)(context, columns, level + count, (count + 1) / 2, carry);
    struct context c = *context;
    T(state) parent = {0}, left = {0}, right;
    _Pragma("GCC ivdep") for (i64 k = 0; k < count / 2; k++) {
        T(get)(columns, level + count + k, &parent);
        T(get)(columns, level + 2 * k, &left);
        T(join)(&c, &right, &parent, &left);
        T(put)(columns, level + 2 * k, &parent);
        T(put)(columns, level + 2 * k + 1, &right);
    }
    if (count % 2) {
        T(get)(columns, level + count + count / 2, &parent);
        T(put)(columns, level + count - 1, &parent);
    }
    context->fuel = c.fuel;
}

// After a climb: turns each term into its running value.
INLINE void T(descend)(struct context *c, T(columns) *columns, int count, const T(state) *carry) {
    T(descend_from)(c, columns, 0, count, carry);
}
