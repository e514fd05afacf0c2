#include "kernels/ir/summary.h"

enum {
    OWN_SIZE = 64,        // bytes of an element that is worth keeping in registers
    SHORT_COST = 1 << 14, // of a loop that ends soon enough by itself
    GUESSED_TURNS = 32,
};

struct survey {
    const struct function *function;
    struct summary *summary;
    struct arena *arena;
};

// Uses of variables

static bool is_own_element(const struct function *function, const struct expr *element) {
    for (int axis = 0; axis < element->count; axis++) {
        const struct expr *index = element->operands[axis];
        if (index->kind != EXPR_VARIABLE || index->variable != function->variables[axis])
            return false;
    }
    return true;
}

static void survey_expr(struct survey *survey, const struct expr *expr);

static void survey_operands(struct survey *survey, const struct expr *expr, int first) {
    for (int k = first; k < expr->count; k++)
        survey_expr(survey, expr->operands[k]);
}

// A place or a view, to be read or written. `atomic` also stands for a function that has atomics.
static void survey_place(struct survey *survey, const struct expr *place, struct usage use, bool atomic) {
    if (place->kind == EXPR_PART || place->kind == EXPR_PICK ||
        (place->kind == EXPR_VIEW && !place->variable)) {
        survey_place(survey, place->operands[0], use, atomic);
        survey_operands(survey, place, 1);
        return;
    }
    if (place->kind != EXPR_VARIABLE && place->kind != EXPR_ELEMENT && place->kind != EXPR_VIEW) {
        survey_expr(survey, place);
        return;
    }
    survey_operands(survey, place, 0);
    if (place->variable->role == ROLE_TABLE)
        return;
    struct usage *usage = &survey->summary->usage[place->variable->id];
    struct history *history = &survey->summary->history[place->variable->id];
    usage->reads |= use.reads;
    usage->writes |= use.writes;
    usage->own &= place->kind == EXPR_ELEMENT && !atomic && is_own_element(survey->function, place);
    history->assigned |= use.writes;
    history->addressed |= atomic;
    history->loaded |= use.writes && use.reads;
}

static void note_effects(struct summary *summary, const struct function *callee) {
    if (!callee)
        return;
    summary->bounded &= callee->summary->bounded;
    summary->uncounted |= callee->summary->uncounted;
    summary->prints |= callee->summary->prints;
    summary->atomics |= callee->summary->atomics;
}

static void survey_call(struct survey *survey, const struct expr *call) {
    const struct summary *callee = call->function->summary;
    note_effects(survey->summary, call->function);
    for (int k = 0; k < call->count; k++)
        if (call->operands[k]->kind == EXPR_VIEW)
            survey_place(survey, call->operands[k],
                         (struct usage){.reads = true, .writes = callee->usage[k].writes}, callee->atomics);
        else
            survey_expr(survey, call->operands[k]);
}

// Whether a value is made of constants, lengths, indices and its own place's value alone.
static bool counts_only(const struct expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return expr->variable->role == ROLE_INDEX;
    if (expr->kind != EXPR_OPERATE && expr->kind != EXPR_CONVERT)
        return expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LENGTH || expr->kind == EXPR_CURRENT;
    for (int k = 0; k < expr->count; k++)
        if (!counts_only(expr->operands[k]))
            return false;
    return true;
}

static bool find_current(const struct expr *expr, void *found) {
    *(bool *)found |= expr->kind == EXPR_CURRENT;
    return expr->kind != EXPR_ASSIGN;
}

static bool reads_its_place(const struct expr *assign) {
    bool found = assign->gives_old;
    walk_expr(assign->operands[1], &(struct visitor){.expr = find_current, .data = &found});
    return found;
}

static void survey_assign(struct survey *survey, const struct expr *assign) {
    const struct variable *variable = place_root(assign->operands[0])->variable;
    survey_place(survey, assign->operands[0], (struct usage){.writes = true}, false);
    survey_operands(survey, assign, 1);
    survey->summary->usage[variable->id].reads |= reads_its_place(assign);
    survey->summary->history[variable->id].loaded |= !counts_only(assign->operands[1]);
}

static void survey_expr(struct survey *survey, const struct expr *expr) {
    switch (expr->kind) {
    case EXPR_VARIABLE:
    case EXPR_ELEMENT:
    case EXPR_PART:
    case EXPR_PICK: survey_place(survey, expr, (struct usage){.reads = true}, false); return;
    case EXPR_CALL: survey_call(survey, expr); return;
    case EXPR_ASSIGN: survey_assign(survey, expr); return;
    case EXPR_ATOMIC:
        survey->summary->atomics = true;
        survey_place(survey, expr->operands[0], (struct usage){.reads = true, .writes = expr->count > 1},
                     true);
        survey_operands(survey, expr, 1);
        return;
    case EXPR_JOIN:
        survey_operands(survey, expr->operands[0], 0);
        survey_operands(survey, expr, 1);
        return;
    case EXPR_PRINT: survey->summary->prints = true; break;
    case EXPR_FENCE: survey->summary->atomics = true; break;
    default: break;
    }
    survey_operands(survey, expr, 0);
}

static bool survey_root(const struct expr *expr, void *survey) {
    survey_expr(survey, expr);
    return false;
}

static bool survey_declaration(const struct stmt *stmt, void *data) {
    struct survey *survey = data;
    if (stmt->kind != STMT_DECLARE && stmt->kind != STMT_SCAN)
        return true;
    struct history *history = &survey->summary->history[stmt->variable->id];
    history->assigned |= history->definition != NULL;
    history->definition = stmt->kind == STMT_DECLARE ? stmt->expr : NULL;
    history->loaded |= stmt->kind == STMT_SCAN || (stmt->expr && !counts_only(stmt->expr));
    return true;
}

bool expr_is_loaded(const struct summary *summary, const struct expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return expr->variable->role != ROLE_TABLE && summary->history[expr->variable->id].loaded;
    if (expr->kind != EXPR_OPERATE && expr->kind != EXPR_CONVERT)
        return expr->kind != EXPR_CONSTANT && expr->kind != EXPR_LENGTH;
    for (int k = 0; k < expr->count; k++)
        if (expr_is_loaded(summary, expr->operands[k]))
            return true;
    return false;
}

// Elements that are assigned before they are read. Each set has a bit for each parameter.

struct flow {
    uint64_t assigned; // on every path to here
    uint64_t exposed;  // read, or left by a return, while not assigned
};

static uint64_t parameter_bit(const struct expr *place) {
    bool parameter = place->kind == EXPR_ELEMENT && place->variable->role == ROLE_ARRAY &&
                     place->variable->id < MAX_PARAMETERS;
    return parameter ? UINT64_C(1) << place->variable->id : 0;
}

static bool flow_read(const struct expr *expr, void *data) {
    struct flow *flow = data;
    flow->exposed |= parameter_bit(expr) & ~flow->assigned;
    return true;
}

static void flow_stmts(struct flow *flow, const struct stmt *first) {
    const struct visitor reader = {.expr = flow_read, .data = flow};
    for (const struct stmt *stmt = first; stmt; stmt = stmt->next) {
        const struct expr *expr = stmt->expr;
        if (stmt->kind == STMT_EXPR && expr->kind == EXPR_ASSIGN && parameter_bit(expr->operands[0]) &&
            !reads_its_place(expr)) {
            walk_expr(expr->operands[1], &reader);
            flow->assigned |= parameter_bit(expr->operands[0]);
            continue;
        }
        walk_expr(expr, &reader);
        uint64_t before = flow->assigned;
        flow_stmts(flow, stmt->body);
        uint64_t by_body = flow->assigned;
        flow->assigned = before;
        flow_stmts(flow, stmt->other);
        flow->assigned = stmt->kind == STMT_IF ? flow->assigned & by_body : before;
        if (stmt->kind == STMT_RETURN)
            flow->exposed |= ~flow->assigned;
    }
}

// Cost, size and loops

struct weight {
    double cost;
    int size;
    bool bounded;
};

static void weigh_call(struct weight *weight, const struct function *callee) {
    if (!callee)
        return;
    weight->cost += callee->summary->cost;
    weight->bounded &= callee->summary->bounded;
    weight->size += callee->summary->size <= INLINED_SIZE ? callee->summary->size : 1;
}

static double words_of(const struct type *type) {
    return type && type->size > 8 ? (double)type->size / 8 : 1;
}

static bool weigh_expr(const struct expr *expr, void *data) {
    struct weight *weight = data;
    weight->size++;
    switch (expr->kind) {
    case EXPR_OPERATE:
        weight->cost += operators[expr->op].cost * words_of(expr->type);
        weight->size += operators[expr->op].cost / 2;
        break;
    case EXPR_CALL: weigh_call(weight, expr->function); break;
    case EXPR_JOIN: weigh_call(weight, expr->operands[0]->variable->reducer->join); // fall through
    case EXPR_ASSIGN: weight->cost += words_of(expr->operands[1]->type); break;
    case EXPR_ELEMENT: weight->cost += 1; break;
    case EXPR_ATOMIC:
    case EXPR_PRINT:
    case EXPR_FENCE: weight->cost += 20; break;
    default: break;
    }
    return true;
}

// Small enough to be the same number in every type that a counter can have.
static bool small_constant(const struct expr *expr, int64_t *value) {
    return expr && expr->kind == EXPR_CONSTANT && expr->type->class_ & CLASS_INTEGER &&
           type_convert(expr->type, expr->bytes, SCALAR_TYPE(I64), value) && llabs(*value / SHORT_COST) == 0;
}

struct search {
    const struct variable *variable;
    bool changed;
};

static bool find_change(const struct expr *expr, void *data) {
    struct search *search = data;
    if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_ATOMIC)
        search->changed |= place_root(expr->operands[0])->variable == search->variable;
    return true;
}

const struct variable *loop_counter(const struct stmt *loop, int64_t *step) {
    const struct expr *test = loop->expr;
    if (!test || loop->tests_last || test->kind != EXPR_OPERATE || (test->op != OP_LT && test->op != OP_LE) ||
        !(test->operands[0]->type->class_ & CLASS_INTEGER) || !loop->other || loop->other->next ||
        loop->other->kind != STMT_EXPR || loop->other->expr->kind != EXPR_ASSIGN)
        return NULL;
    const struct expr *tested = test->operands[0], *assign = loop->other->expr, *sum = assign->operands[1];
    if (tested->kind == EXPR_CONVERT && tested->type->size == 8)
        tested = tested->operands[0];
    if (tested->kind != EXPR_VARIABLE || !(tested->type->class_ & CLASS_INTEGER) || tested->type->size < 4 ||
        assign->operands[0]->variable != tested->variable || sum->kind != EXPR_OPERATE || sum->op != OP_ADD ||
        sum->operands[0]->kind != EXPR_CURRENT || !small_constant(sum->operands[1], step) || *step <= 0)
        return NULL;
    struct search counter = {tested->variable};
    walk_stmts(loop->body, &(struct visitor){.expr = find_change, .data = &counter});
    return counter.changed ? NULL : counter.variable;
}

// The turns of a counted loop between small constants; else -1.
static int64_t counted_turns(const struct stmt *before, const struct stmt *loop) {
    int64_t from, to, step;
    if (!before || before->kind != STMT_DECLARE || !small_constant(before->expr, &from) ||
        loop_counter(loop, &step) != before->variable || !small_constant(loop->expr->operands[1], &to) ||
        from < 0 || to < 0)
        return -1;
    return MAX(0, (to - from) / step + 1);
}

static struct weight weigh_stmts(struct survey *survey, const struct stmt *first);

static struct weight weigh_stmt(struct survey *survey, const struct stmt *before, const struct stmt *stmt) {
    struct weight body = weigh_stmts(survey, stmt->body), other = weigh_stmts(survey, stmt->other);
    struct weight weight = {body.cost + other.cost, body.size + other.size + 1,
                            body.bounded && other.bounded};
    walk_expr(stmt->expr, &(struct visitor){.expr = weigh_expr, .data = &weight});
    if (stmt->kind == STMT_DECLARE) {
        weight.cost += words_of(stmt->variable->type) - 1;
        weight.bounded &= stmt->variable->rank == 0;
    }
    if (stmt->kind == STMT_SCAN)
        weigh_call(&weight, stmt->result->reducer->join);
    if (stmt->kind != STMT_LOOP && stmt->kind != STMT_PARALLEL)
        return weight;

    int64_t step;
    survey->summary->uncounted |= stmt->kind == STMT_LOOP && !loop_counter(stmt, &step);
    int64_t turns = stmt->kind == STMT_LOOP ? counted_turns(before, stmt) : -1;
    weight.cost = (weight.cost + 1) * (double)(turns < 0 ? GUESSED_TURNS : turns);
    weight.bounded &= turns >= 0 && weight.cost <= SHORT_COST;
    if (weight.bounded)
        survey->summary->short_loops =
            ARENA_NEW(survey->arena, struct short_loop, stmt, survey->summary->short_loops);
    return weight;
}

static struct weight weigh_stmts(struct survey *survey, const struct stmt *first) {
    struct weight total = {.bounded = true};
    for (const struct stmt *stmt = first, *before = NULL; stmt; before = stmt, stmt = stmt->next) {
        struct weight weight = weigh_stmt(survey, before, stmt);
        total = (struct weight){MIN(total.cost + weight.cost, 1e15), total.size + weight.size,
                                total.bounded && weight.bounded};
    }
    return total;
}

static void survey_variable(struct survey *survey, const struct variable *variable) {
    const struct function *function = survey->function;
    struct summary *summary = survey->summary;
    bool parameter = variable->id < function->parameter_count;
    summary->usage[variable->id].own = function->kind == FUNCTION_KERNEL && variable->role == ROLE_ARRAY &&
                                       variable->rank == function->axes && variable->type->size <= OWN_SIZE;
    summary->history[variable->id].loaded =
        variable->reducer || (parameter && function->kind == FUNCTION_PLAIN);
    if (!variable->reducer)
        return;
    note_effects(summary, variable->reducer->init);
    note_effects(summary, variable->reducer->join);
    note_effects(summary, variable->reducer->final);
    summary->scans |= parameter && variable->role == ROLE_SCAN;
    summary->array_results |= variable->rank > 0;
    summary->usage[variable->id].writes = variable->rank > 0;
}

void summarize(struct function *function, struct arena *arena) {
    struct summary *summary =
        ARENA_NEW(arena, struct summary, .usage = ARENA_ARRAY(arena, struct usage, function->variable_count),
                  .history = ARENA_ARRAY(arena, struct history, function->variable_count), .bounded = true);
    struct survey survey = {function, summary, arena};
    for (int id = 0; id < function->variable_count; id++)
        survey_variable(&survey, function->variables[id]);
    walk_stmts(function->body, &(struct visitor){survey_declaration, survey_root, &survey});

    struct flow flow = {0};
    flow_stmts(&flow, function->body);
    for (int id = 0; id < function->variable_count; id++) {
        struct usage *usage = &summary->usage[id];
        usage->overwrites = usage->own && (flow.assigned & ~flow.exposed) >> id & 1;
        if (summary->history[id].assigned)
            summary->history[id].definition = NULL;
    }

    struct weight weight = weigh_stmts(&survey, function->body);
    summary->cost = MAX(weight.cost, 1);
    summary->size = weight.size;
    summary->bounded &= weight.bounded && weight.cost <= 4 * SHORT_COST;
    function->summary = summary;
}
