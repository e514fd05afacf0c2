// Lowers launches, calls of graphs, and the expressions that have to run as steps.
#include "kernels/graph/build.h"
#include "kernels/graph/lower.h"
#include "kernels/graph/split.h"
#include "kernels/ir/summary.h"

// A launch's arguments, and the places that get their values once it has been issued.
struct passing {
    struct lowering *lowering;
    struct actual actuals[MAX_PARAMETERS];
    struct {
        const struct expr *place;
        const struct variable *from; // a scalar, or an array that stood in for a fixed-size one
    } returns[MAX_PARAMETERS];
    int return_count;
};

static void too_many_parameters(struct lowering *lowering) {
    error_set(lowering->error, PP_ELIMIT, "%s:%d:%d: this step needs more than %d arguments",
              lowering->at.file, lowering->at.line, lowering->at.column, MAX_PARAMETERS);
}

static void return_to(struct passing *passing, const struct expr *place, const struct variable *from) {
    passing->returns[passing->return_count].place = place;
    passing->returns[passing->return_count++].from = from;
}

static void hand_back(const struct passing *passing) {
    struct lowering *lowering = passing->lowering;
    for (int k = 0; k < passing->return_count; k++) {
        const struct expr *place = passing->returns[k].place;
        const struct variable *from = passing->returns[k].from, *value = from;
        if (is_array(from) && place) {
            value = hidden_variable(lowering, place->type, 0);
            append(lowering, (struct instruction){DO_LOAD, .variable = value,
                                                  .expr = expr_view(lowering->arena, from)});
        }
        if (place)
            write_place(lowering, place, expr_variable(lowering->arena, value));
        if (is_array(from))
            append(lowering, (struct instruction){DO_DROP, .variable = from});
    }
}

static struct actual pass_value(struct lowering *lowering, const struct expr *value) {
    return (struct actual){.value = formula_of(lowering, value, NULL)};
}

// A step takes only arrays in memory, so a fixed-size array is copied to one.
static const struct expr *materialize(struct passing *passing, const struct expr *view, bool written) {
    struct lowering *lowering = passing->lowering;
    struct arena *arena = lowering->arena;
    const struct expr *place = view->operands[0];
    const struct variable *array = hidden_variable(lowering, view->type, view->number);
    const struct expr **shape = ARENA_ARRAY(arena, const struct expr *, array->rank);
    const struct type *type = place->type;
    for (int d = 0; d < array->rank; d++, type = type->element)
        shape[d] = expr_integer(arena, type->count);
    append(lowering, (struct instruction){DO_ALLOCATE, .variable = array, .shape = shape});
    write_place(lowering, expr_view(arena, array), read_place(lowering, place));
    return_to(passing, written ? place : NULL, array);

    struct expr *slice = expr_view(arena, array);
    slice->lo = view->lo;
    slice->hi = view->hi;
    return slice;
}

static struct actual pass_view(struct passing *passing, const struct expr *operand, bool written) {
    const struct expr *view = simplify_place(passing->lowering, operand);
    return (struct actual){view->variable ? view : materialize(passing, view, written)};
}

static struct actual pass_result(struct passing *passing, const struct expr *operand) {
    struct lowering *lowering = passing->lowering;
    if (operand->kind == EXPR_VARIABLE && !lowering->pinning)
        return (struct actual){.result = operand->variable};
    // Another result may be one of this place's indices.
    bool pinning = lowering->pinning;
    lowering->pinning = true;
    const struct variable *result = hidden_variable(lowering, operand->type, 0);
    return_to(passing, simplify_place(lowering, operand), result);
    lowering->pinning = pinning;
    return (struct actual){.result = result};
}

static const struct actual *keep_actuals(struct lowering *lowering, const struct function *function,
                                         const struct actual *actuals) {
    return arena_copy(lowering->arena, actuals,
                      (function->parameter_count - function->axes) * sizeof *actuals);
}

static const struct expr *view_length(struct arena *arena, const struct expr *view, int dimension) {
    const struct expr *length = expr_length(arena, view->variable, view->count + dimension);
    if (dimension > 0)
        return length;
    length = view->hi ? view->hi : length;
    return view->lo ? expr_binary(arena, OP_SUB, length, view->lo) : length;
}

static void default_range(struct lowering *lowering, struct instruction *launch) {
    const struct actual *first = launch->actuals;
    while (!first->view)
        first++;
    launch->lo = ARENA_ARRAY(lowering->arena, const struct expr *, MAX_AXES);
    launch->hi = ARENA_ARRAY(lowering->arena, const struct expr *, MAX_AXES);
    for (int axis = 0; axis < launch->function->axes; axis++) {
        launch->lo[axis] = expr_integer(lowering->arena, 0);
        launch->hi[axis] = view_length(lowering->arena, first->view, axis);
    }
}

static void append_launch(struct lowering *lowering, struct instruction launch) {
    const struct function *kernel = launch.function;
    struct arena *arena = lowering->arena;
    if (!scans_chain(kernel)) {
        append(lowering, launch);
        return;
    }
    if (kernel->parameter_count + 1 + kernel->axes > MAX_PARAMETERS) {
        too_many_parameters(lowering);
        return;
    }
    if (!launch.hi)
        default_range(lowering, &launch);
    struct half halves[2];
    split_first_scan(arena, kernel, halves);
    const struct type *type = halves[0].kernel->variables[kernel->axes + halves[0].kept]->type;
    const struct variable *carrier = hidden_variable(lowering, type, kernel->axes);
    const struct expr **shape = ARENA_ARRAY(arena, const struct expr *, kernel->axes);
    for (int axis = 0; axis < kernel->axes; axis++)
        shape[axis] = expr_binary(arena, OP_MAX, expr_binary(arena, OP_SUB, launch.hi[axis], launch.lo[axis]),
                                  expr_integer(arena, 0));
    append(lowering, (struct instruction){DO_ALLOCATE, .variable = carrier, .shape = shape});
    for (const struct half *half = halves; half < halves + 2; half++) {
        struct actual actuals[MAX_PARAMETERS];
        for (int k = 0; k < half->kept; k++)
            actuals[k] = launch.actuals[half->sources[k]];
        actuals[half->kept] = (struct actual){expr_view(arena, carrier)};
        for (int axis = 0; axis < kernel->axes; axis++)
            actuals[half->kept + 1 + axis] = pass_value(lowering, launch.lo[axis]);
        struct instruction part = launch;
        part.function = half->kernel;
        part.actuals = keep_actuals(lowering, half->kernel, actuals);
        append_launch(lowering, part);
    }
    append(lowering, (struct instruction){DO_DROP, .variable = carrier});
}

static void append_call(struct lowering *lowering, struct instruction call) {
    call.code = DO_CALL;
    if (plan_get(lowering->program, call.function, false, &call.plan, lowering->error) < 0)
        return;
    for (int k = 0; k < call.function->parameter_count; k++)
        if (call.plan->resizes[k] && call.actuals[k].view->variable->id < lowering->function->parameter_count)
            lowering->resizes[call.actuals[k].view->variable->id] = true;
    append(lowering, call);
}

static void lower_ungated(struct lowering *lowering, const struct stmt *stmt) {
    const struct expr *call = stmt->expr;
    const struct function *function = call->function;
    struct instruction launch = {DO_LAUNCH, .function = function};
    lowering->pinning = scans_chain(function); // its first half has a result before the second takes values
    check_order(lowering, call);
    if (stmt->hi[0]) {
        launch.lo = ARENA_ARRAY(lowering->arena, const struct expr *, MAX_AXES);
        launch.hi = ARENA_ARRAY(lowering->arena, const struct expr *, MAX_AXES);
        for (int axis = 0; axis < function->axes; axis++) {
            check_order(lowering, stmt->lo[axis]);
            check_order(lowering, stmt->hi[axis]);
        }
        for (int axis = 0; axis < function->axes; axis++) {
            launch.lo[axis] =
                stmt->lo[axis] ? simplify(lowering, stmt->lo[axis]) : expr_integer(lowering->arena, 0);
            launch.hi[axis] = simplify(lowering, stmt->hi[axis]);
        }
    }
    g_autofree struct passing *passing = g_new(struct passing, 1);
    passing->return_count = 0;
    passing->lowering = lowering;
    for (int k = 0; k < call->count; k++) {
        const struct variable *parameter = function->variables[function->axes + k];
        if (is_array(parameter))
            passing->actuals[k] = pass_view(passing, call->operands[k], !parameter->constant);
        else if (is_result(parameter))
            passing->actuals[k] = pass_result(passing, call->operands[k]);
        else
            passing->actuals[k] = pass_value(lowering, simplify(lowering, call->operands[k]));
    }
    launch.actuals = keep_actuals(lowering, function, passing->actuals);
    (function->kind == FUNCTION_GRAPH ? append_call : append_launch)(lowering, launch);
    hand_back(passing);
}

void lower_launch(struct lowering *lowering, const struct stmt *stmt) {
    struct variables after = {stmt->after};
    while (after.list && after.list[after.count])
        after.count++;
    bool gated = after.count > 0 || stmt->variable;
    if (gated)
        append(lowering, (struct instruction){DO_GATE, .variable = stmt->variable, .value.inputs = after});
    lower_ungated(lowering, stmt);
    if (gated)
        append(lowering, (struct instruction){DO_SIGNAL, .variable = stmt->variable});
}

// A FUNCTION_SINGLE in the making. Each operand of its expression becomes a parameter.
struct single {
    struct passing passing;
    struct function *function;
};

static struct variable *add_parameter(struct single *single, const char *name, const struct type *type,
                                      int rank, struct actual actual) {
    struct lowering *lowering = single->passing.lowering;
    if (single->function->variable_count == MAX_PARAMETERS) {
        too_many_parameters(lowering);
        single->function->variable_count--;
    }
    single->passing.actuals[single->function->variable_count] = actual;
    return function_add(lowering->arena, single->function,
                        (struct variable){name, lowering->at, rank ? ROLE_ARRAY : ROLE_VALUE, type, rank,
                                          .out = actual.result != NULL});
}

static struct expr *take_value(struct single *single, const struct expr *operand) {
    struct lowering *lowering = single->passing.lowering;
    struct actual actual = pass_value(lowering, simplify(lowering, operand));
    return expr_variable(lowering->arena, add_parameter(single, "value", operand->type, 0, actual));
}

// The array is never const, as a function sees its arrays by reference even where they overlap.
static struct expr *take_view(struct single *single, const struct expr *view, bool written) {
    struct actual actual = pass_view(&single->passing, view, written);
    return expr_view(single->passing.lowering->arena,
                     add_parameter(single, actual.view->variable->name, view->type, view->number, actual));
}

// The place that an atomic acts on.
static struct expr *take_place(struct single *single, const struct expr *place) {
    struct arena *arena = single->passing.lowering->arena;
    struct expr *copy = expr_copy(arena, place);
    if (place->kind == EXPR_ELEMENT)
        copy->variable = take_view(single, expr_view(arena, place->variable), true)->variable;
    for (int k = 0; k < place->count; k++)
        copy->operands[k] =
            (k == 0 && place->kind != EXPR_ELEMENT ? take_place : take_value)(single, place->operands[k]);
    return copy;
}

struct expr *lower_single(struct lowering *lowering, const struct expr *expr) {
    struct arena *arena = lowering->arena;
    g_autofree struct single *single = g_new0(struct single, 1);
    single->passing.lowering = lowering;
    struct function *function = single->function =
        function_new(arena, FUNCTION_SINGLE, lowering->function->name, expr->at, MAX_PARAMETERS);
    struct expr *body = expr_copy(arena, expr);
    for (int k = 0; k < expr->count; k++) {
        const struct expr *operand = expr->operands[k];
        if (expr->kind == EXPR_ATOMIC)
            body->operands[k] = (k == 0 ? take_place : take_value)(single, operand);
        else if (operand->kind == EXPR_VIEW)
            body->operands[k] = take_view(single, operand, !expr->function->variables[k]->constant);
        else
            body->operands[k] = take_value(single, operand);
    }
    const struct variable *result = expr->type ? hidden_variable(lowering, expr->type, 0) : NULL;
    if (result) {
        assign(lowering, result, NULL);
        struct actual actual = pass_value(lowering, expr_variable(arena, result));
        actual.result = result;
        body = expr_assign(
            arena, expr_variable(arena, add_parameter(single, "result", expr->type, 0, actual)), body);
    }
    function->parameter_count = function->variable_count;
    function->body = ARENA_NEW(arena, struct stmt, STMT_EXPR, expr->at, .expr = body);
    summarize(function, arena);
    append(lowering,
           (struct instruction){DO_LAUNCH, .function = function,
                                .actuals = keep_actuals(lowering, function, single->passing.actuals)});
    hand_back(&single->passing);
    return result ? expr_variable(arena, result) : NULL;
}
