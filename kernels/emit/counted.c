// Innermost loops that count up by one, such as the one over a sparse row. They run in strips whose linear
// checks are made beforehand, and which look at the stop flag only afterwards, so that the compilers can
// unroll and vectorize them. The ordinary loop follows, and takes over wherever a strip's checks do not hold.
#include "kernels/emit/emitter.h"

enum { STRIP = 256, MOST_NODES = 400 };

struct survey {
    struct emitter *emitter;
    bool *changed; // by variable id
    int nodes;
    bool innermost;
};

static bool survey_stmt(const struct stmt *stmt, void *data) {
    struct survey *survey = data;
    if (stmt->kind == STMT_DECLARE)
        survey->changed[stmt->variable->id] = true;
    survey->innermost &= stmt->kind != STMT_LOOP || is_short(survey->emitter, stmt);
    return survey->innermost;
}

static bool survey_expr(const struct expr *expr, void *data) {
    struct survey *survey = data;
    bool writes = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_ATOMIC || expr->kind == EXPR_JOIN ||
                  (expr->kind == EXPR_VIEW && !expr->variable);
    const struct variable *variable = writes ? place_root(expr->operands[0])->variable : NULL;
    if (variable && variable->role != ROLE_TABLE)
        survey->changed[variable->id] = true;
    return ++survey->nodes <= MOST_NODES;
}

// Whether it has the same value at every turn, and no effect but perhaps a fault.
static bool is_steady(struct emitter *e, const struct expr *expr, const bool *changed) {
    const struct variable *variable = expr->variable;
    bool steady = expr->kind == EXPR_VARIABLE ? variable->role == ROLE_TABLE || !changed[variable->id]
                  : expr->kind == EXPR_ELEMENT
                      ? variable->constant && e->routine->function->kind != FUNCTION_PLAIN
                      : expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LENGTH ||
                            expr->kind == EXPR_OPERATE || expr->kind == EXPR_CONVERT ||
                            expr->kind == EXPR_PART;
    for (int k = 0; steady && k < expr->count; k++)
        steady = is_steady(e, expr->operands[k], changed);
    return steady;
}

// On a GPU a branch after each check would keep the next turn's loads from starting. So in a strip a bad load
// only leaves a note, and reads zero.
static void emit_turns(struct emitter *e, const struct stmt *loop, const struct variable *counter) {
    struct routine *routine = e->routine;
    routine->notes_faults = e->target == TARGET_CUDA;
    line(e, "%sfor (int turn = 0; turn < turns; turn++) {",
         routine->notes_faults ? "_Pragma(\"unroll 4\") " : "");
    line(e, "i64 turn_counter = first + turn;");
    line(e, "%s = turn_counter;", home_of(e, counter)->place);
    emit_stmts(e, loop->body);
    line(e, "%s:;", label(e, "continue", loop));
    line(e, "}");
    routine->notes_faults = false;
}

static void emit_strips(struct emitter *e, const struct stmt *loop, const struct variable *counter,
                        const bool *changed) {
    struct routine *routine = e->routine;
    struct hoist *outer = routine->hoist;
    const char *place = home_of(e, counter)->place, *escape = routine->escape;
    line(e, "{");
    line(e, "i64 end = %s, first = %s;", emit_expr(e, loop->expr->operands[1]), place);
    line(e, "OPAQUE(end); OPAQUE(first);");
    line(e, "for (int turns; first < end; first += turns) {");
    line(e, "turns = (int)min_u64(sub_i64(end, first), %d);", STRIP);
    line(e, "i64 last = first + (turns - 1);");
    line(e, "int inside = last + 1 == (%s)(last + 1) && (first >= 0 || %d);", scalar_name(counter->type),
         loop->expr->operands[0]->type->class_ == CLASS_SIGNED);

    GString *checks = routine->text;
    g_autoptr(GString) turns = routine->text = g_string_new(NULL);
    routine->hoist = &(struct hoist){counter, changed, checks, "turn_counter", .in_place = true};
    emit_turns(e, loop, counter);
    routine->hoist = outer;
    routine->text = checks;

    line(e, "if (!inside) break;");
    g_string_append(checks, turns->str);
    line(e, "%s = last + 1;", place);
    line(e, "if (NOTED_FAULT(c) || stopping(c, turns)) goto %s;", escape);
    line(e, "}");
    line(e, "}");
}

static bool find_exit(const struct stmt *stmt, void *exits) {
    *(bool *)exits |= stmt->kind == STMT_BREAK || stmt->kind == STMT_RETURN;
    return true;
}

void emit_counted_part(struct emitter *e, const struct stmt *loop) {
    int64_t step;
    const struct variable *counter = loop_counter(loop, &step);
    if (!counter || step != 1 || e->routine->plain || is_short(e, loop))
        return;
    bool *changed = g_new0(bool, e->routine->function->variable_count), exits = false;
    struct survey survey = {e, changed, .innermost = true};
    walk_stmts(loop->body, &(struct visitor){survey_stmt, survey_expr, &survey});
    walk_stmts(loop->body, &(struct visitor){.stmt = find_exit, .data = &exits});
    changed[counter->id] = true;
    if (survey.innermost && !exits && survey.nodes <= MOST_NODES &&
        is_steady(e, loop->expr->operands[1], changed)) {
        new_labels(e, loop);
        emit_strips(e, loop, counter, changed);
    }
    g_free(changed);
}
