// What callers ask of a program: instances and descriptions.
#include "kernels/front/checker.h"
#include "kernels/ir/summary.h"
#include "tests/front/front.h"

FRONT_SUITE(requests);

#define F32 SCALAR_TYPE(F32)
#define F64 SCALAR_TYPE(F64)
#define I8 SCALAR_TYPE(I8)
#define I64 SCALAR_TYPE(I64)
#define GIVEN(...) (struct given[]){__VA_ARGS__}, sizeof((struct given[]){__VA_ARGS__}) / sizeof(struct given)

static const struct function *instance(struct program *program, const char *entry, const struct given *given,
                                       int count) {
    SCOPED_ERROR error = {0};
    const struct function *function;
    cr_assert(program_instantiate(program, entry, given, count, &function, &error) == 0, "%s", error.message);
    return function;
}

static void expect_refusal(struct program *program, const char *entry, const struct given *given, int count,
                           int code, const char *message) {
    SCOPED_ERROR error = {0};
    const struct function *function;
    cr_assert_eq(program_instantiate(program, entry, given, count, &function, &error), code, "%s: %s", entry,
                 error.message ?: "");
    EXPECT_IN(error.message, message);
}

static const struct type *parsed(const char *text) {
    const struct type *type;
    cr_assert_eq(type_parse(text, strlen(text), &type, NULL), 0);
    return type;
}

static const struct type *last_parameter(const struct function *function) {
    return function->variables[function->parameter_count - 1]->type;
}

Test(requests, arrays_decide_before_values_and_values_before_literals) {
    struct program *program = accepted("kernel k<T = char>(index i, T a, T b, T x[]) {}");
    cr_expect_eq(last_parameter(instance(program, NULL, GIVEN({"a", I64}, {"x", F32}))), F32);
    cr_expect_eq(last_parameter(instance(program, NULL, GIVEN({"a", F64, true}, {"b", F32}))), F32);
    cr_expect_eq(last_parameter(instance(program, NULL, GIVEN({"a", I64, true}, {"b", F64, true}))), F64);
    cr_expect_eq(last_parameter(instance(program, NULL, NULL, 0)), I8);
    cr_expect_eq(last_parameter(instance(program, "k<double>", GIVEN({"x", F32}))), F64);
}

Test(requests, a_result_takes_its_default_unless_it_is_chosen) {
    struct program *program = accepted("");
    cr_expect_eq(last_parameter(instance(program, "reduce", GIVEN({"x", I8}))), I64);
    cr_expect_eq(last_parameter(instance(program, "reduce<max>", GIVEN({"x", I8}))), I8);
    cr_expect_eq(last_parameter(instance(program, "reduce<&&>", GIVEN({"x", F32}))), SCALAR_TYPE(BOOL));
    cr_expect_eq(last_parameter(instance(program, "reduce<+>", GIVEN({"x", F32}, {"result", F64}))), F64);
}

Test(requests, a_callers_struct_matches_the_programs) {
    struct program *program =
        accepted("struct pair<T, int N> { T a; T b[N]; };"
                 "reducer last { pair<int, 2> join(pair<int, 2> a, pair<int, 2> b) { return b; } }"
                 "kernel k<T, int N>(index i, pair<T, N> x[], vec<T, N> v) {}");
    const struct type *type = parsed("{a:i32,b:i32[2]}");
    const struct function *reduce = instance(program, "reduce<last>", GIVEN({"x", type}));
    const struct function *k = instance(program, "k", GIVEN({"x", type}));
    type_free(type);
    cr_expect_str_eq(last_parameter(reduce)->fields[1].name, "b");
    cr_expect(last_parameter(k)->element == SCALAR_TYPE(I32) && last_parameter(k)->count == 2);
}

Test(requests, a_programs_name_hides_a_standard_one_but_not_from_the_library) {
    struct program *program = accepted("kernel sum(index i, char x[]) {} kernel _copy(index i) {}");
    cr_expect_eq(last_parameter(instance(program, "sum", NULL, 0)), I8);
    cr_expect_eq(instance(program, "copy", GIVEN({"x", F32}))->kind, FUNCTION_GRAPH);
}

Test(requests, wrong_ones_name_the_cause_and_leave_the_program_usable) {
    struct program *program = accepted("");
    expect_refusal(program, NULL, NULL, 0, PP_ENOENT, "no kernel or graph");
    expect_refusal(program, "redcue", NULL, 0, PP_ENOENT, "did you mean 'reduce'?");
    expect_refusal(program, "_copy", NULL, 0, PP_ENOENT, "'_copy'");
    expect_refusal(program, "sum", NULL, 0, PP_EINVAL, "'sum' needs an argument for 'x'");
    expect_refusal(program, "sum", GIVEN({"y\x1b", F32}), PP_EINVAL, "no parameter 'y?'; it has x, result");
    expect_refusal(program, "reduce<mxa>", GIVEN({"x", F32}), PP_ECOMPILE, "did you mean 'max'?");
    expect_refusal(program, "reduce<max", GIVEN({"x", F32}), PP_ECOMPILE, "expected '>'");
    expect_refusal(program, "reduce<&>", GIVEN({"x", F32}), PP_ECOMPILE,
                   "in reduce<&, f32, f32>: '&' does not apply to f32");
    cr_expect_eq(last_parameter(instance(program, "reduce<&>", GIVEN({"x", I8}))), I8);
}

Test(requests, programs_share_instances_over_scalars) {
    cr_expect_eq(instance(accepted(""), "sum", GIVEN({"x", F32})),
                 instance(accepted(""), "sum<float>", NULL, 0));
}

Test(requests, a_clients_types_and_failures_leave_nothing_in_the_standard_program) {
    struct program *program = accepted("");
    size_t size = 0;
    for (int turn = 0; turn < 50; turn++) {
        g_autofree char *text = g_strdup_printf("{field%d:f32}", turn);
        const struct type *type = parsed(text);
        instance(program, "scatter", GIVEN({"x", type}));
        expect_refusal(program, "argsort", GIVEN({"x", type}), PP_ECOMPILE, "no order");
        expect_refusal(program, "argmin", GIVEN({"x", SCALAR_TYPE(C64)}), PP_ECOMPILE, "'min'");
        type_free(type);
        size = turn ? size : standard->instances_size;
    }
    cr_expect_eq(standard->instances_size, size);
}

Test(requests, a_full_standard_program_leaves_instances_to_those_who_ask) {
    struct program *program = accepted("");
    size_t full = standard->instances_size = (size_t)MAX_SHARED_MIB << 20;
    instance(program, "segmented_reduce", GIVEN({"x", F32}));
    cr_expect(standard->instances_size == full && program->instances_size > 0);
}

Test(requests, a_description_leaves_open_what_is_not_decided) {
    struct program *program =
        accepted("graph g<T, N = long>(const T x[][], T scale = 2, out N n, out T y[len(x)]) {}");
    struct variable parameters[MAX_PARAMETERS];
    cr_assert_eq(program_describe(program, "g", NULL, 0, parameters, NULL), 4);
    cr_expect(!parameters[0].type && parameters[0].rank == 2 && parameters[0].constant);
    cr_expect(!parameters[1].type && parameters[1].bytes);
    cr_expect(parameters[2].type == I64 && parameters[2].out);
    cr_assert_eq(program_describe(program, "g", GIVEN({"x", F32}), parameters, NULL), 4);
    cr_expect(parameters[3].type == F32 && parameters[3].role == ROLE_ARRAY);
    cr_expect_eq(*(const float *)parameters[1].bytes, 2);
}

Test(requests, a_small_function_does_not_hide_which_elements_a_kernel_uses) {
    struct program *program =
        accepted("float get(const float x[], long k) { return x[k]; }"
                 "void put(float y[], long k, float v) { y[k] = v; }"
                 "kernel k(index i, const float x[], float y[]) { put(y, i, get(x, i)); }");
    const struct usage *usage = instance(program, "k", NULL, 0)->summary->usage;
    cr_expect(usage[1].own && usage[2].own && usage[2].overwrites);
}
