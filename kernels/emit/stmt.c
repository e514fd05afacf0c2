// Statements, as one thread runs them.
#include "kernels/emit/emitter.h"

// A loop may be written more than once, and its labels are new each time.
const char *label(struct emitter *e, const char *kind, const struct stmt *stmt) {
    return text(e, "%s%d", kind, GPOINTER_TO_INT(g_hash_table_lookup(e->labels, stmt)));
}

void new_labels(struct emitter *e, const struct stmt *stmt) {
    g_hash_table_insert(e->labels, (void *)stmt, GINT_TO_POINTER(++e->last_id));
}

bool is_short(struct emitter *e, const struct stmt *loop) {
    for (const struct short_loop *known = e->routine->function->summary->short_loops; known;
         known = known->next)
        if (known->loop == loop)
            return true;
    return false;
}

static void emit_test(struct emitter *e, const struct stmt *loop) {
    line(e, "{");
    if (loop->expr)
        line(e, "if (!%s) goto %s;", emit_expr(e, loop->expr), label(e, "break", loop));
    if (!is_short(e, loop))
        line(e, "if (stopping(c, 1)) goto %s;", e->routine->escape);
    line(e, "}");
}

// A team makes the same loop of other parts.
void emit_loop(struct emitter *e, const struct stmt *loop,
               void (*test)(struct emitter *, const struct stmt *),
               void (*stmts)(struct emitter *, const struct stmt *)) {
    new_labels(e, loop);
    line(e, "for (;;) {");
    if (!loop->tests_last)
        test(e, loop);
    stmts(e, loop->body);
    line(e, "%s:;", label(e, "continue", loop));
    stmts(e, loop->other);
    if (loop->tests_last)
        test(e, loop);
    line(e, "}");
    line(e, "%s:;", label(e, "break", loop));
}

static bool is_free(struct emitter *e, const struct expr *expr);

static bool returns_free(struct emitter *e, const struct function *function) {
    for (int id = 0; id < function->parameter_count; id++)
        if (function->variables[id]->rank)
            return false;
    const struct stmt *first = function->body;
    return function->summary->size <= 32 && first && first->kind == STMT_RETURN && first->expr &&
           is_free(e, first->expr);
}

// Whether it is cheap and harmless to evaluate where the program would not.
static bool is_free(struct emitter *e, const struct expr *expr) {
    if (expr->kind == EXPR_ELEMENT) {
        for (int d = 0; d < expr->count; d++)
            if (!home_of(e, expr->variable)->element && !is_hoisted(e, expr->operands[d]))
                return false;
        return true;
    }
    if (expr->kind == EXPR_VARIABLE)
        return !expr->variable->reducer;
    if (expr->kind == EXPR_OPERATE ? operators[expr->op].cost > 2
        : expr->kind == EXPR_CALL
            ? !returns_free(e, expr->function)
            : expr->kind != EXPR_CONSTANT && expr->kind != EXPR_LENGTH && expr->kind != EXPR_CONVERT &&
                  expr->kind != EXPR_PART && expr->kind != EXPR_CHOOSE)
        return false;
    for (int k = 0; k < expr->count; k++)
        if (!is_free(e, expr->operands[k]))
            return false;
    return true;
}

// As in `i == 0 || x[i] != x[i - 1]`, which a CPU would mispredict.
const char *emit_logic(struct emitter *e, const struct expr *choice) {
    if (choice->type != SCALAR_TYPE(BOOL) || !is_free(e, choice->operands[1]) ||
        !is_free(e, choice->operands[2]))
        return NULL;
    const char *values[3];
    for (int k = 0; k < 3; k++)
        values[k] = emit_expr(e, choice->operands[k]);
    return hold(e, choice->type,
                text(e, "(%s & %s) | (!%s & %s)", values[0], values[1], values[0], values[2]));
}

// As in `if (keep) y[at] = v`. On the CPU such a branch is mispredicted half the time, and costs ten times
// the store.
static bool only_scatters(struct emitter *e, const struct stmt *branch) {
    int count = 0;
    for (const struct stmt *stmt = branch->body; stmt; stmt = stmt->next, count++) {
        if (stmt->kind != STMT_EXPR || stmt->expr->kind != EXPR_ASSIGN || stmt->expr->gives_old)
            return false;
        const struct expr *place = stmt->expr->operands[0];
        if (place->kind != EXPR_ELEMENT || place->count != 1 || place->type->size > 32 || is_free(e, place) ||
            !is_free(e, place->operands[0]) || !is_free(e, stmt->expr->operands[1]))
            return false;
    }
    return e->target == TARGET_CPU && !branch->other && count <= 4;
}

static void emit_branch(struct emitter *e, const struct stmt *branch) {
    const char *condition = emit_expr(e, branch->expr);
    if (only_scatters(e, branch)) {
        e->routine->guard = condition;
        for (const struct stmt *store = branch->body; store; store = store->next)
            if (!emit_staged(e, store))
                emit_stmt(e, store);
        e->routine->guard = NULL;
        return;
    }
    line(e, "if (%s) {", condition);
    emit_stmts(e, branch->body);
    if (branch->other) {
        line(e, "} else {");
        emit_stmts(e, branch->other);
    }
    line(e, "}");
}

static void emit_declaration(struct emitter *e, const struct stmt *stmt) {
    const struct variable *variable = stmt->variable;
    const char *place = home_of(e, variable)->place;
    if (variable->reducer)
        line(e, "%s_init(c, &%s);", accumulation_of(e, variable)->name, place);
    else if (stmt->expr)
        emit_copy(e, variable->type, place, emit_expr(e, stmt->expr));
    else
        line(e, "CLEAR(%s);", place);
}

void emit_stmt(struct emitter *e, const struct stmt *stmt) {
    struct routine *routine = e->routine;
    line(e, "{");
    switch (stmt->kind) {
    case STMT_DECLARE: emit_declaration(e, stmt); break;
    case STMT_IF: emit_branch(e, stmt); break;
    case STMT_LOOP:
        emit_counted_part(e, stmt);
        emit_loop(e, stmt, emit_test, emit_stmts);
        break;
    case STMT_BLOCK:
        new_labels(e, stmt);
        emit_stmts(e, stmt->body);
        line(e, "%s:;", label(e, "break", stmt));
        break;
    case STMT_BREAK: line(e, "goto %s;", label(e, "break", stmt->target)); break;
    case STMT_CONTINUE:
        line(e, "goto %s;",
             stmt->target->kind == STMT_PARALLEL ? "done" : label(e, "continue", stmt->target));
        break;
    case STMT_RETURN:
        if (stmt->expr)
            emit_copy(e, stmt->expr->type, routine->returned, emit_expr(e, stmt->expr));
        line(e, "goto %s;", routine->leave);
        break;
    case STMT_SCAN: emit_scan(e, stmt); break;
    default: emit_expr(e, stmt->expr); break;
    }
    line(e, "}");
}

void emit_stmts(struct emitter *e, const struct stmt *first) {
    for (const struct stmt *stmt = first; stmt && !too_large(e); stmt = stmt->next) {
        emit_stmt(e, stmt);
        end_rehearsal_after(e, stmt);
    }
}

void end_rehearsal_after(struct emitter *e, const struct stmt *stmt) {
    if (stmt->kind != STMT_SCAN)
        return;
    for (const struct stmt *later = stmt->next; later; later = later->next)
        if (later->kind == STMT_SCAN)
            return;
    line(e, "if (!final) goto done;");
}
