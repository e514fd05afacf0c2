// Teams. Every thread of a team goes through its kernel's control flow, so that all reach each parallel for,
// but the leader alone runs the statements and has the variables. It shares conditions, and what a parallel
// for reads. On the CPU a team is one thread, and the same code folds to the plain statements.
#include "kernels/emit/emitter.h"

enum { MAX_SCOPE_SIZE = 16384 };

struct parallel {
    const struct stmt *stmt;
    const struct routine *team;
    struct emitter *emitter;
    struct loop *loop;
    bool *declared, *captured, *joined; // by variable id
    bool shares;                        // it reads a variable of the leader's
};

static const struct type *held_type(struct emitter *e, const struct variable *variable) {
    return variable->reducer ? accumulation_of(e, variable)->state : variable->type;
}

// The team's indices are known to every thread. What the leader alone knows is in the scope's member `led`.
static const char *member_of(struct emitter *e, const struct variable *variable) {
    return text(e, variable->role == ROLE_INDEX ? "team[%d]" : "led.v%d", variable->id);
}

static void note_result(struct parallel *parallel, const struct variable *result) {
    if (result->rank || parallel->joined[result->id])
        return;
    parallel->joined[result->id] = true;
    tuple_add(parallel->emitter, result->role == ROLE_SCAN ? &parallel->loop->scans : &parallel->loop->sums,
              result, -1);
}

static bool survey_stmt(const struct stmt *stmt, void *data) {
    struct parallel *parallel = data;
    if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_SCAN)
        parallel->declared[stmt->variable->id] = true;
    if (stmt->kind == STMT_SCAN)
        note_result(parallel, stmt->result);
    parallel->loop->bounded &= stmt->kind != STMT_LOOP;
    return true;
}

static bool survey_expr(const struct expr *expr, void *data) {
    struct parallel *parallel = data;
    const struct variable *variable = expr->variable;
    if (expr->kind == EXPR_JOIN)
        note_result(parallel, expr->operands[0]->variable);
    else if (expr->kind == EXPR_VARIABLE && variable->role != ROLE_TABLE)
        parallel->captured[variable->id] =
            !parallel->declared[variable->id] && !parallel->joined[variable->id];
    parallel->loop->cost += expr->kind == EXPR_OPERATE ? operators[expr->op].cost
                            : expr->kind == EXPR_CALL  ? expr->function->summary->cost
                                                       : expr->kind == EXPR_ELEMENT;
    parallel->loop->bounded &= expr->kind != EXPR_CALL || expr->function->summary->bounded;
    return true;
}

static void emit_turn(struct emitter *e, struct loop *loop) {
    const struct parallel *parallel = loop->data;
    struct routine *routine = e->routine;
    const struct function *function = routine->function = parallel->team->function;
    routine->homes =
        arena_copy(&e->arena, parallel->team->homes, function->variable_count * sizeof(struct home));
    if (routine->hoist) {
        routine->hoist->counter = parallel->stmt->variable;
        routine->hoist->declared = parallel->declared;
    }
    for (int id = 0; id < function->variable_count; id++)
        if ((routine->homes[id].captured = parallel->captured[id]))
            routine->homes[id].place = text(e, routine->homes[id].framed ? "(*s->%s)" : "s->%s",
                                            member_of(e, function->variables[id]));
    for (int k = 0; k < loop->sums.count; k++)
        house_results(e, &loop->sums, k);
    for (int k = 0; k < loop->scans.count; k++)
        house_results(e, &loop->scans, k);
    home_of(e, parallel->stmt->variable)->place = "counter";
    house_locals(e, parallel->stmt->body);
    emit_stmts(e, parallel->stmt->body);
}

// Arguments are within every thread's reach. The rest of what a turn reads goes into the loop's scope.
static void capture(struct emitter *e, struct parallel *parallel) {
    const struct function *function = e->routine->function;
    g_autoptr(GString) members = g_string_new(NULL);
    size_t size = 4 * sizeof(int64_t);
    for (int id = 0; id < function->variable_count; id++) {
        const struct home *home = &e->routine->homes[id];
        parallel->captured[id] = parallel->captured[id] && !home->argument;
        if (!parallel->captured[id] || function->variables[id]->role == ROLE_INDEX)
            continue;
        const struct type *type = held_type(e, function->variables[id]);
        g_string_append_printf(members, "%s %sv%d; ", type_name(e, type), home->framed ? "*" : "", id);
        size += home->framed ? sizeof(void *) : round_up(type->size, 8);
    }
    if (size > MAX_SCOPE_SIZE)
        error_set(e->error, PP_ELIMIT,
                  "%s:%d: a parallel for reads more than %d bytes of its team's variables",
                  parallel->stmt->at.file, parallel->stmt->at.line, MAX_SCOPE_SIZE);
    e->layout->exchange_size = MAX(e->layout->exchange_size, size);
    parallel->shares = members->len;
    parallel->loop->scope = text(e, "i64 team[%d]; struct { %s} led; ", function->axes, members->str);
}

// A fault leaves the leader's turn, never the team's path.
static void lead(struct emitter *e, bool with_all) {
    e->routine->escape = new_name(e, "led");
    line(e, with_all ? "{" : "if (LEADS) {");
}

static void stop_leading(struct emitter *e) {
    line(e, "}");
    line(e, "%s:;", e->routine->escape);
}

// Whether every thread can work it out alike.
static bool is_common(struct emitter *e, const struct expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return expr->variable->role == ROLE_INDEX ||
               (expr->variable->role == ROLE_VALUE && home_of(e, expr->variable)->argument);
    bool common = expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LENGTH || expr->kind == EXPR_CONVERT ||
                  expr->kind == EXPR_OPERATE;
    for (int k = 0; common && k < expr->count; k++)
        common = is_common(e, expr->operands[k]);
    return common;
}

static void fill_bounds(struct emitter *e, const struct stmt *stmt) {
    bool common = is_common(e, stmt->lo[0]) && is_common(e, stmt->hi[0]);
    line(e, "struct { i64 first, count; } bounds = {0, 0};");
    lead(e, common);
    const char *lo = emit_expr(e, stmt->lo[0]), *hi = emit_expr(e, stmt->hi[0]);
    line(e, "u64 turns = %s < %s ? sub_i64(%s, %s) : 0;", lo, hi, hi, lo);
    line(e, "OPAQUE(turns);");
    fail_if(e, "turns >> PARALLEL_BITS", stmt->at,
            text(e, "a parallel for has 2^%d turns or more", PARALLEL_BITS));
    line(e, "bounds.first = %s;", lo);
    line(e, "bounds.count = turns;");
    stop_leading(e);
    if (!common)
        line(e, "TEAM_SHARE(bounds);");
}

static void fill_scope(struct emitter *e, const struct parallel *parallel) {
    const struct function *function = e->routine->function;
    fill_bounds(e, parallel->stmt);
    line(e, "%s_scope scope = {bounds.first, bounds.count};", parallel->loop->name);
    for (int axis = 0; axis < function->axes; axis++)
        line(e, "scope.team[%d] = %s;", axis, e->routine->homes[axis].place);
    e->uses_indices = true;
    line(e, "if (LEADS) {");
    for (int id = function->axes; id < function->variable_count; id++)
        if (parallel->captured[id])
            line(e, "scope.%s = %s%s;", member_of(e, function->variables[id]),
                 e->routine->homes[id].framed ? "&" : "", e->routine->homes[id].place);
    line(e, "}");
    line(e, parallel->shares ? "TEAM_SHARE(scope.led);" : "TEAM_SYNC();");
}

static const char *tuple_place(struct emitter *e, const struct loop *loop, const struct tuple *tuple) {
    if (loop->serial)
        return frame_place(e, tuple->name, tuple->size + 1);
    const char *name = new_name(e, "t");
    line(e, "%s %s;", tuple->name, name);
    return name;
}

static void take_results(struct emitter *e, const struct tuple *tuple, const char *total) {
    for (int k = 0; k < tuple->count; k++) {
        const char *place = home_of(e, tuple->members[k].result)->place;
        line(e, "if (LEADS) %s_join(c, &%s, &%s, &%s.m%d);", tuple->members[k].accumulation->name, place,
             place, total, k);
    }
}

static void emit_parallel(struct emitter *e, const struct stmt *stmt) {
    const struct function *function = e->routine->function;
    int count = function->variable_count;
    struct loop loop = {
        .item = "", .emit_body = emit_turn, .cost = 1, .axes = 1, .bounded = true, .nested = true};
    struct parallel parallel = {stmt,
                                e->routine,
                                e,
                                &loop,
                                ARENA_ARRAY(&e->arena, bool, count),
                                ARENA_ARRAY(&e->arena, bool, count),
                                ARENA_ARRAY(&e->arena, bool, count)};
    loop.data = &parallel;
    loop_begin(e, &loop, count);
    parallel.declared[stmt->variable->id] = true;
    walk_stmts(stmt->body, &(struct visitor){survey_stmt, survey_expr, &parallel});
    loop_note_scans(&loop, function, stmt->body);
    capture(e, &parallel);
    e->rehearses |= loop.scans.count > 0;
    loop_emit(e, &loop);

    fill_scope(e, &parallel);
    const char *sum = tuple_place(e, &loop, &loop.sums), *scan = tuple_place(e, &loop, &loop.scans);
    size_t room = stacks_size(loop.sums.size, loop.scans.size, PARALLEL_BITS + 1);
    line(e, "%s_parallel(a, &scope, c, %s, &%s, &%s);", loop.name,
         loop.serial ? text(e, "&%s", frame_place(e, "char", room)) : "0", sum, scan);
    line(e, "TEAM_SYNC();");
    take_results(e, &loop.sums, sum);
    take_results(e, &loop.scans, scan);
}

struct enclosure {
    GHashTable *loops;
    bool collective;
};

static bool find_collective(const struct stmt *stmt, void *data) {
    struct enclosure *enclosure = data;
    if (stmt->kind == STMT_LOOP || stmt->kind == STMT_BLOCK)
        g_hash_table_add(enclosure->loops, (void *)stmt);
    enclosure->collective |= stmt->kind == STMT_PARALLEL || stmt->kind == STMT_RETURN ||
                             (stmt->kind == STMT_DECLARE && stmt->variable->rank) ||
                             (stmt->target && !g_hash_table_contains(enclosure->loops, stmt->target));
    return !enclosure->collective;
}

// Whether the other threads must follow the leader through it.
static bool is_collective(const struct stmt *stmt) {
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    struct enclosure enclosure = {loops};
    walk_stmt(stmt, &(struct visitor){.stmt = find_collective, .data = &enclosure});
    return enclosure.collective;
}

static const char *shared_condition(struct emitter *e, const struct stmt *stmt) {
    const char *condition = hold(e, SCALAR_TYPE(I32), "0");
    lead(e, false);
    line(e, stmt->kind == STMT_LOOP ? "%s = %s && !stopping(c, 1);" : "%s = %s;", condition,
         stmt->expr ? emit_expr(e, stmt->expr) : "1");
    stop_leading(e);
    line(e, "TEAM_SHARE(%s);", condition);
    return condition;
}

static void emit_shared_test(struct emitter *e, const struct stmt *loop) {
    line(e, "{");
    line(e, "if (!%s) goto %s;", shared_condition(e, loop), label(e, "break", loop));
    line(e, "}");
}

static void clear_shared(struct emitter *e, const struct variable *array) {
    const struct home *home = home_of(e, array);
    const char *size = text(e, "%zu", array->type->size);
    for (int d = 0; d < array->rank; d++)
        size = text(e, "%s * %s[%d]", size, home->n, d);
    line(e, "TEAM_CLEAR(%s, %s);", home->at, size);
}

static void emit_collective(struct emitter *e, const struct stmt *stmt) {
    line(e, "{");
    switch (stmt->kind) {
    case STMT_PARALLEL: emit_parallel(e, stmt); break;
    case STMT_DECLARE: clear_shared(e, stmt->variable); break;
    case STMT_LOOP: emit_loop(e, stmt, emit_shared_test, emit_team); break;
    case STMT_BLOCK:
        new_labels(e, stmt);
        emit_team(e, stmt->body);
        line(e, "%s:;", label(e, "break", stmt));
        break;
    case STMT_IF:
        line(e, "if (%s) {", shared_condition(e, stmt));
        emit_team(e, stmt->body);
        line(e, "} else {");
        emit_team(e, stmt->other);
        line(e, "}");
        break;
    default: emit_stmt(e, stmt); break;
    }
    line(e, "}");
}

void emit_team(struct emitter *e, const struct stmt *first) {
    for (const struct stmt *stmt = first; stmt && !too_large(e); stmt = stmt->next) {
        if (is_collective(stmt)) {
            emit_collective(e, stmt);
            continue;
        }
        lead(e, false);
        emit_stmt(e, stmt);
        stop_leading(e);
        end_rehearsal_after(e, stmt);
    }
}
