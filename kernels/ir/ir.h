// The typed IR: what the front end makes of a program, and all that later passes see.
//
// It is monomorphic and checked. Every conversion is explicit, conditions are bool, and indices and lengths
// are i64. Operands are evaluated left to right. It lives in its program's arena and does not change once
// built.
#pragma once

#include "kernels/ir/arena.h"
#include "kernels/ir/operator.h"

struct location {
    const char *file;
    int line, column;
};

// How the values of a result are joined.
struct reducer {
    const struct type *accumulator; // the result's type, with f32 for halves when `op` is set
    enum op op;                     // by element or field; OP_NONE with a `join`
    // Each may be NULL. Without `init`, joining starts from op's identity, or zero where it has none.
    const struct function *init, *join, *final;
};

enum role {
    ROLE_VALUE,  // a local or a parameter; fixed-size arrays are values of TYPE_ARRAY
    ROLE_INDEX,  // a kernel's index or team, or the counter of a parallel for; never assigned
    ROLE_ARRAY,  // sized at run time: a parameter, a team's `shared` array or a graph's temporary
    ROLE_REDUCE, // a parameter of any rank, or a team's local of rank 0
    ROLE_SCAN,   // a parameter or a team's local
    ROLE_TABLE,  // a file-level constant that is indexed or passed; it belongs to no function
};

struct variable {
    const char *name;
    struct location at;
    enum role role;
    const struct type *type; // of the elements, when rank > 0
    int rank;
    int id;        // its place in its function's `variables`
    bool constant; // declared const
    bool out;      // a graph's result; in a FUNCTION_SINGLE, a value that is passed in and handed back
    bool any_rank; // a standard operation's rank-1 parameter, which sees any array flat
    const struct reducer *reducer;
    struct expr *shape[MAX_RANK]; // of a ROLE_ARRAY that is declared with sizes
    const void *bytes;            // a table's contents, or a parameter's default
};

// A place is a VARIABLE of rank 0, an ELEMENT, or a PART or PICK of a place.
enum expr_kind {
    EXPR_CONSTANT, // `bytes`, of any type
    EXPR_VARIABLE, // `variable`, of rank 0; a team's local result reads as its total, with `final` applied
    EXPR_ELEMENT,  // variable[operands...], an index for each dimension
    EXPR_PART,     // part `number` of operands[0]: a field, a lane, an element, or re (0) and im (1)
    EXPR_PICK,     // operands[0][operands[1]], in a vector or fixed-size array, checked at run time
    EXPR_LENGTH,   // len(variable, number)
    EXPR_COMPOUND, // a struct, vector, array or complex from its first parts; the rest are zero
    EXPR_CONVERT,  // scalar to scalar, or by lane between vectors of one length
    EXPR_SPLAT,    // a vector with operands[0] in every lane
    EXPR_BIT_CAST, // between types of one size that have no padding
    EXPR_OPERATE,  // `op` on operands that fit its signature; by lane on vectors, by field on structs
    EXPR_CHOOSE,   // operands[0] ? operands[1] : operands[2], which also stands for && and ||
    EXPR_SEQUENCE, // the operands in order; the value is the last one's
    EXPR_CALL,     // function(operands...); an array parameter takes an EXPR_VIEW
    // An array as an argument; `type` is its element's and `number` its rank. It is variable[operands...],
    // with fewer indices than dimensions, or, without `variable`, the fixed-size array in the place
    // operands[0]. In graphs only, `lo` and `hi` may then slice its first dimension.
    EXPR_VIEW,
    EXPR_ASSIGN,  // the place operands[0] = operands[1]; gives the new value, or the old one with `gives_old`
    EXPR_CURRENT, // within the nearest ASSIGN's value, what its place holds: `a += b` is a = CURRENT + b
    // On the place operands[0], with operands of the place's type. With `op`: place = op(place, operands[1]).
    // Without: a load (1 operand), an exchange (2) or a compare-exchange (3). Its value is as ASSIGN's.
    EXPR_ATOMIC,
    EXPR_JOIN, // joins operands[1], of the accumulator's type, to the result VARIABLE or ELEMENT operands[0]
    EXPR_ASSERT, // fails the job unless operands[0]; `text` is the message
    EXPR_PRINT,  // `text` is a format for print_format; operands are i64, u64 or f64
    EXPR_FENCE,
};

struct expr {
    enum expr_kind kind;
    struct location at;
    const struct type *type; // NULL where there is no value
    struct expr **operands;
    int count;
    int number;
    enum op op;
    bool gives_old;
    const struct variable *variable;
    const struct function *function;
    struct expr *lo, *hi;
    const void *bytes;
    const char *text;
};

enum stmt_kind {
    STMT_EXPR,     // `expr`
    STMT_DECLARE,  // `variable` starts afresh: as `expr`, else zeros of its shape, or its reducer's identity
    STMT_IF,       // if (expr) body else other
    STMT_LOOP,     // while (expr) { body; other }, or do { body; other } while (expr) with `tests_last`
    STMT_BLOCK,    // `body`, which a BREAK may leave: a switch. Plain braces leave no trace.
    STMT_BREAK,    // leaves `target`, a LOOP or BLOCK
    STMT_CONTINUE, // goes to the `other` of the LOOP `target`, or ends a turn of the PARALLEL `target`
    STMT_RETURN,   // with `expr`, if the function has a value

    // Kernels only.
    // Adds `expr` to the scan `result`, and declares `variable` as the running value; both have the
    // accumulator's type. It stands directly in the kernel's body, or in a PARALLEL's for a team's local
    // scan.
    STMT_SCAN,
    // Runs `body` with the i64 `variable` at each of lo[0] to hi[0]. It does not nest, assigns no variable
    // declared outside it, reads no result that it joins to, and is not left by BREAK or RETURN.
    STMT_PARALLEL,

    // Graphs only.
    // Runs the kernel, graph or native of the CALL `expr`. Its operands are for the parameters after the
    // indices: a value, a VIEW for an array of any role, or a place for a result of rank 0. `hi[0]` is set if
    // a range is given.
    STMT_LAUNCH,
    STMT_RESIZE, // resize(variable, expr)
    STMT_SWAP,   // swap(variable, result)
};

struct stmt {
    enum stmt_kind kind;
    struct location at;
    struct stmt *next;
    struct expr *expr;
    struct stmt *body, *other;
    const struct stmt *target;
    const struct variable *variable, *result;
    struct expr *lo[MAX_AXES], *hi[MAX_AXES];
    // Of a LAUNCH: up to a NULL, the `variable`s of launches that must finish first though they share no
    // data.
    const struct variable **after;
    bool tests_last, inclusive;
};

enum function_kind {
    FUNCTION_PLAIN,
    FUNCTION_KERNEL,
    FUNCTION_TEAM,
    FUNCTION_GRAPH,
    FUNCTION_SINGLE, // a graph's own statements, cut out as a step that runs once
    FUNCTION_SORT,   // native: sorts its first array in place, stably, and moves a second one along with it
};

struct function {
    enum function_kind kind;
    const char *name;
    struct location at;
    uint64_t serial;                           // unique in the process, so that caches can outlive a program
    const struct type *returns;                // NULL for none; a function that runs off its end returns zero
    struct variable **variables;               // indices, then the other parameters, then locals
    int axes, parameter_count, variable_count; // parameter_count includes the indices
    struct stmt *body;
    const struct summary *summary; // see summarize()
};

uint64_t function_next_serial(void);

// Calls `visit` on each statement or expression of a tree, parents first. It returns whether to go into the
// node. Called functions are not entered. Either callback may be NULL.
struct visitor {
    bool (*stmt)(const struct stmt *stmt, void *data);
    bool (*expr)(const struct expr *expr, void *data);
    void *data;
};
void walk_stmts(const struct stmt *first, const struct visitor *visitor);
void walk_stmt(const struct stmt *stmt, const struct visitor *visitor);
void walk_expr(const struct expr *expr, const struct visitor *visitor);

// The VARIABLE or ELEMENT that a place is part of; for anything else, the value that is taken apart.
const struct expr *place_root(const struct expr *place);

// A value's parts are its fields, elements or lanes, or a complex number's re and im. Only fields have names.
size_t type_part_count(const struct type *type);
struct field type_part(const struct type *type, size_t number);
