#include "daemon/graph/control.h"

#include <inttypes.h>

enum {
    INSTRUCTIONS_PER_TURN = 1024,
    MAX_TASKS = 256, // how far a job runs ahead
};

int site_error(struct error *error, struct site site, int code, const char *message) {
    const struct location *at = site.at;
    if (site.unplaced)
        return error_set(error, code, "in %s: %s", site.name, message);
    if (at->column == 0) // a node of a draft
        return error_set(error, code, "%s:%d: in %s: %s", at->file, at->line, site.name, message);
    return error_set(error, code, "%s:%d:%d: in %s: %s", at->file, at->line, at->column, site.name, message);
}

int control_fault(struct job *job, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return site_error(&job->fault, current_site(job), code, message);
}

// A hash of the running instruction and of the calls that led to it.
static uint64_t origin_of(const struct frame *frame) {
    return frame ? (frame->origin + (uintptr_t)frame->next) * UINT64_C(0x9e3779b97f4a7c15) : 0;
}

struct frame *frame_new(const struct plan *plan, struct frame *caller) {
    const struct function *function = plan->function;
    size_t size =
        plan->variable_count * sizeof(struct cell) + function->parameter_count * sizeof(struct array);
    struct site site = {function->name, caller ? &caller->next[-1].at : &function->at, !caller};
    if (caller && caller->plan->standard)
        site = caller->site;
    struct frame *frame = g_malloc(sizeof *frame + size);
    *frame = (struct frame){plan, plan->code,        caller,
                            site, origin_of(caller), (struct array *)(frame->cells + plan->variable_count)};
    memset(frame->cells, 0, size);
    return frame;
}

void frame_free(struct frame *frame) {
    for (int k = 0; k < frame->plan->variable_count; k++)
        cell_clear(&frame->cells[k]);
    for (int k = 0; k < frame->plan->function->parameter_count; k++)
        array_release(&frame->homes[k]);
    g_free(frame);
}

static void cell_set(struct cell *cell, struct future *future) {
    future_unref(cell->future);
    cell->future = future;
}

static int do_assign(struct job *job, const struct instruction *instruction) {
    struct future *value;
    if (!instruction->value.expr)
        value = future_new(instruction->variable->type->size, NULL);
    else if (compute(job, &instruction->value, &value) < 0)
        return job->fault.code;
    cell_set(cell_of(job, instruction->variable), value);
    return 0;
}

static int do_jump(struct job *job, const struct instruction *instruction) {
    int64_t holds = false; // a bool fills its first byte
    if (instruction->expr && evaluate_integer(job, instruction->expr, &holds) < 0)
        return job->fault.code;
    if (!holds)
        job->frame->next = job->frame->plan->code + instruction->target;
    return 0;
}

// Gives a parameter an array, which the receiver then holds, or a value.
static int pass(struct job *job, const struct variable *parameter, const struct actual *actual,
                struct array *array, struct future **value) {
    if (actual->value.expr)
        return compute(job, &actual->value, value);
    if (!actual->view)
        return 0;
    struct array view;
    if (resolve_view(job, actual->view, &view) < 0)
        return job->fault.code;
    if (parameter->any_rank)
        flatten(&view);
    *array = array_hold(&view);
    return 0;
}

static int find_range(struct job *job, const struct instruction *launch, struct issue *issue) {
    const struct operand *first = issue->operands;
    while (!launch->hi && launch->function->axes > 0 && !first->array.storage)
        first++;
    int64_t volume = 1, *lo = issue->range.lo, *hi = issue->range.hi;
    for (int axis = 0; axis < launch->function->axes; axis++) {
        if (!launch->hi)
            hi[axis] = first->array.shape[axis];
        else if (evaluate_integer(job, launch->lo[axis], &lo[axis]) < 0 ||
                 evaluate_integer(job, launch->hi[axis], &hi[axis]) < 0)
            return job->fault.code;
        hi[axis] = MAX(hi[axis], lo[axis]);
        if (lo[axis] < -MAX_EXTENT || hi[axis] > MAX_EXTENT ||
            __builtin_mul_overflow(volume, MAX(hi[axis] - lo[axis], 1), &volume) || volume > MAX_EXTENT)
            return control_fault(job, PP_ELIMIT, "the range of %s goes past the limit of %" PRId64 " indices",
                                 launch->function->name, MAX_EXTENT);
    }
    return 0;
}

static int prepare_sort(struct job *job, struct action *action) {
    struct operand *keys = &action->operands[0], *last = &action->operands[action->issue.count - 1];
    operand_touch(keys, true, true);
    operand_touch(last, true, true);
    if (last->array.shape[0] != keys->array.shape[0])
        return control_fault(job, PP_EFAULT, "keys and values differ in length");
    if (last != keys && operands_overlap(keys, last))
        return control_fault(job, PP_EFAULT, "keys and values overlap");
    return 0;
}

static int prepare_step(struct job *job, const struct instruction *launch, struct action *action) {
    action->issue.kernel = launch->function;
    action->issue.origin = origin_of(job->frame);
    if (find_range(job, launch, &action->issue) < 0)
        return job->fault.code;
    for (uint64_t exposed; (exposed = issue_survey(&action->issue));) {
        FOR_EACH_BIT (k, exposed) {
            if (detach(job, &action->operands[k].array, false,
                       "a const argument overlaps one that is written") < 0)
                return job->fault.code;
        }
    }
    return 0;
}

static int do_launch(struct job *job, const struct instruction *launch) {
    const struct function *function = launch->function;
    struct variable *const *parameters = function->variables + function->axes;
    int count = function->parameter_count - function->axes, status = 0;
    struct action *action =
        action_new(job, function->kind == FUNCTION_SORT ? ACTION_SORT : ACTION_STEP, count);
    if (!job->frame->plan->standard)
        action->site.name = function->name;
    bool has_results = false;
    for (int k = 0; k < count && status == 0; k++) {
        struct operand *operand = &action->operands[k];
        status = pass(job, parameters[k], &launch->actuals[k], &operand->array, &operand->input);
        has_results |= is_result(parameters[k]);
    }
    if (status == 0)
        status = action->kind == ACTION_SORT ? prepare_sort(job, action) : prepare_step(job, launch, action);
    if (status < 0 || (range_volume(&action->issue.range) == 0 && !has_results)) {
        action_abandon(action);
        return status;
    }
    for (int k = 0; k < count; k++)
        if (launch->actuals[k].result)
            cell_set(cell_of(job, launch->actuals[k].result),
                     operand_promise(&action->operands[k], parameters[k]->type->size));
    action_issue(job, action);
    return 0;
}

static int do_call(struct job *job, const struct instruction *call) {
    struct frame *frame = frame_new(call->plan, job->frame);
    for (int k = 0; k < call->function->parameter_count; k++) {
        const struct variable *parameter = call->function->variables[k];
        struct cell *cell = &frame->cells[k];
        if (pass(job, parameter, &call->actuals[k], &cell->array, &cell->future) < 0) {
            frame_free(frame);
            return job->fault.code;
        }
        if (is_array(parameter))
            frame->homes[k] = array_hold(&cell->array);
        else if (!cell->future)
            cell->future = future_new(parameter->type->size, NULL);
    }
    job->frame = frame;
    return 0;
}

static int do_return(struct job *job) {
    struct frame *frame = job->frame, *caller = frame->caller;
    int count = frame->plan->function->parameter_count;
    if (return_arrays(job) < 0)
        return job->fault.code;
    job->frame = caller;
    if (!caller) {
        for (int k = count; k < frame->plan->variable_count; k++)
            cell_clear(&frame->cells[k]);
        return 0;
    }
    for (int k = 0; k < count; k++) {
        const struct variable *result = caller->next[-1].actuals[k].result;
        if (result)
            cell_set(cell_of(job, result), future_ref(frame->cells[k].future));
    }
    frame_free(frame);
    return 0;
}

static void do_gate(struct job *job, const struct instruction *gate) {
    const struct variables *after = &gate->value.inputs;
    g_autofree struct future **signals = g_new(struct future *, after->count);
    for (int k = 0; k < after->count; k++)
        signals[k] = cell_of(job, after->list[k])->future;
    gate_open(job, signals, after->count, gate->variable);
}

static void do_signal(struct job *job, const struct instruction *instruction) {
    struct future *signal = gate_close(job);
    if (signal)
        cell_set(cell_of(job, instruction->variable), signal);
}

static int execute(struct job *job, const struct instruction *instruction) {
    switch (instruction->code) {
    case DO_ALLOCATE: return do_allocate(job, instruction);
    case DO_DROP: cell_clear(cell_of(job, instruction->variable)); return 0;
    case DO_ASSIGN: return do_assign(job, instruction);
    case DO_EFFECT: return compute(job, &instruction->value, NULL);
    case DO_LOAD: return do_load(job, instruction);
    case DO_STORE: return do_store(job, instruction);
    case DO_LAUNCH: return do_launch(job, instruction);
    case DO_CALL: return do_call(job, instruction);
    case DO_JUMP: return do_jump(job, instruction);
    case DO_RESIZE: return do_resize(job, instruction);
    case DO_SWAP: return do_swap(job, instruction);
    case DO_GATE: do_gate(job, instruction); return 0;
    case DO_SIGNAL: do_signal(job, instruction); return 0;
    case DO_RETURN: return do_return(job);
    }
    g_assert_not_reached();
}

static bool must_wait(const struct job *job, const struct instruction *instruction) {
    for (int k = 0; k < instruction->awaited.count; k++)
        if (!cell_of(job, instruction->awaited.list[k])->future->settled)
            return true;
    return false;
}

enum progress control_run(struct job *job) {
    // Starting again only at the half lets the work go out in batches.
    if (job->tasks.length > MAX_TASKS / 2 && job->throttled)
        return CONTROL_BLOCKED;
    int gathered = job->window_count, done = 0;
    for (; done < INSTRUCTIONS_PER_TURN && job->scheduler->effort < EFFORT_PER_TURN; done++) {
        job->throttled = job->tasks.length >= MAX_TASKS;
        if (job->throttled)
            return CONTROL_BLOCKED;
        if (must_wait(job, job->frame->next)) {
            window_flush(job);
            if (must_wait(job, job->frame->next))
                return CONTROL_BLOCKED;
        }
        if (execute(job, job->frame->next++) < 0 || !job->frame) {
            window_flush(job);
            return CONTROL_ENDED;
        }
    }
    // A long stretch of arithmetic must not keep what came before it from running, or from failing.
    if (done == INSTRUCTIONS_PER_TURN && job->window_count == gathered)
        window_flush(job);
    return CONTROL_YIELDED;
}
