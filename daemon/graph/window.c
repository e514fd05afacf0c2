#include "daemon/graph/window.h"

#include "daemon/graph/control.h"
#include "daemon/graph/explain.h"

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

const char *action_kind_name(enum action_kind kind) {
#define ACTION_NAME(id, name) name,
    static const char *const names[] = {ACTIONS(ACTION_NAME)};
#undef ACTION_NAME
    return names[kind];
}

const char *action_name(const struct action *action) {
    return action->issue.kernel ? action->site.name : action_kind_name(action->kind);
}

static struct future *promise(struct future **kept, size_t size) {
    *kept = future_new(size, NULL);
    (*kept)->settled = false;
    return future_ref(*kept);
}

struct future *operand_promise(struct operand *operand, size_t size) {
    return promise(&operand->output, size);
}

void action_free(struct action *action) {
    for (int k = 0; k < action->issue.count; k++) {
        storage_unref(action->operands[k].array.storage);
        future_unref(action->operands[k].input);
        future_unref(action->operands[k].output);
    }
    future_unref(action->gate);
    future_unref(action->signal);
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

static void enter_window(struct job *job, struct action *action) {
    // Only now, so that what was dropped after the last action counts as dead.
    if (job->window_count == WINDOW_SIZE)
        window_flush(job);
    action->issue.needs = action->gate ? action->gate->needs : 0;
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
    if (action->signal)
        action->signal->needs = needs;
    action->order = job->issued++;
    job->window[job->window_count++] = &action->issue;
}

// A future that settles after all of these.
static struct future *join(struct job *job, struct future *const *futures, int count) {
    if (count < 2)
        return count ? future_ref(futures[0]) : future_new(0, NULL);
    struct action *action = action_new(job, ACTION_COMPUTE, count);
    for (int k = 0; k < count; k++)
        action->operands[k].input = future_ref(futures[k]);
    struct future *joined = promise(&action->signal, 0);
    enter_window(job, action);
    return joined;
}

static struct future *join_signals(struct job *job) {
    struct future *joined = join(job, (struct future **)job->signals->pdata, job->signals->len);
    g_ptr_array_set_size(job->signals, 0);
    return joined;
}

void action_issue(struct job *job, struct action *action) {
    action->gate = job->gate ? future_ref(job->gate) : NULL;
    if (job->signals && job->signals->len == WINDOW_SIZE)
        g_ptr_array_add(job->signals, join_signals(job));
    if (job->signals)
        g_ptr_array_add(job->signals, promise(&action->signal, 0));
    enter_window(job, action);
}

static void release_future(void *future) {
    future_unref(future);
}

void gate_open(struct job *job, struct future *const *signals, int count, bool will_signal) {
    job->gate = join(job, signals, count);
    job->signals = will_signal ? g_ptr_array_new_with_free_func(release_future) : NULL;
}

struct future *gate_close(struct job *job) {
    struct future *signal = NULL;
    if (job->signals)
        signal = job->signals->len ? join_signals(job) : future_ref(job->gate);
    g_clear_pointer(&job->signals, g_ptr_array_unref);
    g_clear_pointer(&job->gate, future_unref);
    return signal;
}

// `tasks` has, for each action in the window that has been given one, its task.
static void make_task(struct job *job, const struct group *group, struct task **tasks) {
    struct action *actions[MAX_STAGES];
    int count = 0;
    FOR_EACH_BIT (k, group->members) {
        struct action *action = actions[count++] = action_at(job, k);
        for (int j = 0; j < action->issue.count; j++)
            if (action->operands[j].array.storage)
                action->operands[j].array.storage->holders--;
    }
    struct task *task = task_new(job, actions, count, group->crowded);
    FOR_EACH_BIT (k, group->members)
        tasks[k] = task;
    if (job->explanation)
        explain_task(task, group->why, group->why == APART_UNRELATED ? NULL : tasks[group->from]);
}

static void make_computations(struct job *job, uint64_t computations, struct task **tasks) {
    FOR_EACH_BIT (k, computations)
        make_task(job, &(struct group){UINT64_C(1) << k}, tasks);
}

void window_flush(struct job *job) {
    uint64_t computations = 0, others = 0;
    for (int k = 0; k < job->window_count; k++)
        *(action_at(job, k)->kind == ACTION_COMPUTE ? &computations : &others) |= UINT64_C(1) << k;
    struct group groups[WINDOW_SIZE];
    struct task *tasks[WINDOW_SIZE];
    int count = fuse_groups(job->window, others, !job->request.unfused, groups);
    for (const struct group *group = groups; group < groups + count; group++) {
        uint64_t needs = 0;
        FOR_EACH_BIT (k, group->members)
            needs |= job->window[k]->needs;
        make_computations(job, computations & needs, tasks);
        computations &= ~needs;
        make_task(job, group, tasks);
    }
    make_computations(job, computations, tasks);
    job->window_count = 0;
    const struct task *oldest = g_queue_peek_head(&job->tasks);
    if (oldest && oldest->state == TASK_COMPILING)
        compile_ahead(oldest);
}

void window_discard(struct job *job) {
    g_clear_pointer(&job->signals, g_ptr_array_unref);
    g_clear_pointer(&job->gate, future_unref);
    while (job->window_count > 0)
        action_abandon(action_at(job, --job->window_count));
}
