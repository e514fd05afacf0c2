// Graphs that are built node by node.
#include "ppgraph.h"
#include "tests/graph/common.h"

static pp_graph *new_graph(void) {
    pp_graph *graph;
    OK(pp_graph_new(test_client, "built", &graph));
    OK(pp_graph_parameter(graph, "x", PP_UPDATED, PP_I64, 1));
    return graph;
}

// `links` are pairs of a parameter and a variable.
static pp_node add_node(pp_graph *graph, pp_call *call, const char *const *links) {
    pp_node node;
    for (; *links; links += 2)
        OK(pp_call_set_variable(call, links[0], links[1]));
    OK(pp_graph_add(graph, call, &node));
    return node;
}
#define ADD(graph, call, ...) add_node(graph, call, (const char *[]){__VA_ARGS__, NULL})

GRAPH_TEST(nodes, prepared_once_and_launched_with_new_arguments) {
    pp_program *program = program_of(KERNELS);
    pp_graph *graph = new_graph();
    pp_call *prepared;
    OK(pp_graph_temporary_like(graph, "t", PP_I64, "x"));
    OK(pp_graph_temporary(graph, "partial", PP_I64, 0, NULL));
    OK(pp_graph_parameter(graph, "a", PP_VALUE, PP_I64, 0));
    OK(pp_graph_parameter(graph, "top", PP_RESULT, PP_I64, 0));
    ADD(graph, call_of(program, "twice"), "x", "x", "y", "t");
    ADD(graph, call_of(program, "add"), "y", "t", "a", "a");
    ADD(graph, call_of(NULL, "sum"), "x", "t", "result", "partial");
    ADD(graph, call_of(program, "add"), "y", "x", "a", "partial");
    ADD(graph, call_of(NULL, "reduce<max>"), "x", "x", "result", "top");
    OK(pp_graph_prepare(graph, &prepared));
    FAILS(pp_graph_order(graph, 0, 1), PP_EINVAL, "has been prepared");
    pp_graph_free(graph);

    pp_job *job;
    pp_array *x = LONGS(1, 2);
    OK(pp_call_set_array(prepared, "x", x));
    OK(pp_call_set_int(prepared, "a", 10));
    json_object *root = explained(prepared, &job);
    EXPECT_AT(root, "/totals/steps", "2");
    json_object_put(root);
    cr_assert_eq(result_of(job, "top"), 28);
    EXPECT_LONGS(x, 27, 28);
    OK(pp_call_set_array(prepared, "x", LONGS(5, 6, 7)));
    OK(pp_call_set_int(prepared, "a", 0));
    cr_assert_eq(result_of(finished_job(prepared), "top"), 43);
    OK(pp_call_set_int(prepared, "b", 0));
    OK(pp_call_launch(prepared, &job));
    FAILS(pp_job_wait(job, PP_FOREVER), PP_EINVAL, "no parameter 'b'");
}

GRAPH_TEST(nodes, explicit_edges) {
    pp_call *say = call_of(program_of("kernel say(index i, int v) { printf(\"%d\", v); }"), NULL), *prepared;
    pp_graph *graph;
    OK(pp_graph_new(test_client, "built", &graph));
    OK(pp_call_set_range(say, 1, NULL, (int64_t[]){1}));
    for (int k = 0; k < 4; k++) {
        OK(pp_call_set_int(say, "v", k));
        OK(pp_graph_add(graph, say, NULL));
    }
    OK(pp_graph_order(graph, 2, 0));
    OK(pp_graph_order(graph, 0, 1));
    OK(pp_graph_order(graph, 2, 1));
    OK(pp_graph_prepare(graph, &prepared));
    pp_job *job;
    const char *printed;
    json_object *root = explained(prepared, &job);
    OK(pp_job_printed(job, &printed));
    cr_assert_str_eq(printed, "2013");
    EXPECT_AT(root, "/steps/1/after/0", "0");
    cr_assert_str_neq(text_at(root, "/steps/2/after/1"), "");
    EXPECT_AT(root, "/steps/3/after/0", "2");
    EXPECT_AT(root, "/steps/4/after/0", "");
    json_object_put(root);
}

CPU_TEST(nodes, a_cycle_is_refused) {
    pp_program *program = program_of(KERNELS);
    pp_graph *graph = new_graph();
    pp_call *prepared;
    OK(pp_graph_temporary_like(graph, "t", PP_I64, "x"));
    OK(pp_graph_temporary(graph, "s", PP_I64, 0, NULL));
    ADD(graph, call_of(program, "total"), "x", "x");
    pp_node first = ADD(graph, call_of(program, "twice"), "x", "x", "y", "t");
    ADD(graph, call_of(program, "total"), "x", "t", "s", "s");
    OK(pp_graph_order(graph, ADD(graph, call_of(program, "add"), "y", "x", "a", "s"), first));
    int status = pp_graph_prepare(graph, &prepared);
    FAILS(status, PP_EINVAL, "cycle: node ");
    cr_assert(strstr(pp_error(), "node 3 (add)") && strstr(pp_error(), "node 1 (twice)") &&
              !strstr(pp_error(), "node 0"));
}

CPU_TEST(nodes, mistakes_name_their_node) {
    pp_program *program = program_of(KERNELS);
    static const char *const cases[][3] = {
        {"x", "missing", "node 1: the graph has no variable 'missing'"},
        {"x", "input", "node 1: twice: 'y' is written, but 'input' is an input"},
        {"x", "floats", "'y' takes an array of i64, not f32"},
        {"scalar", "x", "'x' takes an array"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        pp_graph *graph = new_graph();
        pp_call *prepared, *twice = call_of(program, "twice");
        OK(pp_graph_parameter(graph, "input", PP_INPUT, PP_I64, 1));
        OK(pp_graph_temporary_like(graph, "floats", PP_F32, "x"));
        OK(pp_graph_temporary(graph, "scalar", PP_I64, 0, NULL));
        ADD(graph, twice, "x", "x", "y", "x");
        ADD(graph, twice, "x", cases[k][0], "y", cases[k][1]);
        cr_assert(pp_graph_prepare(graph, &prepared) < 0 && strstr(pp_error(), cases[k][2]), "%s",
                  pp_error());
    }
}

GRAPH_TEST(nodes, many_nodes_and_edges) {
    enum { NODES = 100000, ROWS = 1000 };
    pp_call *add = call_of(program_of(KERNELS), "add"), *prepared;
    pp_graph *graph = new_graph();
    int64_t expected[ROWS] = {0};
    for (pp_node k = 0; k < NODES; k++) {
        OK(pp_call_set_variable_rows(add, "y", "x", k % ROWS, k % ROWS + 1));
        OK(pp_call_set_int(add, "a", k));
        OK(pp_graph_add(graph, add, NULL));
        expected[k % ROWS] += k;
        if (k % 10 == 1)
            OK(pp_graph_order(graph, k, k - 1));
    }
    OK(pp_graph_prepare(graph, &prepared));
    pp_array *x = make_array(PP_I64, ROWS, NULL);
    OK(pp_call_set_array(prepared, "x", x));
    finished_job(prepared);
    EXPECT_BYTES(x, expected, sizeof expected);
}
