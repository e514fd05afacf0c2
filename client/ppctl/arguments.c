// Arguments are bound in the order of how much they say about generic types: arrays and .npy files, raw
// bytes, text, zeros, and last the outputs that the user left out.
#include "client/ppctl/invocation.h"

#include <string.h>

// An output array that the user left out, and whose shape follows from an input's.
struct evident {
    const char *like; // NULL for any other parameter
    pp_likeness likeness;
};

static struct evident find_evident(const struct invocation *invocation, const struct argument *argument) {
    struct evident evident = {0};
    if (!invocation->program && !argument->text)
        pp_output_like(invocation->entry, argument->name, &evident.like, &evident.likeness);
    return evident;
}

static bool made_by_job(const struct argument *argument) {
    return argument->role == PP_RESULT || argument->role == PP_RESULT_ARRAY;
}

static bool is_written(const struct argument *argument) {
    return argument->role == PP_UPDATED || argument->role == PP_FILLED;
}

// The users of reduce and scan name no parameters.
static int blame(const struct invocation *invocation, const struct argument *argument, struct error *error) {
    return invocation->sole ? error->code : error_locate(error, "%s", argument->name);
}

static int check_given(struct invocation *invocation, struct error *error) {
    g_autoptr(GString) missing = g_string_new(NULL);
    int pipes = 0;
    FOR_EACH_ARGUMENT (argument, invocation) {
        const char *text = argument->text;
        if (text && made_by_job(argument))
            return error_set(error, PP_EINVAL, "%s is a result and takes no value: -o %s=PATH saves it",
                             argument->name, argument->name);
        if (!text && !made_by_job(argument) && !argument->optional &&
            !find_evident(invocation, argument).like)
            g_string_append_printf(missing, " %s=%s", argument->name,
                                   argument->role == PP_FILLED ? "zeros:N"
                                   : argument->rank            ? "ARRAY"
                                                               : "VALUE");
        pipes += text && (strcmp(text, "-") == 0 || g_str_has_prefix(text, "-:"));
    }
    if (pipes > 1)
        return error_set(error, PPCTL_EUSAGE, "only one argument can come from standard input");
    return missing->len ? error_set(error, PP_EINVAL, "missing:%s", missing->str) : 0;
}

// --type without a name is for the first result that is open to it.
static int choose_result_types(struct invocation *invocation, struct error *error) {
    bool used = false;
    FOR_EACH_ARGUMENT (argument, invocation) {
        bool zeros = argument->text && g_str_has_prefix(argument->text, ZEROS_PREFIX);
        bool result = made_by_job(argument) || find_evident(invocation, argument).like ||
                      (zeros && is_written(argument));
        if (invocation->result_type && result && argument->generic && !argument->chosen && !used) {
            argument->chosen = type_copy(invocation->result_type);
            used = true;
        }
        if (!argument->chosen)
            continue;
        g_autofree char *type = type_text(argument->chosen);
        if (!argument->generic && !type_equal(argument->chosen, argument->type))
            return error_set(error, PP_EINVAL, "%s is not generic, so it cannot be %s", argument->name, type);
        if (error_from_client(error, pp_call_set_type(invocation->call, argument->name, type)) < 0)
            return error->code;
    }
    if (invocation->result_type && !used)
        return error_set(error, PP_EINVAL, "--type does not apply: no result has a generic type");
    return invocation_describe(invocation, error);
}

static struct wanted wanted_by(const struct invocation *invocation, const struct argument *argument) {
    enum form form = argument->input.form;
    bool own_type = form == FORM_NPY || form == FORM_NAMED || argument->input_type;
    bool open = !argument->type || form == FORM_RAW;
    struct wanted wanted = command_wanted(invocation->command, argument->name, invocation->client);
    wanted.type = argument->generic && own_type ? argument->chosen : argument->type;
    wanted.rank = argument->rank;
    wanted.written = is_written(argument);
    wanted.input_type = argument->input_type ?: open ? invocation->input_type : NULL;
    if (invocation->sole && invocation->result_type != SCALAR_TYPE(BOOL))
        wanted.hint = invocation->result_type;
    return wanted;
}

static int open_inputs(struct invocation *invocation, struct error *error) {
    FOR_EACH_ARGUMENT (argument, invocation) {
        if (!argument->text)
            continue;
        struct wanted wanted = wanted_by(invocation, argument);
        wanted.input_type = argument->input_type ?: invocation->input_type;
        if (input_open(&argument->input, argument->text, &wanted, error) < 0)
            return blame(invocation, argument, error);
        if (is_written(argument) && argument->input.form == FORM_LITERAL && *argument->text != '[')
            return error_set(error, PP_EINVAL, "%s is an array: give zeros:N, a list or a file",
                             argument->name);
    }
    return 0;
}

static int read_argument(struct invocation *invocation, struct argument *argument, struct error *error) {
    struct wanted wanted = wanted_by(invocation, argument);
    if (input_read(&argument->input, &wanted, &argument->tensor, error) < 0)
        return blame(invocation, argument, error);
    return 0;
}

static int pass(struct invocation *invocation, struct argument *argument, struct error *error) {
    struct tensor *tensor = argument->storage ? &argument->storage->tensor : &argument->tensor;
    g_autofree char *type = type_text(tensor->type);
    if (argument->rank != 0 && tensor_share(tensor, invocation->client, error) < 0)
        return blame(invocation, argument, error);
    int status = tensor->array ? pp_call_set_array(invocation->call, argument->name, tensor->array)
                               : pp_call_set_value(invocation->call, argument->name, type, tensor->data);
    argument->bound = true;
    return error_from_client(error, status) ?: invocation_describe(invocation, error);
}

#define FORM(name) (1U << FORM_##name)
#define TEXT_FORMS (FORM(LITERAL) | FORM(LIST) | FORM(TABLE) | FORM(MATRIX))

static bool awaits(const struct argument *argument, unsigned forms) {
    return argument->text && !argument->bound && forms & 1U << argument->input.form;
}

static int bind_forms(struct invocation *invocation, unsigned forms, struct error *error) {
    FOR_EACH_ARGUMENT (argument, invocation)
        if (awaits(argument, forms) &&
            (read_argument(invocation, argument, error) < 0 || pass(invocation, argument, error) < 0))
            return error->code;
    return 0;
}

static int width(const struct argument *argument) {
    const struct type *type = argument->tensor.type;
    return type->kind == TYPE_VECTOR ? type->element->scalar : type->scalar;
}

static int adapt(struct argument *argument, struct error *error) {
    if (!argument->type || argument->tensor.array || type_equal(argument->type, argument->tensor.type))
        return 0;
    SCOPED_TENSOR read = argument->tensor;
    argument->tensor = (struct tensor){0};
    return tensor_convert(&read, argument->type, &argument->tensor, error);
}

// Where nothing else types them, x=[1,2] and y=[0.5,1] may have to agree: the widest is passed first, and the
// others follow it if the entry says so.
static int bind_open_text(struct invocation *invocation, struct error *error) {
    FOR_EACH_ARGUMENT (argument, invocation)
        if (awaits(argument, TEXT_FORMS) && !argument->type && argument->generic &&
            read_argument(invocation, argument, error) < 0)
            return error->code;
    for (;;) {
        struct argument *widest = NULL;
        FOR_EACH_ARGUMENT (argument, invocation)
            if (argument->tensor.type && !argument->bound && (!widest || width(argument) > width(widest)))
                widest = argument;
        if (!widest)
            return 0;
        if (adapt(widest, error) < 0)
            return blame(invocation, widest, error);
        if (pass(invocation, widest, error) < 0)
            return error->code;
    }
}

static int bind_evident(struct invocation *invocation, struct argument *argument, struct evident evident,
                        struct error *error) {
    struct argument *like = invocation_find(invocation, evident.like, error);
    if (!like ||
        (evident.likeness == PP_FIRST_N && !(argument->length = invocation_find(invocation, "n", error))))
        return error->code;
    const struct type *type = argument->type ?: like->tensor.type;
    if (invocation->sole && like->input.form != FORM_NAMED && type_equal(type, like->tensor.type)) {
        argument->storage = like; // a scan in place
        return pass(invocation, argument, error);
    }
    struct shape shape = like->tensor.shape;
    if (evident.likeness != PP_SAME_SHAPE)
        shape = (struct shape){1, {MAX(shape_volume(&shape) - (evident.likeness == PP_ONE_FEWER), 0)}};
    argument->tensor = (struct tensor){type_copy(type), shape};
    return tensor_allocate(&argument->tensor, invocation->client, error) ?: pass(invocation, argument, error);
}

int arguments_bind(struct invocation *invocation, struct error *error) {
    if (check_given(invocation, error) < 0 || choose_result_types(invocation, error) < 0 ||
        open_inputs(invocation, error) < 0 || bind_forms(invocation, FORM(NAMED) | FORM(NPY), error) < 0 ||
        bind_forms(invocation, FORM(RAW), error) < 0 || bind_open_text(invocation, error) < 0 ||
        bind_forms(invocation, TEXT_FORMS, error) < 0 || bind_forms(invocation, FORM(ZEROS), error) < 0)
        return error->code;
    FOR_EACH_ARGUMENT (argument, invocation) {
        struct evident evident = find_evident(invocation, argument);
        if (evident.like && bind_evident(invocation, argument, evident, error) < 0)
            return error->code;
    }
    return 0;
}
