// Random programs: declarations, and the kernel around the statements.
#include "tests/property/generator.h"

enum { RECORD_FIELDS = MOST_PARTS - RECORD_ARRAY_LENGTH, MOST_LOOPS = 4 };

void *keep(struct generator *g, const void *object, size_t size) {
    void *copy = g_memdup2(object, size);
    g_ptr_array_add(g->program->memory, copy);
    return copy;
}

const char *text(struct generator *g, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(g->program->memory, string);
    return string;
}

int pick(struct generator *g, int count) {
    return g_rand_int_range(g->random, 0, count);
}

static struct value_type random_type(struct generator *g) {
    switch (pick(g, 8)) {
    case 0: return complex_of(PICK(g, F32, F64));
    case 1: {
        enum kind kind = PICK(g, I8, U16, I32, U32, I64, F16, F32, F32, F64);
        return vector_of(kind, 2 + pick(g, MOST_LANES - 1));
    }
    default: return scalar_of(pick(g, KINDS));
    }
}

static struct variable *declare(struct generator *g, const char *name, const char *type, int part_count) {
    struct variable *variable = &g->program->variables[g->program->variable_count++];
    *variable = (struct variable){name, type, type, pick(g, 2), g->slots, part_count};
    g->slots += part_count;
    return variable;
}

static void declare_plain(struct generator *g, const char *name, struct value_type type) {
    declare(g, name, name_of(type), 1)->parts[0] = (struct part){name, type};
}

static void declare_record(struct generator *g, GString *source) {
    struct variable *record = declare(g, "r", "record", MOST_PARTS);
    struct value_type element = random_type(g);
    const char *wire = "{";
    g_string_append(source, "struct record {");
    for (int k = 0, offset = 0; k < MOST_PARTS; k++) {
        struct value_type type = k < RECORD_FIELDS ? random_type(g) : element;
        const char *field = k < RECORD_FIELDS ? text(g, "f%d", k) : text(g, "list[%d]", k - RECORD_FIELDS);
        offset += -offset & (size_of_kind(type.kind) - 1);
        record->parts[k] = (struct part){text(g, "r.%s", field), type, offset};
        offset += size_of(type);
        if (k < RECORD_FIELDS) {
            g_string_append_printf(source, " %s %s;", name_of(type), field);
            wire = text(g, "%s%s:%s,", wire, field, name_of(type));
        }
    }
    g_string_append_printf(source, " %s list[%d]; };\n", name_of(element), RECORD_ARRAY_LENGTH);
    record->wire_type = text(g, "%slist:%s[%d]}", wire, name_of(element), RECORD_ARRAY_LENGTH);
    g->record = record;
}

static void declare_result(struct generator *g, bool ordered) {
    int index = g->program->result_count++;
    struct result *result = &g->program->results[index];
    *result = (struct result){text(g, "s%d", index), .slot = g->slots};
    result->role =
        ordered ? PICK(g, EXCLUSIVE, INCLUSIVE) : PICK(g, REDUCE, REDUCE, REDUCE, BINS, EXCLUSIVE, INCLUSIVE);
    result->slot_count = result->role == BINS ? 1 + pick(g, 5) : 1;
    g->slots += result->slot_count;

    struct reducer *reducer = &result->reducer;
    if (result->role != BINS && pick(g, 4) == 0) {
        *reducer = (struct reducer){.affine = true, .type = vector_of(PICK(g, U32, U64, F32, F64), 2)};
        return;
    }
    if (ordered) {
        *reducer = (struct reducer){ADD, .type = scalar_of(PICK(g, F32, F64))};
        return;
    }
    // The order in which floats reach an array result is not promised.
    do {
        reducer->operation =
            PICK(g, ADD, ADD, ADD, ADD, MUL, MUL, MIN, MAX, FMIN, FMAX, AND, OR, XOR, BOTH, EITHER);
        reducer->type = pick(g, 4) ? random_type(g) : scalar_of(F32);
    } while (!identity_of(reducer->operation, reducer->type, &(struct value){0}) ||
             (result->role == BINS && is_float(reducer->type.kind) && reducer->operation <= MUL));
}

static void bring_into_scope(struct generator *g, const struct variable *variable) {
    for (int k = 0; k < variable->part_count; k++) {
        const struct part *part = &variable->parts[k];
        g_ptr_array_add(g->places,
                        (void *)NODE(g, PLACE, part->path, part->type, .slot = variable->slot + k));
    }
}

// Its parameters and its local borrow the names, types and slots of some of the kernel's variables.
static void write_function(struct generator *g, int plain_count, GString *source) {
    struct routine *routine = keep(g, &(struct routine){text(g, "f%u", g->routines->len)}, sizeof *routine);
    routine->returns = scalar_of(pick(g, KINDS));
    const struct variable *local = &g->program->variables[1 + pick(g, plain_count - MOST_OPERANDS)];
    routine->local = local->slot;

    g_string_append_printf(source, "%s %s(record r", name_of(routine->returns), routine->name);
    bring_into_scope(g, g->record);
    bring_into_scope(g, local);
    for (int k = 0, count = 1 + pick(g, MOST_OPERANDS); k < count; k++) {
        routine->parameters[k] = local + 1 + k;
        bring_into_scope(g, routine->parameters[k]);
        g_string_append_printf(source, ", %s %s", routine->parameters[k]->type, routine->parameters[k]->name);
    }

    g->inside = routine;
    const struct node *statements = random_statements(g, 4);
    routine->body = sequence(g, statements, random_return(g));
    g->inside = NULL;
    g_string_append_printf(source, ") {\n%s %s;\n%s}\n", local->type, local->name, routine->body->text);
    g_ptr_array_set_size(g->places, 0);
    g_ptr_array_add(g->routines, routine);
}

static const char *result_declaration(struct generator *g, const struct result *result) {
    const struct reducer *reducer = &result->reducer;
    return text(g, "%s(%s) %s %s%s", result->role >= EXCLUSIVE ? "scan" : "reduce",
                reducer->affine ? text(g, "affine<%s>", name_of(scalar_of(reducer->type.kind)))
                                : spellings[reducer->operation],
                name_of(reducer->type), result->name, result->role == BINS ? "[]" : "");
}

static const char affine[] =
    "reducer affine<T> {\n"
    "vec<T, 2> init() { return (vec<T, 2>){1, 0}; }\n"
    "vec<T, 2> join(vec<T, 2> a, vec<T, 2> b) { return (vec<T, 2>){a.x * b.x, a.y * b.x + b.y}; }\n"
    "vec<T, 2> final(vec<T, 2> a) { return (vec<T, 2>){a.y, a.x}; }\n"
    "}\n";

// A team's noise goes through a shared array, backwards.
static const struct {
    const char *parameters, *opening, *noise;
} layouts[LAYOUTS] = {
    [FLAT] = {"index p", ""},
    [LINE] = {"index i, long lo0, long n0", "long p = i - lo0;\n"},
    [PLANE] = {"index i, index j, long lo0, long n0, long lo1, long n1",
               "long p = (i - lo0) * n1 + j - lo1;\n"},
    [BOX] = {"index i, index j, index l, long lo0, long n0, long lo1, long n1, long lo2, long n2",
             "long p = ((i - lo0) * n1 + j - lo1) * n2 + l - lo2;\n"},
    [TEAMS] = {"team t, long n0, long n1",
               "shared float mirror[n1];\n"
               "parallel for (long j = 0; j < n1; j++) mirror[n1 - 1 - j] += noise_in[t * n1 + j];\n"
               "parallel for (long j = 0; j < n1; j++) {\nlong p = t * n1 + j;\n",
               "mirror[n1 - 1 - j]"},
};

struct sections {
    const char *parameters, *locals, *loads, *stores, *totals;
};
#define APPEND(g, section, format, ...) ((section) = text(g, "%s" format, section, __VA_ARGS__))

static void connect_variable(struct generator *g, const struct variable *variable, struct sections *s) {
    const char *name = variable->name, *type = variable->type;
    const char *special = variable->slot == 0 ? layouts[g->program->layout].noise : NULL;
    APPEND(g, s->parameters, ",\n%s%s %s_in[]", variable->in_place ? "" : "const ", type, name);
    if (!variable->in_place)
        APPEND(g, s->parameters, ", %s %s_out[]", type, name);
    APPEND(g, s->loads, "%s %s = %s;\n", type, name, special ? special : text(g, "%s_in[p]", name));
    APPEND(g, s->stores, "%s_%s[p] = %s;\n", name, variable->in_place ? "in" : "out", name);
}

static void connect_result(struct generator *g, const struct result *result, struct sections *s) {
    const char *name = result->name, *type = name_of(result->reducer.type);
    if (g->program->layout == TEAMS && result->role != BINS) {
        APPEND(g, s->parameters, ",\n%s %s_totals[]", type, name);
        APPEND(g, s->locals, "%s;\n", result_declaration(g, result));
        APPEND(g, s->totals, "%s_totals[t] = %s;\n", name, name);
    } else {
        APPEND(g, s->parameters, ",\n%s", result_declaration(g, result));
    }
    if (result->role >= EXCLUSIVE) {
        APPEND(g, s->parameters, ", %s %s_running[]", type, name);
        APPEND(g, s->stores, "%s_running[p] = (%s)%s_here;\n", name, type, name);
    }
}

static void write_kernel(struct generator *g, int statements, GString *source) {
    struct program *program = g->program;
    bool teams = program->layout == TEAMS;
    struct sections s = {layouts[program->layout].parameters, "", "", "", teams ? "}\n" : ""};
    for (int k = 0; k < program->variable_count; k++) {
        bring_into_scope(g, &program->variables[k]);
        connect_variable(g, &program->variables[k], &s);
    }

    const struct node *before = random_statements(g, 0), *after = before;
    if (pick(g, 2))
        after = only_sometimes(g, NODE(g, RETURN, teams ? "continue;\n" : "return;\n"));
    for (const struct result *result = program->results; result < program->results + program->result_count;
         result++) {
        connect_result(g, result, &s);
        before = sequence(g, before, random_statements(g, statements / program->result_count));
        if (result->role >= EXCLUSIVE || pick(g, 2))
            before = sequence(g, before, random_join(g, result));
        else
            after = sequence(g, after, random_join(g, result));
    }
    program->before_stores = before;
    program->after_stores = after;
    g_string_append_printf(source, "kernel k(%s) {\n%s%s%s%s%s%s%s}\n", s.parameters, s.locals,
                           layouts[program->layout].opening, s.loads, before->text, s.stores, after->text,
                           s.totals);
}

struct program *program_generate(GRand *random, struct recipe recipe) {
    struct program *program = g_new0(struct program, 1);
    program->memory = g_ptr_array_new_with_free_func(g_free);
    program->layout = recipe.layout;
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GPtrArray) routines = g_ptr_array_new();
    g_autoptr(GString) source = g_string_new(affine);
    struct generator g = {random, program, recipe.depth, .places = places, .routines = routines};

    declare_plain(&g, "noise", scalar_of(F32));
    for (int k = 0; k < recipe.variables; k++)
        declare_plain(&g, text(&g, "v%d", k), random_type(&g));
    if (recipe.functions)
        declare_record(&g, source);
    g.counters = g.slots;
    g.slots += MOST_LOOPS;
    for (int k = 0; k < recipe.results; k++)
        declare_result(&g, recipe.ordered && k == 0);

    for (int k = 0; k < recipe.functions; k++)
        write_function(&g, recipe.variables, source);
    write_kernel(&g, recipe.statements, source);
    program->source = text(&g, "%s", source->str);
    return program;
}

void program_free(struct program *program) {
    g_ptr_array_unref(program->memory);
    g_free(program);
}
