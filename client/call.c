// A call is a `run` request that is kept, with references to all that it names.
#include "client/client.h"
#include "ppgraph.h"

#include <string.h>

struct pp_call {
    struct handle handle;
    struct message run;
    pp_program *program;
    pp_array *arrays[MAX_PARAMETERS]; // by argument

    struct request description;
    pp_parameter *parameters;
};

static void argument_done(struct item *argument) {
    free((void *)argument->name);
    free((void *)argument->type);
    free((void *)argument->variable);
    free((void *)argument->data.data);
}

static void call_release(struct handle *handle) {
    pp_call *call = (pp_call *)handle;
    for (int i = 0; i < call->run.arguments.count; i++)
        handle_unref(call->arrays[i]);
    handle_unref(call->program);
}

static void call_done(struct handle *handle) {
    pp_call *call = (pp_call *)handle;
    for (int i = 0; i < call->run.arguments.count; i++)
        argument_done(&call->run.arguments.at[i]);
    free(call->run.arguments.at);
    free((void *)call->run.entry);
    free(call->parameters);
    request_done(&call->description);
}

static const struct handle_class call_class = {call_release, call_done};

int pp_call_new(pp_client *client, pp_program *program, const char *entry, pp_call **call) {
    if (program && client_of(program) != client)
        return FAIL(PP_EINVAL, "the program belongs to another connection");
    if (!program && !entry)
        return FAIL(PP_EINVAL, "a call needs a program or the name of a standard operation");
    pp_call *made = handle_new(client, &call_class, sizeof *made);
    if (!made)
        return PP_ENOMEM;
    made->program = handle_ref(program);
    made->run = (struct message){VERB_RUN, .program = program_id(program), .device = client->device};
    if (entry && !(made->run.entry = strdup(entry))) {
        handle_unref(made);
        return NO_MEMORY();
    }
    *call = made;
    return 0;
}

void pp_call_free(pp_call *call) {
    handle_unref(call);
}

// The argument's place, which is added if it is new; or an error.
static int find_argument(pp_call *call, const char *name) {
    wire_items *arguments = &call->run.arguments;
    for (int i = 0; i < arguments->count; i++)
        if (strcmp(arguments->at[i].name, name) == 0)
            return i;
    if (arguments->count == MAX_PARAMETERS)
        return FAIL(PP_ELIMIT, "a call has at most %d arguments", MAX_PARAMETERS);
    struct item *grown = reallocarray(arguments->at, (size_t)arguments->count + 1, sizeof *grown);
    if (!grown)
        return NO_MEMORY();
    arguments->at = grown;
    grown[arguments->count] = (struct item){strdup(name)};
    return grown[arguments->count].name ? arguments->count++ : NO_MEMORY();
}

// Takes what `argument` points to.
static int set_argument(pp_call *call, const char *name, struct item argument, pp_array *array) {
    int at = find_argument(call, name);
    if (at < 0) {
        argument_done(&argument);
        return at;
    }
    struct item old = call->run.arguments.at[at];
    argument.name = old.name;
    old.name = NULL;
    argument_done(&old);
    call->run.arguments.at[at] = argument;
    handle_ref(array);
    handle_unref(call->arrays[at]);
    call->arrays[at] = array;
    return 0;
}

int pp_call_set_array(pp_call *call, const char *name, pp_array *array) {
    if (!array || client_of(array) != client_of(call))
        return FAIL(PP_EINVAL, "the array for '%s' %s", name,
                    array ? "belongs to another connection" : "is NULL");
    struct item argument = {0};
    pp_array *whole = array_refer(array, &argument.array, &argument.rows);
    return set_argument(call, name, argument, whole);
}

int pp_call_set_value(pp_call *call, const char *name, const char *type, const void *value) {
    size_t size;
    int status = size_of_type(type, &size);
    if (status < 0)
        return status;
    void *copy = value ? malloc(size) : NULL;
    struct item argument = {.type = strdup(type), .data = {copy, size}};
    if (!argument.type || (value && !copy)) {
        argument_done(&argument);
        return NO_MEMORY();
    }
    if (value)
        memcpy(copy, value, size);
    return set_argument(call, name, argument, NULL);
}

int pp_call_set_type(pp_call *call, const char *name, const char *type) {
    return pp_call_set_value(call, name, type, NULL);
}

int pp_call_set_int(pp_call *call, const char *name, int64_t value) {
    msgpack_object number = {value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER,
                             .via.i64 = value};
    return set_argument(call, name, (struct item){.value = number}, NULL);
}

int pp_call_set_float(pp_call *call, const char *name, double value) {
    return set_argument(call, name, (struct item){.value = {MSGPACK_OBJECT_FLOAT64, .via.f64 = value}}, NULL);
}

static int set_variable(pp_call *call, const char *name, const char *variable, wire_integers rows) {
    struct item argument = {.variable = strdup(variable), .rows = rows};
    return argument.variable ? set_argument(call, name, argument, NULL) : NO_MEMORY();
}

int pp_call_set_variable(pp_call *call, const char *name, const char *variable) {
    return set_variable(call, name, variable, (wire_integers){0});
}

int pp_call_set_variable_rows(pp_call *call, const char *name, const char *variable, int64_t lo, int64_t hi) {
    return set_variable(call, name, variable, (wire_integers){2, {lo, hi}});
}

const struct message *call_message(const pp_call *call) {
    return &call->run;
}

int pp_call_set_range(pp_call *call, int axes, const int64_t *lo, const int64_t *hi) {
    if (axes < 1 || axes > MAX_AXES)
        return FAIL(PP_EINVAL, "a range has 1 to %d dimensions, not %d", MAX_AXES, axes);
    call->run.lo.count = lo ? axes : 0;
    call->run.hi.count = axes;
    for (int axis = 0; axis < axes; axis++) {
        call->run.lo.at[axis] = lo ? lo[axis] : 0;
        call->run.hi.at[axis] = hi[axis];
    }
    return 0;
}

void pp_call_set_device(pp_call *call, pp_device device) {
    call->run.device = device;
}

void pp_call_set_priority(pp_call *call, int priority) {
    call->run.priority = priority;
}

void pp_call_set_deadline(pp_call *call, int milliseconds) {
    call->run.deadline_ms = milliseconds;
}

void pp_call_set_fusion(pp_call *call, int on) {
    call->run.unfused = !on;
}

void pp_call_set_explain(pp_call *call, int on) {
    call->run.explain = on;
}

int pp_call_describe(pp_call *call, const pp_parameter **parameters, int *count) {
    struct message describe = {VERB_DESCRIBE, call->run.entry, call->run.arguments,
                               .program = call->run.program};
    request_done(&call->description);
    int status = client_ask(client_of(call), &describe, &call->description);
    if (status < 0)
        return status;
    if (!call->parameters && !(call->parameters = calloc(MAX_PARAMETERS, sizeof *call->parameters)))
        return NO_MEMORY();
    const wire_items *items = &call->description.reply.parameters;
    for (int i = 0; i < items->count; i++) {
        const struct item *item = &items->at[i];
        call->parameters[i] =
            (pp_parameter){item->name, item->type, item->role, (int)item->rank, item->optional};
    }
    *parameters = call->parameters;
    *count = items->count;
    return 0;
}

int pp_call_launch(pp_call *call, pp_job **job) {
    if (call->run.device < PP_AUTO || call->run.device > PP_GPU)
        return FAIL(PP_EINVAL, "%d is not a pp_device", call->run.device);
    int status = job_start(client_of(call), &call->run, job);
    // What another process does to a named array after this call returns comes after this job.
    for (int i = 0; status == 0 && i < call->run.arguments.count; i++)
        if (call->arrays[i] && array_is_named(call->arrays[i])) {
            client_sync(client_of(call));
            break;
        }
    return status;
}
