#include "bench/harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace {

// Gathers two results part by part. Floats are judged as a whole, since peers add them in another order, and
// a running sum's error is not small beside the parts that are near zero. A NaN fails.
class Comparison {
  public:
    explicit Comparison(std::string type) : type(std::move(type)) {
    }

    Comparison &add(const void *ours, const void *theirs, size_t size) {
        if (type == PP_F32)
            add_floats(static_cast<const float *>(ours), static_cast<const float *>(theirs), size / 4);
        else if (type == PP_F64)
            add_floats(static_cast<const double *>(ours), static_cast<const double *>(theirs), size / 8);
        else
            error += std::memcmp(ours, theirs, size) != 0;
        return *this;
    }

    bool agrees() const {
        return std::sqrt(error) <= (type == PP_F32 ? 1e-3 : 1e-8) * std::sqrt(norm);
    }

  private:
    template <class T> void add_floats(const T *ours, const T *theirs, int64_t count) {
#pragma omp parallel for reduction(+ : error, norm) if (count > 1 << 16)
        for (int64_t i = 0; i < count; i++) {
            error += double(ours[i] - theirs[i]) * (ours[i] - theirs[i]);
            norm += double(theirs[i]) * theirs[i];
        }
    }

    std::string type;
    double error = 0, norm = 0;
};

} // namespace

Twin::Twin(const char *type, size_t element_size, std::vector<int64_t> shape,
           std::function<void(void *)> generate)
    : type(type), shape(shape),
      length(std::accumulate(shape.begin(), shape.end(), int64_t(1), std::multiplies())),
      size(length * element_size), generate(std::move(generate)) {
}

Twin::~Twin() {
    pp_array_free(array);
    peer::release(memory);
}

pp_array *Twin::ours() {
    if (array)
        return array;
    ok(pp_array_new_shaped(client, type, int(shape.size()), shape.data(), &array));
    memory = peer::allocate(size);
    if (generate) {
        void *data;
        ok(pp_array_map(array, PP_WRITE, &data));
        generate(data);
        peer::transfer(memory, data, size);
        ok(pp_array_unmap(array));
    }
    return array;
}

void *Twin::theirs() {
    ours();
    return memory;
}

bool Twin::agrees() {
    constexpr size_t PART = 16 << 20;
    static std::vector<char> part(PART);
    void *data;
    ok(pp_array_map(array, PP_READ, &data));
    Comparison comparison(type);
    for (size_t at = 0; at < size; at += PART) {
        peer::transfer(part.data(), static_cast<char *>(memory) + at, std::min(PART, size - at));
        comparison.add(static_cast<char *>(data) + at, part.data(), std::min(PART, size - at));
    }
    ok(pp_array_unmap(array));
    return comparison.agrees();
}

static pp_call *new_call(const char *entry, const char *source) {
    pp_program *program = nullptr;
    if (source)
        ok(pp_program_new(client, "bench.pp", source, std::strlen(source), &program));
    pp_call *call;
    int status = pp_call_new(client, program, entry, &call);
    pp_program_free(program);
    ok(status);
    return call;
}

Call::Call(const char *entry, std::vector<Argument> arguments, const char *source)
    : Call(new_call(entry, source), std::move(arguments)) {
}

Call::Call(pp_call *prepared, std::vector<Argument> arguments)
    : arguments(std::move(arguments)), call(prepared, pp_call_free) {
    for (const Argument &argument : this->arguments) {
        if (argument.array)
            ok(pp_call_set_array(prepared, argument.name, argument.array->ours()));
        else if (!argument.result.type)
            ok(pp_call_set_float(prepared, argument.name, argument.value));
    }
}

void Call::run() {
    pp_job *job;
    ok(pp_call_launch(call.get(), &job));
    int status = pp_job_wait(job, PP_FOREVER);
    for (Argument &argument : arguments)
        if (argument.result.type && status == 0)
            status = pp_job_result(job, argument.name, &argument.ours, argument.result.size);
    pp_job_free(job);
    ok(status);
}

// The median of as many runs as fit a short while. `reset` is not timed, and nor is the first run.
static double median_seconds(const std::function<void()> &reset, const std::function<void()> &run) {
    using Clock = std::chrono::steady_clock;
    auto since = [](Clock::time_point start) {
        return std::chrono::duration<double>(Clock::now() - start).count();
    };
    // Whoever ran before has threads that spin for some milliseconds.
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
    reset();
    run();
    std::vector<double> times;
    Clock::time_point began = Clock::now();
    while (times.empty() || since(began) < (times.size() < 7 ? 0.5 : 0.04)) {
        reset();
        Clock::time_point start = Clock::now();
        run();
        times.push_back(since(start));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

static void print_time(double seconds) {
    bool is_short = seconds < 1e-2;
    double amount = seconds * (is_short ? 1e6 : 1e3);
    std::printf(" %6.*f %s", amount < 100 ? 1 : 0, amount, is_short ? "us" : "ms");
}

static std::string size_text(int64_t size) {
    if (size & (size - 1))
        return std::to_string(size);
    return "2^" + std::to_string(__builtin_ctzll(size));
}

std::vector<std::string> Row::filters;
int Row::failures;

Row::Row(const std::string &name, int64_t size) : label(name + " " + size_text(size)) {
}

Row::operator bool() const {
    auto matches = [&](const std::string &filter) { return label.find(filter) != std::string::npos; };
    return filters.empty() || std::any_of(filters.begin(), filters.end(), matches);
}

static double time_ppd(const std::function<void()> &run, const std::vector<Argument> &arguments) {
    std::vector<Call> resets;
    for (const Argument &argument : arguments)
        if (argument.array && argument.array->initial)
            resets.push_back(Call("copy", {{"x", *argument.array->initial}, {"y", *argument.array}}));
    auto reset = [&] {
        for (Call &call : resets)
            call.run();
    };
    return median_seconds(reset, run);
}

static double time_peer(const Peer &peer, const std::vector<Argument> &arguments) {
    for (const Argument &argument : arguments) {
        if (argument.array && !argument.array->generate)
            peer::zero(argument.array->theirs(), argument.array->size);
        if (argument.result.type)
            std::memset(argument.result.theirs, 0xff, argument.result.size);
    }
    auto reset = [&] {
        for (const Argument &argument : arguments)
            if (Twin *array = argument.array; array && array->initial)
                peer::transfer(array->theirs(), array->initial->theirs(), array->size);
    };
    return median_seconds(reset, peer.run);
}

static bool agrees(const Argument &argument) {
    if (argument.result.type)
        return Comparison(argument.result.type)
            .add(&argument.ours, argument.result.theirs, argument.result.size)
            .agrees();
    return !argument.array || argument.array->generate || argument.array->agrees();
}

void Row::compare(Call call, const Peers &peers) {
    compare([&] { call.run(); }, call.arguments, peers);
}

void Row::compare(const std::function<void()> &run, const std::vector<Argument> &arguments,
                  const Peers &peers) {
    std::printf("%-32s", label.c_str());
    try {
        Daemon::forget_peak();
        double resident = Daemon::peak_megabytes(), ours = time_ppd(run, arguments);
        print_time(ours);
        if (shows_memory)
            std::printf(" (daemon +%.1f MB)", Daemon::peak_megabytes() - resident);
        for (const Peer &peer : peers) {
            double theirs = time_peer(peer, arguments);
            std::printf(" | %-9s", peer.name);
            print_time(theirs);
            std::printf(" %5.2fx", theirs / ours);
            for (const Argument &argument : arguments)
                if (peer.same_work && !agrees(argument))
                    throw std::runtime_error(std::string(argument.name) + " differs");
        }
    } catch (const std::runtime_error &error) {
        std::printf(" FAILED: %s", error.what());
        failures++;
    }
    std::printf("\n");
    std::fflush(stdout);
}
