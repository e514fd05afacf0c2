#include "client/ppctl/formats/progress.h"
#include "client/ppctl/invocation.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_result(const struct argument *argument) {
    return argument->role != PP_VALUE && argument->role != PP_INPUT;
}

static struct argument *find_result(struct invocation *invocation, const char *name, struct error *error) {
    struct argument *found = NULL;
    if (name) {
        found = invocation_find(invocation, name, error);
        if (!found || is_result(found))
            return found;
        error_set(error, PP_EINVAL, "%s is only read, so -o cannot save it", name);
        return NULL;
    }
    int results = 0;
    FOR_EACH_ARGUMENT (argument, invocation)
        if (is_result(argument) && results++ == 0)
            found = argument;
    if (results == 1)
        return found;
    error_set(error, PPCTL_EUSAGE, "there are %d results: write -o NAME=PATH", results);
    return NULL;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_input(const struct invocation *invocation, const char *path) {
    struct stat output, input;
    if (stat(path, &output) < 0)
        return false;
    FOR_EACH_ARGUMENT (argument, invocation)
        if (argument->input.source.name && fstat(argument->input.source.descriptor, &input) == 0 &&
            same_file(&input, &output))
            return true;
    return invocation->program && stat(command_operand(invocation->command, 0), &input) == 0 &&
           same_file(&input, &output);
}

static int check_path(const struct invocation *invocation, const char *path, struct error *error) {
    if (!*path)
        return error_set(error, PPCTL_EUSAGE, "-o needs a path");
    if (is_input(invocation, path))
        return error_set(error, PP_EINVAL,
                         "%s is an input, and inputs are never changed: save to another file", path);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    FOR_EACH_ARGUMENT (argument, invocation) {
        g_autofree char *other = argument->path ? g_canonicalize_filename(argument->path, NULL) : NULL;
        if (g_strcmp0(whole, other) == 0 && strcmp(whole, "/dev/null") != 0)
            return error_set(error, PPCTL_EUSAGE, "two results cannot both go to %s", path);
    }
    return 0;
}

int results_prepare(struct invocation *invocation, struct error *error) {
    const GPtrArray *values = invocation->command->values[OPTION_OUTPUT];
    for (unsigned i = 0; i < values->len; i++) {
        g_autofree char *name = NULL;
        const char *path = invocation->sole ? values->pdata[i] : split_assignment(values->pdata[i], &name);
        struct argument *argument = find_result(invocation, name, error);
        if (!argument || check_path(invocation, path, error) < 0)
            return error->code;
        if (argument->path)
            return error_set(error, PPCTL_EUSAGE, "-o is given twice for one result");
        argument->path = path;
        if (output_open(&argument->output, path, error) < 0)
            return error->code;
    }
    return 0;
}

// Leaves the result in the argument's tensor, mapped.
static int fetch(struct argument *argument, pp_job *job, struct error *error) {
    struct tensor *tensor = &argument->tensor;
    pp_array *array;
    if (argument->role == PP_RESULT) {
        tensor->type = type_copy(argument->type);
        return tensor_allocate(tensor, NULL, error)
                   ?: error_from_client(error,
                                        pp_job_result(job, argument->name, tensor->data, tensor->type->size));
    }
    if (argument->role == PP_RESULT_ARRAY &&
        (error_from_client(error, pp_job_result_array(job, argument->name, &array)) < 0 ||
         tensor_adopt(tensor, array, error) < 0))
        return error->code;
    if (argument->storage) {
        *tensor = argument->storage->tensor;
        argument->storage->tensor = (struct tensor){0};
    }
    return tensor_map(tensor, PP_READ, error);
}

static int save(struct invocation *invocation, struct error *error) {
    FOR_EACH_ARGUMENT (argument, invocation)
        if (argument->path && output_write(&argument->output, &argument->tensor, error) < 0)
            return error->code;
    FOR_EACH_ARGUMENT (argument, invocation)
        if (argument->path && output_commit(&argument->output, error) < 0)
            return error->code;
    return 0;
}

enum style result_style(const struct command *command) {
    return command_option(command, OPTION_JSON) ? STYLE_JSON
           : isatty(STDOUT_FILENO)              ? STYLE_BRIEF
                                                : STYLE_WHOLE;
}

static void print_results(const struct invocation *invocation, FILE *file) {
    enum style style = result_style(invocation->command);
    const char *separator = "";
    fputs(style == STYLE_JSON ? "{" : "", file);
    FOR_EACH_ARGUMENT (argument, invocation) {
        if (!is_result(argument) || argument->path)
            continue;
        if (style == STYLE_JSON)
            fprintf(file, "%s\"%s\": ", separator, invocation->sole ? "result" : argument->name);
        else if (!invocation->sole)
            fprintf(file, "%s = ", argument->name);
        print_tensor(file, &argument->tensor, style);
        fputs(style == STYLE_JSON ? "" : "\n", file);
        separator = ", ";
    }
    fputs(style == STYLE_JSON ? "}\n" : "", file);
}

// Standard output, unless a file goes there.
static FILE *text_stream(const struct invocation *invocation) {
    FOR_EACH_ARGUMENT (argument, invocation)
        if (argument->path && is_standard_output(argument->path))
            return stderr;
    return stdout;
}

int results_await(const struct invocation *invocation, pp_job *job, bool aside, struct error *error) {
    gint64 start = g_get_monotonic_time();
    int status;
    do
        progress_show("running for %.0f s; Ctrl-C cancels",
                      (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    while ((status = pp_job_wait(job, 250)) == PP_EPENDING);
    progress_clear();
    error_from_client(error, status);
    const char *printed = "";
    pp_job_printed(job, &printed);
    fputs(printed, aside ? stderr : text_stream(invocation));
    return status;
}

int results_deliver(struct invocation *invocation, pp_job *job, struct error *error) {
    FOR_EACH_ARGUMENT (argument, invocation)
        if (is_result(argument) && fetch(argument, job, error) < 0)
            return error->code;
    FOR_EACH_ARGUMENT (argument, invocation)
        if (argument->length)
            type_convert(argument->length->type, argument->length->tensor.data, SCALAR_TYPE(I64),
                         argument->tensor.shape.lengths);
    if (save(invocation, error) < 0)
        return error->code;
    progress_clear();
    print_results(invocation, text_stream(invocation));
    return 0;
}
