#include "kernels/graph/operand.h"

#include "kernels/ir/summary.h"

static size_t row_size(const struct array *array) {
    size_t size = array->type->size;
    for (int d = 1; d < array->rank; d++)
        size *= array->shape[d];
    return size;
}

size_t array_size(const struct array *array) {
    return array->rank ? array->shape[0] * row_size(array) : array->type->size;
}

bool same_shape(const struct array *a, const struct array *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

bool same_array(const struct array *a, const struct array *b) {
    return a->storage == b->storage && a->offset == b->offset && same_shape(a, b) &&
           (a->type == b->type || type_equal(a->type, b->type));
}

bool arrays_overlap(const struct array *a, const struct array *b) {
    return a->storage && a->storage == b->storage &&
           MAX(a->offset, b->offset) < MIN(a->offset + array_size(a), b->offset + array_size(b));
}

int64_t range_volume(const struct range *range) {
    int64_t volume = 1;
    for (int axis = 0; axis < MAX_AXES; axis++) {
        if (range->lo[axis] == range->hi[axis])
            return 0;
    }
    for (int axis = 0; axis < MAX_AXES; axis++)
        volume *= range->hi[axis] - range->lo[axis];
    return volume;
}

void operand_touch(struct operand *operand, bool reads, bool writes) {
    size_t start = operand->array.offset;
    operand->touch = (struct touch){start, start + array_size(&operand->array), reads, writes, !reads};
}

static bool covers(const struct array *array, const struct issue *issue) {
    for (int axis = 0; axis < issue->kernel->axes; axis++)
        if (issue->range.lo[axis] < 0 || issue->range.hi[axis] > array->shape[axis])
            return false;
    return array->rank == issue->kernel->axes;
}

static void survey_array(const struct issue *issue, const struct variable *parameter,
                         struct operand *operand) {
    const struct usage *usage = &issue->kernel->summary->usage[parameter->id];
    operand->own = false;
    if (parameter->role == ROLE_REDUCE) {
        operand_touch(operand, false, true);
        return;
    }
    int64_t volume = range_volume(&issue->range);
    operand_touch(operand, usage->reads && volume > 0, usage->writes && volume > 0);
    operand->touch.whole = false;
    if (!usage->own || !is_touched(&operand->touch) || !covers(&operand->array, issue))
        return;
    size_t row = row_size(&operand->array);
    operand->own = true;
    operand->touch.lo = operand->array.offset + issue->range.lo[0] * row;
    operand->touch.hi = operand->array.offset + issue->range.hi[0] * row;
    operand->touch.whole =
        usage->overwrites && volume * operand->array.type->size == operand->touch.hi - operand->touch.lo;
}

static uint64_t bit(int k) {
    return UINT64_C(1) << k;
}

// The operands that overlap another, with one of the two written, and cannot share a variable with it.
static uint64_t find_tangled(const struct issue *issue) {
    uint64_t tangled = 0;
    for (int k = 0; k < issue->count; k++) {
        for (int j = 0; j < k; j++) {
            const struct operand *a = &issue->operands[j], *b = &issue->operands[k];
            if (!operands_overlap(a, b) || !(a->touch.writes || b->touch.writes) ||
                (a->own && b->own && same_array(&a->array, &b->array)))
                continue;
            tangled |= bit(j) | bit(k);
        }
    }
    return tangled;
}

uint64_t issue_survey(struct issue *issue) {
    struct variable *const *parameters = issue->kernel->variables + issue->kernel->axes;
    uint64_t constants = 0;
    for (int k = 0; k < issue->count; k++) {
        if (issue->operands[k].array.storage)
            survey_array(issue, parameters[k], &issue->operands[k]);
        constants |= parameters[k]->constant ? bit(k) : 0;
    }
    // An operand that leaves its own slot takes along those that shared it.
    for (uint64_t before = 0, tangled; (tangled = find_tangled(issue)) != before; before = tangled) {
        if (tangled & constants)
            return tangled & constants;
        for (int k = 0; k < issue->count; k++) {
            if (tangled & bit(k))
                issue->operands[k].own = issue->operands[k].touch.whole = false;
        }
    }
    return 0;
}
