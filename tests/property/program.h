// A random program: its source text, and a tree that says what one index does.
//
// The kernel loads each variable from an array, runs statements that also add to its results, and stores the
// variables again. Every scalar, vector and accumulator that it holds has a slot in a frame.
#pragma once

#include "tests/property/value.h"

enum { MOST_SLOTS = 96, MOST_VARIABLES = 20, MOST_RESULTS = 8, MOST_PARTS = 8, MOST_OPERANDS = MOST_LANES };

enum form {
    CONSTANT,
    PLACE,    // `slot`, plus operand 0 if there is one
    CONVERT,  // operand 0
    BIT_CAST, // operand 0
    LANE,     // operand 1 of operand 0
    COMPOSE,  // a lane from each operand
    OPERATE,  // `operation` on one or two operands of one type, and then a conversion
    CALL,     // `callee` with the operands, and with the record as it is
    CHOOSE,   // operand 0 ? operand 1 : operand 2, of expressions or statements

    ASSIGN,   // operand 0 = operand 1
    JOIN,     // the same, by `reducer`
    SEQUENCE, // the operands
    LOOP,     // counts `slot` from 1 to operand 0 around operand 1
    SWITCH,   // runs the other operands, after skipping as many as operand 0 says
    BREAK,
    CONTINUE,
    RETURN, // operand 0, if there is one
};

// A built-in operator, or the composition of maps x -> a x + b, held as (a, b), whose `final` swaps the two.
struct reducer {
    enum operation operation;
    bool affine;
    struct value_type type;
};

struct variable;

struct routine {
    const char *name;
    struct value_type returns;
    const struct variable *parameters[MOST_OPERANDS];
    int local; // the slot of a variable that starts at zero
    const struct node *body;
};

struct node {
    enum form form;
    const char *text;
    struct value_type type;
    const struct node *operands[MOST_OPERANDS]; // NULL after the last
    enum operation operation;
    int slot;
    struct value constant;
    const struct routine *callee;
    const struct reducer *reducer;
};

// Variable v is updated in the array v_in, or else is read from there and written to v_out.
struct variable {
    const char *name, *type, *wire_type;
    bool in_place;
    int slot, part_count; // a record has several parts, in consecutive slots
    struct part {
        const char *path;
        struct value_type type;
        int offset;
    } parts[MOST_PARTS];
};

// A scan r writes its running values to r_running. A team writes the totals of its own results to r_totals.
struct result {
    const char *name;
    struct reducer reducer;
    enum { REDUCE, BINS, EXCLUSIVE, INCLUSIVE } role;
    int slot, slot_count;
};

// FLAT is the range 0 to n. Each of the next has that many axes, which start at lo0, lo1, ... and have the
// extents n0, n1, ... TEAMS has n0 teams, each with a loop over n1 positions. Positions count from 0,
// row-major.
enum layout { FLAT, LINE, PLANE, BOX, TEAMS, LAYOUTS };

struct recipe {
    enum layout layout;
    int variables, functions, statements, depth, results;
    bool ordered; // the first result is a scan whose order shows
};

struct program {
    const char *source;
    enum layout layout;
    struct variable variables[MOST_VARIABLES]; // the first is `noise`, an f32 to be given values near 1
    struct result results[MOST_RESULTS];
    int variable_count, result_count;
    const struct node *before_stores, *after_stores;
    GPtrArray *memory;
};

struct program *program_generate(GRand *random, struct recipe recipe);
void program_free(struct program *program);

struct frame {
    struct value slots[MOST_SLOTS];
    struct value returned;
};

// Runs one index on the inputs in `frame`, which then holds its outputs and what it added to each result.
void program_interpret(const struct program *program, struct frame *frame);

struct value reducer_init(const struct reducer *reducer);
struct value reducer_join(const struct reducer *reducer, struct value a, struct value b);
struct value reducer_final(const struct reducer *reducer, struct value total);
