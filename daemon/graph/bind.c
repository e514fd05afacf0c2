// Checks a request's arguments against its entry, and gives them to the entry's variables.
#include "daemon/graph/control.h"
#include "kernels/graph/build.h"
#include "kernels/ir/summary.h"

#include <math.h>

struct binder {
    struct job *job;
    const struct job_request *request;
    const struct function *function;
    struct error *error;
};

G_GNUC_PRINTF(4, 5)
static int refuse(const struct binder *binder, int code, const struct variable *parameter, const char *format,
                  ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(binder->error, code, "%s: '%s' %s", binder->function->name, parameter->name, complaint);
}

static int refuse_type(const struct binder *binder, const struct variable *parameter, const char *what,
                       const struct type *given) {
    g_autofree char *wanted = type_text(parameter->type), *found = type_text(given);
    return refuse(binder, PP_EINVAL, parameter, "takes %s %s, not %s", what, wanted, found);
}

static bool is_float(const struct type *type) {
    return type->class_ & (CLASS_HALF | CLASS_FLOAT | CLASS_COMPLEX);
}

static bool is_finite(const struct type *type, const void *value) {
    double parts[2];
    type_convert(type, value, SCALAR_TYPE(C128), parts);
    return isfinite(parts[0]);
}

static int bind_value(const struct binder *binder, const struct variable *parameter,
                      const struct argument *argument, struct cell *cell) {
    const struct type *type = parameter->type;
    if (argument && argument->view.buffer)
        return refuse(binder, PP_EINVAL, parameter, "takes a value, not an array");
    if (!argument || !argument->value) {
        if (!parameter->bytes)
            return refuse(binder, PP_EINVAL, parameter, "needs a value");
        cell->future = future_new(type->size, parameter->bytes);
        return 0;
    }
    const struct type *given = argument->view.type;
    cell->future = future_new(type->size, NULL);
    if (type_convert(given, argument->value, type, cell->future->bytes) ||
        (argument->literal && is_float(type) && is_finite(type, cell->future->bytes)))
        return 0;
    if (given->kind != TYPE_SCALAR || type->kind != TYPE_SCALAR)
        return refuse_type(binder, parameter, "a value that converts exactly to", given);
    return refuse(binder, PP_EINVAL, parameter, "has type %s, which cannot hold the value given", type->name);
}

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

static int bind_array(const struct binder *binder, const struct variable *parameter,
                      const struct argument *argument, struct cell *cell) {
    if (!argument || !argument->view.buffer)
        return refuse(binder, PP_EINVAL, parameter,
                      argument && argument->value ? "takes an array, not a value" : "needs an array");
    const struct view *view = &argument->view;
    struct array array = {NULL, view->offset, view->type, view->rank};
    memcpy(array.shape, view->shape, view->rank * sizeof *view->shape);
    gather_lanes(&array, parameter->type);
    if (!type_equal(array.type, parameter->type))
        return refuse_type(binder, parameter, "an array of", view->type);
    array.type = parameter->type;
    if (parameter->any_rank)
        flatten(&array);
    if (array.rank != parameter->rank)
        return refuse(binder, PP_EINVAL, parameter, "takes an array of rank %d, not %d", parameter->rank,
                      array.rank);
    const struct summary *summary =
        binder->function->kind == FUNCTION_GRAPH ? NULL : binder->function->summary;
    bool writes = parameter->role == ROLE_REDUCE ||
                  (!parameter->constant && (!summary || summary->usage[parameter->id].writes));
    if (writes && argument->read_only)
        return refuse(binder, PP_EACCES, parameter, "is written, but its array is read-only");

    struct job *job = binder->job;
    array.storage = hold_storage(job->entry, view->buffer, parameter->id);
    cell->array = array;
    job->entry->homes[parameter->id] = array_hold(&array);
    job->holds[job->hold_count++] = (struct hold){parameter->name, buffer_ref(view->buffer), array.offset,
                                                  array.offset + array_size(&array), writes};
    return 0;
}

static int bind_result(const struct binder *binder, const struct variable *parameter,
                       const struct argument *argument, struct cell *cell) {
    if (argument && (argument->value || argument->view.buffer))
        return refuse(binder, PP_EINVAL, parameter, "is a result, and takes no argument");
    if (argument && !type_equal(argument->view.type, parameter->type))
        return refuse_type(binder, parameter, "the type", argument->view.type);
    if (!is_array(parameter))
        cell->future = future_new(parameter->type->size, NULL);
    binder->job->result_count++;
    return 0;
}

bool is_made_by_job(const struct variable *parameter) {
    return parameter->out || (is_result(parameter) && !is_array(parameter));
}

// Arguments mostly come in the order of their parameters, so the search starts after the last one found.
static const struct argument *find_argument(const struct job_request *request, const char *name, int *next) {
    for (int tried = 0; tried < request->argument_count; tried++) {
        const struct argument *argument = &request->arguments[*next];
        *next = *next + 1 < request->argument_count ? *next + 1 : 0;
        if (strcmp(argument->name, name) == 0)
            return argument;
    }
    return NULL;
}

static int refuse_surplus(const struct binder *binder) {
    const struct function *function = binder->function;
    const struct argument *argument = binder->request->arguments;
    bool taken[MAX_PARAMETERS] = {0};
    for (;; argument++) {
        int id = function_find_parameter(function, argument->name);
        if (id < 0)
            return error_set(binder->error, PP_EINVAL, "'%s' has no parameter '%.64s'", function->name,
                             argument->name);
        if (taken[id])
            return refuse(binder, PP_EINVAL, function->variables[id], "is given twice");
        taken[id] = true;
    }
}

static int bind_parameters(const struct binder *binder) {
    const struct function *function = binder->function;
    int next = 0, found = 0;
    for (int id = function->axes; id < function->parameter_count; id++) {
        const struct variable *parameter = function->variables[id];
        const struct argument *argument = find_argument(binder->request, parameter->name, &next);
        found += argument != NULL;
        int status =
            (is_made_by_job(parameter) ? bind_result
             : is_array(parameter)     ? bind_array
                                   : bind_value)(binder, parameter, argument, &binder->job->entry->cells[id]);
        if (status < 0)
            return status;
    }
    return found < binder->request->argument_count ? refuse_surplus(binder) : 0;
}

static int check_range(const struct function *function, int axes, struct error *error) {
    if (axes > 0 && function->kind == FUNCTION_GRAPH)
        return error_set(error, PP_EINVAL, "%s is a graph, and takes no range", function->name);
    if (axes > 0 && axes != function->axes)
        return error_set(error, PP_EINVAL, "%s takes a range of %d dimensions, not %d", function->name,
                         function->axes, axes);
    if (axes == function->axes)
        return 0;
    int id = function->axes;
    while (id < function->parameter_count && !is_array(function->variables[id]))
        id++;
    if (id == function->parameter_count || function->variables[id]->rank < function->axes)
        return error_set(error, PP_EINVAL,
                         "%s needs a range, as it has no first array with a dimension for each index",
                         function->name);
    return 0;
}

static int instantiate(const struct job_request *request, const struct function **function,
                       struct error *error) {
    struct given given[MAX_PARAMETERS];
    if (request->argument_count > MAX_PARAMETERS)
        return error_set(error, PP_ELIMIT, "a job takes at most %d arguments", MAX_PARAMETERS);
    for (int k = 0; k < request->argument_count; k++) {
        const struct argument *argument = &request->arguments[k];
        given[k] = (struct given){argument->name, argument->view.type, argument->literal};
    }
    return program_instantiate(request->program, request->entry, given, request->argument_count, function,
                               error);
}

int job_bind(struct job *job, const struct job_request *request, struct error *error) {
    struct binder binder = {job, request, .error = error};
    const struct plan *plan;
    int status;
    if ((status = instantiate(request, &binder.function, error)) < 0 ||
        (status = check_range(binder.function, request->axes, error)) < 0 ||
        (status = plan_get(request->program, binder.function, request->axes > 0, &plan, error)) < 0)
        return status;
    struct frame *frame = job->entry = job->frame = frame_new(plan, NULL);
    job->holds = g_new(struct hold, request->argument_count);
    for (int axis = 0; axis < request->axes; axis++) {
        frame->cells[plan->lo[axis]->id].future = future_new(sizeof(int64_t), &request->range.lo[axis]);
        frame->cells[plan->hi[axis]->id].future = future_new(sizeof(int64_t), &request->range.hi[axis]);
    }
    return bind_parameters(&binder);
}
