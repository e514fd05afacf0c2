#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char no_memory[] = "out of memory";

int error_set(struct error *error, int code, const char *format, ...) {
    if (!error || error->code)
        return code;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&error->message, format, arguments) < 0)
        error->message = no_memory;
    va_end(arguments);
    error->code = code;
    return code;
}

void error_done(struct error *error) {
    if (error->message != no_memory)
        free(error->message);
    *error = (struct error){0};
}
