#include "bench/daemon.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <stdexcept>

pp_client *client;

void ok(int status) {
    if (status < 0)
        throw std::runtime_error(pp_error());
}

Daemon::Daemon(bool on_gpu) {
    std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ppd");
    const char *command[] = {program.c_str(), on_gpu ? nullptr : "--no-gpu", nullptr};
    ok(pp_connect_private(command, &client));
    pp_client_set_device(client, on_gpu ? PP_GPU : PP_CPU);
}

Daemon::~Daemon() {
    pp_disconnect(client);
}

// The daemon is this process's only child.
static std::string proc_file(const char *name) {
    std::string pid;
    std::ifstream("/proc/thread-self/children") >> pid;
    return "/proc/" + pid + "/" + name;
}

void Daemon::forget_peak() {
    std::ofstream(proc_file("clear_refs")) << "5";
}

double Daemon::peak_megabytes() {
    std::ifstream status(proc_file("status"));
    double kibibytes;
    for (std::string word; status >> word;)
        if (word == "VmHWM:" && status >> kibibytes)
            return kibibytes * 1024 / 1e6;
    return NAN;
}
