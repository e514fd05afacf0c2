#include "daemon/graph/window.h"

#include "daemon/graph/control.h"
#include "daemon/graph/task.h"

struct action *action_new(const struct job *job, enum action_kind kind, int operand_count) {
    struct action *action = g_malloc(sizeof *action + operand_count * sizeof *action->operands);
    *action = (struct action){
        {.range.hi = {1, 1, 1}, .operands = action->operands, .count = operand_count},
        kind,
        .site = current_site(job),
    };
    memset(action->operands, 0, operand_count * sizeof *action->operands);
    return action;
}

struct future *operand_promise(struct operand *operand, size_t size) {
    operand->output = future_new(size, NULL);
    operand->output->settled = false;
    return future_ref(operand->output);
}

void action_free(struct action *action) {
    for (int k = 0; k < action->issue.count; k++) {
        storage_unref(action->operands[k].array.storage);
        future_unref(action->operands[k].input);
        future_unref(action->operands[k].output);
    }
    g_free(action);
}

void action_abandon(struct action *action) {
    for (int k = 0; k < action->issue.count; k++)
        array_release(&action->operands[k].array);
    action_free(action);
}

static struct action *action_at(const struct job *job, int k) {
    return CONTAINER_OF(job->window[k], struct action, issue);
}

void action_issue(struct job *job, struct action *action) {
    // Only now, so that what was dropped after the last action counts as dead.
    if (job->window_count == WINDOW_SIZE)
        window_flush(job);
    struct operand *end = action->operands + action->issue.count;
    for (struct operand *operand = action->operands; operand < end; operand++) {
        action->issue.needs |= operand->input ? operand->input->needs : 0;
        operand->fresh = operand->array.storage && operand->array.storage->fresh;
    }
    // A computation has no place of its own among the groups: whoever needs it needs what it needs.
    uint64_t needs =
        UINT64_C(1) << job->window_count | (action->kind == ACTION_COMPUTE ? action->issue.needs : 0);
    for (struct operand *operand = action->operands; operand < end; operand++) {
        if (operand->output)
            operand->output->needs = needs;
        if (operand->array.storage && operand->touch.writes)
            operand->array.storage->fresh = false;
    }
    action->order = job->issued++;
    job->window[job->window_count++] = &action->issue;
}

static void make_task(struct job *job, uint64_t members) {
    struct action *actions[MAX_STAGES];
    int count = 0;
    FOR_EACH_BIT (k, members) {
        struct action *action = actions[count++] = action_at(job, k);
        for (int j = 0; j < action->issue.count; j++)
            if (action->operands[j].array.storage)
                action->operands[j].array.storage->holders--;
    }
    task_new(job, actions, count);
}

static void make_computations(struct job *job, uint64_t computations) {
    FOR_EACH_BIT (k, computations)
        make_task(job, UINT64_C(1) << k);
}

void window_flush(struct job *job) {
    uint64_t computations = 0, others = 0;
    for (int k = 0; k < job->window_count; k++)
        *(action_at(job, k)->kind == ACTION_COMPUTE ? &computations : &others) |= UINT64_C(1) << k;
    struct group groups[WINDOW_SIZE];
    int count = fuse_groups(job->window, others, !job->request.unfused, groups);
    for (const struct group *group = groups; group < groups + count; group++) {
        uint64_t needs = 0;
        FOR_EACH_BIT (k, group->members)
            needs |= job->window[k]->needs;
        make_computations(job, computations & needs);
        computations &= ~needs;
        make_task(job, group->members);
    }
    make_computations(job, computations);
    job->window_count = 0;
}

void window_discard(struct job *job) {
    while (job->window_count > 0)
        action_abandon(action_at(job, --job->window_count));
}
