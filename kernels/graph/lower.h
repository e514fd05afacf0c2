// What the parts of lowering share: statements (lower.c), expressions (simplify.c) and launches (launch.c).
#pragma once

#include "kernels/graph/plan.h"

struct lowering {
    struct program *program;
    struct arena *arena;
    const struct function *function;
    struct plan *plan;
    bool *resizes;
    GArray *code;       // of instructions, whose targets are labels until the end
    GArray *labels;     // where each label stands
    GPtrArray *found;   // room for collecting an expression's variables
    struct exit *exits; // the loops and blocks around the statement
    struct location at;
    // The statement assigns as it goes, so each variable is copied at the moment that it is read.
    bool pinning;
    const struct expr *current; // the place that EXPR_CURRENT stands for
    struct error *error;
};

void append(struct lowering *lowering, struct instruction instruction);
int label_new(struct lowering *lowering);
void label_place(struct lowering *lowering, int label);
void jump_unless(struct lowering *lowering, const struct expr *condition, int label); // NULL: always

struct variable *hidden_variable(struct lowering *lowering, const struct type *type, int rank);
struct formula formula_of(struct lowering *lowering, const struct expr *expr, const struct expr *place);

// Sets `pinning` if `expr` calls for it.
void check_order(struct lowering *lowering, const struct expr *expr);

// Each appends the instructions that an expression needs. `simplify` returns what then gives its value, and
// `simplify_place` does as much for the indices in a place or a view.
struct expr *simplify(struct lowering *lowering, const struct expr *expr);
struct expr *simplify_place(struct lowering *lowering, const struct expr *place);
void discard(struct lowering *lowering, const struct expr *expr);

// These take simplified operands.
struct expr *read_place(struct lowering *lowering, const struct expr *place);
void write_place(struct lowering *lowering, const struct expr *place, const struct expr *value);
void assign(struct lowering *lowering, const struct variable *variable, const struct expr *value);

void lower_launch(struct lowering *lowering, const struct stmt *stmt);

// Runs a CALL or an ATOMIC as a step of its own, and returns its value, if it has one.
struct expr *lower_single(struct lowering *lowering, const struct expr *expr);
