// Gives a request's arguments to its entry's variables.
#include "daemon/graph/argument.h"
#include "daemon/graph/control.h"
#include "kernels/ir/summary.h"

// Numbers with a trailing dimension of the right length serve as vectors.
static void gather_lanes(struct array *array, const struct type *vector) {
    if (vector->kind == TYPE_VECTOR && array->type == vector->element && array->rank > 1 &&
        array->shape[array->rank - 1] == (int64_t)vector->count) {
        array->type = vector;
        array->shape[--array->rank] = 0;
    }
}

// Arguments that share a buffer share a storage, so that their tasks are ordered.
static struct storage *hold_storage(const struct frame *frame, struct buffer *buffer, int bound) {
    for (const struct array *other = frame->homes; other < frame->homes + bound; other++)
        if (other->storage && other->storage->buffer == buffer)
            return array_hold(other).storage;
    return storage_new(buffer_ref(buffer));
}

static bool is_written(const struct function *function, const struct variable *parameter) {
    if (function->kind == FUNCTION_GRAPH || parameter->role == ROLE_REDUCE)
        return !parameter->constant;
    return function->summary->usage[parameter->id].writes;
}

static int bind_array(struct job *job, const struct match *match, int id, struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    const struct argument *argument = match->arguments[id];
    if (!argument || !argument->view.buffer)
        return match_refuse(match, id, error, PP_EINVAL,
                            argument && argument->value ? "takes an array, not a value" : "needs an array");
    const struct view *view = &argument->view;
    struct array array = {NULL, view->offset, view->type, view->rank};
    memcpy(array.shape, view->shape, view->rank * sizeof *view->shape);
    gather_lanes(&array, parameter->type);
    if (match_array(match, id, array.type, array.rank, error) < 0)
        return PP_EINVAL;
    bool writes = is_written(match->function, parameter);
    if (writes && argument->read_only)
        return match_refuse(match, id, error, PP_EACCES, "is written, but its array is read-only");

    array.type = parameter->type;
    if (parameter->any_rank)
        flatten(&array);
    array.storage = hold_storage(job->entry, view->buffer, id);
    job->entry->cells[id].array = array;
    job->entry->homes[id] = array_hold(&array);
    job->holds[job->hold_count++] = (struct hold){parameter->name, buffer_ref(view->buffer), array.offset,
                                                  array.offset + array_size(&array), writes};
    return 0;
}

static int bind_result(struct job *job, const struct match *match, int id, struct error *error) {
    const struct argument *argument = match->arguments[id];
    if (argument && (argument->value || argument->view.buffer))
        return match_refuse(match, id, error, PP_EINVAL, "is a result, and takes no argument");
    job->result_count++;
    return argument ? match_type(match, id, argument->view.type, error) : 0;
}

bool is_made_by_job(const struct variable *parameter) {
    return parameter->out || (is_result(parameter) && !is_array(parameter));
}

static int bind_parameter(struct job *job, const struct match *match, int id, struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    struct cell *cell = &job->entry->cells[id];
    if (!is_array(parameter) && !parameter->reducer) // a kernel's result gets its future at the launch
        cell->future = future_new(parameter->type->size, NULL);
    if (is_made_by_job(parameter))
        return bind_result(job, match, id, error);
    return is_array(parameter) ? bind_array(job, match, id, error)
                               : match_value(match, id, cell->future->bytes, error);
}

int job_bind(struct job *job, const struct job_request *request, struct error *error) {
    struct match match;
    const struct plan *plan;
    int status = match_arguments(request->program, request->entry, request->arguments,
                                 request->argument_count, request->axes, &match, error);
    if (status < 0 ||
        (status = plan_get(request->program, match.function, request->axes > 0, &plan, error)) < 0)
        return status;
    struct frame *frame = job->entry = job->frame = frame_new(plan, NULL);
    job->name = match.function->name;
    job->holds = g_new(struct hold, request->argument_count);
    for (int axis = 0; axis < request->axes; axis++) {
        frame->cells[plan->lo[axis]->id].future = future_new(sizeof(int64_t), &request->range.lo[axis]);
        frame->cells[plan->hi[axis]->id].future = future_new(sizeof(int64_t), &request->range.hi[axis]);
    }
    for (int id = match.function->axes; id < match.function->parameter_count && status == 0; id++)
        status = bind_parameter(job, &match, id, error);
    return status;
}
