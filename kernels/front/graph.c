// Graphs: launches, temporaries, slices, resize and swap.
#include "kernels/front/checker.h"

bool in_graph(const struct checker *c) {
    return c->body.function && c->body.function->kind == FUNCTION_GRAPH;
}

static struct expr *index_of(struct checker *c, struct location at, int64_t value) {
    return build_integer(c, at, SCALAR_TYPE(I64), value);
}

struct expr *check_slice(struct checker *c, struct expr *array, const struct node *range) {
    if (!in_graph(c))
        REFUSE(c, range->at, "only a graph can slice an array; pass the bounds as values");
    if (array->kind != EXPR_VIEW)
        REFUSE(c, range->at, "only a graph's arrays can be sliced");
    array->lo = range->left ? check_integer(c, range->left, "a slice's start") : index_of(c, range->at, 0);
    array->hi = range->right ? check_integer(c, range->right, "a slice's end")
                             : BUILD(c, EXPR_LENGTH, range->at, SCALAR_TYPE(I64), .number = array->count,
                                     .variable = array->variable);
    return array;
}

static bool find_out(const struct expr *expr, void *found) {
    *(bool *)found |= expr->variable && expr->variable->out;
    return true;
}

void check_out_shape(struct checker *c, const struct declaration *parameter, struct variable *array) {
    check_shape(c, parameter, array);
    for (int d = 0; d < array->rank; d++) {
        bool uses_out = false;
        walk_expr(array->shape[d], &(struct visitor){.expr = find_out, .data = &uses_out});
        if (uses_out || !expr_is_simple(array->shape[d]))
            REFUSE(c, array->shape[d]->at,
                   "an out array's size is arithmetic on the lengths and values that are "
                   "passed in; resize(%s, n) can set another",
                   array->name);
    }
}

// for (long k = 0; k < N; k++) array[k]... = fixed[k]..., with a loop for each dimension.
static void copy_elements(struct checker *c, struct expr *array, struct expr *fixed) {
    struct location at = fixed->at;
    if (array->kind == EXPR_ELEMENT) {
        build_stmt(c, (struct stmt){STMT_EXPR, at,
                                    .expr = BUILD(c, EXPR_ASSIGN, at, array->type, OPERANDS(array, fixed))});
        return;
    }
    struct expr *k = build_reference(c, at, &build_temporary(c, index_of(c, at, 0))->variable);
    struct expr *more = apply_binary(c, at, "<", k, index_of(c, at, (int64_t)fixed->type->count));
    struct stmt *loop = build_stmt(c, (struct stmt){STMT_LOOP, at, .expr = more});
    c->body.tail = &loop->body;
    copy_elements(c, index_array(c, array, k),
                  BUILD(c, EXPR_PICK, at, fixed->type->element, OPERANDS(fixed, k)));
    struct expr *next = apply_binary(c, at, "+", k, index_of(c, at, 1));
    c->body.tail = &loop->other;
    build_stmt(c,
               (struct stmt){STMT_EXPR, at, .expr = BUILD(c, EXPR_ASSIGN, at, k->type, OPERANDS(k, next))});
    c->body.tail = &loop->next;
}

// Steps share arrays, not values, so a fixed-size array that a kernel is to see is copied to one.
struct expr *copy_to_temporary(struct checker *c, const char *name, struct expr *fixed, int rank) {
    struct variable array = {name, fixed->at, ROLE_ARRAY, fixed->type, rank};
    for (int d = 0; d < rank; d++, array.type = array.type->element)
        array.shape[d] = index_of(c, fixed->at, (int64_t)array.type->count);
    if (fixed->kind != EXPR_VARIABLE)
        fixed = build_reference(c, fixed->at, &build_temporary(c, fixed)->variable);
    const struct variable *variable = &build_local(c, array)->variable;
    build_stmt(c, (struct stmt){STMT_DECLARE, fixed->at, .variable = variable});
    copy_elements(c, build_reference(c, fixed->at, variable), fixed);
    return build_reference(c, fixed->at, variable);
}

void check_graph_array(struct checker *c, const struct declaration *declaration, struct expr *value) {
    int rank = check_rank(c, declaration);
    struct local *local;
    if (value) {
        local = local_of(copy_to_temporary(c, declaration->name, value, rank)->variable);
    } else {
        struct variable array = {declaration->name, declaration->at, ROLE_ARRAY,
                                 check_type(c, declaration->type), rank};
        check_shape(c, declaration, &array);
        local = build_local(c, array);
        build_stmt(c, (struct stmt){STMT_DECLARE, declaration->at, .variable = &local->variable});
    }
    bind_name(c, declaration->name, declaration->at, (struct entity){SPACE_VALUE, .local = local});
}

// The library's natives all sort.
void check_sort(struct checker *c) {
    const struct local *keys = c->body.locals;
    while (keys->older)
        keys = keys->older;
    if (!(keys->variable.type->class_ & (ON_ORDERED | CLASS_HALF)))
        REFUSE(c, keys->variable.at, "%s has no order to sort by", type_title(c, keys->variable.type));
}

// range = n | lo:hi
static void check_range(struct checker *c, struct stmt *launch, const struct node *ranges) {
    for (int axis = 0; ranges; ranges = ranges->next, axis++) {
        if (axis == MAX_AXES)
            refuse_with(c, PP_ELIMIT, ranges->at, "a range has at most %d dimensions", MAX_AXES);
        const struct node *lo = ranges->kind == NODE_RANGE ? ranges->left : NULL;
        const struct node *hi = ranges->kind == NODE_RANGE ? ranges->right : ranges;
        if (!hi)
            REFUSE(c, ranges->at, "a launch's range needs an end");
        launch->lo[axis] = lo ? check_integer(c, lo, "a range's start") : index_of(c, ranges->at, 0);
        launch->hi[axis] = check_integer(c, hi, "a range's end");
    }
}

static void require_range(struct checker *c, const struct expr *call, const struct node *ranges) {
    const struct function *callee = call->function;
    if (ranges && !callee->axes)
        REFUSE(c, ranges->at, "'%s' is no kernel, so it takes no range", callee->name);
    if (ranges && node_count(ranges) != callee->axes)
        REFUSE(c, ranges->at, "'%s' needs a range for each of its indices: %d, not %d", callee->name,
               callee->axes, node_count(ranges));
    int first = 0;
    while (first < call->count && call->operands[first]->kind != EXPR_VIEW)
        first++;
    if (!ranges && callee->axes > (first < call->count ? call->operands[first]->number : 0))
        REFUSE(c, call->at, "no first array gives '%s' its range; write one, as in %s[n](...)", callee->name,
               callee->name);
}

// launch = name ("[" range ("," range)* "]")? "(" arguments ")"
static void check_launch(struct checker *c, const struct declaration *callee, const struct node *name,
                         const struct node *ranges, const struct node *arguments) {
    struct stmt launch = {STMT_LAUNCH, name->at};
    check_range(c, &launch, ranges);
    launch.expr = check_call_of(c, callee, name, arguments);
    require_range(c, launch.expr, ranges);
    build_stmt(c, launch);
}

static const struct variable *check_whole_array(struct checker *c, const struct node *call,
                                                const struct node *node) {
    struct expr *array = check_expression(c, node);
    if (array->kind != EXPR_VIEW || array->count || array->hi)
        REFUSE(c, node->at, "%s takes a whole array, by its name", call->left->text);
    note_write(c, array);
    return array->variable;
}

// resize(array, length)
static void check_resize(struct checker *c, const struct node *call) {
    const struct variable *array = check_whole_array(c, call, call->list);
    if (!array->out)
        REFUSE(c, call->list->at, "only an out array can be resized, and '%s' is not one", array->name);
    struct expr *length = check_integer(c, call->list->next, "a length");
    build_stmt(c, (struct stmt){STMT_RESIZE, call->at, .expr = length, .variable = array});
}

// swap(array, array)
static void check_swap(struct checker *c, const struct node *call) {
    const struct variable *a = check_whole_array(c, call, call->list),
                          *b = check_whole_array(c, call, call->list->next);
    if (!same_type(a->type, b->type) || a->rank != b->rank)
        REFUSE(c, call->at, "swap takes arrays of one type and rank, which '%s' and '%s' are not", a->name,
               b->name);
    build_stmt(c, (struct stmt){STMT_SWAP, call->at, .variable = a, .result = b});
}

// Where a name is both, a statement launches, unless the function is the program's own and the other is not.
bool check_graph_statement(struct checker *c, const struct node *node) {
    if (node->kind != NODE_CALL)
        return false;
    const struct node *ranges = node->left->kind == NODE_INDEX ? node->left->list : NULL;
    const struct node *name = ranges ? node->left->left : node->left;
    if (name->kind != NODE_NAME)
        return false;
    const struct declaration *entry = find_declaration(c, SPACE_ENTRY, name->text);
    const struct declaration *function = find_declaration(c, SPACE_FUNCTION, name->text);
    if (entry && !(function && entry->standard && !function->standard)) {
        check_launch(c, entry, name, ranges, node->list);
        return true;
    }
    bool resizes = same_text(name->text, "resize");
    if (function || ranges || (!resizes && !same_text(name->text, "swap")))
        return false;
    expect_arguments(c, node, 2, 2);
    (resizes ? check_resize : check_swap)(c, node);
    return true;
}
