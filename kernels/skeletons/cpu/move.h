// Moves between a leaf's buffers, which stay in L1, and whole arrays.
#ifndef SKELETON_CPU_MOVE_H
#define SKELETON_CPU_MOVE_H

enum {
    LINE_SIZE = 64,
    STREAMED_FROM = 32 << 20, // bytes of output, which would not have stayed in the cache anyway
    STREAM_BUFFER = 2048,     // bytes of output that are written at once
};

typedef i64 words __attribute__((vector_size(32), aligned(1)));

// A streaming store does not read what it overwrites. Other threads see it after end_streams.
#ifdef __AVX__
enum { CAN_STREAM = 1 };
#define stream_words(to, value) __builtin_ia32_movntdq256((void *)(to), value)
#define end_streams __builtin_ia32_sfence
#else
enum { CAN_STREAM = 0 };
#define stream_words(to, value) (*(to) = (value))
#define end_streams() ((void)0)
#endif

INLINE void prefetch(const char *from, i64 size) {
    UNROLL for (i64 at = 0; at < size; at += LINE_SIZE) __builtin_prefetch(from + at, 0, 2);
}

// `size` is a multiple of a line's.
INLINE void store_lines(void *to, const void *from, i64 size, int streams) {
    if (streams && (u64)to % LINE_SIZE == 0) {
        UNROLL for (i64 k = 0; k < size / (i64)sizeof(words); k++) {
            stream_words((words *)to + k, ((const words *)from)[k]);
        }
    } else {
        UNROLL for (i64 k = 0; k < size / (i64)sizeof(words); k++) {
            ((words *)to)[k] = ((const words *)from)[k];
        }
    }
}

OUTLINE void stream(void *destination, const void *source, i64 size) {
    char *to = destination;
    const char *from = source;
    i64 at = min_i64(size, -(u64)to % LINE_SIZE);
    if (at)
        __builtin_memcpy(to, from, at);
    for (; at + LINE_SIZE <= size; at += LINE_SIZE)
        store_lines(to + at, from + at, LINE_SIZE, 1);
    if (at < size)
        __builtin_memcpy(to + at, from + at, size - at);
}

// Part of an output of about `whole` bytes.
INLINE void copy_out(void *to, const void *from, i64 size, i64 whole) {
    if (whole >= STREAMED_FROM)
        stream(to, from, size);
    else
        __builtin_memcpy(to, from, size);
}

// Checks a run of subscripts, which has wrapped if `last` is below `first`.
INLINE int fits(const struct header *header, u32 site, i64 first, i64 last, i64 length) {
    if (first >= 0 && first <= last && last < length)
        return 1;
    fail(header, site, first < 0 || first > length ? first : last < first ? last : length, length);
    return 0;
}

// Moves the values that are kept to the front, and counts them. Before Zen 3, pext is too slow to help.
INLINE i64 compress(char *values, i64 size, const b8 *kept, i64 count) {
    i64 k = 0, next = 0;
#if defined __AVX2__ && defined __BMI2__ && !defined __znver1__ && !defined __znver2__ && !defined __clang__
    typedef i32 ints __attribute__((vector_size(32), aligned(1)));
    typedef i64 halves __attribute__((vector_size(16)));
    typedef char bytes __attribute__((vector_size(16)));
    for (; size >= 4 && k + 32 / size <= count; k += 32 / size) {
        u64 flags = 0;
        __builtin_memcpy(&flags, kept + k, 32 / size);
        u64 lanes = size == 4 ? flags * 0xff : __builtin_ia32_pdep_di(flags, 0x00ff00ff00ff00ff) * 0xffff;
        halves order = {__builtin_ia32_pext_di(0x0706050403020100, lanes)};
        *(ints *)(values + next * size) =
            __builtin_shuffle(*(ints *)(values + k * size), __builtin_ia32_pmovzxbd256((bytes)order));
        next += __builtin_popcountll(flags);
    }
#endif
    for (; k < count; next += kept[k++])
        __builtin_memmove(values + next * size, values + k * size, size);
    return next;
}

#endif
