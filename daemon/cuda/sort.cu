// Each pairing of key and value costs seconds to compile and 200 KB, so CUB sees only signed and float keys
// of 32 and 64 bits. Other keys are recoded on the way in and out.
#include <cub/device/device_radix_sort.cuh>

#include "daemon/cuda/sort.h"

namespace {

constexpr int BLOCK = 256, PER_THREAD = 8;
constexpr size_t ALIGNMENT = 256;

struct Request {
    void *keys, *values;
    size_t value_size;
    int64_t count;
    char *scratch; // null while only its size is wanted
    size_t used;
    cudaStream_t stream;

    template <class T> T *take(size_t length) {
        size_t at = used;
        used += (length * sizeof(T) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        return scratch ? reinterpret_cast<T *>(scratch + at) : nullptr;
    }
};

#define TRY(call)                        \
    do {                                 \
        if (cudaError_t status = (call)) \
            return status;               \
    } while (0)

// Calls store(i, from[i]) for each element, with all of a thread's loads in flight at once.
template <class T, class Store> __global__ void visit_kernel(const T *from, int64_t count, Store store) {
    int64_t first = int64_t(blockIdx.x) * BLOCK * PER_THREAD + threadIdx.x;
    T loaded[PER_THREAD];
    for (int k = 0; k < PER_THREAD; k++)
        if (first + k * BLOCK < count)
            loaded[k] = from[first + k * BLOCK];
    for (int k = 0; k < PER_THREAD; k++)
        if (first + k * BLOCK < count)
            store(first + k * BLOCK, loaded[k]);
}

template <class T, class Store> cudaError_t visit(const Request &request, const T *from, Store store) {
    if (!request.scratch)
        return cudaSuccess;
    unsigned blocks = cuda::ceil_div(request.count, BLOCK * PER_THREAD);
    visit_kernel<<<blocks, BLOCK, 0, request.stream>>>(from, request.count, store);
    return cudaGetLastError();
}

template <class T> cudaError_t copy_back(const Request &request, cub::DoubleBuffer<T> &buffer) {
    if (!request.scratch || buffer.selector == 0)
        return cudaSuccess;
    return cudaMemcpyAsync(buffer.Alternate(), buffer.Current(), request.count * sizeof(T),
                           cudaMemcpyDeviceToDevice, request.stream);
}

// Sorts by the top `bits` of each key. V is cub::NullType where there are no values.
template <class K, class V> cudaError_t sort_pairs(Request &request, K *keys, int bits) {
    constexpr bool has_values = !std::is_same_v<V, cub::NullType>;
    constexpr int end = 8 * sizeof(K);
    cub::DoubleBuffer<K> key_buffer(keys, request.take<K>(request.count));
    cub::DoubleBuffer<V> value_buffer(static_cast<V *>(request.values),
                                      request.take<V>(has_values ? request.count : 0));
    size_t size = 0;
    auto run = [&](void *storage) {
        return cub::DeviceRadixSort::SortPairs(storage, size, key_buffer, value_buffer, request.count,
                                               end - bits, end, request.stream);
    };
    TRY(run(nullptr));
    if (char *storage = request.take<char>(size))
        TRY(run(storage));
    TRY(copy_back(request, key_buffer));
    return has_values ? copy_back(request, value_buffer) : cudaSuccess;
}

template <class K> cudaError_t sort_signed(Request &request, K *keys, int bits = 8 * sizeof(K)) {
    switch (request.value_size) {
    case 4: return sort_pairs<K, uint32_t>(request, keys, bits);
    case 8: return sort_pairs<K, uint64_t>(request, keys, bits);
    default: return sort_pairs<K, cub::NullType>(request, keys, bits);
    }
}

template <class K> struct FlipSign {
    K *keys;
    __device__ void operator()(int64_t i, K key) const {
        keys[i] = key ^ cuda::std::numeric_limits<K>::min();
    }
};

template <class K> cudaError_t sort_unsigned(Request &request, K *keys) {
    TRY(visit(request, keys, FlipSign<K>{keys}));
    TRY(sort_signed(request, keys));
    return visit(request, keys, FlipSign<K>{keys});
}

// CUB takes -0 for +0, as we do, but orders NaNs by their bits.
template <class K> struct StandardizeNan {
    K *keys;
    __device__ void operator()(int64_t i, K key) const {
        if (key != key)
            keys[i] = cuda::std::numeric_limits<K>::quiet_NaN();
    }
};

template <class K> cudaError_t sort_floats(Request &request, K *keys) {
    TRY(visit(request, keys, StandardizeNan<K>{keys}));
    return sort_signed(request, keys);
}

// A key of 8 or 16 bits rides in the bottom of an int32_t, whose top holds its signed rank.
template <class K> struct Widen {
    static constexpr uint32_t BITS = 8 * sizeof(K), SIGN = 1 << (BITS - 1);
    int32_t *wide;
    uint32_t flip, infinity;
    __device__ void operator()(int64_t i, K key) const {
        uint32_t magnitude = key & (SIGN - 1), rank = key ^ flip;
        if (infinity)
            rank = magnitude > infinity ? SIGN - 1 : key & SIGN ? -magnitude : magnitude;
        wide[i] = rank << (32 - BITS) | key;
    }
};

template <class K> struct Narrow {
    K *keys;
    __device__ void operator()(int64_t i, int32_t wide) const {
        keys[i] = K(wide);
    }
};

// `infinity` is a float's bits for it, and 0 for integers.
template <class K> cudaError_t sort_narrow(Request &request, K *keys, bool is_signed, K infinity = 0) {
    int32_t *wide = request.take<int32_t>(request.count);
    TRY(visit(request, keys, Widen<K>{wide, is_signed ? 0 : Widen<K>::SIGN, infinity}));
    TRY(sort_signed(request, wide, Widen<K>::BITS));
    return visit(request, wide, Narrow<K>{keys});
}

cudaError_t sort_any(Request &request, enum scalar key) {
    void *keys = request.keys;
    switch (key) {
    case SCALAR_BOOL:
    case SCALAR_U8: return sort_narrow(request, static_cast<uint8_t *>(keys), false);
    case SCALAR_I8: return sort_narrow(request, static_cast<uint8_t *>(keys), true);
    case SCALAR_U16: return sort_narrow(request, static_cast<uint16_t *>(keys), false);
    case SCALAR_I16: return sort_narrow(request, static_cast<uint16_t *>(keys), true);
    case SCALAR_F16: return sort_narrow<uint16_t>(request, static_cast<uint16_t *>(keys), true, 0x7c00);
    case SCALAR_BF16: return sort_narrow<uint16_t>(request, static_cast<uint16_t *>(keys), true, 0x7f80);
    case SCALAR_I32: return sort_signed(request, static_cast<int32_t *>(keys));
    case SCALAR_I64: return sort_signed(request, static_cast<int64_t *>(keys));
    case SCALAR_U32: return sort_unsigned(request, static_cast<int32_t *>(keys));
    case SCALAR_U64: return sort_unsigned(request, static_cast<int64_t *>(keys));
    case SCALAR_F32: return sort_floats(request, static_cast<float *>(keys));
    case SCALAR_F64: return sort_floats(request, static_cast<double *>(keys));
    default: return cudaErrorInvalidValue;
    }
}

} // namespace

int cuda_sort(enum scalar key, void *keys, void *values, size_t value_size, int64_t count, void *scratch,
              size_t *scratch_size, CUstream stream) {
    Request request = {keys, values, value_size, count, static_cast<char *>(scratch), 0, stream};
    cudaError_t status = count > 1 ? sort_any(request, key) : cudaSuccess;
    if (!scratch)
        *scratch_size = request.used;
    return status;
}
