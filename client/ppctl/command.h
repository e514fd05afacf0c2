// A parsed command line, and the verbs that carry it out.
#pragma once

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/tensor.h"

#include <glib.h>
#include <stdbool.h>

// X(ID, name, argument or NULL, help)
#define OPTIONS(X)                                                                                         \
    X(OUTPUT, "output", "[NAME=]PATH",                                                                     \
      "save to a file: .npy, .bin, .csv, .tsv, .txt, .json, or - for a pipe")                              \
    X(RANGE, "range", "R", "a kernel's range: N or LO:HI for each index, with commas between")             \
    X(TYPE, "type", "[NAME=]T", "the type of a result, such as i64, f32 or float3")                        \
    X(INPUT_TYPE, "input-type", "[NAME=]T", "the type of raw bytes, and of input that nothing else types") \
    X(RAW, "raw", NULL, "read pipes, and files of no known extension, as raw bytes")                       \
    X(DECIMAL_MARK, "decimal-mark", ".|,", "what starts a fraction, in a text file that leaves doubt")     \
    X(EXCLUSIVE, "exclusive", NULL, "leave each element out of its own running value")                     \
    X(PRIORITY, "priority", "N", "among one user's jobs the higher goes first; 0 by default")              \
    X(DEADLINE, "deadline", "SECONDS", "fail the job if it takes longer")                                  \
    X(DOT, "dot", NULL, "write a drawing, for Graphviz")                                                   \
    X(MODE, "mode", "OCTAL", "who may read and write the array, as for chmod; 600 by default")             \
    X(SOCKET, "socket", "PATH", "the daemon's socket, in place of $PPD_SOCKET or the usual places")        \
    X(ON, "on", "cpu|gpu|auto", "where jobs run; auto by default")                                         \
    X(JSON, "json", NULL, "print one JSON object")                                                         \
    X(HELP, "help", NULL, "show this help")                                                                \
    X(VERSION, "version", NULL, "show the version")

#define OPTION_ID(id, ...) OPTION_##id,
enum option_id { OPTIONS(OPTION_ID) OPTION_COUNT };
#undef OPTION_ID

struct option_spec {
    const char *name, *argument, *help;
};
extern const struct option_spec option_specs[OPTION_COUNT];

struct command {
    GPtrArray *words;                // what is not an option, with the verb first
    GPtrArray *values[OPTION_COUNT]; // each time that the option was given; "" for one without an argument
    pp_device device;
};

// The texts stay argv's. Call command_done after a failure too.
int command_parse(struct command *command, int argc, char **argv, struct error *error);
void command_done(struct command *command);

// The words after the verb, from 0; NULL past the last.
const char *command_operand(const struct command *command, unsigned index);

// The option's last value, or NULL.
const char *command_option(const struct command *command, enum option_id option);

// Asks for an array of any type and rank, read as the options say.
struct wanted command_wanted(const struct command *command, const char *name, pp_client *client);

// Ends a verb that has nothing to say: with --json, that is an empty object.
void command_acknowledge(const struct command *command);

// Splits NAME=VALUE: gives the value, and the name for g_free. Without a name it gives all of the text, and
// NULL.
const char *split_assignment(const char *text, char **name);

typedef int verb_function(const struct command *command, struct error *error);
verb_function verb_run, verb_reduce, verb_scan, verb_check, verb_explain;              // run.c
verb_function verb_put, verb_get, verb_ls, verb_rm;                                    // named.c
verb_function verb_status, verb_jobs, verb_top, verb_cancel, verb_metrics, verb_trace; // monitor.c
