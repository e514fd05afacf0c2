// Counted loops, whose checks are made ahead of time: counters, bounds and subscripts of random types, near
// the places where those wrap, with and without a fault on the way.
#include "tests/property/column.h"
#include "tests/property/value.h"
#include "tests/support/seeded.h"

enum { LOOPS = 8, LENGTH = 1500, MOST_TURNS = 2000, INDICES = 33 };

// for (counter k = from; k < (bound)to; k++), around x[(subscript)k * scale + (subscript)shift]
struct loop {
    enum kind counter, bound, subscript;
    int scale;
};

struct arguments {
    int64_t from, to, shift;
};

static enum kind random_kind(GRand *random) {
    return g_rand_int_range(random, g_rand_int_range(random, 0, 4) ? I32 : I8, F16);
}

static pp_call *loop_call(const struct loop *loops) {
    g_autoptr(GString) source = g_string_new(
        "kernel k(index i, long y[], const int x[], int which, long from, long to, long shift) {\n"
        "long sum;\n");
    for (int n = 0; n < LOOPS; n++) {
        const char *subscript = name_of(scalar_of(loops[n].subscript));
        g_string_append_printf(source,
                               "if (which == %d) {\n"
                               "%s k;\n"
                               "for (k = from; k < (%s)to; k++) {\n"
                               "int near = x[(%s)k * %d + (%s)shift];\n"
                               "if (near %% 4 == 1) continue;\n"
                               "sum = 3 * sum + x[near];\n"
                               "}\n"
                               "y[i] = sum + (long)k;\n"
                               "}\n",
                               n, name_of(scalar_of(loops[n].counter)), name_of(scalar_of(loops[n].bound)),
                               subscript, loops[n].scale, subscript);
    }
    return call_of("loops.pp", g_string_append(source, "}")->str);
}

static struct value integer(enum kind kind, uint64_t bits) {
    return convert((struct value){scalar_of(U64), {{bits}}}, scalar_of(kind));
}

static uint64_t apply(enum operation operation, struct value a, struct value b) {
    struct value_type type = scalar_of(common_kind(a.type.kind, b.type.kind));
    return operate(operation, convert(a, type), convert(b, type)).lanes[0].bits;
}

static uint64_t subscript_at(const struct loop *loop, uint64_t k, int64_t shift) {
    uint64_t scaled = apply(MUL, integer(loop->subscript, k), integer(I32, loop->scale));
    return apply(ADD, integer(promoted(loop->subscript), scaled), integer(loop->subscript, shift));
}

// The last element leads out of the array.
static int32_t element(uint64_t at) {
    return at == LENGTH - 1 ? -8 : (int32_t)(at * 37 % LENGTH);
}

// Gives 0 and the result, PP_EFAULT and the bad subscript, or PP_EPENDING for a loop that is too long to try.
static int interpret(const struct loop *loop, struct arguments arguments, uint64_t *result) {
    uint64_t sum = 0;
    struct value k = integer(loop->counter, arguments.from);
    for (int turn = 0; apply(LT, k, integer(loop->bound, arguments.to)); turn++) {
        if (turn == MOST_TURNS)
            return PP_EPENDING;
        *result = subscript_at(loop, k.lanes[0].bits, arguments.shift);
        if (*result >= LENGTH || (*result = element(*result)) >= LENGTH)
            return PP_EFAULT;
        if (*result % 4 != 1)
            sum = 3 * sum + element(*result);
        k = integer(loop->counter, k.lanes[0].bits + 1);
    }
    *result = sum + k.lanes[0].bits;
    return 0;
}

static struct arguments random_arguments(GRand *random, const struct loop *loop) {
    static const uint64_t edges[] = {
        0, 0, 0, 128, 65536, UINT64_C(1) << 31, UINT64_C(1) << 32, UINT64_C(1) << 63};
    int turns = g_rand_int_range(random, -2, g_rand_boolean(random) ? 20 : 700);
    uint64_t from =
        edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))] + g_rand_int_range(random, -600, 300);
    uint64_t start = subscript_at(loop, integer(loop->counter, from).lanes[0].bits, 0);
    return (struct arguments){(int64_t)from, (int64_t)(from + turns),
                              (int64_t)(g_rand_int_range(random, 0, LENGTH) - start)};
}

static void try_loop(pp_call *call, pp_array *y, const struct loop *loop, struct arguments arguments) {
    uint64_t expected;
    int outcome = interpret(loop, arguments, &expected);
    if (outcome == PP_EPENDING)
        return;
    OK(pp_call_set_int(call, "from", arguments.from));
    OK(pp_call_set_int(call, "to", arguments.to));
    OK(pp_call_set_int(call, "shift", arguments.shift));
    int64_t got[INDICES] = {0};
    pp_job *job;
    OK(pp_array_write(y, got));
    OK(pp_call_launch(call, &job));
    g_autofree char *fault = g_strdup_printf("index %ld ", (long)expected);
    int status = pp_job_wait(job, PP_FOREVER);
    if (status == 0)
        OK(pp_array_read(y, got));
    cr_assert(
        status == outcome && (status ? !!strstr(pp_error(), fault) : got[INDICES - 1] == (int64_t)expected),
        "kinds %d, %d and %d, scale %d, from %ld to %ld, shift %ld: expected %d and %ld, got %s",
        loop->counter, loop->bound, loop->subscript, loop->scale, (long)arguments.from, (long)arguments.to,
        (long)arguments.shift, outcome, (long)expected, status ? pp_error() : "another result");
    pp_job_free(job);
}

DEVICE_TEST(loops, counted) {
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    int32_t x[LENGTH];
    for (int at = 0; at < LENGTH; at++)
        x[at] = element(at);
    pp_array *y = make_array(PP_I64, INDICES, NULL);
    for (int round = 0; round < test_count(1); round++) {
        struct loop loops[LOOPS];
        for (struct loop *loop = loops; loop < loops + LOOPS; loop++) {
            loop->counter = random_kind(random);
            loop->bound = g_rand_boolean(random) ? loop->counter : random_kind(random);
            loop->subscript = random_kind(random);
            loop->scale = g_rand_int_range(random, -1, 3);
        }
        pp_call *call = loop_call(loops);
        OK(pp_call_set_array(call, "x", make_array(PP_I32, LENGTH, x)));
        OK(pp_call_set_array(call, "y", y));
        for (int n = 0; n < 100 * LOOPS; n++) {
            OK(pp_call_set_int(call, "which", n % LOOPS));
            try_loop(call, y, &loops[n % LOOPS], random_arguments(random, &loops[n % LOOPS]));
        }
    }
}
