// A program as it was written. Generic code is checked from this tree once for each choice of its arguments.
#pragma once

#include "kernels/front/lex.h"

// Expressions, and types. Lists are linked by `next`.
enum node_kind {
    NODE_NUMBER,   // `literal`
    NODE_STRING,   // `text`
    NODE_NAME,     // text<list>: a value, a function, a kernel or a reducer
    NODE_OPERATOR, // `text` on its own, as an argument: the + of reduce(+)
    NODE_PREFIX,   // text left
    NODE_POSTFIX,  // left text
    NODE_BINARY,   // left text right, the comma included
    NODE_ASSIGN,   // left text right
    NODE_CHOICE,   // left ? right : third
    NODE_CALL,     // left(list); `text` and `length` are the arguments in the source
    NODE_INDEX,    // left[list]; without `left`, a designator or a declared dimension. `text` is "*" for [*].
    NODE_RANGE,    // left:right, either of which may be missing
    NODE_FIELD,    // left.text; without `left`, a designator
    NODE_CAST,     // (left)right, a compound literal if `right` is BRACES
    NODE_SIZEOF,   // sizeof left
    NODE_BRACES,   // {list}
    NODE_DESIGNATE, // list = right, between braces

    NODE_SCALAR, // `type`, spelled with C's reserved words; NULL for void
    NODE_TYPE,   // text<list>
    NODE_STRUCT, // struct { fields }
    NODE_ARRAY,  // the type `left`, with the dimensions `list`
};

struct node {
    enum node_kind kind;
    int length;
    struct location at;
    const char *text;
    struct node *left, *right, *third, *list, *next;
    union {
        const struct literal *literal;
        const struct type *type;
        struct declaration *fields;
    };
};

enum statement_kind {
    STATEMENT_EXPRESSION,  // `value`
    STATEMENT_DECLARATION, // a list in `declarations`
    STATEMENT_BLOCK,       // a list in `body`
    STATEMENT_IF,          // if (value) body else other
    STATEMENT_STATIC_IF,
    STATEMENT_FOR,      // for (other value; step) body, and while (value) body
    STATEMENT_PARALLEL, // as FOR
    STATEMENT_DO,       // do body while (value)
    STATEMENT_SWITCH,   // switch (value) body
    STATEMENT_CASE,     // case value:, or default:
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN, // return value
};

struct statement {
    enum statement_kind kind;
    struct location at;
    struct node *value, *step;
    struct statement *body, *other, *next;
    struct declaration *declarations;
};

// Each kind of name has a space of its own: `dot` is both a function and a kernel.
enum space { SPACE_VALUE, SPACE_TYPE, SPACE_REDUCER, SPACE_FUNCTION, SPACE_ENTRY, SPACE_COUNT };

// The word that a declaration starts with.
enum marker {
    MARKER_NONE,
    MARKER_INDEX,
    MARKER_TEAM,
    MARKER_OUT,
    MARKER_SHARED,
    MARKER_REDUCE,
    MARKER_SCAN,
    MARKER_KERNEL,
    MARKER_GRAPH,
    MARKER_NATIVE,
};

// Structs are declared as typedefs, and enumerators as constants.
struct declaration {
    enum space space;
    enum marker marker;
    const char *name;
    struct location at;
    bool constant;
    bool standard;                // at the top of one of the standard library's files
    struct node *type;            // a function's is what it returns
    struct node *dimensions;      // a list of INDEX
    struct node *value;           // an initializer or a default
    struct node *op;              // of a result
    struct declaration *generics; // types, values and reducers
    struct declaration *members;  // parameters, or a reducer's functions
    int member_count;
    struct statement *body; // a BLOCK
    struct declaration *next;
};

// What the parser must know of a name, since `a<b>(c)` and `(a)-b` each have two readings.
enum { WORD_TYPE = 1, WORD_GENERIC = 2 };

struct vocabulary {
    unsigned (*classify)(const char *name, const void *data); // names that the text does not declare itself
    const void *data;
};

// The declarations of several files that see each other's names.
int parse_files(const struct source *const *sources, int count, struct vocabulary vocabulary,
                struct arena *arena, struct declaration **declarations, struct error *error);

// A NAME with any generic arguments, as in "reduce<max>".
int parse_entry(const struct source *source, struct vocabulary vocabulary, struct arena *arena,
                struct node **name, struct error *error);
