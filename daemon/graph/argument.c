#include "daemon/graph/argument.h"

#include "kernels/graph/plan.h"

#include <math.h>

int match_refuse(const struct match *match, int id, struct error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, code, "%s: '%s' %s", match->function->name, match->function->variables[id]->name,
                     complaint);
}

static int refuse_type(const struct match *match, int id, const char *what, const struct type *given,
                       struct error *error) {
    g_autofree char *wanted = type_text(match->function->variables[id]->type), *found = type_text(given);
    return match_refuse(match, id, error, PP_EINVAL, "takes %s %s, not %s", what, wanted, found);
}

int match_type(const struct match *match, int id, const struct type *type, struct error *error) {
    return type_equal(type, match->function->variables[id]->type)
               ? 0
               : refuse_type(match, id, "the type", type, error);
}

int match_array(const struct match *match, int id, const struct type *type, int rank, struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    if (!type_equal(type, parameter->type))
        return refuse_type(match, id, "an array of", type, error);
    if (rank != parameter->rank && !parameter->any_rank)
        return match_refuse(match, id, error, PP_EINVAL, "takes an array of rank %d, not %d", parameter->rank,
                            rank);
    return 0;
}

static bool is_finite_float(const struct type *type, const void *value) {
    double parts[2];
    return type->class_ & (CLASS_HALF | CLASS_FLOAT | CLASS_COMPLEX) &&
           type_convert(type, value, SCALAR_TYPE(C128), parts) && isfinite(parts[0]);
}

int match_value(const struct match *match, int id, void *value, struct error *error) {
    const struct variable *parameter = match->function->variables[id];
    const struct argument *argument = match->arguments[id];
    const struct type *type = parameter->type;
    if (argument && argument->view.buffer)
        return match_refuse(match, id, error, PP_EINVAL, "takes a value, not an array");
    if (!argument || !argument->value) {
        if (!parameter->bytes)
            return match_refuse(match, id, error, PP_EINVAL, "needs a value");
        memcpy(value, parameter->bytes, type->size);
        return 0;
    }
    const struct type *given = argument->view.type;
    if (type_convert(given, argument->value, type, value) ||
        (argument->literal && is_finite_float(type, value)))
        return 0;
    if (given->kind != TYPE_SCALAR || type->kind != TYPE_SCALAR)
        return refuse_type(match, id, "a value that converts exactly to", given, error);
    return match_refuse(match, id, error, PP_EINVAL, "has type %s, which cannot hold the value given",
                        type->name);
}

static int check_range(const struct function *function, int axes, struct error *error) {
    if (axes > 0 && function->kind == FUNCTION_GRAPH)
        return error_set(error, PP_EINVAL, "%s is a graph, and takes no range", function->name);
    if (axes > 0 && axes != function->axes)
        return error_set(error, PP_EINVAL, "%s needs a range for each of its indices: %d, not %d",
                         function->name, function->axes, axes);
    if (axes == function->axes)
        return 0;
    int id = function->axes;
    while (id < function->parameter_count && !is_array(function->variables[id]))
        id++;
    if (id == function->parameter_count || function->variables[id]->rank < function->axes)
        return error_set(error, PP_EINVAL, "%s needs a range, as no first array gives it one",
                         function->name);
    return 0;
}

// Arguments mostly come in the order of their parameters, so the search starts after the last one found.
static int find_parameter(const struct function *function, const char *name, int last) {
    for (int tried = function->axes; tried < function->parameter_count; tried++) {
        last = last + 1 < function->parameter_count ? last + 1 : function->axes;
        if (strcmp(function->variables[last]->name, name) == 0)
            return last;
    }
    return -1;
}

int match_arguments(struct program *program, const char *entry, const struct argument *arguments, int count,
                    int axes, struct match *match, struct error *error) {
    struct given given[MAX_PARAMETERS];
    g_assert(count <= MAX_PARAMETERS);
    for (int k = 0; k < count; k++)
        given[k] = (struct given){arguments[k].name, arguments[k].view.type, arguments[k].literal};
    int status = program_instantiate(program, entry, count ? given : NULL, count, &match->function, error);
    if (status < 0)
        return status;
    const struct function *function = match->function;
    memset(match->arguments, 0, function->parameter_count * sizeof *match->arguments);
    for (int k = 0, id = function->parameter_count; k < count; k++) {
        if ((id = find_parameter(function, arguments[k].name, id)) < 0)
            return error_set(error, PP_EINVAL, "'%s' has no parameter '%.64s'", function->name,
                             arguments[k].name);
        if (match->arguments[id])
            return match_refuse(match, id, error, PP_EINVAL, "is given twice");
        match->arguments[id] = &arguments[k];
    }
    return check_range(function, axes, error);
}
