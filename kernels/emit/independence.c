// Indices may run in any order, and `GCC ivdep` says so, which lets a loop vectorize with no check for
// overlap. But gcc then also reorders the accesses of one index, unless it can see how far apart they are. So
// a loop is independent only while all accesses to an array that it writes lie a constant apart.
#include "kernels/emit/emitter.h"

#include <string.h>

struct access {
    const char *array;
    const struct expr *first;
};

static const struct expr *without_offset(const struct expr *index) {
    while ((index->op == OP_ADD || index->op == OP_SUB) && index->kind == EXPR_OPERATE &&
           index->type->size == sizeof(int64_t) && index->operands[1]->kind == EXPR_CONSTANT)
        index = index->operands[0];
    return index;
}

static bool same_value(const struct summary *summary, const struct expr *a, const struct expr *b) {
    if (a->kind != b->kind || a->type != b->type || a->op != b->op || a->variable != b->variable ||
        a->number != b->number || a->count != b->count)
        return false;
    if (a->kind == EXPR_CONSTANT)
        return memcmp(a->bytes, b->bytes, a->type->size) == 0;
    if (a->kind == EXPR_VARIABLE)
        return a->variable->role == ROLE_TABLE || !summary->history[a->variable->id].assigned;
    bool same = a->kind == EXPR_LENGTH || a->kind == EXPR_OPERATE || a->kind == EXPR_CONVERT;
    for (int k = 0; same && k < a->count; k++)
        same = same_value(summary, a->operands[k], b->operands[k]);
    return same;
}

void note_access(struct emitter *e, const struct expr *access) {
    const struct variable *array = access->variable;
    if (array->constant)
        return;
    if (access->kind == EXPR_VIEW || array->reducer) {
        e->dependent = true;
        return;
    }
    const char *address = home_of(e, array)->at;
    for (unsigned k = 0; k < e->accesses->len; k++) {
        const struct access *known = e->accesses->pdata[k];
        if (strcmp(known->array, address) != 0)
            continue;
        for (int d = 0; d < access->count; d++)
            e->dependent |= known->first->variable != array ||
                            (known->first != access && !same_value(e->routine->function->summary,
                                                                   without_offset(known->first->operands[d]),
                                                                   without_offset(access->operands[d])));
        return;
    }
    g_ptr_array_add(e->accesses, ARENA_NEW(&e->arena, struct access, address, access));
}
