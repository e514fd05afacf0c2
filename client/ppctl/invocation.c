#include "client/ppctl/invocation.h"

#include "client/ppctl/formats/number.h"

#include <math.h>
#include <string.h>

int invocation_describe(struct invocation *invocation, struct error *error) {
    const pp_parameter *parameters;
    int count;
    if (error_from_client(error, pp_call_describe(invocation->call, &parameters, &count)) < 0)
        return error->code;
    if (!invocation->arguments) {
        invocation->arguments = g_new0(struct argument, count + 1);
        invocation->count = count;
        for (int i = 0; i < count; i++)
            invocation->arguments[i] = (struct argument){g_strdup(parameters[i].name), parameters[i].role,
                                                         parameters[i].rank, parameters[i].optional};
    }
    for (int i = 0; i < invocation->count; i++) {
        type_clear(&invocation->arguments[i].type);
        if (parameters[i].type && type_read(parameters[i].type, &invocation->arguments[i].type, error) < 0)
            return error->code;
    }
    return 0;
}

// A type may be fixed or only a default, so the way to tell is to offer another.
static bool is_generic(const struct invocation *invocation, int index) {
    const struct argument *argument = &invocation->arguments[index];
    if (!argument->type)
        return true;
    const char *other = argument->type == SCALAR_TYPE(I16) ? PP_I32 : PP_I16;
    pp_call *probe = NULL;
    const pp_parameter *parameters;
    int count;
    bool generic = pp_call_new(invocation->client, invocation->program, invocation->entry, &probe) == 0 &&
                   pp_call_set_type(probe, argument->name, other) == 0 &&
                   pp_call_describe(probe, &parameters, &count) == 0 &&
                   g_strcmp0(parameters[index].type, other) == 0;
    pp_call_free(probe);
    return generic;
}

static int read_types(struct invocation *invocation, enum option_id option, struct error *error) {
    const GPtrArray *values = invocation->command->values[option];
    for (unsigned i = 0; i < values->len; i++) {
        g_autofree char *name;
        const char *text = split_assignment(values->pdata[i], &name);
        const struct type **type = option == OPTION_TYPE ? &invocation->result_type : &invocation->input_type;
        if (name) {
            struct argument *argument = invocation_find(invocation, name, error);
            if (!argument)
                return error->code;
            type = option == OPTION_TYPE ? &argument->chosen : &argument->input_type;
        }
        type_clear(type);
        if (type_read(text, type, error) < 0)
            return error->code = PPCTL_EUSAGE;
    }
    return 0;
}

static int schedule(pp_call *call, const struct command *command, struct error *error) {
    const char *limit = command_option(command, OPTION_DEADLINE);
    int priority;
    double seconds = 0;
    if (!number_parse(command_option(command, OPTION_PRIORITY) ?: "0", SCALAR_TYPE(I32), &priority))
        return error_set(error, PPCTL_EUSAGE, "--priority takes an integer");
    if (limit &&
        !(number_parse(limit, SCALAR_TYPE(F64), &seconds) && seconds > 0 && seconds < INT_MAX / 1000.0))
        return error_set(error, PPCTL_EUSAGE, "--deadline takes a number of seconds, up to 24 days");
    pp_call_set_device(call, command->device);
    pp_call_set_priority(call, priority);
    pp_call_set_deadline(call, (int)ceil(seconds * 1000));
    return 0;
}

int invocation_init(struct invocation *invocation, struct error *error) {
    int status = pp_call_new(invocation->client, invocation->program, invocation->entry, &invocation->call);
    if (error_from_client(error, status) < 0 || schedule(invocation->call, invocation->command, error) < 0 ||
        invocation_describe(invocation, error) < 0)
        return error->code;
    for (int i = 0; i < invocation->count; i++)
        invocation->arguments[i].generic = is_generic(invocation, i);
    return read_types(invocation, OPTION_TYPE, error) ?: read_types(invocation, OPTION_INPUT_TYPE, error);
}

struct argument *invocation_find(struct invocation *invocation, const char *name, struct error *error) {
    g_autofree const char **names = g_new0(const char *, invocation->count + 1);
    for (int i = 0; i < invocation->count; i++) {
        if (strcmp(invocation->arguments[i].name, name) == 0)
            return &invocation->arguments[i];
        names[i] = invocation->arguments[i].name;
    }
    error_unknown(error, PP_EINVAL, "parameter", name, names);
    return NULL;
}

void invocation_done(struct invocation *invocation) {
    for (int i = 0; i < invocation->count; i++) {
        struct argument *argument = &invocation->arguments[i];
        g_free(argument->name);
        type_free(argument->type);
        type_free(argument->chosen);
        type_free(argument->input_type);
        input_done(&argument->input);
        tensor_done(&argument->tensor);
        output_done(&argument->output);
    }
    g_free(invocation->arguments);
    type_free(invocation->result_type);
    type_free(invocation->input_type);
    pp_disconnect(invocation->client);
}
