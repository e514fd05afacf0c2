// What the parts of the program generator share. A node's text is written as the node is made.
#pragma once

#include "tests/property/program.h"

enum { RECORD_ARRAY_LENGTH = 3 };

struct generator {
    GRand *random;
    struct program *program;
    int depth;         // of expressions
    int slots;         // in use
    GPtrArray *places; // in scope, as PLACE nodes
    const struct variable *record;
    GPtrArray *routines; // those that may be called
    const struct routine *inside;
    int counters;        // the slot of the outermost loop's
    int loops, switches; // around the statement being made
};

// Memory and text that last as long as the program.
void *keep(struct generator *g, const void *object, size_t size);
G_GNUC_PRINTF(2, 3) const char *text(struct generator *g, const char *format, ...);
#define NODE(g, ...) ((const struct node *)keep(g, &(struct node){__VA_ARGS__}, sizeof(struct node)))

// From 0 to count - 1.
int pick(struct generator *g, int count);
#define PICK(g, ...) ((const int[]){__VA_ARGS__}[pick(g, G_N_ELEMENTS(((const int[]){__VA_ARGS__})))])

// expressions.c. What is generated never faults.
const struct node *constant(struct generator *g, struct value value);
const struct node *cast(struct generator *g, const struct node *value, struct value_type type);
const struct node *implicit(struct generator *g, const struct node *value, struct value_type type);
const struct node *binary(struct generator *g, enum operation operation, const struct node *a,
                          const struct node *b);
const struct node *compose(struct generator *g, struct value_type type, const struct node *const *lanes);
const struct node *random_operand(struct generator *g, enum operation *operation, struct value_type left,
                                  int depth);
const struct node *random_place(struct generator *g);
const struct node *random_scalar(struct generator *g, int depth);
const struct node *random_of(struct generator *g, struct value_type type, int depth); // converts implicitly
const struct node *random_below(struct generator *g, int limit);

// statements.c
const struct node *sequence(struct generator *g, const struct node *first, const struct node *second);
const struct node *random_statements(struct generator *g, int count);
const struct node *random_join(struct generator *g, const struct result *result);
const struct node *random_return(struct generator *g);
const struct node *only_sometimes(struct generator *g, const struct node *statement);
