// CUDA's words for what generated code and the shared skeletons need; cpu/target.h has the same ones.
#ifndef SKELETON_CUDA_TARGET_H
#define SKELETON_CUDA_TARGET_H

#include "kernels/skeletons/base.h"

#define THREAD_IN_BLOCK ((threadIdx.y) * (blockDim.x) + threadIdx.x)

#ifdef CONVOY
// Independent launches of one block each, as one: every block has arguments of its own.
#define KERNEL(name, threads)                                         \
    struct name##_arguments {                                         \
        struct arguments each[4096 / sizeof(struct arguments)];       \
    };                                                                \
    extern "C" __global__ void __launch_bounds__(threads)             \
        name##_convoy(const __grid_constant__ name##_arguments all) { \
        name##_piece(&all.each[blockIdx.x], 0, THREAD_IN_BLOCK);      \
    }
#else
#define KERNEL(name, threads)                                                                                \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ struct arguments a) { \
        name##_piece(&a, blockIdx.x, (i64)blockIdx.x *(blockDim.x * blockDim.y) + THREAD_IN_BLOCK);          \
    }
#endif

// As on the CPU, an entry sees `a`, its `piece` (the block) and its `worker` (the thread).
#define ENTRY(name, threads)                                                    \
    INLINE void name##_piece(const struct arguments *a, i64 piece, i64 worker); \
    KERNEL(name, threads)                                                       \
    INLINE void name##_piece(const struct arguments *a, i64 piece, i64 worker)
#define COLD OUTLINE
#define METHOD __device__ __forceinline__

// The widest word, up to 16 bytes, that divides a number of bytes.
template <int BYTES> struct word_of : word_of<(BYTES % 16 ? BYTES & -BYTES : 16)> {};
template <> struct word_of<1> { typedef u8 type; };
template <> struct word_of<2> { typedef u16 type; };
template <> struct word_of<4> { typedef u32 type; };
template <> struct word_of<8> { typedef uint2 type; };
template <> struct word_of<16> { typedef uint4 type; };

// Left to itself, the compiler unrolls the copy of a large value, through registers.
template <class T> INLINE void copy_value(T *to, const T *from) {
    typedef typename word_of<alignof(T)>::type word;
    if constexpr (sizeof(T) <= 256) {
        *to = from ? *from : T{};
    } else {
        _Pragma("unroll 4") for (u32 k = 0; k < sizeof(T) / sizeof(word); k++)((word *)to)[k] =
            from ? ((const word *)from)[k] : word{};
    }
}
template <class T> INLINE void clear_value(T *place) {
    copy_value(place, (const T *)0);
}
#define COPY(to, from) copy_value(&(to), &(from))
#define CLEAR(place) clear_value(&(place))

// A load that may be moved ahead of any store.
#define READ_ONLY(place) __ldg(&(place))
#define OPAQUE(value) ((void)0)
#define STORE_IF(condition, place, value) \
    if (condition)                        \
    (place) = (value)

template <class T> INLINE volatile T &in_memory(T *address) {
    return *address;
}
#define PEEK(address) (+in_memory(address))
#define POKE(address, value) (in_memory(address) = (value))
#define SWAP(address, value) atomicExch(address, value)
#define COUNT_UP(address, amount) atomicAdd(address, amount)
#define FENCE() __threadfence()
#define HOST_FENCE() __threadfence_system()
#define PAUSE(header) __nanosleep(100)

#define ALL_LANES 0xffffffffU
#define LANE ((int)(threadIdx.x & 31))
#define WARP ((int)(threadIdx.x >> 5))

// Any value from other lanes, a word at a time.
template <class T, class Shuffle> INLINE T shuffled(T value, Shuffle shuffle) {
    u32 words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    UNROLL for (u32 k = 0; k < sizeof(words) / 4; k++) words[k] = shuffle(words[k]);
    memcpy(&value, words, sizeof(T));
    return value;
}
template <class T> INLINE T from_lane(T value, int lane) {
    return shuffled(value, [=](u32 word) { return __shfl_sync(ALL_LANES, word, lane); });
}
template <class T> INLINE T from_partner(T value, int bit) {
    return shuffled(value, [=](u32 word) { return __shfl_xor_sync(ALL_LANES, word, bit); });
}

extern __shared__ __align__(16) char on_chip[];

// A team is a row of a block: one of several warps, or the whole block.
#define LEADS (threadIdx.x == 0)
#define TEAM_NUMBER (piece * blockDim.y + threadIdx.y)
#define TEAM_THREADS ((int)blockDim.x)
#define TEAM_THREAD ((int)threadIdx.x)
#define TEAM_SYNC() (blockDim.x == 32 ? __syncwarp() : __syncthreads())
#define TEAM_MEMORY(header, team)                                                        \
    ((header)->geometry.on_chip ? on_chip + threadIdx.y * (header)->geometry.shared.size \
                                : SHARE_OF(header, shared, team))

// Where the warps of one block pass values. Each use starts with a barrier, which ends the use before.
__shared__ __align__(16) char exchange[EXCHANGE_SIZE];

// A barrier, after which every thread has the leader's value.
template <class T> INLINE void team_share(T *value) {
    TEAM_SYNC();
    if (blockDim.x == 32) {
        *value = from_lane(*value, 0);
        return;
    }
    if (LEADS)
        *(T *)exchange = *value;
    __syncthreads();
    *value = *(T *)exchange;
}
#define TEAM_SHARE(value) team_share(&(value))

// Shared arrays are padded to 16 bytes.
INLINE void team_clear(void *address, i64 size) {
    TEAM_SYNC();
    for (i64 k = threadIdx.x; 16 * k < size; k += blockDim.x)
        ((uint4 *)address)[k] = uint4{};
    TEAM_SYNC();
}
#define TEAM_CLEAR team_clear

#define EACH_TILE(tile, header, team) \
    for (i64 tile = team; tile < (header)->geometry.tiles; tile += (header)->geometry.workers)
#define EACH_BIN(k, count) for (i64 k = worker; k < (count); k += (i64)gridDim.x * blockDim.x)

#endif
