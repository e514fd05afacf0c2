// The verbs that take a program or an operation.
#include "client/ppctl/connection.h"
#include "client/ppctl/control.h"
#include "client/ppctl/explain.h"
#include "client/ppctl/formats/number.h"
#include "client/ppctl/invocation.h"

#include <string.h>

static bool mentions_named_array(const struct command *command) {
    const char *operand;
    for (unsigned i = 1; (operand = command_operand(command, i)); i++) {
        g_autofree char *name;
        if (*split_assignment(operand, &name) == '@')
            return true;
    }
    return false;
}

static int connect_for(struct invocation *invocation, struct error *error) {
    const struct command *command = invocation->command;
    return connection_open(command, mentions_named_array(command) ? NAMED_ARRAYS_NEED : NULL,
                           &invocation->client, error);
}

static int load_program(struct invocation *invocation, const char *path, struct error *error) {
    SCOPED_SOURCE source;
    if (source_open(&source, path, error) < 0 || source_begin_text(&source, error) < 0 ||
        source_fetch_all(&source, error) < 0)
        return error_locate(error, "%s", source.name);
    size_t length;
    const char *text = source_peek(&source, &length);
    return connect_for(invocation, error)
               ?: error_from_client(error, pp_program_new(invocation->client, source.name, text, length,
                                                          &invocation->program));
}

// range = axis ("," axis)*, where axis = N | LO ":" HI
static int set_range(pp_call *call, const char *text, struct error *error) {
    int64_t lo[MAX_AXES] = {0}, hi[MAX_AXES];
    g_auto(GStrv) axes = g_strsplit_set(text, ",x", 0);
    int count = g_strv_length(axes);
    bool valid = count > 0 && count <= MAX_AXES;
    for (int i = 0; valid && i < count; i++) {
        g_auto(GStrv) ends = g_strsplit(axes[i], ":", 2);
        valid = ends[0] && (!ends[1] || number_parse(ends[0], SCALAR_TYPE(I64), &lo[i])) &&
                number_parse(ends[1] ?: ends[0], SCALAR_TYPE(I64), &hi[i]);
    }
    if (valid)
        return error_from_client(error, pp_call_set_range(call, count, lo, hi));
    error_about(error, text, "is not a range: write N or LO:HI for each index, with commas between");
    return error->code = PPCTL_EUSAGE;
}

static int assign_operands(struct invocation *invocation, unsigned first, struct error *error) {
    const char *operand;
    for (unsigned i = first; (operand = command_operand(invocation->command, i)); i++) {
        g_autofree char *name;
        const char *text = split_assignment(operand, &name);
        if (!name) {
            error_about(error, operand, "is not NAME=VALUE");
            return error->code = PPCTL_EUSAGE;
        }
        struct argument *argument = invocation_find(invocation, name, error);
        if (!argument)
            return error->code;
        if (argument->text)
            return error_set(error, PPCTL_EUSAGE, "%s is given twice", name);
        argument->text = text;
    }
    return 0;
}

// An operation's name has no dot or slash, except within its <...>.
static bool names_program(const char *word) {
    return strcmp(word, "-") == 0 || strcspn(word, "./") < strcspn(word, "<");
}

// Reads "FILE.pp [ENTRY] NAME=VALUE..." or "OPERATION NAME=VALUE...".
static int begin_entry(struct invocation *invocation, struct error *error) {
    const struct command *command = invocation->command;
    const char *first = command_operand(command, 0), *second = command_operand(command, 1);
    bool program = names_program(first), named = program && second && !strchr(second, '=');
    invocation->entry = !program ? first : named ? second : NULL;
    if ((program ? load_program(invocation, first, error) : connect_for(invocation, error)) < 0 ||
        invocation_init(invocation, error) < 0 || assign_operands(invocation, 1 + named, error) < 0)
        return error->code;
    const char *range = command_option(command, OPTION_RANGE);
    return range ? set_range(invocation->call, range, error) : 0;
}

static int launch(struct invocation *invocation, pp_job **job, struct error *error) {
    if (arguments_bind(invocation, error) < 0 || results_prepare(invocation, error) < 0)
        return error->code;
    return error_from_client(error, pp_call_launch(invocation->call, job));
}

static int run(struct invocation *invocation, struct error *error) {
    pp_job *job = NULL;
    bool json = command_option(invocation->command, OPTION_JSON);
    if (launch(invocation, &job, error) < 0 || results_await(invocation, job, json, error) < 0)
        return error->code;
    return results_deliver(invocation, job, error);
}

int verb_run(const struct command *command, struct error *error) {
    SCOPED_INVOCATION invocation = {command};
    return begin_entry(&invocation, error) ?: run(&invocation, error);
}

int verb_explain(const struct command *command, struct error *error) {
    SCOPED_INVOCATION invocation = {command};
    if (begin_entry(&invocation, error) < 0)
        return error->code;
    pp_call_set_explain(invocation.call, true);
    pp_job *job = NULL;
    const char *text;
    if (launch(&invocation, &job, error) < 0 || results_await(&invocation, job, true, error) < 0 ||
        error_from_client(error, pp_job_explanation(job, &text)) < 0)
        return error->code;
    g_autoptr(json_object) explanation = json_tokener_parse(text);
    if (command_option(command, OPTION_JSON))
        print_json(explanation);
    else
        (command_option(command, OPTION_DOT) ? explain_as_dot : explain_as_text)(explanation);
    return 0;
}

static const char *find_operator(const char *name, struct error *error) {
    static const struct {
        const char *name, *spelling;
    } operators[] = {{"sum", "+"},  {"product", "*"}, {"min", "min"},  {"max", "max"},
                     {"and", "&"},  {"or", "|"},      {"xor", "^"},    {"all", "&&"},
                     {"any", "||"}, {"fmin", "fmin"}, {"fmax", "fmax"}};
    const char *names[G_N_ELEMENTS(operators) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (strcmp(name, operators[i].name) == 0 || strcmp(name, operators[i].spelling) == 0)
            return operators[i].spelling;
        names[i] = operators[i].name;
    }
    error_unknown(error, PPCTL_EUSAGE, "operator", name, names);
    return NULL;
}

static int run_with_operator(const struct command *command, const char *operation, struct error *error) {
    const char *spelling = find_operator(command_operand(command, 0), error);
    if (!spelling)
        return error->code;
    g_autofree char *entry = g_strdup_printf("%s<%s>", operation, spelling);
    SCOPED_INVOCATION invocation = {command, .entry = entry, .sole = true};
    if (connect_for(&invocation, error) < 0 || invocation_init(&invocation, error) < 0)
        return error->code;
    invocation.arguments[0].text = command_operand(command, 1);
    return run(&invocation, error);
}

int verb_reduce(const struct command *command, struct error *error) {
    return run_with_operator(command, "reduce", error);
}

int verb_scan(const struct command *command, struct error *error) {
    return run_with_operator(
        command, command_option(command, OPTION_EXCLUSIVE) ? "exclusive_scan" : "inclusive_scan", error);
}

int verb_check(const struct command *command, struct error *error) {
    SCOPED_INVOCATION invocation = {command};
    if (load_program(&invocation, command_operand(command, 0), error) < 0)
        return error->code;
    command_acknowledge(command);
    return 0;
}
