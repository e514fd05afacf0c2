// The CPU's words for what generated code and the shared skeletons need; cuda/target.h has the same ones.
#ifndef SKELETON_CPU_TARGET_H
#define SKELETON_CPU_TARGET_H

#include "kernels/skeletons/base.h"

#define ENTRY(name, threads) void name(const struct arguments *a, i64 piece, int worker)
#define COLD static __attribute__((cold, noinline, unused))

#define COPY(to, from) ((to) = (from))
#define CLEAR(place) ((place) = (__typeof__(place)){0})
#define READ_ONLY(place) (place)

// A client can change an array at any time, and a compiler may load one element twice: once for the check and
// once for the use. This hides where a value came from.
#define OPAQUE(value) __asm__("" : "+r"(value))

// Stores without a branch: where the condition is false, the value goes to a sink.
#define STORE_IF(condition, place, value)                                                \
    do {                                                                                 \
        __typeof__(place) sink;                                                          \
        u64 mask = -(u64)(condition);                                                    \
        OPAQUE(mask);                                                                    \
        *(__typeof__(place) *)(((u64) & (place)&mask) | ((u64)&sink & ~mask)) = (value); \
    } while (0)

#define PEEK(address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define POKE(address, value) __atomic_store_n(address, value, __ATOMIC_RELAXED)
#define SWAP(address, value) __atomic_exchange_n(address, value, __ATOMIC_RELAXED)
#define COUNT_UP(address, amount) __atomic_fetch_add(address, amount, __ATOMIC_ACQ_REL)
#define FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define HOST_FENCE() ((void)0)
#define PAUSE(header) (header)->pause()

// A team is one thread.
#define LEADS 1
#define TEAM_NUMBER worker
#define TEAM_THREADS 1
#define TEAM_THREAD 0
#define TEAM_SYNC() ((void)0)
#define TEAM_SHARE(value) __asm__("" : "+m"(value))
#define TEAM_CLEAR(address, size) __builtin_memset(address, 0, size)
#define TEAM_MEMORY(header, team) SHARE_OF(header, shared, team)

// The tiles, or the elements of an array result, that this piece of a pass looks after.
#define EACH_TILE(tile, header, team) for (i64 tile = piece; tile == piece; tile++)
#define EACH_BIN(k, count) \
    for (i64 k = piece * BINS_A_PIECE; k < min_i64(count, (piece + 1) * BINS_A_PIECE); k++)

#endif
