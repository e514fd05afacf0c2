// ppctl: runs jobs in ppd from the command line, and looks after the daemon.
#include "client/ppctl/command.h"
#include "client/ppctl/formats/progress.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define TAKES(id) (1U << OPTION_##id)
#define EVERYWHERE (TAKES(SOCKET) | TAKES(ON) | TAKES(JSON) | TAKES(HELP) | TAKES(VERSION))
#define READS (TAKES(INPUT_TYPE) | TAKES(RAW) | TAKES(DECIMAL_MARK))
#define COMPUTES (READS | TAKES(TYPE) | TAKES(OUTPUT) | TAKES(PRIORITY) | TAKES(DEADLINE))

#define VALUE_HELP                                                                                         \
    "Input is a number, a list such as '[1,2,3]', @name, zeros:N or zeros:NxM, - for a pipe, or a file:\n" \
    ".npy, raw .bin, text or CSV (data.csv:column picks a column), or Matrix Market (a.mtx:val).\n"
#define ENTRY_OPERANDS "(FILE.pp [ENTRY] | OPERATION) NAME=VALUE..."
#define OPERATOR_HELP "OP is sum, product, min, max, and, or, xor, all, any, fmin or fmax.\n"

static const struct verb {
    const char *name, *operands;
    unsigned least, most; // operands
    unsigned options;     // besides those that go everywhere
    verb_function *function;
    const char *summary, *notes, *examples;
} verbs[] = {
    {"run", ENTRY_OPERANDS, 1, UINT_MAX, COMPUTES | TAKES(RANGE), verb_run,
     "run a kernel, a graph or a standard operation",
     "ENTRY is the last one in the file by default. Results that have no -o are printed.\n" VALUE_HELP,
     "  ppctl run saxpy.pp a=2 x=x.npy y=y.npy -o y=sum.npy\n"
     "  ppctl run cg.pp cg start=a.mtx col=a.mtx val=a.mtx b=b.txt tol=1e-8\n"
     "  ppctl run argsort x=prices.csv:close\n"
     "  ppctl run histogram x=x.npy low=0 high=1 bins=zeros:10\n"},
    {"reduce", "OP INPUT", 2, 2, COMPUTES, verb_reduce, "join all elements into one value",
     OPERATOR_HELP VALUE_HELP,
     "  ppctl reduce sum '[1,2,3]'\n"
     "  ppctl reduce max readings.csv:temperature\n"
     "  ppctl reduce sum samples.bin --input-type f32 --type f64\n"},
    {"scan", "OP INPUT", 2, 2, COMPUTES | TAKES(EXCLUSIVE), verb_scan,
     "give the running value at each element", OPERATOR_HELP VALUE_HELP,
     "  seq 10 | ppctl scan sum -\n"
     "  ppctl scan sum counts.npy --exclusive -o offsets.npy\n"},
    {"check", "FILE.pp", 1, 1, 0, verb_check, "look for errors in a program"},
    {"explain", ENTRY_OPERANDS, 1, UINT_MAX, READS | TAKES(TYPE) | TAKES(RANGE) | TAKES(DOT), verb_explain,
     "run a job, and show what was fused, placed and moved",
     "The job really runs, so it updates named arrays.\n",
     "  ppctl explain stats.pp x=zeros:1000000\n"
     "  ppctl explain stats.pp x=x.npy --dot | dot -Tsvg >stats.svg\n"},
    {"put", "NAME INPUT", 2, 2, READS | TAKES(MODE), verb_put,
     "keep an array in the daemon, for use as @NAME",
     "The array lasts until it is removed or the daemon stops.\n" VALUE_HELP,
     "  ppctl put weights weights.npy --mode 644\n"
     "  ppctl reduce sum @weights\n"},
    {"get", "NAME", 1, 1, TAKES(OUTPUT), verb_get, "print or save a named array"},
    {"ls", "", 0, 0, 0, verb_ls, "list the named arrays"},
    {"rm", "NAME...", 1, UINT_MAX, 0, verb_rm, "remove named arrays"},
    {"status", "", 0, 0, 0, verb_status, "show the daemon's devices, users and limits"},
    {"jobs", "", 0, 0, 0, verb_jobs, "list the jobs that have not finished"},
    {"top", "", 0, 0, 0, verb_top, "watch the devices and clients"},
    {"cancel", "ID", 1, 1, 0, verb_cancel, "stop a job"},
    {"metrics", "", 0, 0, 0, verb_metrics, "print the daemon's counters in Prometheus's format"},
    {"trace", "", 0, 0, TAKES(OUTPUT), verb_trace, "write the latest steps as a trace that Perfetto opens",
     NULL, "  ppctl trace -o trace.json\n"},
};

static void print_options(unsigned options) {
    puts("\nOptions:");
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        g_autofree char *form =
            g_strconcat(i == OPTION_OUTPUT ? "-o, --" : "--", spec->name, " ", spec->argument, NULL);
        if (options & 1U << i)
            printf("  %-26s%s\n", form, spec->help);
    }
}

static void print_help(void) {
    puts("Usage: ppctl VERB ... [OPTION...]\n\nRuns kernels, reductions and scans on this machine's GPUs and "
         "cores.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        printf("  %-10s%s\n", verbs[i].name, verbs[i].summary);
    print_options(EVERYWHERE);
    puts("\nExamples:");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (verbs[i].examples)
            printf("%.*s\n", (int)strcspn(verbs[i].examples, "\n"), verbs[i].examples);
    puts("\n'ppctl VERB --help' says more. With no daemon running, jobs get a private one.");
}

static void print_verb_help(const struct verb *verb) {
    printf("Usage: ppctl %s %s\n\n%c%s.\n%s", verb->name, verb->operands, g_ascii_toupper(*verb->summary),
           verb->summary + 1, verb->notes ?: "");
    print_options(verb->options | EVERYWHERE);
    if (verb->examples)
        printf("\nExamples:\n%s", verb->examples);
}

static const struct verb *find_verb(const char *name, struct error *error) {
    const char *names[G_N_ELEMENTS(verbs) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (strcmp(name, verbs[i].name) == 0)
            return &verbs[i];
        names[i] = verbs[i].name;
    }
    error_unknown(error, PPCTL_EUSAGE, "verb", name, names);
    return NULL;
}

static int check_usage(const struct verb *verb, const struct command *command, struct error *error) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (command_option(command, i) && !((verb->options | EVERYWHERE) & 1U << i))
            return error_set(error, PPCTL_EUSAGE, "%s does not take --%s", verb->name, option_specs[i].name);
    unsigned count = command->words->len - 1;
    if (count < verb->least || count > verb->most)
        return error_set(error, PPCTL_EUSAGE, "%s takes %s", verb->name,
                         verb->most ? verb->operands : "no operands");
    return 0;
}

static int dispatch(const struct command *command, const struct verb **verb, struct error *error) {
    const char *name = command->words->len ? command->words->pdata[0] : NULL;
    bool help = command_option(command, OPTION_HELP);
    if (g_strcmp0(name, "help") == 0) {
        name = command_operand(command, 0);
        help = true;
    }
    if (command_option(command, OPTION_VERSION)) {
        puts("ppctl " PPD_VERSION);
        return 0;
    }
    if (name && !(*verb = find_verb(name, error)))
        return error->code;
    if (help) {
        if (*verb)
            print_verb_help(*verb);
        else
            print_help();
        return 0;
    }
    if (!*verb)
        return error_set(error, PPCTL_EUSAGE, "a verb is missing");
    return check_usage(*verb, command, error) ?: (*verb)->function(command, error);
}

// There are no signal handlers. Ctrl-C ends the process, and the daemon cancels the jobs of a client that has
// gone.
int main(int argc, char **argv) {
    SCOPED_ERROR error = {0};
    __attribute__((cleanup(command_done))) struct command command;
    const struct verb *verb = NULL;
    bool failed =
        command_parse(&command, argc, argv, &error) < 0 || dispatch(&command, &verb, &error) < 0 ||
        ((fflush(stdout) != 0 || ferror(stdout)) && error_from_errno(&error, "standard output") < 0);
    progress_clear();
    if (!failed)
        return 0;
    // A diagnostic starts with its file and line, where editors look for them.
    fprintf(stderr, "%s%s\n", error.code == PP_ECOMPILE ? "" : "ppctl: ", error.message);
    if (error.code != PPCTL_EUSAGE)
        return 1;
    fprintf(stderr, "Try 'ppctl %s%s--help'.\n", verb ? verb->name : "", verb ? " " : "");
    return 2;
}
