// What the tests of graphs share.
#pragma once

#include "tests/support/harness.h"

#include <json-c/json.h>

#define KERNELS                                                                         \
    "kernel add(index i, long y[], long a) { y[i] += a; }\n"                            \
    "kernel twice(index i, const long x[], long y[]) { y[i] = 2 * x[i]; }\n"            \
    "kernel total(index i, const long x[], reduce(+) long s) { s += x[i]; }\n"          \
    "kernel shift(index i, long y[], const long x[]) { y[i] = x[(i + 1) % len(x)]; }\n" \
    "kernel poke(index i, long y[], long at) { y[at] = 1; }\n"

#define LONGS(...) ARRAY_OF(PP_I64, int64_t, __VA_ARGS__)
#define EXPECT_LONGS(array, ...) EXPECT_ARRAY(array, int64_t, __VA_ARGS__)

// As session_run, with the GPUs of tests/doubles/simulated_gpus.c.
void simulated_run(void (*body)(void));

#define SIMULATED_TEST(suite, name)                 \
    static void suite##_##name##_body(void);        \
    Test(suite, name##_simulated, .timeout = 600) { \
        simulated_run(suite##_##name##_body);       \
    }                                               \
    static void suite##_##name##_body(void)

// On the CPU, on a GPU and on the simulated ones.
#define GRAPH_TEST(suite, name)  \
    SIMULATED_TEST(suite, name); \
    DEVICE_TEST(suite, name)

// The session frees these.
pp_program *program_of(const char *source);
pp_call *call_of(pp_program *program, const char *entry);
pp_job *finished_job(pp_call *call);
int64_t result_of(pp_job *job, const char *name);

// Runs the call. The caller frees the explanation.
json_object *explained(pp_call *call, pp_job **job);

// The text at a JSON pointer, such as "/steps/0/kind", or "" if there is nothing.
const char *text_at(json_object *root, const char *pointer);
#define EXPECT_AT(root, pointer, text) \
    cr_assert_str_eq(text_at(root, pointer), text, "%s in %s", pointer, json_object_to_json_string(root))
