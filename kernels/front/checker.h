// The checker turns the tree into IR. What its files share is here.
//
// The unit of work is an instance: a top-level declaration with a choice of its generic arguments. An
// instance is checked when it is first needed, by a checker of its own and into an arena of its own, and is
// then kept by a program. The first error frees the unfinished instances and leaves by longjmp, so checking
// keeps all that it allocates in arenas, and a failure leaves nothing behind.
#pragma once

#include "kernels/front/ast.h"
#include "kernels/front/limits.h"
#include "kernels/front/scope.h"
#include "kernels/ir/eval.h"

#include <setjmp.h>
#include <string.h>

// A variable, with what the checker needs to know of it.
struct local {
    struct variable variable;
    struct local *older;
    const struct expr *initializer;
    bool assigned;
    bool inlined;                           // it was a variable of a function that this one calls
    int loops;                              // around its declaration
    bool scanned;                           // ROLE_SCAN: its one call has been seen
    const struct stmt *joined_in, *read_in; // a team's result: the last parallel for that did so
};

// What a name means: an instance, a generic argument or a local.
struct entity {
    enum space space;
    bool open;               // a generic argument that nothing has decided yet
    const struct type *type; // a type, or what a program's reducer works on
    struct local *local;
    const struct expr *constant; // a CONSTANT, or a table's VARIABLE
    const char *name;            // of an operator or a reducer
    enum op op;
    const struct reducer *reducer;    // a program's; its accumulator is not set
    const struct reducer *unfinished; // the same without its `final`
    const struct function *function;
    int64_t weight; // see MAX_KERNEL_WEIGHT
    int depth;      // of the longest chain of calls
};

struct program {
    gatomicrefcount references;
    struct program *standard; // NULL in the standard program
    struct arena arena;
    GTree *declarations[SPACE_COUNT];
    const struct declaration *last_entry;
    GTree *instances;
    size_t instances_size;

    GHashTable *plans;
    const struct function *graph; // see program_set_graph
    GHashTable *kept;             // a set of programs, or NULL

    // What callers have asked for.
    GHashTable *answers;
    GString *question;
    struct arena description;
};

// One request to the front end.
struct session {
    struct program *program;
    size_t allocated;
    int nesting;
    struct error *error;
    int status;
    jmp_buf escape;
};

// The function being checked.
struct body {
    struct function *function;
    struct local *locals; // the newest first
    struct stmt **tail;   // where the next statement goes
    const struct stmt *breaks, *continues, *parallel;
    int first_parallel_id;                 // variables below it are the team's
    int branches, loops;                   // around this point
    int parallel_branches, parallel_loops; // around the parallel for
    const char *written;                   // the last write that can be seen outside the team
    const char *too_late;                  // what has happened that a scan must come before
    bool effects;                          // the statement has changed something already
};

struct checker {
    struct session *session;
    struct checker *parent;
    struct location needed_at;             // in the parent
    const struct declaration *declaration; // NULL for a caller's request
    const struct entity *arguments;        // generic ones
    struct instance *instance;             // NULL if it only reads a declaration's heading for its parent
    bool shared;                           // the standard program will keep the instance
    struct arena *arena;
    struct scope scope;
    int nesting;
    int64_t weight;
    int depth;
    struct body body;
};

// checker.c: errors, limits, memory and names

G_NORETURN G_GNUC_PRINTF(4, 5) void refuse_with(struct checker *c, int code, struct location at,
                                                const char *format, ...);
#define REFUSE(c, at, ...) refuse_with(c, PP_ECOMPILE, at, __VA_ARGS__)
G_NORETURN void refuse_unknown(struct checker *c, enum space space, const struct node *name);
void checker_descend(struct checker *c, struct location at);
void checker_ascend(struct checker *c);
void checker_charge(struct checker *c, size_t size);
void *checker_alloc(struct checker *c, size_t size);
#define NEW(c, type, ...) ((type *)memcpy(checker_alloc(c, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))
void bind_name(struct checker *c, const char *name, struct location at, struct entity entity);
const struct entity *find_local(const struct checker *c, enum space space, const char *name);
const struct declaration *find_declaration(const struct checker *c, enum space space, const char *name);
void suggest_declarations(const struct checker *c, enum space space, struct spelling *spelling);
bool in_standard(const struct checker *c);
int node_count(const struct node *list);

static inline bool same_text(const char *a, const char *b) {
    return *a == *b && strcmp(a, b) == 0;
}

// instance.c

const struct entity *instantiate(struct checker *c, struct location at, const struct declaration *declaration,
                                 const struct entity *arguments);
void instance_free(void *instance);
void checker_enter(struct checker *inner, struct checker *c, struct location at,
                   const struct declaration *declaration, const struct entity *arguments);
void checker_leave(struct checker *c);
const struct entity *find_entity(struct checker *c, enum space space, const struct node *name);

// generics.c

// What is passed for a parameter, as far as it decides generic arguments.
struct evidence {
    const struct type *type; // NULL for nothing
    bool literal;
};

// `evidence` is by parameter, indices included, or NULL. Arguments that nothing decides stay open.
struct entity *deduce_generics(struct checker *c, const struct declaration *declaration,
                               const struct node *name, const struct evidence *evidence);
const struct entity *instantiate_named(struct checker *c, const struct declaration *declaration,
                                       const struct node *name, const struct evidence *evidence);
bool mentions_open(struct checker *c, const struct node *node);
const char *instance_title(struct checker *c, const struct declaration *declaration,
                           const struct entity *arguments);
void expect_generics(struct checker *c, const struct node *name, int count);

// types.c

static inline const struct type *lane_of(const struct type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

static inline bool same_type(const struct type *a, const struct type *b) {
    return a == b || type_equal(a, b);
}

static inline bool is_type_node(const struct node *node) {
    return node->kind >= NODE_SCALAR;
}

const struct type *check_type(struct checker *c, const struct node *node);
const struct type *check_dimensions(struct checker *c, const struct type *element,
                                    const struct node *dimensions);
const struct type *check_typedef(struct checker *c, const struct declaration *declaration);
const struct type *array_type(struct checker *c, struct location at, const struct type *element,
                              int64_t count);
const struct type *with_lanes(struct checker *c, const struct type *shape, const struct type *lane);
const struct type *widened(struct checker *c, const struct type *type);
const struct type *real_part(const struct type *scalar);
const struct type *unsigned_of_size(size_t size);
const struct type *import_type(struct checker *c, struct location at, const struct type *type);
void charge_type(struct checker *c, struct location at, const struct type *type);
unsigned classes_in(const struct type *type);
const char *type_title(struct checker *c, const struct type *type);
struct expr *check_trait(struct checker *c, const struct node *name); // NULL if it is none
unsigned classify_type_word(const char *name);
void suggest_types(struct spelling *spelling);

// build.c: pieces of IR, folded where they are constant

struct expr *build_expr(struct checker *c, struct expr expr); // copies the operands' array
#define OPERANDS(...)                           \
    .operands = (struct expr *[]){__VA_ARGS__}, \
    .count = sizeof((struct expr *[]){__VA_ARGS__}) / sizeof(struct expr *)
#define BUILD(c, ...) build_expr(c, (struct expr){__VA_ARGS__})
struct expr *build_constant(struct checker *c, struct location at, const struct type *type,
                            const void *bytes);
struct expr *build_integer(struct checker *c, struct location at, const struct type *type, int64_t value);
struct expr *build_reference(struct checker *c, struct location at, const struct variable *variable);
struct expr *build_convert(struct checker *c, struct expr *value, const struct type *type);
struct expr *build_operate(struct checker *c, struct location at, enum op op, struct expr **operands,
                           int count);
void note_call(struct checker *c, struct location at, const struct entity *callee); // or the use of a reducer
struct stmt *build_stmt(struct checker *c, struct stmt stmt);                       // appends it
struct local *build_local(struct checker *c, struct variable variable);
struct local *build_temporary(struct checker *c, struct expr *value);
const void *constant_bytes(struct checker *c, const struct expr *expr); // NULL if it is not constant
const void *require_constant(struct checker *c, const struct expr *expr, const char *what);

static inline struct local *local_of(const struct variable *variable) {
    return (struct local *)variable;
}

// arithmetic.c

const struct type *promoted(const struct type *scalar);
const struct type *common_scalar(const struct type *a, const struct type *b);
struct expr *convert_implicitly(struct checker *c, struct expr *value, const struct type *type);
struct expr *convert_explicitly(struct checker *c, struct expr *value, const struct type *type);
struct expr *apply_binary(struct checker *c, struct location at, const char *sign, struct expr *left,
                          struct expr *right);
struct expr *apply_unary(struct checker *c, const struct node *node, struct expr *operand);
struct expr *apply_choice(struct checker *c, struct location at, struct expr *condition, struct expr *yes,
                          struct expr *no);
struct expr *check_math(struct checker *c, const struct node *call); // NULL if it is none
void suggest_math(struct spelling *spelling);
void require_operator(struct checker *c, struct location at, enum op op, const char *spelling,
                      const struct type *type);

// expression.c

struct expr *check_expression(struct checker *c,
                              const struct node *node); // may be a VIEW, a result or no value
struct expr *require_value(struct checker *c, struct expr *expr);
struct expr *check_value(struct checker *c, const struct node *node);
struct expr *check_value_or_none(struct checker *c, const struct node *node);
struct expr *check_condition(struct checker *c, const struct node *node);
struct expr *check_integer(struct checker *c, const struct node *node, const char *what); // as an i64
int64_t check_count(struct checker *c, const struct node *node, const char *what);
int find_field(struct checker *c, const struct type *type, const struct node *name);
struct expr *index_array(struct checker *c, const struct expr *view, struct expr *index);
void note_write(struct checker *c, const struct expr *place); // a VIEW too

// initializer.c

struct expr *check_initializer(struct checker *c, const struct node *node, const struct type *type);
struct expr *check_array_initializer(struct checker *c, const struct node *node, const struct type *element,
                                     const struct node *dimensions);

// call.c, inline.c, builtin.c, atomic.c, format.c

struct expr *check_call(struct checker *c, const struct node *call);
struct expr *check_call_of(struct checker *c, const struct declaration *callee, const struct node *name,
                           const struct node *arguments);
struct expr *inline_call(struct checker *c, struct expr *call);
void expect_arguments(struct checker *c, const struct node *call, int least, int most);
struct expr *check_builtin(struct checker *c, const struct node *call); // NULL if it is none
struct expr *check_builtin_constant(struct checker *c, const struct node *name);
unsigned classify_builtin_word(const char *name);
void suggest_builtins(enum space space, struct spelling *spelling);
struct expr *check_atomic(struct checker *c, const struct node *call); // NULL if it is none
void suggest_atomics(struct spelling *spelling);
struct expr *check_printf(struct checker *c, const struct node *call);

// statement.c, declaration.c

void check_statements(struct checker *c, const struct statement *first);
struct stmt *check_branch(struct checker *c, const struct statement *statement);
void check_local(struct checker *c, const struct declaration *declaration);
struct local *declare_local(struct checker *c, struct variable variable);
struct entity check_constant(struct checker *c, const struct declaration *declaration);
struct variable check_parameter(struct checker *c, const struct declaration *function,
                                const struct declaration *parameter);
int check_rank(struct checker *c, const struct declaration *declaration);
void check_shape(struct checker *c, const struct declaration *declaration, struct variable *array);
const struct function *check_function(struct checker *c, const struct declaration *declaration);

// result.c: reducers, joins and scans

struct entity check_reducer(struct checker *c, const struct declaration *declaration);
struct entity check_operator(struct checker *c, const struct node *node);
const struct reducer *reducer_for(struct checker *c, struct location at, const struct entity *op,
                                  const struct type *type);
bool is_result(const struct expr *expr);
void note_result_read(struct checker *c, const struct expr *result);
struct expr *assign_result(struct checker *c, struct location at, struct expr *result, const char *sign,
                           struct expr *value);
struct expr *check_join(struct checker *c, const struct node *call);
struct expr *check_scan(struct checker *c, const struct node *call);
struct expr *check_identity(struct checker *c, const struct node *call);
struct expr *check_combine(struct checker *c, const struct node *call);
struct expr *check_finish(struct checker *c, const struct node *call);

// team.c, graph.c

void check_team_local(struct checker *c, const struct declaration *declaration);
void check_parallel(struct checker *c, const struct statement *loop);
void settle_shared_shapes(struct checker *c);
bool in_graph(const struct checker *c);
bool check_graph_statement(struct checker *c, const struct node *node); // false if it is an ordinary one
void check_graph_array(struct checker *c, const struct declaration *declaration, struct expr *value);
void check_out_shape(struct checker *c, const struct declaration *parameter, struct variable *array);
void check_sort(struct checker *c);
struct expr *check_slice(struct checker *c, struct expr *array, const struct node *range);
struct expr *copy_to_temporary(struct checker *c, const char *name, struct expr *fixed, int rank);
