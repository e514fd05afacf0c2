// The output arrays of standard operations whose shape follows from an input's.
#include "client/client.h"

static const struct {
    const char *operation, *name, *input;
    pp_likeness likeness;
} outputs[] = {
    {"copy", "y", "x", PP_SAME_SHAPE},
    {"gather", "y", "indices", PP_SAME_SHAPE},
    {"exclusive_scan", "y", "x", PP_SAME_SHAPE},
    {"inclusive_scan", "y", "x", PP_SAME_SHAPE},
    {"segmented_scan", "y", "x", PP_SAME_SHAPE},
    {"segmented_reduce", "y", "offsets", PP_ONE_FEWER},
    {"compact", "y", "x", PP_FIRST_N},
    {"unique", "y", "x", PP_FIRST_N},
    {"reduce_by_key", "out_keys", "keys", PP_FIRST_N},
    {"reduce_by_key", "y", "keys", PP_FIRST_N},
    {"argsort", "order", "x", PP_SAME_SHAPE},
    {"lower_bound", "at", "x", PP_SAME_SHAPE},
    {"upper_bound", "at", "x", PP_SAME_SHAPE},
};

int pp_output_like(const char *operation, const char *name, const char **input, pp_likeness *likeness) {
    size_t length = strcspn(operation, "<");
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (strncmp(outputs[i].operation, operation, length) == 0 && !outputs[i].operation[length] &&
            strcmp(outputs[i].name, name) == 0) {
            *input = outputs[i].input;
            *likeness = outputs[i].likeness;
            return 0;
        }
    return FAIL(PP_ENOENT, "no input of %s decides the shape of %s", operation, name);
}
