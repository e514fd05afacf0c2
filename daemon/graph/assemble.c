// Makes a task from a group of actions: its recipe, its claims on memory, and its edges.
#include "daemon/graph/task.h"
#include "kernels/ir/summary.h"

static void *carve(char **next, size_t size) {
    *next += size;
    return *next - size;
}

enum {
    USUAL_SLOTS = 8, // tasks with no more than this have one size, and their memory is used again
    MAX_SPARES = 512,
};

static struct task *allocate_task(struct scheduler *scheduler, int slots) {
    slots = MAX(slots, USUAL_SLOTS);
    size_t size = sizeof(struct task) + sizeof(struct recipe) +
                  slots * (sizeof(struct footprint) + sizeof(struct binding) + sizeof(struct claim) +
                           sizeof(struct access));
    GList *spare = slots == USUAL_SLOTS ? g_queue_pop_head_link(&scheduler->spare_tasks) : NULL;
    char *next = spare ? spare->data : g_malloc(size);
    struct task *task = carve(&next, sizeof *task);
    *task = (struct task){.link.data = task, .slot_capacity = slots};
    task->footprints = carve(&next, slots * sizeof *task->footprints);
    task->bindings = carve(&next, slots * sizeof *task->bindings);
    task->accesses = carve(&next, slots * sizeof *task->accesses);
    task->lease.claims = carve(&next, slots * sizeof *task->lease.claims);
    task->recipe = carve(&next, sizeof *task->recipe);
    return task;
}

void task_free(struct task *task) {
    GQueue *spares = &task->job->scheduler->spare_tasks;
    if (task->slot_capacity == USUAL_SLOTS && spares->length < MAX_SPARES)
        g_queue_push_head_link(spares, &task->link);
    else
        g_free(task);
}

static void describe_step(struct task *task) {
    struct issue *stages[MAX_STAGES];
    for (int k = 0; k < task->action_count; k++) {
        stages[k] = &task->actions[k]->issue;
        task->unbounded |= !stages[k]->kernel->summary->bounded;
    }
    fuse_recipe(stages, task->action_count, task->recipe, task->footprints);
    task->slot_count = task->recipe->slot_count;
    for (int k = 0; k < task->slot_count; k++) {
        const struct operand *operand = task->footprints[k].operand;
        struct binding *binding = &task->bindings[k];
        if (operand->own && operand->array.storage->holders == 0)
            task->recipe->slots[k].store = task->footprints[k].touch.writes = false;
        *binding = (struct binding){.value = operand->input ? operand->input->bytes : NULL,
                                    .result = operand->output ? operand->output->bytes : NULL};
        memcpy(binding->shape, operand->array.shape, sizeof binding->shape);
    }
    task->operation.kind = OPERATION_STEP;
    task->operation.step.launch = (struct launch){task->recipe, stages[0]->range, task->bindings};
    if (stages[0]->kernel->summary->prints)
        task->operation.step.printed = g_string_new(NULL);
}

static void describe_other(struct task *task) {
    const struct action *action = task->actions[0];
    const struct operand *operands = action->operands;
    struct operation *operation = &task->operation;
    task->recipe = NULL;
    if (action->kind == ACTION_COMPUTE)
        return;
    task->slot_count = action->issue.count;
    for (int k = 0; k < task->slot_count; k++) {
        task->footprints[k] = (struct footprint){&operands[k], operands[k].touch};
        task->bindings[k].address = NULL;
    }
    if (action->kind == ACTION_SORT) {
        operation->kind = OPERATION_SORT;
        operation->sort =
            (struct sort){operands[0].array.type->scalar, .count = operands[0].array.shape[0],
                          .value_size = task->slot_count > 1 ? operands[1].array.type->size : 0};
    } else {
        operation->kind = action->kind == ACTION_ZERO ? OPERATION_ZERO : OPERATION_COPY;
        operation->move.size = array_size(&operands[0].array);
    }
}

static void claim_memory(struct task *task) {
    for (int k = 0; k < task->slot_count; k++) {
        const struct touch *touch = &task->footprints[k].touch;
        struct storage *storage = task->footprints[k].operand->array.storage;
        if (!is_touched(touch))
            continue;
        enum use use = !touch->writes ? USE_READ : touch->reads || !touch->whole ? USE_UPDATE : USE_OVERWRITE;
        task->lease.claims[task->lease.claim_count++] =
            (struct claim){storage->buffer, touch->lo, touch->hi - touch->lo, use};
    }
}

static void connect_arrays(struct task *task) {
    for (int k = 0; k < task->slot_count; k++) {
        const struct footprint *footprint = &task->footprints[k];
        const struct touch *touch = &footprint->touch;
        if (is_touched(touch))
            node_access(&task->node, &footprint->operand->array.storage->ledger, &task->accesses[k],
                        touch->lo, touch->hi, touch->writes);
    }
}

static void await(struct task *task, const struct future *future, bool for_value) {
    if (future && !future->settled)
        node_follow(&task->node, future->producer, for_value);
}

static void produce(struct task *task, struct future *future) {
    if (future) {
        future->needs = 0;
        future->producer = &task->node;
    }
}

static void connect_scalars(struct task *task, const struct action *action) {
    await(task, action->gate, false);
    produce(task, action->signal);
    for (int k = 0; k < action->issue.count; k++) {
        await(task, action->operands[k].input, true);
        produce(task, action->operands[k].output);
    }
}

struct task *task_new(struct job *job, struct action *const *actions, int count, bool crowded) {
    g_assert(count > 0);
    int slots = 0;
    for (int k = 0; k < count && actions[0]->kind != ACTION_COMPUTE; k++)
        slots += actions[k]->issue.count;
    struct task *task = allocate_task(job->scheduler, slots);
    task->job = job;
    task->lease.account = job->request.account;
    for (; task->action_count < count; task->action_count++)
        task->actions[task->action_count] = actions[task->action_count];
    (actions[0]->kind == ACTION_STEP ? describe_step : describe_other)(task);
    claim_memory(task);
    for (int k = 0; k < count; k++)
        connect_scalars(task, actions[k]);
    task->operation.crowded = crowded;

    // A job's only task follows nothing, and if it is small it is over before anything can follow it.
    bool at_once = job->tasks.length == 0 && !job->explanation;
    if (!at_once)
        connect_arrays(task);
    if (!task_enter(task, at_once))
        return NULL;
    if (at_once)
        connect_arrays(task);
    return task;
}
