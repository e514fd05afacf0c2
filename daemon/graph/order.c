#include "daemon/graph/order.h"

#include "daemon/graph/hazard.h"
#include "kernels/graph/plan.h"

enum {
    MAX_EDGES = 1 << 22,
    MAX_NAMED = 16, // nodes of a cycle
};

struct vertex {
    struct node node;
    struct stmt *launch;
    enum { UNSEEN, OPEN, PLACED } mark;
    const struct edge *untried;
    struct vertex *caller; // the one that waits for it in the search
};

static size_t bound_of(const struct expr *constant, size_t otherwise) {
    return constant ? (size_t) * (const int64_t *)constant->bytes : otherwise;
}

// Rows stand in for bytes.
static void infer_edges(struct vertex *vertex, struct ledger *ledgers, struct arena *arena) {
    const struct expr *call = vertex->launch->expr;
    for (int k = 0; k < call->count; k++) {
        const struct variable *parameter = call->function->variables[call->function->axes + k];
        const struct expr *operand = call->operands[k];
        if (operand->variable)
            node_access(&vertex->node, &ledgers[operand->variable->id], ARENA_ARRAY(arena, struct access, 1),
                        bound_of(operand->lo, 0), bound_of(operand->hi, SIZE_MAX),
                        is_result(parameter) || (is_array(parameter) && !parameter->constant));
    }
}

// `last` follows `first`, which was reached from it through its callers.
static int refuse_cycle(const struct vertex *first, const struct vertex *last, struct error *error) {
    g_autoptr(GString) text = g_string_new(NULL);
    int named = 0;
    for (const struct vertex *vertex = first; vertex && vertex != last->caller;
         vertex = vertex->caller, named++) {
        if (named < MAX_NAMED)
            g_string_append_printf(text, "node %d (%s) -> ", vertex->launch->at.line,
                                   vertex->launch->expr->function->name);
        else if (named == MAX_NAMED)
            g_string_append(text, "... -> ");
    }
    return error_set(error, PP_EINVAL, "the graph has a cycle: %snode %d", text->str, first->launch->at.line);
}

static struct vertex *open_vertex(struct vertex *vertex, struct vertex *caller) {
    vertex->mark = OPEN;
    vertex->untried = vertex->node.predecessors;
    vertex->caller = caller;
    return vertex;
}

// Depth first, without recursion: each launch comes right after those that it still waits for.
static int place_all(struct vertex *vertices, int count, struct stmt **placed, struct error *error) {
    for (struct vertex *root = vertices; root < vertices + count; root++) {
        for (struct vertex *top = root->mark == UNSEEN ? open_vertex(root, NULL) : NULL; top;) {
            if (!top->untried) {
                top->mark = PLACED;
                *placed++ = top->launch;
                top = top->caller;
                continue;
            }
            struct vertex *earlier = (struct vertex *)top->untried->from;
            top->untried = top->untried->next_predecessor;
            if (earlier->mark == OPEN)
                return refuse_cycle(top, earlier, error);
            if (earlier->mark == UNSEEN)
                top = open_vertex(earlier, top);
        }
    }
    return 0;
}

static int connect_all(struct vertex *vertices, int count, const struct explicit_edge *edges, int edge_count,
                       int variable_count, struct arena *arena, struct error *error) {
    struct ledger *ledgers = ARENA_ARRAY(arena, struct ledger, variable_count);
    for (int k = 0, inferred = 0; k < count; k++) {
        infer_edges(&vertices[k], ledgers, arena);
        if ((inferred += vertices[k].node.waiting) > MAX_EDGES)
            return error_set(error, PP_ELIMIT,
                             "a graph with an edge to an earlier node has at most %d inferred edges",
                             MAX_EDGES);
    }
    for (const struct explicit_edge *edge = edges; edge < edges + edge_count; edge++) {
        if (edge->before == edge->after)
            return refuse_cycle(&vertices[edge->before], &vertices[edge->before], error);
        node_follow(&vertices[edge->after].node, &vertices[edge->before].node, false);
    }
    return 0;
}

int order_launches(struct stmt **launches, int count, const struct explicit_edge *edges, int edge_count,
                   int variable_count, struct error *error) {
    bool in_order = true;
    for (int k = 0; k < edge_count; k++)
        in_order &= edges[k].before < edges[k].after;
    if (in_order)
        return 0;
    struct arena arena = {0};
    struct vertex *vertices = ARENA_ARRAY(&arena, struct vertex, count);
    for (int k = 0; k < count; k++)
        vertices[k].launch = launches[k];
    int status = connect_all(vertices, count, edges, edge_count, variable_count, &arena, error);
    if (status == 0)
        status = place_all(vertices, count, launches, error);
    for (int k = 0; k < count; k++)
        node_forget_predecessors(&vertices[k].node);
    arena_done(&arena);
    return status;
}
