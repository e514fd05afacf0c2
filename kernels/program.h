// The front end: from source text to the IR of an entry. One thread uses a program at a time.
#pragma once

#include "kernels/ir/ir.h"

struct program;

// The standard library, which other programs build on. It keeps the instances over scalars that they all
// share, up to a limit. A client's own types are best asked of a program that ends with the client, if only
// an empty one.
int program_new_standard(struct program **program, struct error *error);

// Parses a program, and checks all of it that is not generic. Fails with PP_ECOMPILE and a diagnostic, or
// PP_ELIMIT.
int program_new(struct program *standard, const char *file, const char *source, size_t length,
                struct program **program, struct error *error);

struct program *program_ref(struct program *program);
void program_unref(struct program *program);

// Where later passes keep what they derive from the program's IR.
struct arena *program_arena(struct program *program);
GHashTable *program_plans(struct program *program); // by address, and owning nothing

// Makes a graph that was built node by node, in the program's arena, its only entry. It is the answer to
// every request, whatever is named and given.
void program_set_graph(struct program *program, const struct function *graph);

// Holds a reference to `other`, whose functions that graph launches, for as long as `program` lasts.
void program_keep(struct program *program, struct program *other);

// What a caller passes for a parameter, as far as it decides generic types.
struct given {
    const char *name;
    const struct type *type; // of the value, or of the array's elements
    bool literal;            // a bare number: it decides a type only where nothing else does
};

// The kernel or graph that `entry` names, as in "reduce<max>", for these arguments. NULL is the program's
// last; standard operations are found too. Every function in the result is summarized. Asking again is a
// table look-up. Names that match no parameter are refused; whether arguments fit their parameters is for the
// caller to check.
int program_instantiate(struct program *program, const char *entry, const struct given *given, int count,
                        const struct function **function, struct error *error);

// The same entry's parameters after its indices, even while some are missing: a type that is still open is
// NULL. `parameters` has room for MAX_PARAMETERS. Only name, role, type, rank, the flags and `bytes` are set.
// Returns how many there are. Their types last until the program is next asked for a description.
int program_describe(struct program *program, const char *entry, const struct given *given, int count,
                     struct variable *parameters, struct error *error);
