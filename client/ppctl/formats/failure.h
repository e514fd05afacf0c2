// Additions to proto/error.h for a command line.
#pragma once

#include "proto/error.h"

// A wrong command line, as opposed to wrong input: the exit status is 2.
enum { PPCTL_EUSAGE = -100 };

// Says where an error that is already set happened, as in "data.csv:3: ...". Returns its code.
__attribute__((format(printf, 2, 3))) int error_locate(struct error *error, const char *format, ...);

// Reports errno for a file.
int error_from_errno(struct error *error, const char *path);

// Passes on what a libppclient function returned, with its message if that is a failure.
int error_from_client(struct error *error, int code);

// A user's text in quotes, fit for a message: short, and with no control characters. For g_free.
char *quoted(const char *text);

// Fails with "'TEXT' COMPLAINT".
int error_about(struct error *error, const char *text, const char *complaint);

// Fails with "no KIND is called 'NAME'", and the nearest of the NULL-terminated `known` names, or a list of
// them.
int error_unknown(struct error *error, int code, const char *kind, const char *name,
                  const char *const *known);
