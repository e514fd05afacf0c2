// Programs, and what callers ask of them.
#include "kernels/program.h"

#include "kernels/embedded.h"
#include "kernels/front/checker.h"

#include <stdlib.h>

enum {
    MAX_ANSWERS = 1024,  // that a program remembers; it then starts afresh
    MAX_QUESTION = 4096, // bytes; a longer one is answered but not remembered
    MAX_QUOTED = 64,     // characters of a caller's name in a message
};

static int compare_keys(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return strcmp(a, b);
}

static struct program *program_alloc(struct program *standard) {
    struct program *program = g_new0(struct program, 1);
    g_atomic_ref_count_init(&program->references);
    program->standard = standard ? program_ref(standard) : NULL;
    for (enum space space = 0; space < SPACE_COUNT; space++)
        program->declarations[space] = name_tree_new();
    program->instances = g_tree_new_full(compare_keys, NULL, NULL, instance_free);
    program->plans = g_hash_table_new(NULL, NULL);
    program->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    program->question = g_string_new(NULL);
    return program;
}

struct program *program_ref(struct program *program) {
    g_atomic_ref_count_inc(&program->references);
    return program;
}

void program_unref(struct program *program) {
    if (!program || !g_atomic_ref_count_dec(&program->references))
        return;
    for (enum space space = 0; space < SPACE_COUNT; space++)
        g_tree_unref(program->declarations[space]);
    g_tree_unref(program->instances);
    g_hash_table_unref(program->plans);
    g_clear_pointer(&program->kept, g_hash_table_unref);
    g_hash_table_unref(program->answers);
    g_string_free(program->question, true);
    arena_done(&program->description);
    arena_done(&program->arena);
    program_unref(program->standard);
    g_free(program);
}

struct arena *program_arena(struct program *program) {
    return &program->arena;
}

GHashTable *program_plans(struct program *program) {
    return program->plans;
}

void program_set_graph(struct program *program, const struct function *graph) {
    program->graph = graph;
}

static void release(void *program) {
    program_unref(program);
}

void program_keep(struct program *program, struct program *other) {
    if (!program->kept)
        program->kept = g_hash_table_new_full(NULL, NULL, release, NULL);
    if (other != program && !g_hash_table_contains(program->kept, other))
        g_hash_table_add(program->kept, program_ref(other));
}

static unsigned classify_word(const char *name, const void *data) {
    unsigned flags = 0;
    for (const struct program *program = data; program; program = program->standard)
        for (enum space space = 0; space < SPACE_COUNT; space++) {
            const struct declaration *declaration = g_tree_lookup(program->declarations[space], name);
            if (declaration && (*name != '_' || program->standard))
                flags |= (space == SPACE_TYPE ? WORD_TYPE : 0) | (declaration->generics ? WORD_GENERIC : 0);
        }
    return flags | classify_builtin_word(name);
}

// Calls `work` with a checker that stands for the caller.
static int run_session(struct program *program, struct arena *arena,
                       void (*work)(struct checker *c, void *data), void *data, struct error *error) {
    struct session *session =
        ARENA_NEW(arena, struct session, program, program->instances_size, .error = error);
    struct checker c = {session, .arena = arena};
    if (setjmp(session->escape) == 0) {
        work(&c, data);
        scope_done(&c.scope);
    }
    return session->status;
}

// The standard library is checked as it is used.
static void check_program(struct checker *c, void *declarations) {
    struct program *program = c->session->program;
    for (struct declaration *declaration = declarations; declaration; declaration = declaration->next) {
        const struct declaration *earlier =
            g_tree_lookup(program->declarations[declaration->space], declaration->name);
        if (earlier)
            REFUSE(c, declaration->at, "'%s' is declared twice; it is also on line %d", earlier->name,
                   earlier->at.line);
        g_tree_insert(program->declarations[declaration->space], (char *)declaration->name, declaration);
        declaration->standard = !program->standard;
        if (declaration->space == SPACE_ENTRY)
            program->last_entry = declaration;
    }
    for (const struct declaration *declaration = declarations; declaration; declaration = declaration->next)
        if (!declaration->standard && !declaration->generics)
            instantiate(c, declaration->at, declaration, NULL);
}

// Takes over `program`.
static int load(struct program *program, const struct source *const *sources, int count,
                struct program **loaded, struct error *error) {
    struct declaration *declarations;
    struct arena scratch = {0};
    int status = parse_files(sources, count, (struct vocabulary){classify_word, program}, &program->arena,
                             &declarations, error);
    if (status == 0)
        status = run_session(program, &scratch, check_program, declarations, error);
    arena_done(&scratch);
    if (status == 0)
        *loaded = program;
    else
        program_unref(program);
    return status;
}

int program_new_standard(struct program **program, struct error *error) {
    struct program *standard = program_alloc(NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (const char *name = embedded_first(); *name; name = embedded_next(name))
        if (g_str_has_prefix(name, "std/")) {
            const char *text = embedded_text(name);
            g_ptr_array_add(sources, (void *)source_new(&standard->arena, name, text, strlen(text)));
        }
    return load(standard, (const struct source *const *)sources->pdata, (int)sources->len, program, error);
}

int program_new(struct program *standard, const char *file, const char *source, size_t length,
                struct program **program, struct error *error) {
    if (length > (size_t)MAX_SOURCE_MIB << 20)
        return error_set(error, PP_ELIMIT, "a program has at most %d MiB of text", MAX_SOURCE_MIB);
    struct program *own = program_alloc(standard);
    const struct source *text = source_new(&own->arena, file, source, length);
    return load(own, &text, 1, program, error);
}

struct request {
    const struct node *name; // NULL for the last entry
    const struct given *given;
    int count;

    const struct function *function;
    struct variable *parameters;
    int parameter_count;
};

static const struct location nowhere;

static const struct declaration *find_entry(struct checker *c, struct request *request) {
    const struct program *program = c->session->program;
    if (!request->name) {
        const struct declaration *last = program->standard ? program->last_entry : NULL;
        if (!last)
            refuse_with(c, PP_ENOENT, nowhere, "the program has no kernel or graph; name an operation");
        request->name = NEW(c, struct node, NODE_NAME, .at = last->at, .text = last->name);
    }
    const struct declaration *entry = find_declaration(c, SPACE_ENTRY, request->name->text);
    if (entry)
        return entry;
    struct spelling spelling = {request->name->text};
    suggest_declarations(c, SPACE_ENTRY, &spelling);
    refuse_with(c, PP_ENOENT, nowhere, "there is no kernel, graph or standard operation '%s'%s",
                spelling.typed, spelling_hint(&spelling, c->arena));
}

static int find_parameter(struct checker *c, const struct declaration *entry, const char *name) {
    struct spelling spelling = {name};
    const char *names = "";
    int k = 0;
    for (const struct declaration *parameter = entry->members; parameter; parameter = parameter->next, k++)
        if (parameter->type && strcmp(parameter->name, name) == 0)
            return k;
    for (const struct declaration *parameter = entry->members; parameter; parameter = parameter->next)
        if (parameter->type) {
            spelling_consider(&spelling, parameter->name);
            names = arena_printf(c->arena, "%s%s%s", names, *names ? ", " : "; it has ", parameter->name);
        }
    refuse_with(c, PP_EINVAL, nowhere, "'%s' has no parameter '%s'%s", entry->name,
                harmless_text(c->arena, name, strlen(name), MAX_QUOTED),
                spelling.best ? spelling_hint(&spelling, c->arena) : names);
}

static struct evidence *gather_evidence(struct checker *c, const struct declaration *entry,
                                        const struct request *request) {
    struct evidence *evidence = checker_alloc(c, entry->member_count * sizeof *evidence);
    for (int number = 0; number < request->count; number++) {
        const struct given *given = &request->given[number];
        int k = find_parameter(c, entry, given->name);
        if (given->type && entry->generics)
            evidence[k] = (struct evidence){import_type(c, nowhere, given->type), given->literal};
    }
    return evidence;
}

// An open generic argument is most likely that of a parameter that was left out.
static void refuse_missing(struct checker *c, const struct declaration *entry, const struct request *request,
                           const struct evidence *evidence) {
    struct checker inner;
    checker_enter(&inner, c, request->name->at, entry, deduce_generics(c, entry, request->name, evidence));
    for (const struct declaration *parameter = entry->members; parameter;
         parameter = parameter->next, evidence++)
        if (!evidence->type && mentions_open(&inner, parameter->type))
            refuse_with(&inner, PP_EINVAL, nowhere, "'%s' needs an argument for '%s'", entry->name,
                        parameter->name);
    checker_leave(&inner);
}

static void answer_instantiate(struct checker *c, void *data) {
    struct request *request = data;
    const struct declaration *entry = find_entry(c, request);
    const struct evidence *evidence = gather_evidence(c, entry, request);
    refuse_missing(c, entry, request, evidence);
    request->function = instantiate_named(c, entry, request->name, evidence)->function;
}

static void answer_describe(struct checker *c, void *data) {
    struct request *request = data;
    const struct declaration *entry = find_entry(c, request);
    const struct entity *arguments =
        deduce_generics(c, entry, request->name, gather_evidence(c, entry, request));
    struct checker inner;
    checker_enter(&inner, c, request->name->at, entry, arguments);
    for (const struct declaration *parameter = entry->members; parameter; parameter = parameter->next)
        if (parameter->type)
            request->parameters[request->parameter_count++] = check_parameter(&inner, entry, parameter);
    checker_leave(&inner);
}

static int ask(struct program *program, struct arena *arena, const char *entry,
               void (*answer)(struct checker *c, void *data), struct request *request, struct error *error) {
    if (entry && strlen(entry) > MAX_QUESTION)
        return error_set(error, PP_ELIMIT, "an entry's name has at most %d bytes", MAX_QUESTION);
    struct node *name = NULL;
    int status = entry ? parse_entry(source_new(arena, "entry", entry, strlen(entry)),
                                     (struct vocabulary){classify_word, program}, arena, &name, error)
                       : 0;
    request->name = name;
    return status < 0 ? status : run_session(program, arena, answer, request, error);
}

// Each name comes with its length, so that no two requests read alike.
static void append_name(GString *question, const char *name) {
    size_t length = strnlen(name, MAX_QUESTION);
    g_string_append_c(question, (char)(1 + length / 64));
    g_string_append_c(question, (char)(1 + length % 64));
    g_string_append_len(question, name, (gssize)length);
}

static void append_type(GString *question, const struct type *type) {
    if (question->len > MAX_QUESTION)
        return;
    g_string_append_c(question, (char)('a' + type->kind));
    if (type->kind == TYPE_SCALAR) {
        g_string_append_c(question, (char)('a' + type->scalar));
        return;
    }
    g_string_append_printf(question, "%zu;", type->count);
    if (type->element)
        append_type(question, type->element);
    for (size_t k = 0; !type->element && k < type->count && question->len <= MAX_QUESTION; k++) {
        append_name(question, type->fields[k].name);
        append_type(question, type->fields[k].type);
    }
}

static const GString *pose(struct program *program, const char *entry, const struct given *given, int count) {
    GString *question = g_string_assign(program->question, entry ? "e" : "l");
    append_name(question, entry ?: "");
    for (int k = 0; k < count && question->len <= MAX_QUESTION; k++) {
        append_name(question, given[k].name);
        g_string_append_c(question, !given[k].type ? 'n' : given[k].literal ? 'l' : 't');
        if (given[k].type)
            append_type(question, given[k].type);
    }
    return question;
}

int program_instantiate(struct program *program, const char *entry, const struct given *given, int count,
                        const struct function **function, struct error *error) {
    const GString *question = pose(program, entry, given, count);
    struct request request = {.given = given,
                              .count = count,
                              .function =
                                  program->graph ?: g_hash_table_lookup(program->answers, question->str)};
    if (!request.function) {
        struct arena scratch = {0};
        int status = ask(program, &scratch, entry, answer_instantiate, &request, error);
        arena_done(&scratch);
        if (status < 0)
            return status;
        if (g_hash_table_size(program->answers) == MAX_ANSWERS)
            g_hash_table_remove_all(program->answers);
        if (question->len <= MAX_QUESTION)
            g_hash_table_insert(program->answers, g_strdup(question->str), (void *)request.function);
    }
    *function = request.function;
    return 0;
}

int program_describe(struct program *program, const char *entry, const struct given *given, int count,
                     struct variable *parameters, struct error *error) {
    if (program->graph) {
        for (int k = 0; k < program->graph->parameter_count; k++)
            parameters[k] = *program->graph->variables[k];
        return program->graph->parameter_count;
    }
    struct request request = {.given = given, .count = count, .parameters = parameters};
    struct arena description = {0}; // `given` may hold types of the last one
    int status = ask(program, &description, entry, answer_describe, &request, error);
    arena_done(&program->description);
    program->description = description;
    return status < 0 ? status : request.parameter_count;
}
