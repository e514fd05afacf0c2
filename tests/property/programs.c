// Random programs against the interpreter. Every device is held to the same bits, and so to each other's.
//
// Each position takes its inputs from one of a few hundred rows, so that only those need interpreting.
// A program that fails is left in the build directory.
#include "tests/property/column.h"
#include "tests/property/program.h"
#include "tests/support/seeded.h"

#include <glib/gstdio.h>

enum { ROWS = 251 };

struct trial {
    GRand *random;
    struct program *program;
    pp_call *call;
    char *path; // of the saved source
    struct frame inputs[ROWS], outputs[ROWS];
};

// One launch.
struct run {
    int64_t length;
    int64_t segments, segment_length; // each is a team's, or there is one
    struct column in[MOST_VARIABLES], out[MOST_VARIABLES], running[MOST_RESULTS], totals[MOST_RESULTS];
    pp_job *job;
    char *where;
};

static int row_at(int64_t position) {
    uint64_t hash = (uint64_t)position * 0x9e3779b97f4a7c15;
    return (int)(((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 >> 32) % ROWS);
}

// The one tree, grown from the left: the complete subtrees so far, largest first.
struct tree {
    const struct reducer *reducer;
    int64_t leaves;
    int height;
    struct value subtrees[64], prefixes[65]; // prefixes[k] is init, joined with the first k subtrees
};

static void tree_start(struct tree *tree, const struct reducer *reducer) {
    tree->reducer = reducer;
    tree->leaves = tree->height = 0;
    tree->prefixes[0] = reducer_init(reducer);
}

static void tree_add(struct tree *tree, struct value value) {
    for (int64_t n = tree->leaves++; n % 2; n /= 2)
        value = reducer_join(tree->reducer, tree->subtrees[--tree->height], value);
    tree->subtrees[tree->height++] = value;
    tree->prefixes[tree->height] = reducer_join(tree->reducer, tree->prefixes[tree->height - 1], value);
}

static struct value tree_total(const struct tree *tree) {
    struct value root = tree->height ? tree->subtrees[tree->height - 1] : tree->prefixes[0];
    for (int k = tree->height - 2; k >= 0; k--)
        root = reducer_join(tree->reducer, tree->subtrees[k], root);
    return reducer_final(tree->reducer, root);
}

static void interpret_rows(struct trial *trial) {
    const struct program *program = trial->program;
    for (int row = 0; row < ROWS; row++) {
        struct value *slots = trial->inputs[row].slots;
        for (const struct variable *v = program->variables; v < program->variables + program->variable_count;
             v++)
            for (int k = 0; k < v->part_count; k++)
                slots[v->slot + k] = random_value(trial->random, v->parts[k].type);
        slots[0] = number(scalar_of(F32), g_rand_double_range(trial->random, 0.5, 1.5));
        trial->outputs[row] = trial->inputs[row];
        program_interpret(program, &trial->outputs[row]);
    }
}

static void set_numbered(pp_call *call, const char *prefix, int axis, int64_t value) {
    g_autofree char *name = g_strdup_printf("%s%d", prefix, axis);
    OK(pp_call_set_int(call, name, value));
}

// Gives the kernel a range of about `length` positions.
static struct run set_range(struct trial *trial, int64_t length) {
    static const int64_t widths[] = {1, 2, 3, 5, 31, 32, 33, 64, 127, 256, 257, 1000, 1025, 4097, 40001};
    enum layout layout = trial->program->layout;
    int axes = layout == TEAMS ? 2 : MAX((int)layout, 1);
    int64_t lo[3] = {0}, hi[3], extents[3] = {length};
    struct run run = {.length = 1};
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (axis > 0) {
            int64_t width = widths[g_rand_int_range(trial->random, 0, G_N_ELEMENTS(widths))];
            extents[axis] = MIN(width, extents[0]);
            extents[0] = extents[axis] ? extents[0] / extents[axis] : 3;
        }
        if (layout != FLAT && layout != TEAMS) {
            lo[axis] = g_rand_int_range(trial->random, -9, 9) *
                       (g_rand_boolean(trial->random) ? 1 : INT64_C(999999999));
            set_numbered(trial->call, "lo", axis, lo[axis]);
        }
        if (layout != FLAT)
            set_numbered(trial->call, "n", axis, extents[axis]);
        hi[axis] = lo[axis] + extents[axis];
        run.length *= extents[axis];
    }
    OK(pp_call_set_range(trial->call, layout == TEAMS ? 1 : axes, lo, hi));
    run.segments = layout == TEAMS ? extents[0] : 1;
    run.segment_length = layout == TEAMS ? extents[1] : run.length;
    run.where = g_strdup_printf("%s over %ld x %ld x %ld", trial->path, (long)extents[0], (long)extents[1],
                                (long)extents[2]);
    return run;
}

static struct column new_column(struct trial *trial, const char *type, int64_t length) {
    return column_new(type, length,
                      64 + g_rand_int_range(trial->random, 0, 2) * g_rand_int_range(trial->random, 1, 8));
}

static void pass(struct trial *trial, struct column *column, const char *name, const char *suffix) {
    g_autofree char *parameter = g_strconcat(name, suffix, NULL);
    column_pass(column, trial->call, parameter);
}

// A variable's memory for each row, for g_free.
static char *images_of(const struct variable *variable, const struct frame *frames, size_t size) {
    char *images = g_malloc0(ROWS * size);
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < variable->part_count; k++)
            store(frames[row].slots[variable->slot + k], images + row * size + variable->parts[k].offset);
    return images;
}

static void pass_variable(struct trial *trial, struct run *run, int index) {
    const struct variable *variable = &trial->program->variables[index];
    struct column *in = &run->in[index];
    *in = new_column(trial, variable->wire_type, run->length);
    g_autofree char *images = images_of(variable, trial->inputs, in->size);
    for (int64_t p = 0; p < run->length; p++)
        memcpy(column_at(in, p), images + row_at(p) * in->size, in->size);
    pass(trial, in, variable->name, "_in");
    if (!variable->in_place) {
        run->out[index] = new_column(trial, variable->wire_type, run->length);
        pass(trial, &run->out[index], variable->name, "_out");
    }
}

static void pass_result(struct trial *trial, struct run *run, int index) {
    const struct result *result = &trial->program->results[index];
    const char *type = name_of(result->reducer.type);
    if (result->role == BINS || trial->program->layout == TEAMS) {
        run->totals[index] =
            new_column(trial, type, result->role == BINS ? result->slot_count : run->segments);
        pass(trial, &run->totals[index], result->name, result->role == BINS ? "" : "_totals");
    }
    if (result->role >= EXCLUSIVE) {
        run->running[index] = new_column(trial, type, run->length);
        pass(trial, &run->running[index], result->name, "_running");
    }
}

static void check_variable(struct trial *trial, struct run *run, int index) {
    const struct variable *variable = &trial->program->variables[index];
    struct column *out = variable->in_place ? &run->in[index] : &run->out[index];
    column_read(out);
    g_autofree char *images = images_of(variable, trial->outputs, out->size);
    for (int64_t p = 0; p < run->length; p++) {
        const char *got = column_at(out, p);
        // Padding and NaNs may differ, so only then are the parts compared.
        if (memcmp(got, images + row_at(p) * out->size, out->size) != 0)
            for (int k = 0; k < variable->part_count; k++)
                expect_value(got + variable->parts[k].offset,
                             trial->outputs[row_at(p)].slots[variable->slot + k], "%s at %ld, in %s",
                             variable->parts[k].path, (long)p, run->where);
    }
    column_done(&run->in[index]);
    if (!variable->in_place)
        column_done(out);
}

// Checks a scan's running values over some positions, and gives their total.
static struct value check_segment(struct trial *trial, struct run *run, int index, int slot, int64_t from,
                                  int64_t to) {
    const struct result *result = &trial->program->results[index];
    struct tree tree;
    tree_start(&tree, &result->reducer);
    for (int64_t p = from; p < to; p++) {
        struct value own = trial->outputs[row_at(p)].slots[slot], running = tree.prefixes[tree.height];
        if (result->role == INCLUSIVE)
            running = reducer_join(&result->reducer, running, own);
        if (result->role >= EXCLUSIVE)
            expect_value(column_at(&run->running[index], p), convert(running, result->reducer.type),
                         "%s at %ld, in %s", result->name, (long)p, run->where);
        tree_add(&tree, own);
    }
    return tree_total(&tree);
}

static void check_result(struct trial *trial, struct run *run, int index) {
    const struct result *result = &trial->program->results[index];
    struct column *totals = &run->totals[index], *running = &run->running[index];
    uint64_t only_total[MOST_LANES];
    if (totals->whole)
        column_read(totals);
    else
        OK(pp_job_result(run->job, result->name, only_total, size_of(result->reducer.type)));
    if (running->whole)
        column_read(running);

    for (int64_t k = 0; k < (totals->whole ? totals->length : 1); k++) {
        struct value total = result->role == BINS
                                 ? check_segment(trial, run, index, result->slot + (int)k, 0, run->length)
                                 : check_segment(trial, run, index, result->slot, k * run->segment_length,
                                                 (k + 1) * run->segment_length);
        expect_value(totals->whole ? column_at(totals, k) : only_total, total, "total %ld of %s, in %s",
                     (long)k, result->name, run->where);
    }
    column_done(totals);
    column_done(running);
}

static void run_once(struct trial *trial, int64_t length) {
    const struct program *program = trial->program;
    struct run run = set_range(trial, length);
    for (int k = 0; k < program->variable_count; k++)
        pass_variable(trial, &run, k);
    for (int k = 0; k < program->result_count; k++)
        pass_result(trial, &run, k);

    cr_assert(pp_call_launch(trial->call, &run.job) == 0 && pp_job_wait(run.job, PP_FOREVER) == 0, "%s: %s",
              run.where, pp_error());
    for (int k = 0; k < program->variable_count; k++)
        check_variable(trial, &run, k);
    for (int k = 0; k < program->result_count; k++)
        check_result(trial, &run, k);
    pp_job_free(run.job);
    g_free(run.where);
}

static void try_program(guint32 seed, struct recipe recipe, const int64_t *lengths) {
    g_autofree struct trial *trial = g_new0(struct trial, 1);
    g_autoptr(GRand) random = trial->random = g_rand_new_with_seed(seed);
    g_autofree char *name = g_strdup_printf("random-%u-%s.pp", seed, test_device == PP_GPU ? "gpu" : "cpu");
    g_autofree char *path = trial->path = build_path(name);
    trial->program = program_generate(random, recipe);
    cr_assert(g_file_set_contents(path, trial->program->source, -1, NULL), "cannot write %s", path);
    trial->call = call_of(path, trial->program->source);
    interpret_rows(trial);

    for (; *lengths; lengths++)
        run_once(trial, *lengths + g_rand_int_range(random, -1, 2));
    run_once(trial, 0);
    run_once(trial, 1);
    pp_call_free(trial->call);
    program_free(trial->program);
    g_remove(path);
}

static void try_programs(struct recipe recipe, const int64_t *lengths) {
    for (int k = 0; k < test_count(1); k++)
        try_program(test_seed() * 1000000 + k * 100 + recipe.layout * 10 + recipe.results, recipe, lengths);
}

// Much code, over short ranges.
static void try_intricate(enum layout layout) {
    try_programs(
        (struct recipe){layout, .variables = 14, .functions = 2, .statements = 24, .depth = 3, .results = 4},
        (const int64_t[]){32, 1024, 4096, 0});
}

// Little code, which compilers vectorize, over ranges of every size.
static void try_simple(enum layout layout, int results, int64_t longest) {
    try_programs((struct recipe){layout, .variables = 2, .statements = 3, .depth = 1, .results = results,
                                 .ordered = results == 1},
                 (const int64_t[]){4, 32, 128, 256, 1024, 4096, 32768, longest, 0});
}

#define LAYOUT_TESTS(name, layout, longest) \
    DEVICE_TEST(intricate, name) {          \
        try_intricate(layout);              \
    }                                       \
    DEVICE_TEST(one_result, name) {         \
        try_simple(layout, 1, longest);     \
    }                                       \
    DEVICE_TEST(three_results, name) {      \
        try_simple(layout, 3, 100000);      \
    }
LAYOUT_TESTS(flat, FLAT, 3000000)
LAYOUT_TESTS(line, LINE, 300000)
LAYOUT_TESTS(plane, PLANE, 300000)
LAYOUT_TESTS(box, BOX, 300000)
LAYOUT_TESTS(teams, TEAMS, 300000)
