// One call of an entry from the command line: arguments.c binds its arguments, and results.c delivers its
// results.
#pragma once

#include "client/ppctl/command.h"
#include "client/ppctl/formats/input.h"
#include "client/ppctl/formats/output.h"
#include "client/ppctl/formats/print.h"

#define NAMED_ARRAYS_NEED "Named arrays need"

// A parameter of the entry, and what the command line says of it.
struct argument {
    char *name;
    pp_role role;
    int rank;
    bool optional;
    bool generic;            // an argument can choose its type
    const struct type *type; // owned; as the arguments so far decide it, or NULL

    const char *text;                       // its VALUE, or NULL
    const char *path;                       // from -o
    const struct type *chosen, *input_type; // owned; from --type and --input-type with its name
    struct input input;
    struct tensor tensor;
    bool bound;

    struct argument *storage; // an input whose array it overwrites, or NULL
    struct argument *length;  // the result that says how much of it is filled, or NULL
    struct output output;
};

struct invocation {
    const struct command *command;
    pp_client *client;
    pp_program *program; // NULL for a standard operation
    const char *entry;
    pp_call *call;
    bool sole; // reduce and scan have one input and one result, and show neither's name
    const struct type *result_type, *input_type; // owned; from --type and --input-type without a name
    struct argument *arguments;
    int count;
};

// Once `command`, `client`, `program` and `entry` are set: makes the call, and learns its parameters.
// Call invocation_done after a failure too.
int invocation_init(struct invocation *invocation, struct error *error);
void invocation_done(struct invocation *invocation);
#define SCOPED_INVOCATION __attribute__((cleanup(invocation_done))) struct invocation

// Fails with a suggestion if there is none.
struct argument *invocation_find(struct invocation *invocation, const char *name, struct error *error);

// Brings each argument's `type` up to date.
int invocation_describe(struct invocation *invocation, struct error *error);

#define FOR_EACH_ARGUMENT(argument, invocation)               \
    for (struct argument *argument = (invocation)->arguments; \
         argument < (invocation)->arguments + (invocation)->count; argument++)

// arguments.c

// Reads each argument that has a text, makes the output arrays that are evident, and passes them all.
int arguments_bind(struct invocation *invocation, struct error *error);

// results.c

// Opens the files of -o before the launch, so that a wrong path costs no job.
int results_prepare(struct invocation *invocation, struct error *error);

// Waits for the job, and shows what its kernels printed: if `aside`, on standard error.
int results_await(const struct invocation *invocation, pp_job *job, bool aside, struct error *error);

// Saves or prints each result.
int results_deliver(struct invocation *invocation, pp_job *job, struct error *error);

// How a result is printed on standard output.
enum style result_style(const struct command *command);
