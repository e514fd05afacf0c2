// A row runs one call to ppd and then each peer, on the same data, and compares their times and results.
//
//     if (Row row{"sum", n}) {
//         Result<float> result;
//         row.compare(Call("sum", {{"x", x}, {"result", result}}), peer::sum(x, result));
//     }
#pragma once

#include "bench/daemon.hpp"
#include "bench/peers.hpp"

#include <memory>
#include <string>

template <class T> constexpr const char *type_name = nullptr;
template <> inline constexpr const char *type_name<bool> = PP_BOOL;
template <> inline constexpr const char *type_name<int> = PP_I32;
template <> inline constexpr const char *type_name<int64_t> = PP_I64;
template <> inline constexpr const char *type_name<float> = PP_F32;
template <> inline constexpr const char *type_name<double> = PP_F64;

// Well-mixed bits, and a number in [-0.5, 0.5), for a position.
inline uint64_t mix(uint64_t i) {
    i = (i + 1) * 0x9e3779b97f4a7c15;
    i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9;
    i = (i ^ i >> 27) * 0x94d049bb133111eb;
    return i ^ i >> 31;
}
inline float noise(uint64_t i) {
    return float(mix(i) >> 40) * 0x1p-24F - 0.5F;
}

// An array twice over: ppd's and the peers'. Both are made when first used, so a row left out costs nothing.
class Twin {
  public:
    Twin(const char *type, size_t element_size, std::vector<int64_t> shape,
         std::function<void(void *)> generate);
    Twin(const Twin &) = delete;
    ~Twin();
    pp_array *ours();
    void *theirs();
    bool agrees();

    const char *const type;
    const std::vector<int64_t> shape;
    const int64_t length;
    const size_t size;
    const std::function<void(void *)> generate; // empty for an output, which starts as zeros
    Twin *initial = nullptr;                    // an output that is updated in place starts each run as this

  private:
    pp_array *array = nullptr;
    void *memory = nullptr;
};

template <class T> struct Array : Twin {
    // An output.
    explicit Array(std::vector<int64_t> shape) : Twin(type_name<T>, sizeof(T), std::move(shape), {}) {
    }
    explicit Array(Array *start) : Array(start->shape) {
        initial = start;
    }
    // An input, whose element i is element(i).
    template <class F>
    Array(std::vector<int64_t> shape, F element)
        : Twin(type_name<T>, sizeof(T), std::move(shape), [this, element](void *data) {
#pragma omp parallel for
              for (int64_t i = 0; i < length; i++)
                  static_cast<T *>(data)[i] = element(i);
          }) {
    }
    operator Span<T>() {
        return {static_cast<T *>(theirs()), length};
    }
};

// A scalar result, and where the peers leave theirs.
struct Scalar {
    const char *type;
    size_t size;
    void *theirs;
};

template <class T> Scalar result_at(T *theirs) {
    return {type_name<T>, sizeof(T), theirs};
}

// A row has one of these at most. For a struct, pass result_at(&result->field).
template <class T> struct Result : Scalar {
    Result() : Scalar(result_at(static_cast<T *>(peer::result_space()))) {
    }
    operator T *() const {
        return static_cast<T *>(theirs);
    }
    T *operator->() const {
        return *this;
    }
};

struct Argument {
    Argument(const char *name, Twin &array) : name(name), array(&array) {
    }
    Argument(const char *name, Scalar result) : name(name), result(result) {
    }
    Argument(const char *name, double value) : name(name), value(value) {
    }
    const char *name;
    Twin *array = nullptr;
    Scalar result = {};
    double value = 0;
    uint64_t ours = 0; // the result's bits
};

// A prepared call of a standard operation, or of an entry of `source`.
class Call {
  public:
    Call(const char *entry, std::vector<Argument> arguments, const char *source = nullptr);
    Call(pp_call *prepared, std::vector<Argument> arguments); // takes it over
    void run();
    pp_call *handle() const {
        return call.get();
    }
    std::vector<Argument> arguments;

  private:
    std::shared_ptr<pp_call> call;
};

class Row {
  public:
    Row(const std::string &name, int64_t size);
    explicit operator bool() const; // whether the command line asks for it

    void compare(Call call, const Peers &peers);
    void compare(const std::function<void()> &run, const std::vector<Argument> &arguments,
                 const Peers &peers);

    bool shows_memory = false; // how far the daemon's resident memory rose

    static std::vector<std::string> filters;
    static int failures;

  private:
    std::string label;
};

// A large size, which is doubled for a GPU, one that fits a cache, and one that shows the round trip.
inline std::vector<int64_t> sizes(int cpu_log2) {
    return {int64_t(1) << (cpu_log2 + peer::on_gpu), 1 << 20, 1 << 12};
}

void library_rows();
void kernel_rows();
void graph_rows();
void placement_rows();
