// The emitter writes C that CUDA accepts too. Every operation goes to a constant of its own, in order, which
// fixes the order of evaluation and leaves a place for each check. The compilers fold those away.
//
// Functions here pass C expressions as strings from the emitter's arena. A *value* is one that never changes,
// and a *place* is an lvalue. In generated code `a` is the arguments, `s` the loop's scope and `c` the
// context.
#pragma once

#include "kernels/emit/layout.h"
#include "kernels/ir/summary.h"

enum {
    LARGE_SIZE = 1024, // a larger value is kept in its thread's frame, in scratch memory
    WIDE_SIZE = 192,   // a loop whose tuples have more bytes, or more scalars, runs serially
    WIDE_SCALARS = 36,
};

// Where generated code finds a variable.
struct home {
    const char *place;   // of a value, or of a result's state
    const char *at, *n;  // an array's address and its shape
    const char *element; // the place of the element that this index owns
    const char *running; // a scan's running state; `place` takes its term
    int slot;
    bool framed;    // `place` is in the frame
    bool argument;  // `place` is in the arguments
    bool captured;  // `place` is in a parallel for's scope
    bool read_only; // nothing writes the array while the step runs
};

// A function that is being written.
struct routine {
    struct routine *outer;
    GString *text;
    int depth;
    const struct function *function;
    struct home *homes;   // by variable id
    const char *escape;   // the label that a fault leaves by
    const char *leave;    // the label that `return` leaves by
    const char *returned; // the place of its value
    const char *current;  // the place that is being assigned
    const char *guard;    // the condition of stores that are made without a branch
    struct hoist *hoist;  // set in the variant of a loop's body that leaves out linear checks
    bool substitutes;     // locals stand for their definitions
    bool plain;           // it runs rarely, so less code is better
    bool notes_faults;    // a bad load leaves a note instead of leaving
};

struct emitter {
    enum target target;
    const struct recipe *recipe;
    struct layout *layout;
    struct arena arena;
    struct error *error;

    GString *types, *definitions;
    GHashTable *type_names, *defined, *callees, *labels, *pasted;
    GPtrArray *accesses; // the first to each array that the loop being written may write
    struct routine *routine;
    struct loop *loop;  // the last one begun
    const char *kernel; // the name of the stage being written, for faults
    int last_id;
    bool dependent; // that loop's statements must stay in their order
    size_t stack_size, written;
    bool uses_indices, uses_complex, uses_math, uses_atomics, rehearses, prints;
};

// text.c
G_GNUC_PRINTF(2, 3) const char *text(struct emitter *e, const char *format, ...);
G_GNUC_PRINTF(2, 3) void line(struct emitter *e, const char *format, ...);
const char *new_name(struct emitter *e, const char *prefix);
const char *joined_names(struct emitter *e, const char *const *names, int count);
void routine_begin(struct emitter *e, struct routine *routine, const struct function *function);
void routine_end(struct emitter *e); // to the definitions
void paste(struct emitter *e, GString *to, const char *skeleton);
bool too_large(struct emitter *e);

// type.c
const char *scalar_name(const struct type *type);
const char *type_name(struct emitter *e, const struct type *type);
const char *view_name(struct emitter *e, const struct type *type, int rank);
const char *part_path(struct emitter *e, const struct type *type, size_t number);
const char *constant(struct emitter *e, const struct type *type, const void *bytes);
const char *table(struct emitter *e, const struct type *type, const void *bytes);

// Calls `visit` for each scalar of a type, with a path such as ".f1.v[2]". A long array is visited once, in a
// loop.
struct leaves {
    void (*visit)(struct emitter *e, const struct type *scalar, const char *path, void *data);
    void *data;
    bool splits_complex;
};
void each_leaf(struct emitter *e, const struct type *type, const struct leaves *leaves);

// storage.c
const char *frame_place(struct emitter *e, const char *type, size_t size);
const char *new_place(struct emitter *e, const struct type *type); // not yet set
const char *hold(struct emitter *e, const struct type *type, const char *expression);
void emit_copy(struct emitter *e, const struct type *type, const char *place, const char *value);
void house_locals(struct emitter *e, const struct stmt *first);
void house_parameter(struct emitter *e, const struct variable *variable, const char *value);
struct home *home_of(struct emitter *e, const struct variable *variable);

// place.c
int new_site(struct emitter *e, struct location at, struct site site);
void fail_if(struct emitter *e, const char *condition, struct location at, const char *cause);
const char *emit_offset(struct emitter *e, const struct expr *element);
const char *emit_place(struct emitter *e, const struct expr *place);
const char *emit_read(struct emitter *e, const struct expr *place);
const char *emit_view(struct emitter *e, const struct expr *view);

// independence.c
void note_access(struct emitter *e, const struct expr *access);

// linear.c
struct hoist {
    const struct variable *counter;
    const bool
        *declared;     // by variable id, what the loop declares or changes; NULL in a kernel, for all locals
    GString *checks;   // the body of L(inside), or what comes before a strip
    const char *value; // the counter's, in the loop
    bool in_place;     // the checks are in the loop's own function
};
bool is_invariant(struct emitter *e, const struct variable *variable);
bool is_hoisted(struct emitter *e, const struct expr *index);
const char *emit_hoisted(struct emitter *e, const struct expr *index, const char *length);

// expr.c
const char *emit_expr(struct emitter *e, const struct expr *expr);
const char *scalar_operation(struct emitter *e, enum op op, const struct type *type,
                             const char *const *operands);
void convert_into(struct emitter *e, const struct type *to, const char *place, const struct type *from,
                  const char *value);
// `divisions` is the place to blame if an integer divisor may be zero.
void operate_into(struct emitter *e, enum op op, const struct type *type, const char *place,
                  const char *const *operands, const struct location *divisions);
bool may_divide_by_zero(const struct expr *expr);
const char *checked_divisor(struct emitter *e, const struct type *type, const char *value,
                            struct location at);

// call.c
const char *emit_call(struct emitter *e, const struct function *function, const char *const *arguments);

// atomic.c
struct accumulation;
const char *emit_atomic(struct emitter *e, const struct expr *expr);
void emit_merge(struct emitter *e, const struct accumulation *accumulation);

// stmt.c
void emit_stmt(struct emitter *e, const struct stmt *stmt);
void emit_stmts(struct emitter *e, const struct stmt *first);
const char *emit_logic(struct emitter *e, const struct expr *choice); // with no branch, or else NULL
const char *label(struct emitter *e, const char *kind, const struct stmt *stmt);
bool is_short(struct emitter *e, const struct stmt *loop);
void new_labels(struct emitter *e, const struct stmt *stmt);
void emit_loop(struct emitter *e, const struct stmt *loop,
               void (*test)(struct emitter *, const struct stmt *),
               void (*stmts)(struct emitter *, const struct stmt *));
void end_rehearsal_after(struct emitter *e, const struct stmt *stmt); // if it is the body's last scan

// counted.c
void emit_counted_part(struct emitter *e, const struct stmt *loop);

// reducer.c
// A result's reducer as functions NAME_init, NAME_join and NAME_finish on pointers to its state.
struct accumulation {
    const char *name;
    const struct reducer *reducer;
    const struct type *type, *state;
    enum op op;   // on states
    bool exact;   // any order gives the same bits
    bool sums;    // it adds floats, from zero
    bool plain;   // it commutes, and joining its identity changes no bit
    bool tallies; // its state has a wide sum and a narrow one
};
const struct accumulation *accumulation_of(struct emitter *e, const struct variable *result);
void emit_join(struct emitter *e, const struct expr *join);
void emit_scan(struct emitter *e, const struct stmt *scan);
const char *emit_total(struct emitter *e, const struct variable *result);

// tuple.c
struct member {
    const struct variable *result;
    const struct accumulation *accumulation;
    int slot; // of the step's own results
};

struct tuple {
    const char *name;
    struct member *members;
    int count;
    size_t size, alignment, end;
    bool ordered; // every member follows the tree, exact or not
};
int tuple_add(struct emitter *e, struct tuple *tuple, const struct variable *result, int slot);
void emit_tuple(struct emitter *e, const struct tuple *tuple, int leaf); // without columns if `leaf` is 0
size_t tuple_ordered_size(const struct tuple *tuple); // of the members that must follow the tree

// loop.c
struct loop {
    const char *name;
    struct tuple sums, scans;
    const char *scope, *item; // members, as C
    // Writes the body's statements into the current routine, up to the label "done".
    void (*emit_body)(struct emitter *e, struct loop *loop);
    // Writes the statements that load or store own elements, one at a time or in packs. May be NULL.
    void (*emit_moves)(struct emitter *e, struct loop *loop, bool stores, bool packs);
    void *data;
    double cost;
    size_t own_size, widest_own; // bytes of the elements that an index owns
    int axes;
    bool counts; // its one scan adds 0 or 1 for each index
    bool bounded, team, serial, nested;
    int staged[MAX_SLOTS]; // on the CPU, the site of each array's staged store
    struct shape shape;
};
void loop_begin(struct emitter *e, struct loop *loop, int most_results);
void loop_note_scans(struct loop *loop, const struct function *function,
                     const struct stmt *body); // once added
bool loop_is_wide(const struct loop *loop); // its tuples are too large for anything but the serial skeleton
void loop_emit(struct emitter *e, struct loop *loop);
void house_results(struct emitter *e, const struct tuple *tuple, int member);

// leaf.c
bool emit_staged(struct emitter *e, const struct stmt *store); // under a guard, if it can be
void emit_leaf_lists(struct emitter *e, const struct loop *loop);

// team.c
void emit_team(struct emitter *e, const struct stmt *first);

// arguments.c
void lay_out_arguments(struct emitter *e);
void house_arguments(struct emitter *e, const struct stage *stage);
void emit_outs(struct emitter *e, const struct stage *stage);
const struct variable *slot_variable(const struct recipe *recipe, int slot);
