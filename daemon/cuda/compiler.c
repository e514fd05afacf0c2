// NVRTC runs in a child process, which is ppd again, so that it can be limited and killed.
#include "daemon/backend.h"
#include "daemon/cuda/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <nvrtc.h>
#include <stdlib.h>

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetErrorString) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcVersion)
// clang-format on

struct nvrtc {
    void *library;
    NVRTC_FUNCTIONS(FUNCTION_POINTER)
};

#define LOOK_UP(name) &&(nvrtc->name = dlsym(nvrtc->library, #name))

static int nvrtc_load(struct nvrtc *nvrtc, struct error *error) {
    g_autofree char *name = g_strdup_printf("libnvrtc.so.%d", CUDA_VERSION / 1000);
    g_autofree char *path = g_build_filename(CUDA_LIBRARY_DIRECTORY, name, NULL);
    if (!(nvrtc->library = dlopen(name, RTLD_LAZY)))
        nvrtc->library = dlopen(path, RTLD_LAZY);
    if (nvrtc->library NVRTC_FUNCTIONS(LOOK_UP))
        return 0;
    error_set(error, PP_EDEVICE, "kernels for GPUs need NVRTC: %s", dlerror());
    return PP_EDEVICE;
}

int cuda_compiler(int capability, struct compiler *compiler, struct error *error) {
    struct nvrtc nvrtc;
    int status = nvrtc_load(&nvrtc, error), major = 0, minor = 0;
    if (status < 0)
        return status;
    nvrtc.nvrtcVersion(&major, &minor);
    g_autofree char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_set(error, PP_ESYSTEM, "cannot find the daemon's own program: %s", g_strerror(errno));
    g_autofree char *architecture = g_strdup_printf("sm_%d", capability);
    g_autofree char *flags = g_strjoinv(" ", (char **)target_flags(TARGET_CUDA));
    compiler->command = g_strdupv((char *[]){program, "--compile-cuda", architecture, NULL});
    compiler->identity = g_strdup_printf("NVRTC %d.%d %s %s", major, minor, architecture, flags);
    return 0;
}

static nvrtcResult compile_program(const struct nvrtc *nvrtc, nvrtcProgram program, const char *architecture,
                                   char **cubin, size_t *size) {
    g_autofree char *target = g_strconcat("--gpu-architecture=", architecture, NULL);
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    g_ptr_array_add(options, target);
    // From 12.9, NVRTC starts the driver for a cache of its own, which takes longer than compiling.
    int major, minor;
    if (!nvrtc->nvrtcVersion(&major, &minor) && major * 100 + minor >= 1209)
        g_ptr_array_add(options, "--no-cache");
    for (const char *const *flag = target_flags(TARGET_CUDA); *flag; flag++)
        g_ptr_array_add(options, (char *)*flag);
    nvrtcResult result = nvrtc->nvrtcCompileProgram(program, options->len, (const char **)options->pdata);
    if (result && !nvrtc->nvrtcGetProgramLogSize(program, size)) {
        g_autofree char *log = g_malloc0(*size + 1);
        nvrtc->nvrtcGetProgramLog(program, log);
        fputs(log, stderr);
    }
    if (result || (result = nvrtc->nvrtcGetCUBINSize(program, size)))
        return result;
    return nvrtc->nvrtcGetCUBIN(program, *cubin = g_malloc(*size));
}

static int compile_input(const char *architecture, const char *output, struct error *error) {
    struct nvrtc nvrtc;
    int status = nvrtc_load(&nvrtc, error);
    if (status < 0)
        return status;
    g_autofree char *source = NULL, *cubin = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents("/dev/stdin", &source, NULL, &failure))
        return error_set(error, PP_ESYSTEM, "%s", failure->message);
    nvrtcProgram program;
    size_t size = 0;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, source, "step.cu", 0, NULL, NULL);
    if (!result) {
        result = compile_program(&nvrtc, program, architecture, &cubin, &size);
        nvrtc.nvrtcDestroyProgram(&program);
    }
    if (result)
        return error_set(error, PP_ESYSTEM, "%s", nvrtc.nvrtcGetErrorString(result));
    if (!g_file_set_contents_full(output, cubin, size, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        return error_set(error, PP_ESYSTEM, "%s", failure->message);
    return 0;
}

// It never returns: NVRTC leaves allocations behind that a leak checker would blame on ppd.
int cuda_compile_main(int argc, char **argv) {
    struct error error = {0};
    if (argc != 4)
        error_set(&error, PP_EINVAL, "usage: ppd --compile-cuda ARCHITECTURE OUTPUT < SOURCE");
    else
        compile_input(argv[2], argv[3], &error);
    if (error.code)
        fprintf(stderr, "%s\n", error.message);
    _Exit(error.code ? 1 : 0);
}
