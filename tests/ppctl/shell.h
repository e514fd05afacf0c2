// Runs ppctl as a user does: from a shell, in a scratch directory, against the session's daemon.
#pragma once

#include "tests/support/harness.h"

// A CPU_TEST that never shares its daemon, so that the names of arrays and the jobs are all its own.
#define LONE_TEST(suite, name)                           \
    static void suite##_##name##_body(void);             \
    Test(suite, name, .timeout = 600) {                  \
        session_begin(DAEMON_START("--no-gpu"), PP_CPU); \
        suite##_##name##_body();                         \
        session_end();                                   \
    }                                                    \
    static void suite##_##name##_body(void)

// The shell has ppctl on PATH, the source tree in $ROOT, the session's device in $ON, a Python with NumPy in
// $PYTHON, and a function `show INPUT [OPTION...]`, which prints an input's type and its elements.
struct outcome {
    int status; // 128 and the signal's number for a signal
    char *out, *err;
};
struct outcome shell(const char *command);
void outcome_done(struct outcome *outcome);
#define SCOPED_OUTCOME __attribute__((cleanup(outcome_done))) struct outcome

// The command succeeds and prints this, less the last line break.
#define PRINTS(command, expected) expect_output(__FILE__, __LINE__, command, expected)
void expect_output(const char *file, int line, const char *command, const char *expected);

// The command ends with this status, prints nothing, and has the text in its message.
#define REFUSES(command, text) expect_failure(__FILE__, __LINE__, command, 1, text)
#define MISUSED(command, text) expect_failure(__FILE__, __LINE__, command, 2, text)
void expect_failure(const char *file, int line, const char *command, int status, const char *text);

void write_file(const char *name, const char *contents);

// Runs Python in the scratch directory, with NumPy as np.
#define NUMPY(code) run_numpy(__FILE__, __LINE__, code)
void run_numpy(const char *file, int line, const char *code);
