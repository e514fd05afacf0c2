// Seeded random graphs, on aliased slices of one array, against their steps run one by one in C.
// $PPD_TEST_GRAPHS sets how many there are.
#include "tests/graph/common.h"

enum { PARAMETERS = 3, ARRAYS = PARAMETERS + 2, SCALARS = 2, MAX_STATEMENTS = 64, BINS = 4 };

static const char kernels[] =
    "kernel mix(index i, u32 y[], const u32 x[], u32 s) { y[i] = 3 * y[i] + x[i] + s; }\n"
    "kernel put(index i, u32 y[], const u32 x[], u32 s) { y[i] = (x[i] ^ s) + (u32)i; }\n"
    "kernel some(index i, u32 y[], const u32 x[], u32 s) { if ((x[i] ^ s) & 2) y[i] = x[i] >> 1; }\n"
    "kernel flip(index i, u32 y[], const u32 x[], u32 s) { y[i] = x[len(x) - 1 - i] + s; }\n"
    "kernel spray(index i, u32 y[], const u32 x[], u32 s) { y[len(y) - 1 - i] = x[i] - s; }\n"
    "kernel total(index i, const u32 y[], const u32 x[], reduce(+) u32 s) { s += x[i] * y[i]; }\n"
    "kernel running(index i, u32 y[], const u32 x[], scan(+) u32 s) { y[i] = exclusive(s, x[i]); }\n"
    "kernel tally(index i, const u32 x[], reduce(+) u32 y[], u32 s) { y[(x[i] + s) % len(y)] += x[i]; }\n";

enum kind {
    MIX,
    PUT,
    SOME,
    FLIP,
    SPRAY,
    TOTAL,
    RUNNING,
    TALLY,
    COMPUTE,
    LOAD,
    STORE,
    SWAP,
    BRANCH,
    LOOP,
    KINDS
};

static const char *const kernel_names[] = {"mix", "put", "some", "flip", "spray", "total", "running"};

// A launch takes `length` elements of arrays y and x, from y_at and x_at, and its range starts at `from`.
struct statement {
    enum kind kind;
    int y, x, s, y_at, x_at, length, from;
    int body; // how many of the statements that follow are inside it
};

struct graph {
    GRand *random;
    int n, count;
    struct statement statements[MAX_STATEMENTS];
    GString *source;
};

static int below(const struct graph *graph, int limit) {
    return g_rand_int_range(graph->random, 0, limit);
}

static void write_statement(GString *out, const struct statement *t) {
    switch (t->kind) {
    case TALLY:
        g_string_append_printf(out, "tally(a%d, a%d[%d:%d], s%d);\n", t->x, t->y, t->y_at, t->y_at + BINS,
                               t->s);
        break;
    case COMPUTE: g_string_append_printf(out, "s%d = 5 * s%d + s%d + 1;\n", t->s, t->s, !t->s); break;
    case LOAD: g_string_append_printf(out, "s%d = a%d[%d];\n", t->s, t->x, t->x_at); break;
    case STORE: g_string_append_printf(out, "a%d[%d] += s%d;\n", t->y, t->y_at, t->s); break;
    case SWAP: g_string_append_printf(out, "swap(a%d, a%d);\n", t->y, t->x); break;
    case BRANCH: g_string_append_printf(out, "if (s%d & 4) {\n", t->s); break;
    case LOOP:
        g_string_append_printf(out, "for (int k = 0; k < 2; k++) { u32 a%d[len(a0)];\n", ARRAYS - 1);
        break;
    default:
        g_string_append_printf(out, "%s[%d:%d](a%d[%d:%d], a%d[%d:%d], s%d);\n", kernel_names[t->kind],
                               t->from, t->length, t->y, t->y_at, t->y_at + t->length, t->x, t->x_at,
                               t->x_at + t->length, t->s);
    }
}

static void generate(struct graph *graph, int count, int depth) {
    while (count-- > 0 && graph->count < MAX_STATEMENTS) {
        struct statement *t = &graph->statements[graph->count++];
        enum kind kind = below(graph, 3) ? below(graph, depth < 2 ? KINDS : BRANCH) : below(graph, FLIP);
        *t = (struct statement){kind, below(graph, ARRAYS), below(graph, ARRAYS), below(graph, SCALARS),
                                .length = graph->n};
        if (kind >= TALLY || below(graph, 4) == 0) {
            t->length = graph->n - BINS;
            t->y_at = below(graph, 3);
            t->x_at = below(graph, 3);
            t->from = below(graph, 2);
        }
        write_statement(graph->source, t);
        if (kind >= BRANCH) {
            int first = graph->count;
            generate(graph, 1 + below(graph, 4), depth + 1);
            t->body = graph->count - first;
            g_string_append(graph->source, "}\n");
        }
    }
}

struct state {
    uint32_t *arrays[ARRAYS], scalars[SCALARS];
    int n;
};

static void run_launch(const struct statement *t, struct state *state) {
    uint32_t *y = state->arrays[t->y] + t->y_at, *s = &state->scalars[t->s], sum = 0;
    g_autofree uint32_t *x = g_memdup2(state->arrays[t->x] + t->x_at, t->length * sizeof *x);
    for (int i = t->from; i < t->length; i++) {
        switch (t->kind) {
        case MIX: y[i] = 3 * y[i] + x[i] + *s; break;
        case PUT: y[i] = (x[i] ^ *s) + i; break;
        case SOME: y[i] = (x[i] ^ *s) & 2 ? x[i] >> 1 : y[i]; break;
        case FLIP: y[i] = x[t->length - 1 - i] + *s; break;
        case SPRAY: y[t->length - 1 - i] = x[i] - *s; break;
        case TOTAL: sum += x[i] * y[i]; break;
        default: y[i] = sum, sum += x[i];
        }
    }
    if (t->kind >= TOTAL)
        *s = sum;
}

static void run_tally(const struct statement *t, struct state *state) {
    uint32_t bins[BINS] = {0};
    for (const uint32_t *x = state->arrays[t->x]; x < state->arrays[t->x] + state->n; x++)
        bins[(*x + state->scalars[t->s]) % BINS] += *x;
    memcpy(state->arrays[t->y] + t->y_at, bins, sizeof bins);
}

static void run_swap(uint32_t *a, uint32_t *b, size_t size) {
    g_autofree uint32_t *old_a = g_memdup2(a, size), *old_b = g_memdup2(b, size);
    memcpy(a, old_b, size);
    memcpy(b, old_a, size);
}

static void run(const struct statement *t, int count, struct state *state) {
    for (const struct statement *end = t + count; t < end; t += 1 + t->body) {
        uint32_t *s = &state->scalars[t->s], *outer = state->arrays[ARRAYS - 1];
        switch (t->kind) {
        case TALLY: run_tally(t, state); break;
        case COMPUTE: *s = 5 * *s + state->scalars[!t->s] + 1; break;
        case LOAD: *s = state->arrays[t->x][t->x_at]; break;
        case STORE: state->arrays[t->y][t->y_at] += *s; break;
        case SWAP: run_swap(state->arrays[t->y], state->arrays[t->x], state->n * sizeof *s); break;
        case BRANCH: run(t + 1, *s & 4 ? t->body : 0, state); break;
        case LOOP:
            for (int k = 0; k < 2; k++) {
                g_autofree uint32_t *inner = state->arrays[ARRAYS - 1] = g_new0(uint32_t, state->n);
                run(t + 1, t->body, state);
                state->arrays[ARRAYS - 1] = outer;
            }
            break;
        default: run_launch(t, state);
        }
    }
}

// Launches the graph on slices of `pool`, and runs it on those of `model`. Gives the job and its right
// results.
static pp_job *launch(const struct graph *graph, pp_call *call, pp_array *pool, uint32_t *model, bool aliased,
                      uint32_t *expected) {
    g_autofree uint32_t *temporaries = g_new0(uint32_t, 2 * graph->n);
    struct state state = {{[PARAMETERS] = temporaries, temporaries + graph->n}, .n = graph->n};
    for (int k = 0; k < PARAMETERS; k++) {
        int at = aliased ? below(graph, 3) * graph->n / 2 : k * graph->n;
        state.arrays[k] = model + at;
        OK(pp_call_set_array(call, (char[]){'a', '0' + k, 0}, make_slice(pool, at, at + graph->n)));
    }
    run(graph->statements, graph->count, &state);
    memcpy(expected, state.scalars, sizeof state.scalars);
    pp_job *job;
    OK(pp_call_launch(call, &job));
    return job;
}

static void refill_some(const struct graph *graph, pp_array *pool, uint32_t *model, int lo, int hi) {
    for (int i = lo; i < hi; i++)
        model[i] = g_rand_int(graph->random);
    OK(pp_array_write(make_slice(pool, lo, hi), model + lo));
}

static void check_graph(unsigned seed) {
    enum { JOBS = 6 };
    static const int lengths[] = {7, 300, 70001};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) source = g_string_new(kernels);
    struct graph graph = {random, lengths[seed % G_N_ELEMENTS(lengths)], .source = source};
    g_string_append(source, "graph g(u32 a0[], u32 a1[], u32 a2[], out u32 s0, out u32 s1) {\n"
                            "u32 a3[len(a0)], a4[len(a0)];\n");
    generate(&graph, 9, 0);
    g_string_append(source, "}\n");

    int size = PARAMETERS * graph.n;
    pp_call *call = call_of(program_of(source->str), NULL);
    pp_array *pool = make_array(PP_U32, size, NULL);
    g_autofree uint32_t *model = g_new(uint32_t, size);
    refill_some(&graph, pool, model, 0, size);
    pp_job *jobs[JOBS];
    uint32_t expected[JOBS][SCALARS];
    for (int k = 0; k < JOBS; k++) {
        pp_call_set_fusion(call, k % 2);
        pp_call_set_device(call, test_device == PP_CPU ? PP_CPU : (pp_device)below(&graph, 3));
        jobs[k] = launch(&graph, call, pool, model, k >= JOBS - 2, expected[k]);
        if (below(&graph, 3) == 0)
            refill_some(&graph, pool, model, graph.n / 2, graph.n + 2);
    }
    const char *text = source->str + strlen(kernels);
    for (int k = 0; k < JOBS * SCALARS; k++) {
        uint32_t result;
        OK(pp_job_result(jobs[k / SCALARS], k % SCALARS ? "s1" : "s0", &result, sizeof result));
        cr_assert_eq(result, expected[k / SCALARS][k % SCALARS], "seed %u, job %d:\n%s", seed, k / SCALARS,
                     text);
    }
    cr_assert(memcmp(contents(pool), model, size * sizeof *model) == 0, "seed %u:\n%s", seed, text);
}

GRAPH_TEST(random, graphs_give_the_result_of_their_steps) {
    const char *asked = getenv("PPD_TEST_GRAPHS");
    for (unsigned seed = 0, count = asked ? strtoul(asked, NULL, 10) : 9; seed < count; seed++)
        check_graph(seed);
}
