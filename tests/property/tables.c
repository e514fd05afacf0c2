// Every row of the language's tables, on every type: conversions, reducers and atomics.
#include "tests/property/column.h"
#include "tests/property/value.h"
#include "tests/support/seeded.h"

// Each type has tests of its own, so that their kernels compile side by side.
#define NUMBERS(X) \
    X(i8, I8)      \
    X(u8, U8)      \
    X(i16, I16)    \
    X(u16, U16)    \
    X(i32, I32)    \
    X(u32, U32)    \
    X(i64, I64)    \
    X(u64, U64)    \
    X(f16, F16)    \
    X(bf16, BF16)  \
    X(f32, F32)    \
    X(f64, F64)

static struct column random_column(GRand *random, struct value_type type, int64_t length) {
    struct column column = column_new(name_of(type), length, 65);
    for (int64_t i = 0; i < length; i++)
        store(random_value(random, type), column_at(&column, i));
    return column;
}

static struct value value_at(const struct column *column, struct value_type type, int64_t i) {
    return load(type, column_at(column, i));
}

static pp_job *finish(pp_call *call, int64_t length) {
    pp_job *job;
    OK(pp_call_set_range(call, 1, NULL, &length));
    OK(pp_call_launch(call, &job));
    OK(pp_job_wait(job, PP_FOREVER));
    return job;
}

// Conversions

static void expect_conversions(const struct column *from, const struct column *to, int64_t length) {
    for (enum kind a = 0; a < KINDS; a++)
        for (int64_t i = 0; i < length; i++) {
            struct value value = value_at(&from[a], scalar_of(a), i);
            g_autofree char *literal = literal_of(value);
            for (enum kind b = 0; b < KINDS; b++)
                expect_value(column_at(&to[b], a * length + i), convert(value, scalar_of(b)), "%s", literal);
        }
}

DEVICE_TEST(conversions, every_pair) {
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    g_autoptr(GString) source = g_string_new("kernel k(index i");
    g_autoptr(GString) body = g_string_new(NULL);
    for (enum kind a = 0; a < KINDS; a++) {
        const char *name = name_of(scalar_of(a));
        g_string_append_printf(source, ", const %s from_%s[], %s to_%s[]", name, name, name, name);
        for (enum kind b = 0; b < KINDS; b++)
            g_string_append_printf(body, "to_%s[%d * len(from_i8) + i] = from_%s[i];\n",
                                   name_of(scalar_of(b)), a, name);
    }
    g_string_append_printf(source, ") {\n%s}", body->str);
    pp_call *call = call_of("conversions.pp", source->str);

    const int64_t length = test_count(5003);
    struct column from[KINDS], to[KINDS];
    for (enum kind a = 0; a < KINDS; a++) {
        const char *name = name_of(scalar_of(a));
        g_autofree char *input = g_strconcat("from_", name, NULL), *output = g_strconcat("to_", name, NULL);
        from[a] = random_column(random, scalar_of(a), length);
        to[a] = column_new(name, KINDS * length, 64);
        column_pass(&from[a], call, input);
        column_pass(&to[a], call, output);
    }
    finish(call, length);
    for (enum kind a = 0; a < KINDS; a++) {
        column_read(&from[a]);
        column_read(&to[a]);
    }
    expect_conversions(from, to, length);
}

// Reducers

static const enum operation reducers[] = {ADD, MUL, AND, OR, XOR, MIN, MAX, FMIN, FMAX, BOTH, EITHER};
enum { REDUCERS = G_N_ELEMENTS(reducers) };

// Each result r<k> gets the language's identity from every index, except for x[k] from one.
static pp_call *reducer_call(struct value_type type) {
    const char *name = name_of(type);
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    g_string_printf(source, "kernel k(index i, const %s x[], long at", name);
    for (int k = 0; k < REDUCERS; k++) {
        const char *op = spellings[reducers[k]];
        if (identity_of(reducers[k], type, &(struct value){0})) {
            g_string_append_printf(source, ", reduce(%s) %s r%d", op, name, k);
            g_string_append_printf(body, "join(r%d, (%s)(i == at ? x[%d] : identity<%s>(%s)));\n", k,
                                   name_of(widened(type)), k, name, op);
        }
    }
    g_string_append_printf(source, ") {\n%s}", body->str);
    return call_of("reducers.pp", source->str);
}

static void expect_reductions(GRand *random, pp_call *call, struct value_type type, int64_t length) {
    struct column x = random_column(random, type, REDUCERS);
    // A complex infinity times 1 is not itself.
    for (int k = 0; type.is_complex && k < REDUCERS; k++)
        store((struct value){type, {{.real = 1 + k}, {.real = -2.5}}}, column_at(&x, k));
    column_pass(&x, call, "x");
    OK(pp_call_set_int(call, "at", length ? g_rand_int_range(random, 0, (int)length) : 0));
    pp_job *job = finish(call, length);
    column_read(&x);

    for (int k = 0; k < REDUCERS; k++) {
        struct value expected;
        if (!identity_of(reducers[k], type, &expected))
            continue;
        if (length)
            expected = operate(reducers[k], expected, value_at(&x, type, k));
        g_autofree char *result = g_strdup_printf("r%d", k);
        uint64_t got[MOST_LANES];
        OK(pp_job_result(job, result, got, size_of(type)));
        expect_value(got, expected, "%s over %ld", spellings[reducers[k]], (long)length);
    }
    column_done(&x);
}

static void try_reducers(struct value_type type) {
    for (int k = 0; k < REDUCERS; k++) {
        const char *op = spellings[reducers[k]];
        struct value identity;
        uint64_t got[MOST_LANES];
        int status = pp_identity(test_client, op, name_of(type), got);
        cr_assert_eq(status, identity_of(reducers[k], type, &identity) ? 0 : PP_ENOENT, "%s on %s", op,
                     name_of(type));
        if (status == 0)
            expect_value(got, identity, "the identity of %s", op);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    pp_call *call = reducer_call(type);
    for (int round = 0; round < test_count(3); round++)
        for (int64_t length = 0; length < 100000; length = length * 7 + 1)
            expect_reductions(random, call, type, length);
}

#define REDUCER_TEST(name, type)  \
    DEVICE_TEST(reducers, name) { \
        try_reducers(type);       \
    }
#define SCALAR_REDUCER_TEST(name, kind) REDUCER_TEST(name, scalar_of(kind))
NUMBERS(SCALAR_REDUCER_TEST)
REDUCER_TEST(boolean, scalar_of(BOOL))
REDUCER_TEST(c64, complex_of(F32))
REDUCER_TEST(c128, complex_of(F64))
REDUCER_TEST(u8x3, vector_of(U8, 3))
REDUCER_TEST(i32x4, vector_of(I32, 4))
REDUCER_TEST(f16x2, vector_of(F16, 2))
REDUCER_TEST(f32x3, vector_of(F32, 3))

// Atomics

static const struct atomic {
    const char *name;
    enum operation operation;
    bool on_floats, commutes, by_one;
} atomics[] = {
    {"add", ADD, true, true},
    {"sub", SUB, true, true},
    {"inc", ADD, true, true, true},
    {"dec", SUB, true, true, true},
    {"mul", MUL, true, true},
    {"div", DIV, true},
    {"min", MIN, true, true},
    {"max", MAX, true, true},
    {"mod", MOD},
    {"and", AND, false, true},
    {"or", OR, false, true},
    {"xor", XOR, false, true},
    {"nand", NAND},
    {"lshift", SHL},
    {"rshift", SHR},
};

// Each operation has a row of `cells` for each of its three forms, in which neighbours belong to different
// indices. All indices then apply the operation to the same few cells of its row of `crowd`.
enum {
    ATOMICS = G_N_ELEMENTS(atomics),
    FETCH_FIRST = 0,
    FETCH_AFTER,
    NO_FETCH,
    FORMS,
    INDICES = 1001,
    CROWD = 5
};

static bool applies(const struct atomic *atomic, enum kind kind) {
    return atomic->on_floats || !is_float(kind);
}

static pp_call *atomic_call(enum kind kind) {
    g_autoptr(GString) source = g_string_new(NULL);
    const char *type = name_of(scalar_of(kind));
    g_string_printf(source, "kernel k(index i, const %s v[], %s cells[], %s got[], %s crowd[]) {\n", type,
                    type, type, type);
    for (int k = 0; k < ATOMICS; k++) {
        if (!applies(&atomics[k], kind))
            continue;
        const char *name = atomics[k].name, *v = atomics[k].by_one ? "" : ", v[at]";
        g_string_append_printf(source, "{ long at = %d + i;\n", k * FORMS * INDICES);
        g_string_append_printf(source, "got[at] = atomic_fetch_%s(cells[at]%s); at += %d;\n", name, v,
                               INDICES);
        g_string_append_printf(source, "got[at] = atomic_%s_fetch(cells[at]%s); at += %d;\n", name, v,
                               INDICES);
        g_string_append_printf(source, "atomic_%s(cells[at]%s);\n", name, v);
        g_string_append_printf(source, "atomic_%s(crowd[%d + i %% %d]%s); }\n", name, k * CROWD, CROWD, v);
    }
    return call_of("atomics.pp", g_string_append(source, "}")->str);
}

// The crowd's float sums and products stay exact, so that their order does not show.
static struct value atomic_operand(GRand *random, const struct atomic *atomic, enum kind kind, int form) {
    struct value_type type = scalar_of(kind);
    enum operation operation = atomic->operation;
    if (atomic->by_one)
        return number(type, 1);
    if (operation == SHL || operation == SHR)
        return number(type, g_rand_int_range(random, 0, 8 * size_of(type)));
    if (is_float(kind) && form == NO_FETCH && operation <= MUL)
        return number(type, g_rand_boolean(random) ? 1 : -1);
    struct value value = random_value(random, type);
    return !is_float(kind) && operation >= MUL && operation <= MOD ? operate(OR, value, number(type, 1))
                                                                   : value;
}

static void expect_atomic(int k, enum kind kind, const struct value *before, const struct column columns[4]) {
    const struct column *v = &columns[0], *cells = &columns[1], *got = &columns[2], *crowd = &columns[3];
    struct value_type type = scalar_of(kind);
    struct value shared[CROWD];
    for (int cell = 0; cell < CROWD; cell++)
        shared[cell] = number(type, 3);
    for (int form = 0; form < FORMS; form++)
        for (int i = 0, at = (k * FORMS + form) * INDICES; i < INDICES; i++, at++) {
            struct value after = operate(atomics[k].operation, before[at], value_at(v, type, at));
            expect_value(column_at(cells, at), after, "the cell of %s, form %d", atomics[k].name, form);
            if (form == NO_FETCH)
                shared[i % CROWD] = operate(atomics[k].operation, shared[i % CROWD], value_at(v, type, at));
            else
                expect_value(column_at(got, at), form == FETCH_FIRST ? before[at] : after, "%s, form %d",
                             atomics[k].name, form);
        }
    for (int cell = 0; atomics[k].commutes && cell < CROWD; cell++)
        expect_value(column_at(crowd, k * CROWD + cell), shared[cell], "a contended %s", atomics[k].name);
}

static void try_atomics(enum kind kind) {
    enum { CELLS = ATOMICS * FORMS * INDICES, CROWD_CELLS = ATOMICS * CROWD };
    static const char *const names[] = {"v", "cells", "got", "crowd"};
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    g_autofree struct value *before = g_new(struct value, CELLS);
    struct column columns[4];
    for (int c = 0; c < 4; c++)
        columns[c] = column_new(name_of(scalar_of(kind)), c == 3 ? CROWD_CELLS : CELLS, 65);
    for (int at = 0; at < CELLS; at++) {
        store(atomic_operand(random, &atomics[at / INDICES / FORMS], kind, at / INDICES % FORMS),
              column_at(&columns[0], at));
        before[at] = random_value(random, scalar_of(kind));
        store(before[at], column_at(&columns[1], at));
        store(number(scalar_of(kind), 3), column_at(&columns[3], at % CROWD_CELLS));
    }

    pp_call *call = atomic_call(kind);
    for (int c = 0; c < 4; c++)
        column_pass(&columns[c], call, names[c]);
    finish(call, INDICES);
    for (int c = 0; c < 4; c++)
        column_read(&columns[c]);
    for (int k = 0; k < ATOMICS; k++)
        if (applies(&atomics[k], kind))
            expect_atomic(k, kind, before, columns);
}

#define ATOMIC_TEST(name, kind)  \
    DEVICE_TEST(atomics, name) { \
        try_atomics(kind);       \
    }
NUMBERS(ATOMIC_TEST)
