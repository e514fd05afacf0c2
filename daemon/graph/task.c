#include "daemon/graph/task.h"

#include "daemon/graph/control.h"
#include "daemon/graph/explain.h"
#include "daemon/graph/output.h"
#include "daemon/graph/record.h"
#include "daemon/graph/share.h"
#include "daemon/graph/watchdog.h"
#include "kernels/ir/summary.h"

// Temporaries that a job may hold beyond those that running its steps in order would.
static const size_t RUN_AHEAD_BYTES = 256 << 20;

// A client that spins through work that takes longer only keeps a core from it.
static const double WORTH_SPINNING = 1e-4;

enum { MAX_EARLY_COMPILES = 16 };

static struct task *task_of(const struct node *node) {
    return CONTAINER_OF(node, struct task, node);
}

static void post(struct task *task) {
    chore_post(&task->job->scheduler->chores, &task->chore);
}

// The GPU that all of its unfinished predecessors are running on, if the task can be queued behind them
// there.
static struct device *device_to_follow(const struct task *task) {
    struct device *device = NULL;
    for (const struct edge *edge = task->node.predecessors; edge; edge = edge->next_predecessor) {
        const struct task *earlier = edge->from ? task_of(edge->from) : NULL;
        if (!earlier)
            continue;
        if (edge->for_value || earlier->state != TASK_RUNNING || !earlier->lease.device->backend->orders ||
            (device && device != earlier->lease.device))
            return NULL;
        device = earlier->lease.device;
    }
    return device;
}

static void wake(struct node *node) {
    struct task *task = task_of(node);
    if (node->waiting == 0 || (task->state == TASK_WAITING && device_to_follow(task)))
        post(task);
}

static void give_back(struct task *task) {
    struct scheduler *scheduler = task->job->scheduler;
    if (task->holds_lease)
        lease_end(scheduler->memory, &task->lease);
    if (task->holds_module)
        jit_release(scheduler->jit, &task->compilation);
    if (task->share)
        share_leave(task);
    if (task->lane_link.data)
        watchdog_remove(task);
    if (task->lease.device)
        lane_of(task)->backlog -= task->choice.seconds;
    if (task->holds_early_module)
        jit_release(scheduler->jit, &task->early_compilation);
    task->holds_lease = task->holds_module = task->holds_early_module = false;
    task->lease.device = NULL;
}

static void unpark(struct job *job) {
    for (GList *link = job->tasks.head; link && job->parked > 0; link = link->next) {
        struct task *task = link->data;
        if (task->state == TASK_PARKED) {
            task->state = TASK_WAITING;
            job->parked--;
            post(task);
            return;
        }
    }
}

static void settle(struct future *future) {
    if (future)
        future->settled = true;
}

// A fault's message starts with its place in the kernel. For a kernel of the standard library, the place of
// the operation's call means more, unless a fused step leaves it open which call that was.
static void fail_job(const struct task *task) {
    const struct error *error = &task->operation.error;
    const struct action *culprit = NULL;
    const char *cause = NULL;
    int suspects = 0;
    for (int k = 0; task->recipe && k < task->action_count; k++) {
        const struct function *kernel = task->actions[k]->issue.kernel;
        g_autofree char *mark = g_strdup_printf(": in %s: ", kernel->name);
        const char *found = strstr(error->message, mark);
        suspects += found != NULL;
        if (found && is_standard(kernel)) {
            culprit = task->actions[k];
            cause = found + strlen(mark);
        }
    }
    SCOPED_ERROR placed = {0};
    if (culprit && suspects == 1)
        site_error(&placed, culprit->site, error->code, cause);
    job_fail(task->job, task_order(task), placed.code ? &placed : error);
}

static void retire(struct task *task) {
    struct job *job = task->job;
    struct operation *operation = &task->operation;
    if (task->recipe && operation->step.printed) {
        output_add(&job->output, task_order(task), operation->step.printed);
        g_string_free(operation->step.printed, true);
    }
    g_queue_unlink(&job->tasks, &task->link);
    if (operation->error.code && !task->stopped)
        fail_job(task);
    if (operation->error.code || task->stopped) {
        for (struct edge *edge = task->node.successors; edge; edge = edge->next_successor)
            task_stop(task_of(edge->to));
    } else if (task->holds_module) {
        note_timing(task);
    }
    error_done(&operation->error);
    if (job->explanation)
        explain_outcome(task);
    if (task->lease.device)
        trace_task(task);
    give_back(task);
    node_retire(&task->node);
    for (int k = 0; k < task->action_count; k++) {
        struct action *action = task->actions[k];
        for (int j = 0; j < action->issue.count; j++)
            settle(action->operands[j].output);
        settle(action->signal);
        action_free(action);
    }
    chore_withdraw(&task->chore);
    task_free(task);
    unpark(job);
}

static bool may_claim_memory(struct task *task) {
    struct job *job = task->job;
    size_t wanted = 0;
    for (int k = 0; k < task->slot_count; k++) {
        const struct storage *storage = task->footprints[k].operand->array.storage;
        wanted += is_touched(&task->footprints[k].touch) && !storage->claimed ? storage->size : 0;
    }
    if (wanted == 0)
        return true;
    bool ahead = job->tasks.head != &task->link;
    if (ahead && job->claimed_ahead + wanted > RUN_AHEAD_BYTES)
        return false;
    for (int k = 0; k < task->slot_count; k++)
        if (is_touched(&task->footprints[k].touch))
            storage_claim(task->footprints[k].operand->array.storage, ahead ? &job->claimed_ahead : NULL);
    unpark(job);
    return true;
}

// An endless kernel keeps a GPU from loading modules and freeing memory, and so could keep an earlier step
// from the fault that would end the job.
static bool could_block_older(const struct task *task, const struct device *device) {
    if (device->number == 0 || !task->recipe || !task->recipe->stages[0].kernel->summary->uncounted)
        return false;
    for (const GList *link = task->link.prev; link; link = link->prev) {
        const struct task *older = link->data;
        if (older->state >= TASK_COMPILING && older->state < TASK_RUNNING)
            return true;
    }
    return false;
}

static void ask_for_cores(struct job *job) {
    if (job->request.needs_cores && !job->asked_for_cores)
        chore_post(&job->scheduler->notices, &job->cores_notice);
    job->asked_for_cores = true;
}

static void ignore_outcome(G_GNUC_UNUSED struct jit_request *request,
                           G_GNUC_UNUSED const struct error *error) {
}

void compile_ahead(const struct task *task) {
    struct scheduler *scheduler = task->job->scheduler;
    int left = MIN(scheduler->devices->list[0]->machine.units, MAX_EARLY_COMPILES);
    for (const GList *link = task->link.next; link && left > 1; link = link->next) {
        struct task *later = link->data;
        if (!later->recipe || later->state != TASK_WAITING || later->stopped)
            continue;
        left--;
        later->early_compilation.ready = ignore_outcome;
        later->holds_early_module =
            later->holds_early_module || jit_acquire(scheduler->jit, task->lease.device, later->recipe,
                                                     &later->early_compilation, NULL) >= 0;
    }
}

// Each of the next four moves the task on by a state. It then has an error, or goes on, or waits for a
// callback.

static void start(struct task *task) {
    struct job *job = task->job;
    struct error *error = &task->operation.error;
    struct device *following = device_to_follow(task);
    if (task->node.waiting && (!following || task->actions[0]->kind == ACTION_COMPUTE))
        return;
    if (task->actions[0]->kind == ACTION_COMPUTE) {
        if (task->actions[0]->formula)
            run_computation(job, task->actions[0], error);
        task->state = TASK_FINISHED;
        return;
    }
    struct choice choice;
    if (place_task(task, following, &choice, error) < 0 || !choice.device)
        return;
    if (could_block_older(task, choice.device) || !may_claim_memory(task)) {
        task->state = TASK_PARKED;
        job->parked++;
        return;
    }
    for (int k = 0; k < task->lease.claim_count; k++)
        if (task->lease.claims[k].use & USE_READ && taint_settle(&task->lease.claims[k], error) < 0)
            return;
    task->lease.device = choice.device;
    task->choice = choice;
    lane_of(task)->backlog += choice.seconds;

    int status = JIT_READY;
    if (task->recipe) {
        status = jit_acquire(job->scheduler->jit, choice.device, task->recipe, &task->compilation, error);
        task->holds_module = status >= 0;
    }
    task->state = status == JIT_PENDING ? TASK_COMPILING : TASK_COMPILED;
    if (status == JIT_PENDING) {
        ask_for_cores(job);
        compile_ahead(task);
    }
}

static void prepare(struct task *task) {
    struct operation *operation = &task->operation;
    struct device *device = task->lease.device;
    enum action_kind kind = task->actions[0]->kind;
    if (kind == ACTION_STEP)
        operation->step.module = task->compilation.module;
    if ((kind == ACTION_STEP || kind == ACTION_SORT) &&
        device->backend->prepare(device, operation, &operation->error) < 0)
        return;
    task->state = share_enter(task) ? TASK_ADMITTED : TASK_HELD;
    if (task->state == TASK_HELD)
        ask_for_cores(task->job);
}

static void lease(struct task *task) {
    struct operation *operation = &task->operation;
    task->lease.scratch_size = operation->scratch_size;
    int status = lease_begin(task->job->scheduler->memory, &task->lease, &operation->error);
    task->holds_lease = status >= 0;
    task->state = status == LEASE_PENDING ? TASK_LEASING : TASK_LEASED;
}

static void fill_in_addresses(struct task *task) {
    struct operation *operation = &task->operation;
    struct binding *bindings = task->bindings;
    const struct claim *claim = task->lease.claims;
    for (int k = 0; k < task->slot_count; k++) {
        const struct footprint *footprint = &task->footprints[k];
        if (!is_touched(&footprint->touch))
            continue;
        bindings[k].address = (char *)claim->address - (claim->offset - footprint->operand->array.offset);
        if (claim->use == USE_OVERWRITE)
            taint_settle(claim, NULL);
        claim++;
    }
    operation->scratch = task->lease.scratch;
    if (operation->kind == OPERATION_STEP)
        return;
    void *first = bindings[0].address, *last = bindings[task->slot_count - 1].address;
    if (operation->kind == OPERATION_SORT) {
        operation->sort.keys = first;
        operation->sort.values = task->slot_count > 1 ? last : NULL;
    } else {
        operation->move.from = first;
        operation->move.to = last;
    }
}

static void submit(struct task *task) {
    struct operation *operation = &task->operation;
    struct device *device = task->lease.device;
    const struct action *first = task->actions[0];
    fill_in_addresses(task);
    task->state = TASK_FINISHED;
    if (first->kind == ACTION_LOAD) {
        memcpy(first->operands[0].output->bytes, operation->move.from, operation->move.size);
        return;
    }
    if (first->kind == ACTION_STORE) {
        memcpy(operation->move.to, first->operands[0].input->bytes, operation->move.size);
        return;
    }
    g_autofree struct operation **after = g_new(struct operation *, task->node.waiting);
    operation->after = after;
    operation->after_count = 0;
    for (const struct edge *edge = task->node.predecessors; edge; edge = edge->next_predecessor)
        if (edge->from && task_of(edge->from)->state == TASK_RUNNING)
            after[operation->after_count++] = &task_of(edge->from)->operation;
    operation->estimate = task->choice.modelled;
    operation->unbounded = task->unbounded;
    operation->crowded |= task->job->scheduler->chores.length > 1;
    operation->account = task->lease.account;
    operation->priority = task->job->request.priority;
    task->job->scheduler->effort++;
    bool finished = device->backend->submit(device, operation);
    operation->after = NULL;
    if (finished)
        return;
    task->state = TASK_RUNNING;
    if (!device->backend->orders && task->choice.seconds > WORTH_SPINNING)
        ask_for_cores(task->job);
    for (struct edge *edge = task->node.successors; edge && device->backend->orders;
         edge = edge->next_successor)
        wake(edge->to);
}

// Under `auto`, what a GPU turns down before it starts runs on the CPU.
static void handle_refusal(struct task *task) {
    bool retries = task->lease.device && task->lease.device->number > 0 &&
                   task->job->request.placement == PLACE_AUTO && !task->stopped;
    give_back(task);
    task->state = retries ? TASK_WAITING : TASK_FINISHED;
    if (retries) {
        task->avoids_gpus = true;
        task->operation.scratch_size = 0;
        error_done(&task->operation.error);
    }
}

// As far as it can go without waiting.
static void proceed(struct task *task) {
    enum task_state before;
    do {
        before = task->state;
        if (before < TASK_RUNNING && (task->operation.error.code || task->stopped))
            handle_refusal(task);
        else if (before == TASK_WAITING)
            start(task);
        else if (before == TASK_COMPILED)
            prepare(task);
        else if (before == TASK_ADMITTED)
            lease(task);
        else if (before == TASK_LEASED)
            submit(task);
    } while (task->state != before || (before < TASK_RUNNING && task->operation.error.code));
    if (task->state != TASK_FINISHED && task->lease.device && !task->lane_link.data)
        watchdog_add(task);
}

static void advance(struct chore *chore) {
    struct task *task = CONTAINER_OF(chore, struct task, chore);
    proceed(task);
    if (task->state == TASK_FINISHED && task->node.waiting == 0) {
        struct job *job = task->job;
        retire(task);
        job_wake(job);
    }
}

static void resume(struct task *task, enum task_state state, const struct error *error) {
    if (error)
        error_set(&task->operation.error, error->code, "%s", error->message);
    task->state = state;
    post(task);
    scheduler_work_and_notify(task->job->scheduler);
}

static void on_compiled(struct jit_request *request, const struct error *error) {
    resume(CONTAINER_OF(request, struct task, compilation), TASK_COMPILED, error);
}

static void on_leased(struct lease *lease, const struct error *error) {
    struct task *task = CONTAINER_OF(lease, struct task, lease);
    task->holds_lease = !error;
    resume(task, TASK_LEASED, error);
}

static void on_finished(struct operation *operation) {
    resume(CONTAINER_OF(operation, struct task, operation), TASK_FINISHED, NULL);
}

void task_admit(struct task *task) {
    task->state = TASK_ADMITTED;
    post(task);
}

void task_stop(struct task *task) {
    if (task->stopped)
        return;
    task->stopped = true;
    task->job->parked -= task->state == TASK_PARKED;
    task->state = task->state == TASK_PARKED ? TASK_WAITING : task->state;
    if (task->state == TASK_RUNNING)
        task->lease.device->backend->cancel(task->lease.device, &task->operation);
    else
        post(task);
}

bool task_enter(struct task *task, bool at_once) {
    task->node.wake = wake;
    task->chore.run = advance;
    task->compilation.ready = on_compiled;
    task->lease.ready = on_leased;
    task->operation.done = on_finished;
    g_queue_push_tail_link(&task->job->tasks, &task->link);
    if (at_once)
        proceed(task);
    if (task->state == TASK_FINISHED && !task->operation.error.code) {
        retire(task);
        return false;
    }
    if (!at_once || task->state == TASK_FINISHED)
        wake(&task->node);
    return true;
}
