#include "kernels/front/checker.h"

static void check_statement(struct checker *c, const struct statement *statement);

void check_statements(struct checker *c, const struct statement *first) {
    for (const struct statement *statement = first; statement; statement = statement->next)
        check_statement(c, statement);
}

static void check_scoped(struct checker *c, const struct statement *statement) {
    scope_open(&c->scope);
    if (statement)
        check_statement(c, statement);
    scope_close(&c->scope);
}

// Gives the statement's IR as a list of its own.
struct stmt *check_branch(struct checker *c, const struct statement *statement) {
    struct stmt *first = NULL, **outer = c->body.tail;
    c->body.tail = &first;
    c->body.branches++;
    check_scoped(c, statement);
    c->body.branches--;
    c->body.tail = outer;
    return first;
}

// Later passes know more about an assignment that is a statement of its own.
static void build_effect(struct checker *c, struct expr *expr) {
    for (int k = 0; expr->kind == EXPR_SEQUENCE && k < expr->count; k++)
        build_effect(c, expr->operands[k]);
    if (expr->kind != EXPR_SEQUENCE && expr->kind != EXPR_CONSTANT)
        build_stmt(c, (struct stmt){STMT_EXPR, expr->at, .expr = expr});
}

static void check_effect(struct checker *c, const struct node *node) {
    if (!in_graph(c) || !check_graph_statement(c, node))
        build_effect(c, check_value_or_none(c, node));
}

static void check_if(struct checker *c, const struct statement *statement) {
    struct expr *condition = check_condition(c, statement->value);
    struct stmt *stmt = build_stmt(c, (struct stmt){STMT_IF, statement->at, .expr = condition});
    stmt->body = check_branch(c, statement->body);
    stmt->other = check_branch(c, statement->other);
}

static void check_static_if(struct checker *c, const struct statement *statement) {
    const bool *taken =
        require_constant(c, check_condition(c, statement->value), "the condition of static if");
    check_scoped(c, *taken ? statement->body : statement->other);
}

static void check_loop(struct checker *c, const struct statement *statement) {
    struct body *body = &c->body;
    scope_open(&c->scope);
    check_statements(c, statement->other);
    body->loops++;
    struct expr *condition = statement->value ? check_condition(c, statement->value)
                                              : build_integer(c, statement->at, SCALAR_TYPE(BOOL), true);
    struct stmt *loop = build_stmt(c, (struct stmt){STMT_LOOP, statement->at, .expr = condition,
                                                    .tests_last = statement->kind == STATEMENT_DO});
    const struct stmt *breaks = body->breaks, *continues = body->continues;
    body->breaks = body->continues = loop;

    loop->body = check_branch(c, statement->body);
    if (statement->step)
        loop->other =
            check_branch(c, &(struct statement){STATEMENT_EXPRESSION, statement->at, statement->step});
    body->loops--;
    body->breaks = breaks;
    body->continues = continues;
    scope_close(&c->scope);
}

// A switch first finds the number of the label to start at. Each label's statements then run if that number
// is not above their own, which is how they fall through.

static struct expr *label_number(struct checker *c, struct location at, int number) {
    return build_integer(c, at, SCALAR_TYPE(I32), number);
}

// Without a default label, it is past the last one.
static int default_label(struct checker *c, const struct statement *first) {
    int count = 0, found = -1;
    for (const struct statement *label = first; label; label = label->next) {
        if (label->kind != STATEMENT_CASE)
            continue;
        if (!label->value && found >= 0)
            REFUSE(c, label->at, "this switch has a default already");
        found = label->value ? found : count;
        if (++count > MAX_CASES)
            refuse_with(c, PP_ELIMIT, label->at, "a switch has at most %d labels", MAX_CASES);
    }
    return found >= 0 ? found : count;
}

static void select_label(struct checker *c, const struct statement *first, const struct variable *selector,
                         const struct variable *start) {
    int number = 0;
    scope_open(&c->scope); // for finding a repeated value, under a name that no program can write
    for (const struct statement *label = first; label;
         number += label->kind == STATEMENT_CASE, label = label->next) {
        if (label->kind != STATEMENT_CASE || !label->value)
            continue;
        struct location at = label->at;
        struct expr *value = build_integer(c, at, selector->type, check_count(c, label->value, "a case"));
        const int64_t *key = build_convert(c, value, SCALAR_TYPE(I64))->bytes;
        bind_name(c, arena_printf(c->arena, "case %" G_GINT64_FORMAT, *key), at,
                  (struct entity){SPACE_VALUE});
        struct expr *choice =
            apply_choice(c, at, apply_binary(c, at, "==", build_reference(c, at, selector), value),
                         label_number(c, at, number), build_reference(c, at, start));
        struct expr *assignment =
            BUILD(c, EXPR_ASSIGN, at, start->type, OPERANDS(build_reference(c, at, start), choice));
        build_stmt(c, (struct stmt){STMT_EXPR, at, .expr = assignment});
    }
    scope_close(&c->scope);
}

// Checks the statements that follow a label, and returns the next label.
static const struct statement *check_section(struct checker *c, const struct statement *label, int number,
                                             const struct variable *start) {
    const struct statement *next = label->next;
    if (!next || next->kind == STATEMENT_CASE)
        return next;
    struct location at = label->at;
    struct expr *reached =
        apply_binary(c, at, "<=", build_reference(c, at, start), label_number(c, at, number));
    struct stmt *section = build_stmt(c, (struct stmt){STMT_IF, at, .expr = reached});
    c->body.tail = &section->body;
    scope_open(&c->scope);
    for (; next && next->kind != STATEMENT_CASE; next = next->next)
        check_statement(c, next);
    scope_close(&c->scope);
    c->body.tail = &section->next;
    return next;
}

static void check_switch(struct checker *c, const struct statement *statement) {
    const struct statement *first = statement->body->body;
    if (statement->body->kind != STATEMENT_BLOCK || (first && first->kind != STATEMENT_CASE))
        REFUSE(c, statement->body->at, "a switch has braces, with a label first between them");
    struct expr *value = check_value(c, statement->value);
    if (!(value->type->class_ & ON_BITS))
        REFUSE(c, value->at, "a switch takes an integer, not %s", type_title(c, value->type));
    struct local *selector = build_temporary(c, build_convert(c, value, promoted(value->type)));
    struct local *start = build_temporary(c, label_number(c, statement->at, default_label(c, first)));
    select_label(c, first, &selector->variable, &start->variable);

    struct body *body = &c->body;
    const struct stmt *breaks = body->breaks;
    struct stmt *block = build_stmt(c, (struct stmt){STMT_BLOCK, statement->at});
    body->breaks = block;
    body->tail = &block->body;
    body->branches++;
    for (int number = 0; first; number++)
        first = check_section(c, first, number, &start->variable);
    body->branches--;
    body->tail = &block->next;
    body->breaks = breaks;
}

static void check_jump(struct checker *c, const struct statement *statement) {
    struct body *body = &c->body;
    bool breaks = statement->kind == STATEMENT_BREAK;
    const struct stmt *target = breaks ? body->breaks : body->continues;
    if (!target)
        REFUSE(c, statement->at,
               body->parallel ? "break cannot leave a parallel for" : "there is no loop here to leave");
    if (target == body->parallel)
        body->too_late = arena_printf(c->arena, "there is a continue on line %d", statement->at.line);
    build_stmt(c, (struct stmt){breaks ? STMT_BREAK : STMT_CONTINUE, statement->at, .target = target});
}

static void check_return(struct checker *c, const struct statement *statement) {
    const struct function *function = c->body.function;
    if (c->body.parallel)
        REFUSE(c, statement->at, "return cannot leave a parallel for; continue ends one of its turns");
    if (statement->value && !function->returns)
        REFUSE(c, statement->at, "'%s' returns no value", function->name);
    if (!statement->value && function->returns)
        REFUSE(c, statement->at, "'%s' must return %s", function->name, type_title(c, function->returns));
    struct expr *value = statement->value ? check_initializer(c, statement->value, function->returns) : NULL;
    build_stmt(c, (struct stmt){STMT_RETURN, statement->at, .expr = value});
    c->body.too_late = arena_printf(c->arena, "there is a return on line %d", statement->at.line);
}

static void check_statement(struct checker *c, const struct statement *statement) {
    checker_descend(c, statement->at);
    checker_charge(c, sizeof *statement);
    c->body.effects = false;
    switch (statement->kind) {
    case STATEMENT_EXPRESSION: check_effect(c, statement->value); break;
    case STATEMENT_DECLARATION:
        for (const struct declaration *local = statement->declarations; local; local = local->next)
            check_local(c, local);
        break;
    case STATEMENT_BLOCK:
        scope_open(&c->scope);
        check_statements(c, statement->body);
        scope_close(&c->scope);
        break;
    case STATEMENT_IF: check_if(c, statement); break;
    case STATEMENT_STATIC_IF: check_static_if(c, statement); break;
    case STATEMENT_FOR:
    case STATEMENT_DO: check_loop(c, statement); break;
    case STATEMENT_PARALLEL: check_parallel(c, statement); break;
    case STATEMENT_SWITCH: check_switch(c, statement); break;
    case STATEMENT_CASE: REFUSE(c, statement->at, "a label stands directly between the braces of a switch");
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE: check_jump(c, statement); break;
    case STATEMENT_RETURN: check_return(c, statement); break;
    }
    checker_ascend(c);
}
