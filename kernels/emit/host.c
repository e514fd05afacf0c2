#include "kernels/emit/host.h"

#include "kernels/ir/eval.h"
#include "kernels/ir/summary.h"

#include <string.h>

enum { MOST_DEFINITIONS = 64 };

struct evaluation {
    const struct launch *launch;
    struct environment environment;
    struct arena arena;
    int definitions;
    bool unknown;
};

static void evaluate_into(struct evaluation *evaluation, const struct expr *expr, void *value) {
    evaluation->unknown |= !expr || ++evaluation->definitions > MOST_DEFINITIONS || !expr_is_simple(expr) ||
                           eval(expr, &evaluation->environment, value, NULL) < 0;
}

static const void *value_of(const struct variable *variable, void *data) {
    struct evaluation *evaluation = data;
    const struct stage *stage = evaluation->launch->recipe->stages;
    if (variable->role == ROLE_VALUE && variable->id < stage->kernel->parameter_count)
        return evaluation->launch->bindings[stage->slots[variable->id]].value;
    void *value = arena_alloc(&evaluation->arena, variable->type->size);
    evaluate_into(evaluation, stage->kernel->summary->history[variable->id].definition, value);
    return value;
}

static int64_t length_of(const struct variable *array, int dimension, void *data) {
    struct evaluation *evaluation = data;
    const struct stage *stage = evaluation->launch->recipe->stages;
    if (array->id < stage->kernel->parameter_count)
        return evaluation->launch->bindings[stage->slots[array->id]].shape[dimension];
    int64_t length = 0;
    evaluate_into(evaluation, array->shape[dimension], &length);
    return length;
}

// False if it depends on more than the arguments, or fails.
static bool evaluate(const struct launch *launch, const struct expr *expr, int64_t *value) {
    struct evaluation evaluation = {launch, {value_of, length_of, &evaluation}};
    evaluate_into(&evaluation, expr, value);
    arena_done(&evaluation.arena);
    return !evaluation.unknown;
}

int shared_arrays(const struct layout *layout, const struct launch *launch, size_t *size, char *packed,
                  struct error *error) {
    const struct function *kernel = launch->recipe->stages[0].kernel;
    *size = 0;
    for (unsigned k = 0; k < layout->shared->len; k++) {
        const struct shared_layout *shared = &g_array_index(layout->shared, struct shared_layout, k);
        const struct variable *array = kernel->variables[shared->variable];
        int64_t words[1 + MAX_RANK] = {(int64_t)*size}, *shape = words + 1;
        double bytes = (double)array->type->size, bound = bytes;
        for (int d = 0; d < array->rank; d++) {
            if (!evaluate(launch, array->shape[d], &shape[d]) || shape[d] < 0)
                return error_set(error, PP_EFAULT,
                                 "%s:%d:%d: in %s: the length of %s is negative, or divides by zero",
                                 array->at.file, array->at.line, array->at.column, kernel->name, array->name);
            bytes *= (double)shape[d];
            bound *= (double)MAX(shape[d], 1);
        }
        if (bound + (double)*size > 0x1p40)
            return error_set(error, PP_ELIMIT, "%s:%d:%d: in %s: a team's shared arrays take more than 1 TiB",
                             array->at.file, array->at.line, array->at.column, kernel->name);
        *size += round_up((size_t)bytes, 16);
        if (packed)
            memcpy(packed + shared->at, words, (1 + array->rank) * sizeof(int64_t));
    }
    return 0;
}

struct search {
    const struct launch *launch;
    int64_t longest;
};

static bool measure(const struct stmt *stmt, void *data) {
    struct search *search = data;
    int64_t lo = 0, hi = 0, turns;
    if (stmt->kind == STMT_PARALLEL && evaluate(search->launch, stmt->lo[0], &lo) &&
        evaluate(search->launch, stmt->hi[0], &hi) && !__builtin_sub_overflow(hi, lo, &turns))
        search->longest = MAX(search->longest, turns);
    return true;
}

int64_t longest_parallel(const struct launch *launch) {
    struct search search = {launch, -1};
    walk_stmts(launch->recipe->stages[0].kernel->body, &(struct visitor){.stmt = measure, .data = &search});
    return search.longest;
}
