/* Graphs that are built node by node. One is prepared into a call, and launched like any other.
 *
 *     pp_graph_new(client, "norm", &graph);
 *     pp_graph_parameter(graph, "x", PP_INPUT, PP_F64, 1);
 *     pp_graph_parameter(graph, "total", PP_RESULT, PP_F64, 0);
 *     pp_graph_temporary_like(graph, "squares", PP_F64, "x");
 *
 *     pp_call_new(client, program, "square", &step);
 *     pp_call_set_variable(step, "x", "x");
 *     pp_call_set_variable(step, "y", "squares");
 *     pp_graph_add(graph, step, NULL);
 *     ...
 *     pp_graph_prepare(graph, &norm);
 *     pp_call_set_array(norm, "x", x);
 *     pp_call_launch(norm, &job);
 *
 * Nodes that touch the same data take effect in the order in which they were added. The rest run side by
 * side, unless an explicit edge says otherwise.
 *
 * Building does not wait for the daemon, so a wrong name, type or edge is reported by pp_graph_prepare, with
 * the node's number. A graph is used by one thread at a time.
 */
#ifndef PPGRAPH_H
#define PPGRAPH_H

#include "ppclient.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_graph pp_graph;

/* Nodes are numbered from 0, as they are added. */
typedef int64_t pp_node;

/* Messages give a node's place as name:number. */
int pp_graph_new(pp_client *client, const char *name, pp_graph **graph);
void pp_graph_free(pp_graph *graph);

/* A variable that each launch sets or gets: a PP_VALUE or PP_RESULT of rank 0, or a PP_INPUT or PP_UPDATED
 * array. */
int pp_graph_parameter(pp_graph *graph, const char *name, pp_role role, const char *type, int rank);

/* A variable that starts each launch as zeros. Rank 0 is a scalar, which carries one node's result to others.
 */
int pp_graph_temporary(pp_graph *graph, const char *name, const char *type, int rank, const int64_t *shape);

/* A temporary with the shape that the array variable `model` has in that launch. */
int pp_graph_temporary_like(pp_graph *graph, const char *name, const char *type, const char *model);

/* For a call that is to be a node: each passes a variable, or rows lo to hi of one, for the parameter `name`.
 * Every array is passed this way. A value may be a constant instead, and a scalar result may be left out. */
int pp_call_set_variable(pp_call *call, const char *name, const char *variable);
int pp_call_set_variable_rows(pp_call *call, const char *name, const char *variable, int64_t lo, int64_t hi);

/* Adds the call's entry, with its arguments and range as they are now. The call can then be changed and added
 * again, or freed. `node` may be NULL. */
int pp_graph_add(pp_graph *graph, const pp_call *call, pp_node *node);

/* `after` starts only once `before` has finished. Either may have been added first. */
int pp_graph_order(pp_graph *graph, pp_node before, pp_node after);

/* Checks the graph, and gives a call whose parameters are the graph's. A cycle is refused, naming its nodes.
 * Whatever the outcome, the graph can then only be freed. */
int pp_graph_prepare(pp_graph *graph, pp_call **call);

#ifdef __cplusplus
}
#endif

#endif
