// Stands in for the CUDA back end in a build without the toolkit.
#include "daemon/backend.h"

static const char reason[] = "this ppd was built without the CUDA Toolkit";

int cuda_open(uv_loop_t *loop G_GNUC_UNUSED, struct spinner *spinner G_GNUC_UNUSED,
              struct devices *devices G_GNUC_UNUSED, struct error *error) {
    return error_set(error, PP_EDEVICE, "%s", reason);
}

int cuda_compiler(int capability G_GNUC_UNUSED, struct compiler *compiler G_GNUC_UNUSED,
                  struct error *error) {
    return error_set(error, PP_EDEVICE, "%s", reason);
}

int cuda_compile_main(int argc G_GNUC_UNUSED, char **argv G_GNUC_UNUSED) {
    g_printerr("%s\n", reason);
    return 1;
}
