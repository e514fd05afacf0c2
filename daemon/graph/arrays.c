// A graph's arrays: making, slicing, resizing and swapping them, and reading and writing their elements.
#include "daemon/graph/control.h"

#include <inttypes.h>

void flatten(struct array *array) {
    int64_t length = array_size(array) / array->type->size;
    *array = (struct array){array->storage, array->offset, array->type, 1, {length}};
}

static void drop_dimension(struct array *array) {
    array->rank--;
    memmove(array->shape, array->shape + 1, (MAX_RANK - 1) * sizeof *array->shape);
    array->shape[MAX_RANK - 1] = 0;
}

static void narrow(struct array *array, int64_t lo, int64_t hi) {
    array->shape[0] = lo;
    array->offset += array_size(array);
    array->shape[0] = hi - lo;
}

int resolve_view(struct job *job, const struct expr *view, struct array *array) {
    const char *name = view->variable->name;
    *array = cell_of(job, view->variable)->array;
    for (int k = 0; k < view->count; k++) {
        int64_t index;
        if (evaluate_integer(job, view->operands[k], &index) < 0)
            return job->fault.code;
        if (index < 0 || index >= array->shape[0])
            return control_fault(job, PP_EFAULT,
                                 "index %" PRId64 " is out of range for %s, which has length %" PRId64, index,
                                 name, array->shape[0]);
        narrow(array, index, index + 1);
        drop_dimension(array);
    }
    if (!view->lo && !view->hi)
        return 0;
    int64_t lo = 0, hi = array->shape[0];
    if ((view->lo && evaluate_integer(job, view->lo, &lo) < 0) ||
        (view->hi && evaluate_integer(job, view->hi, &hi) < 0))
        return job->fault.code;
    if (lo < 0 || lo > hi || hi > array->shape[0])
        return control_fault(
            job, PP_EFAULT, "slice %" PRId64 ":%" PRId64 " is out of range for %s, which has length %" PRId64,
            lo, hi, name, array->shape[0]);
    narrow(array, lo, hi);
    return 0;
}

static int check_shape(struct job *job, const char *name, const struct array *array) {
    int64_t size = array->type->size;
    for (int d = 0; d < array->rank; d++) {
        if (array->shape[d] < 0)
            return control_fault(job, PP_EFAULT, "%s cannot have the length %" PRId64, name, array->shape[d]);
        if (__builtin_mul_overflow(size, MAX(array->shape[d], 1), &size) || size > MAX_EXTENT)
            return control_fault(job, PP_ELIMIT, "%s would take more than %" PRId64 " bytes", name,
                                 MAX_EXTENT);
    }
    return 0;
}

// Gives an array new storage, which the caller holds.
static int provide(struct job *job, struct array *array, size_t size, bool shared) {
    SCOPED_ERROR error = {0};
    struct buffer *buffer;
    if (buffer_new(job->scheduler->memory, job->request.account, size, shared,
                   shared ? job->request.slab : NULL, &buffer, &error) < 0)
        return control_fault(job, error.code, "%s", error.message);
    struct storage *storage = array->storage = storage_new(buffer);
    array->offset = 0;
    storage->shared = shared;
    storage->fresh = true;
    storage->size = shared ? 0 : size;
    return 0;
}

static void set_operand(struct operand *operand, const struct array *array, bool writes) {
    operand->array = array_hold(array);
    operand_touch(operand, !writes, writes);
}

static void issue_zero(struct job *job, const struct array *array) {
    if (array->storage->fresh || array_size(array) == 0)
        return;
    struct action *action = action_new(job, ACTION_ZERO, 1);
    set_operand(&action->operands[0], array, true);
    action_issue(job, action);
}

static void issue_copy(struct job *job, const struct array *from, const struct array *to, const char *why) {
    if (from->storage->fresh || array_size(to) == 0) {
        issue_zero(job, to);
        return;
    }
    struct action *action = action_new(job, ACTION_COPY, 2);
    action->why = why;
    set_operand(&action->operands[0], from, false);
    set_operand(&action->operands[1], to, true);
    action_issue(job, action);
}

static int relocate(struct job *job, struct array *array, size_t capacity, bool shared, const char *why) {
    struct array copy = *array;
    if (provide(job, &copy, capacity, shared) < 0)
        return job->fault.code;
    issue_copy(job, array, &copy, why);
    array_release(array);
    *array = copy;
    return 0;
}

int detach(struct job *job, struct array *array, bool shared, const char *why) {
    return relocate(job, array, array_size(array), shared, why);
}

static int count_homes_under(const struct frame *frame, const struct array *array) {
    int count = 0;
    for (int k = 0; k < frame->plan->function->parameter_count; k++)
        count += arrays_overlap(array, &frame->homes[k]);
    return count;
}

static int mismatch(struct job *job, const char *name, const struct array *array, const struct array *home) {
    int d = 0;
    while (d < array->rank - 1 && array->shape[d] == home->shape[d])
        d++;
    return control_fault(job, PP_EFAULT,
                         "%s has length %" PRId64 ", but the array passed for it has %" PRId64, name,
                         array->shape[d], home->shape[d]);
}

int do_allocate(struct job *job, const struct instruction *instruction) {
    const struct variable *variable = instruction->variable;
    struct frame *frame = job->frame;
    struct array array = {.type = variable->type, .rank = variable->rank};
    for (int d = 0; d < array.rank; d++)
        if (evaluate_integer(job, instruction->shape[d], &array.shape[d]) < 0)
            return job->fault.code;
    if (check_shape(job, variable->name, &array) < 0)
        return job->fault.code;

    struct cell *cell = cell_of(job, variable);
    const struct array *home = variable->out && frame->caller ? &frame->homes[variable->id] : NULL;
    if (home && !same_shape(&array, home) && !frame->plan->resizes[variable->id])
        return mismatch(job, variable->name, &array, home);
    if (home && same_shape(&array, home) && count_homes_under(frame, home) <= 1) {
        issue_zero(job, home);
        return 0;
    }
    if (provide(job, &array, array_size(&array), home ? home->storage->shared : variable->out) < 0)
        return job->fault.code;
    cell_clear(cell);
    cell->array = array;
    return 0;
}

int do_load(struct job *job, const struct instruction *instruction) {
    struct array array;
    if (resolve_view(job, instruction->expr, &array) < 0)
        return job->fault.code;
    struct cell *cell = cell_of(job, instruction->variable);
    cell_clear(cell);
    if (array.storage->fresh) {
        cell->future = future_new(array_size(&array), NULL);
        return 0;
    }
    struct action *action = action_new(job, ACTION_LOAD, 1);
    set_operand(&action->operands[0], &array, false);
    cell->future = operand_promise(&action->operands[0], array_size(&array));
    action_issue(job, action);
    return 0;
}

int do_store(struct job *job, const struct instruction *instruction) {
    const struct expr *place = instruction->expr, *root = place_root(place);
    struct array array;
    size_t offset;
    struct future *value;
    if (resolve_view(job, root, &array) < 0 || evaluate_offset(job, place, &offset) < 0 ||
        compute(job, &instruction->value, &value) < 0)
        return job->fault.code;
    if (place != root)
        array = (struct array){array.storage, array.offset + offset, place->type};
    struct action *action = action_new(job, ACTION_STORE, 1);
    set_operand(&action->operands[0], &array, true);
    action->operands[0].input = value;
    action_issue(job, action);
    return 0;
}

int do_resize(struct job *job, const struct instruction *instruction) {
    struct cell *cell = cell_of(job, instruction->variable);
    struct array resized = cell->array;
    if (evaluate_integer(job, instruction->expr, &resized.shape[0]) < 0 ||
        check_shape(job, instruction->variable->name, &resized) < 0)
        return job->fault.code;
    int64_t before = cell->array.shape[0], after = resized.shape[0];
    size_t size = array_size(&resized);
    if (after > before && size > cell->capacity) {
        // Room to spare from the second time on keeps growth in small steps linear.
        size_t capacity = MAX(size, cell->capacity + cell->capacity / 2);
        if (relocate(job, &cell->array, capacity, cell->array.storage->shared, "the array grows") < 0)
            return job->fault.code;
        cell->capacity = capacity;
    } else if (after > before) {
        narrow(&resized, before, after);
        issue_zero(job, &resized);
    }
    cell->array.shape[0] = after;
    return 0;
}

// Exchanges contents, for arrays that have to stay where they are.
static int swap_contents(struct job *job, const struct array *a, const struct array *b) {
    const char *why = "a swapped array overlaps another argument";
    struct array copies[2] = {array_hold(a), array_hold(b)};
    if (detach(job, &copies[0], false, why) == 0 && detach(job, &copies[1], false, why) == 0) {
        issue_copy(job, &copies[1], a, why);
        issue_copy(job, &copies[0], b, why);
    }
    array_release(&copies[0]);
    array_release(&copies[1]);
    return job->fault.code;
}

int do_swap(struct job *job, const struct instruction *instruction) {
    struct cell *a = cell_of(job, instruction->variable), *b = cell_of(job, instruction->other);
    if (!same_shape(&a->array, &b->array))
        return control_fault(job, PP_EFAULT, "%s and %s differ in shape, so they cannot be swapped",
                             instruction->variable->name, instruction->other->name);
    // Another parameter shows these very bytes, and has to see them change.
    if (count_homes_under(job->frame, &a->array) > 1 || count_homes_under(job->frame, &b->array) > 1)
        return swap_contents(job, &a->array, &b->array);
    struct cell first = *a;
    *a = *b;
    *b = first;
    return 0;
}

static bool is_home(const struct array *array, const struct array *home) {
    return array->storage == home->storage && array->offset == home->offset;
}

// A resized `out` array takes the place of the caller's variable, if that is the caller's to resize.
static int return_resized(struct job *job, int parameter) {
    struct frame *frame = job->frame;
    struct cell *cell = &frame->cells[parameter];
    const struct expr *view = frame->caller->next[-1].actuals[parameter].view;
    const struct variable *variable = view->variable;
    bool is_own = variable->out || variable->id >= frame->caller->plan->function->parameter_count;
    if (!is_own || view->count || view->lo || view->hi)
        return mismatch(job, frame->plan->function->variables[parameter]->name, &cell->array,
                        &frame->homes[parameter]);
    cell_clear(&frame->caller->cells[variable->id]);
    frame->caller->cells[variable->id] = *cell;
    *cell = (struct cell){0};
    return 0;
}

int return_arrays(struct job *job) {
    struct frame *frame = job->frame;
    int count = frame->plan->function->parameter_count;
    const char *why = "the caller's array gets what the parameter has come to hold";
    // First out of each other's homes, which are about to be written.
    for (int k = 0; k < count; k++) {
        struct cell *cell = &frame->cells[k];
        const struct array *home = &frame->homes[k];
        if (!cell->array.storage || is_home(&cell->array, home))
            continue;
        bool for_client = !home->storage;
        if (for_client ? cell->array.storage->shared : count_homes_under(frame, &cell->array) == 0)
            continue;
        cell->capacity = 0;
        if (detach(job, &cell->array, for_client, why) < 0)
            return job->fault.code;
    }
    for (int k = 0; k < count; k++) {
        const struct array *array = &frame->cells[k].array, *home = &frame->homes[k];
        if (!array->storage || !home->storage)
            continue;
        if (!same_shape(array, home)) {
            if (return_resized(job, k) < 0)
                return job->fault.code;
        } else if (!is_home(array, home)) {
            issue_copy(job, array, home, why);
        }
    }
    return 0;
}
