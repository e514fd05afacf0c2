#include "daemon/backend.h"

void compiler_done(struct compiler *compiler) {
    g_strfreev(compiler->command);
    g_free(compiler->identity);
    *compiler = (struct compiler){0};
}

int step_prepare(const struct device *device, struct operation *operation, struct error *error) {
    struct arrangement *arrangement = &operation->step.arrangement;
    int status = step_arrange(operation->step.module->code, &operation->step.launch, &device->machine,
                              arrangement, error);
    operation->scratch_size = arrangement->scratch_size + arrangement->values_size;
    return status;
}

void *step_values(const struct operation *operation) {
    const struct arrangement *arrangement = &operation->step.arrangement;
    return arrangement->values_size ? (char *)operation->scratch + arrangement->scratch_size : NULL;
}
