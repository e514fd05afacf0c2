// Whether arguments fit their parameters, for jobs and for the nodes of a draft alike.
#pragma once

#include "daemon/graph/job.h"

// The entry for these arguments, and for each of its parameters, by id, the argument of that name or NULL.
struct match {
    const struct function *function;
    const struct argument *arguments[MAX_PARAMETERS];
};

// Also checks that the entry has a range: one of `axes` dimensions, or with 0 its first array's.
int match_arguments(struct program *program, const char *entry, const struct argument *arguments, int count,
                    int axes, struct match *match, struct error *error);

// Writes a value parameter's value: its argument, converted, or else its default.
int match_value(const struct match *match, int id, void *value, struct error *error);

// Checks an array's type and rank. Any rank fits an `any_rank` parameter.
int match_array(const struct match *match, int id, const struct type *type, int rank, struct error *error);
int match_type(const struct match *match, int id, const struct type *type, struct error *error);

// Completes a sentence that starts with the parameter's name.
G_GNUC_PRINTF(5, 6)
int match_refuse(const struct match *match, int id, struct error *error, int code, const char *format, ...);
