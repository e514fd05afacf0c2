#include "client/ppctl/command.h"

#include "client/ppctl/formats/number.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define OPTION_SPEC(id, ...) {__VA_ARGS__},
const struct option_spec option_specs[OPTION_COUNT] = {OPTIONS(OPTION_SPEC)};

enum { FIRST_LONG = 256 }; // getopt's code for the first option, clear of the letters

static int unknown_option(const char *word, struct error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_add(names, g_strconcat("--", option_specs[i].name, NULL));
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    if (g_strv_contains((const char *const *)names->pdata, name))
        return error_set(error, PPCTL_EUSAGE, "%s takes no value", name);
    return error_unknown(error, PPCTL_EUSAGE, "option", name, (const char *const *)names->pdata);
}

static int read_device(struct command *command, struct error *error) {
    static const char *const names[] = {[PP_AUTO] = "auto", [PP_CPU] = "cpu", [PP_GPU] = "gpu", NULL};
    const char *name = command_option(command, OPTION_ON) ?: "auto";
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0) {
            command->device = i;
            return 0;
        }
    return error_unknown(error, PPCTL_EUSAGE, "device", name, names);
}

int command_parse(struct command *command, int argc, char **argv, struct error *error) {
    struct option options[OPTION_COUNT + 1] = {0};
    *command = (struct command){g_ptr_array_new()};
    for (int i = 0; i < OPTION_COUNT; i++) {
        command->values[i] = g_ptr_array_new();
        options[i] =
            (struct option){option_specs[i].name, option_specs[i].argument != NULL, NULL, FIRST_LONG + i};
    }
    while (optind < argc) {
        char *word = argv[optind];
        if (optind > 1 &&
            (number_type(word) || g_str_has_prefix(word, "-:"))) { // -5 and -:column are no options
            g_ptr_array_add(command->words, argv[optind++]);
            continue;
        }
        int code = getopt_long(argc, argv, "-:o:h", options, NULL);
        if (code == -1)
            break;
        if (code == ':')
            return error_set(error, PPCTL_EUSAGE, "%s needs a value", word);
        if (code == '?')
            return unknown_option(word, error);
        int option = code == 'o' ? OPTION_OUTPUT : code == 'h' ? OPTION_HELP : code - FIRST_LONG;
        g_ptr_array_add(code == 1 ? command->words : command->values[option], optarg ?: "");
    }
    while (optind < argc) // after "--"
        g_ptr_array_add(command->words, argv[optind++]);
    const char *mark = command_option(command, OPTION_DECIMAL_MARK);
    if (mark && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0)
        return error_set(error, PPCTL_EUSAGE, "--decimal-mark takes . or ,");
    return read_device(command, error);
}

void command_done(struct command *command) {
    g_ptr_array_unref(command->words);
    for (int i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_unref(command->values[i]);
}

const char *command_operand(const struct command *command, unsigned index) {
    return index + 1 < command->words->len ? command->words->pdata[index + 1] : NULL;
}

const char *command_option(const struct command *command, enum option_id option) {
    const GPtrArray *values = command->values[option];
    return values->len ? values->pdata[values->len - 1] : NULL;
}

struct wanted command_wanted(const struct command *command, const char *name, pp_client *client) {
    return (struct wanted){name, .rank = ANY_RANK, .raw = command_option(command, OPTION_RAW),
                           .decimal_mark = *(command_option(command, OPTION_DECIMAL_MARK) ?: ""),
                           .client = client};
}

void command_acknowledge(const struct command *command) {
    if (command_option(command, OPTION_JSON))
        puts("{}");
}

const char *split_assignment(const char *text, char **name) {
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    *name = length > 0 && text[length] == '=' ? g_strndup(text, length) : NULL;
    return *name ? text + length + 1 : text;
}
