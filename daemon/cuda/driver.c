#include "daemon/cuda/driver.h"

#include <dlfcn.h>
#include <glib.h>

struct driver driver;

#define LOOK_UP(name) {G_STRINGIFY(name), (void **)&driver.name},

static const struct {
    const char *name;
    void **pointer;
} functions[] = {DRIVER_FUNCTIONS(LOOK_UP)};

int driver_load(struct error *error) {
    // Streams that share a hardware queue wait for each other, and a kernel that is loaded at its first
    // launch would stall the loop thread.
    g_setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", TRUE);
    g_setenv("CUDA_MODULE_LOADING", "EAGER", TRUE);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return error_set(error, PP_EDEVICE, "there is no NVIDIA driver: %s", dlerror());
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (!(*functions[i].pointer = dlsym(library, functions[i].name)))
            return error_set(error, PP_EDEVICE, "the NVIDIA driver is too old: it lacks %s",
                             functions[i].name);
    return CU(error, cuInit, 0);
}

int driver_check(CUresult result, const char *call, struct error *error) {
    if (result == CUDA_SUCCESS)
        return 0;
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    return error_set(error, result == CUDA_ERROR_OUT_OF_MEMORY ? PP_ENOMEM : PP_EDEVICE,
                     "%s: %s (CUDA error %d)", call, text ? text : "unknown error", result);
}
