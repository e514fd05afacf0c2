// The benchmarks' own ppd.
#include "bench/daemon.hpp"

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace fs = std::filesystem;

pp_client *client;
static pid_t pid;

Daemon::Daemon(bool on_gpu) : directory(fs::temp_directory_path() / "ppd-bench-XXXXXX") {
    if (!mkdtemp(directory.data()))
        throw std::runtime_error("cannot make " + directory);
    std::string program = fs::read_symlink("/proc/self/exe").replace_filename("ppd");
    std::string socket = directory + "/socket", cache = directory + "/cache";
    pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execl(program.c_str(), "ppd", "--socket", socket.c_str(), "--cache-dir", cache.c_str(),
              on_gpu ? nullptr : "--no-gpu", nullptr);
        _exit(127);
    }
    while (pp_connect(socket.c_str(), &client) < 0) {
        if (pid < 0 || waitpid(pid, nullptr, WNOHANG) != 0) {
            fs::remove_all(directory);
            throw std::runtime_error("cannot start " + program);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    pp_client_set_device(client, on_gpu ? PP_GPU : PP_CPU);
}

Daemon::~Daemon() {
    pp_disconnect(client);
    kill(pid, SIGTERM);
    waitpid(pid, nullptr, 0);
    std::error_code ignored;
    fs::remove_all(directory, ignored);
}

static std::string proc_file(const char *name) {
    return "/proc/" + std::to_string(pid) + "/" + name;
}

void Daemon::forget_peak() {
    std::ofstream(proc_file("clear_refs")) << "5";
}

double Daemon::peak_megabytes() {
    std::ifstream status(proc_file("status"));
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024 / 1e6;
}
