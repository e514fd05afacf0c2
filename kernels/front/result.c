// Operators and reducers, and what can be done with a result: joins and scans.
#include "kernels/front/checker.h"

static void check_member(struct checker *c, const struct declaration *member, struct reducer *reducer,
                         const struct type **type) {
    static const char *const forms[] = {"T init()", "T final(T a)", "T join(T a, T b)"}; // by parameter count
    int count = same_text(member->name, "init") ? 0 : same_text(member->name, "final") ? 1 : 2;
    const struct function **slot = count == 0   ? &reducer->init
                                   : count == 1 ? &reducer->final
                                                : &reducer->join;
    if (member->space != SPACE_FUNCTION || member->generics ||
        (count == 2 && !same_text(member->name, "join")))
        REFUSE(c, member->at, "a reducer has only init, join and final; declare '%s' outside it",
               member->name);
    if (*slot)
        REFUSE(c, member->at, "'%s' is declared twice", member->name);

    const struct function *function = *slot = check_function(c, member);
    *type = *type ?: function->returns;
    bool fits =
        function->returns && same_type(function->returns, *type) && function->parameter_count == count;
    for (int k = 0; fits && k < count; k++)
        fits = !function->variables[k]->rank && same_type(function->variables[k]->type, *type);
    if (!fits)
        REFUSE(c, member->at, "this must have the form '%s', with one type T throughout the reducer",
               forms[count]);
}

struct entity check_reducer(struct checker *c, const struct declaration *declaration) {
    struct reducer *reducer = checker_alloc(c, sizeof *reducer);
    const struct type *type = NULL;
    for (const struct declaration *member = declaration->members; member; member = member->next)
        check_member(c, member, reducer, &type);
    reducer->op = reducer->join ? OP_NONE : OP_ADD;
    struct reducer *unfinished = NEW(c, struct reducer, NULL, reducer->op, reducer->init, reducer->join);
    return (struct entity){
        SPACE_REDUCER,       .type = type,       .name = instance_title(c, declaration, c->arguments),
        .op = reducer->op,   .reducer = reducer, .unfinished = reducer->final ? unfinished : reducer,
        .weight = c->weight, .depth = c->depth};
}

struct entity check_operator(struct checker *c, const struct node *node) {
    if (node->kind != NODE_OPERATOR && node->kind != NODE_NAME && node->kind != NODE_TYPE)
        REFUSE(c, node->at, "an operator or a reducer is needed here");
    const struct entity *entity = find_entity(c, SPACE_REDUCER, node);
    if (entity)
        return *entity;
    if (same_text(node->text, "unfinished")) {
        expect_generics(c, node, 1);
        struct entity op = check_operator(c, node->list);
        op.reducer = op.unfinished;
        return op;
    }
    enum op op = operator_named(node->text);
    if (!op && node->kind == NODE_OPERATOR)
        REFUSE(c, node->at, "'%s' cannot reduce; these can: + * min max & | ^ && || fmin fmax", node->text);
    if (!op)
        refuse_unknown(c, SPACE_REDUCER, node);
    expect_generics(c, node, 0);
    return (struct entity){SPACE_REDUCER, .name = operator_spelling(op), .op = op};
}

const struct reducer *reducer_for(struct checker *c, struct location at, const struct entity *op,
                                  const struct type *type) {
    if (op->type && !same_type(op->type, type))
        REFUSE(c, at, "'%s' works on %s, not %s", op->name, type_title(c, op->type), type_title(c, type));
    if (op->op && classes_in(type) & CLASS_HALF && (op->type || lane_of(type)->kind != TYPE_SCALAR))
        REFUSE(c, at, "%s has 16-bit floats, so it needs a reducer with a join", type_title(c, type));
    if (op->op)
        require_operator(c, at, op->op, operator_spelling(op->op), type);
    struct reducer *reducer = NEW(c, struct reducer, .op = op->op);
    if (op->reducer)
        *reducer = *op->reducer;
    reducer->accumulator = op->op ? widened(c, type) : type;
    note_call(c, at, op);
    return reducer;
}

bool is_result(const struct expr *expr) {
    return (expr->kind == EXPR_VARIABLE || expr->kind == EXPR_ELEMENT) && expr->variable->reducer;
}

static bool is_team_result(const struct checker *c, const struct variable *result) {
    return result->id >= c->body.function->parameter_count;
}

// Records that the current parallel for reads or joins to a team's result, as it may not do both.
static void note_use(struct checker *c, const struct expr *result, bool reads) {
    struct local *local = local_of(result->variable);
    *(reads ? &local->read_in : &local->joined_in) = c->body.parallel;
    if (c->body.parallel && local->read_in == local->joined_in)
        REFUSE(c, result->at, "'%s' can be read only after the parallel for that adds to it",
               local->variable.name);
}

void note_result_read(struct checker *c, const struct expr *result) {
    const char *name = result->variable->name;
    if (is_team_result(c, result->variable))
        note_use(c, result, true);
    else if (result->variable->role == ROLE_SCAN)
        REFUSE(c, result->at, "'%s' cannot be read; exclusive(%s, v) gives its running value", name, name);
    else
        REFUSE(c, result->at,
               "'%s' is a result, and cannot be read or changed in part; join(%s%s, v) adds to it", name,
               name, result->count ? "[k]" : "");
}

static struct expr *accumulated(struct checker *c, const struct reducer *reducer, struct expr *value) {
    if (reducer->op == OP_BOTH || reducer->op == OP_EITHER) // 0.5 is true, even for an integer result
        if (lane_of(value->type)->kind == TYPE_SCALAR)
            value = build_convert(c, value, with_lanes(c, value->type, SCALAR_TYPE(BOOL)));
    return convert_implicitly(c, value, reducer->accumulator);
}

static struct expr *build_join(struct checker *c, struct location at, struct expr *result,
                               struct expr *value) {
    const struct variable *variable = result->variable;
    if (variable->role == ROLE_SCAN)
        REFUSE(c, at, "'%s' is a scan; add to it with exclusive or inclusive", variable->name);
    note_use(c, result, false);
    return BUILD(c, EXPR_JOIN, at, OPERANDS(result, accumulated(c, variable->reducer, value)));
}

// result += value, and its like.
struct expr *assign_result(struct checker *c, struct location at, struct expr *result, const char *sign,
                           struct expr *value) {
    const struct variable *variable = result->variable;
    enum op op = variable->reducer->op;
    if (lane_of(variable->type) == SCALAR_TYPE(BOOL) && (op == OP_BOTH || op == OP_EITHER))
        op = op == OP_BOTH ? OP_AND : OP_OR;
    if (op == OP_ADD && same_text(sign, "-") && lane_of(variable->type)->class_ & ~CLASS_BOOL) {
        value = accumulated(c, variable->reducer, value);
        value = build_operate(c, at, OP_NEG, &value, 1);
    } else if (variable->role == ROLE_REDUCE && (!op || operator_named(sign) != op)) {
        REFUSE(c, at, "'%s=' is not how '%s' is reduced; use join(%s%s, v)", sign, variable->name,
               variable->name, variable->rank ? "[k]" : "");
    }
    return build_join(c, at, result, value);
}

// join(result, value)
struct expr *check_join(struct checker *c, const struct node *call) {
    struct expr *result = check_expression(c, call->list);
    if (!is_result(result))
        REFUSE(c, call->list->at, "join takes a reduce result, or an element of one, and then a value");
    return build_join(c, call->at, result, check_value(c, call->list->next));
}

// The call becomes a statement ahead of the one that it is in, which must make no difference.
static void check_scan_place(struct checker *c, struct location at, const struct local *scan) {
    const struct body *body = &c->body;
    const char *name = scan->variable.name;
    bool team = is_team_result(c, &scan->variable);
    if (scan->scanned)
        REFUSE(c, at, "the scan '%s' is called twice; keep its running value in a variable", name);
    if (team && !body->parallel)
        REFUSE(c, at, "'%s' is a team's scan, and is called in a parallel for", name);
    if (!team && body->parallel)
        REFUSE(c, at, "'%s' is the kernel's scan, and cannot be called in a parallel for", name);
    if (team && body->parallel_loops > scan->loops)
        REFUSE(
            c, at,
            "a team's scan serves one run of its parallel for, so declare '%s' inside the loop around that",
            name);
    if (body->branches > body->parallel_branches || body->loops > body->parallel_loops)
        REFUSE(c, at,
               "a scan must be called by every index, once: outside any branch, loop, '?', '&&' or '||'");
    if (body->too_late)
        REFUSE(c, at, "a scan must come before any array write or return, but %s", body->too_late);
    if (body->effects)
        REFUSE(c, at, "a scan must come before anything else that its statement changes");
}

// exclusive(scan, value), inclusive(scan, value)
struct expr *check_scan(struct checker *c, const struct node *call) {
    struct expr *result = check_expression(c, call->list);
    if (!is_result(result) || result->variable->role != ROLE_SCAN)
        REFUSE(c, call->list->at, "%s takes a scan result, and then a value", call->left->text);
    struct local *scan = local_of(result->variable);
    check_scan_place(c, call->at, scan);
    struct expr *value = accumulated(c, scan->variable.reducer, check_value(c, call->list->next));
    c->body.effects = false; // those of the value move along with it
    check_scan_place(c, call->at, scan);
    note_use(c, result, false);
    scan->scanned = true;

    struct local *running = build_local(
        c, (struct variable){scan->variable.name, call->at, ROLE_VALUE, value->type, .constant = true});
    build_stmt(c, (struct stmt){STMT_SCAN, call->at, .expr = value, .variable = &running->variable,
                                .result = &scan->variable,
                                .inclusive = same_text(call->left->text, "inclusive")});
    return build_reference(c, call->at, &running->variable);
}

// identity<T>(op)
struct expr *check_identity(struct checker *c, const struct node *call) {
    const struct type *type = check_type(c, call->left->list);
    struct entity op = check_operator(c, call->list);
    const struct reducer *reducer = reducer_for(c, call->at, &op, type);
    if (reducer->init)
        return BUILD(c, EXPR_CALL, call->at, type, .function = reducer->init);
    void *bytes = checker_alloc(c, type->size);
    operator_identity(reducer->op, type, bytes);
    return BUILD(c, EXPR_CONSTANT, call->at, type, .bytes = bytes);
}

// combine(op, a, b)
struct expr *check_combine(struct checker *c, const struct node *call) {
    struct entity op = check_operator(c, call->list);
    struct expr *a = check_value(c, call->list->next), *b = check_value(c, call->list->next->next);
    const struct reducer *reducer = reducer_for(c, call->at, &op, a->type);
    struct expr *operands[] = {build_convert(c, a, reducer->accumulator), accumulated(c, reducer, b)};
    if (reducer->join)
        return BUILD(c, EXPR_CALL, call->at, a->type, operands, 2, .function = reducer->join);
    return build_convert(c, build_operate(c, call->at, reducer->op, operands, 2), a->type);
}

// finish(op, value)
struct expr *check_finish(struct checker *c, const struct node *call) {
    struct entity op = check_operator(c, call->list);
    struct expr *value = check_value(c, call->list->next);
    const struct function *final = reducer_for(c, call->at, &op, value->type)->final;
    return final ? BUILD(c, EXPR_CALL, call->at, value->type, OPERANDS(value), .function = final) : value;
}
