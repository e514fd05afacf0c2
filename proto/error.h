// The one error convention: return a negative PP_E* code, and leave the cause in a struct error.
#pragma once

#include "proto/pperror.h"

struct error {
    int code;      // 0 while nothing has gone wrong
    char *message; // owned; in the user's terms, with no full stop
};

// Records an error and returns its code. The first cause is kept: an error that is already set stays.
// `error` may be NULL.
__attribute__((format(printf, 3, 4))) int error_set(struct error *error, int code, const char *format, ...);

void error_done(struct error *error);

#define SCOPED_ERROR __attribute__((cleanup(error_done))) struct error
