// Any bytes as a program. The programs in examples/ and docs/ make good seeds.
#include "kernels/program.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Generic code is checked only when it is asked for, so give floats to what the last entry leaves open.
static void instantiate_last(struct program *program) {
    struct variable parameters[MAX_PARAMETERS];
    struct given given[MAX_PARAMETERS];
    int count = program_describe(program, NULL, NULL, 0, parameters, NULL);
    for (int k = 0; k < count; k++)
        given[k] = (struct given){parameters[k].name, parameters[k].type ?: SCALAR_TYPE(F32)};
    const struct function *function;
    if (count >= 0)
        program_instantiate(program, NULL, given, count, &function, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct program *standard;
    if (!standard && program_new_standard(&standard, NULL) < 0)
        abort();
    SCOPED_ERROR error = {0};
    struct program *program;
    if (program_new(standard, "fuzz.pp", (const char *)data, size, &program, &error) == 0) {
        instantiate_last(program);
        program_unref(program);
    } else if (!g_utf8_validate(error.message, -1, NULL)) {
        abort();
    }
    return 0;
}
