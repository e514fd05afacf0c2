// A job's life: its place among other jobs, its end, and its results.
#include "daemon/graph/control.h"
#include "daemon/graph/explain.h"
#include "daemon/graph/output.h"
#include "daemon/graph/record.h"
#include "daemon/graph/share.h"

static void release_variables(struct job *job) {
    while (job->frame && job->frame != job->entry) {
        struct frame *callee = job->frame;
        job->frame = callee->caller;
        frame_free(callee);
    }
    if (job->entry)
        frame_free(job->entry);
    job->entry = job->frame = NULL;
}

static void release_holds(struct job *job) {
    while (job->hold_count > 0)
        buffer_unref(job->holds[--job->hold_count].buffer);
    g_clear_pointer(&job->holds, g_free);
}

static void destroy(struct job *job) {
    release_variables(job);
    release_holds(job);
    chore_withdraw(&job->chore);
    program_unref(job->request.program);
    output_free(job->output);
    explanation_free(job->explanation);
    error_done(&job->error);
    error_done(&job->fault);
    g_free(job->results);
    g_free(job);
}

static void collect_results(struct job *job) {
    struct frame *frame = job->entry;
    const struct function *function = frame->plan->function;
    struct result *result = job->results = g_new(struct result, job->result_count);
    for (int id = function->axes; id < function->parameter_count; id++) {
        const struct variable *parameter = function->variables[id];
        struct cell *cell = &frame->cells[id];
        if (!is_made_by_job(parameter)) {
            cell_clear(cell);
            array_release(&frame->homes[id]);
        } else if (is_array(parameter)) {
            const struct array *array = &cell->array;
            *result = (struct result){parameter->name,
                                      {array->storage->buffer, array->offset, array->type, array->rank}};
            memcpy(result++->view.shape, array->shape, sizeof array->shape);
        } else {
            *result++ = (struct result){parameter->name, {.type = parameter->type}, cell->future->bytes};
        }
    }
}

static void finish(struct job *job) {
    job->stage = JOB_FINISHED;
    if (job->favoured)
        share_forget(job);
    window_discard(job);
    if (job->fault.code && !job->error.code) {
        job->error = job->fault;
        job->fault = (struct error){0};
    }
    output_finish(job->output, job->failed_at);
    if (job->error.code) {
        release_variables(job);
        job->result_count = 0;
    } else {
        collect_results(job);
    }
    chore_withdraw(&job->cores_notice);
    chore_post(&job->scheduler->notices, &job->done_notice);
}

static void retire(struct job *job) {
    for (int k = 0; job->error.code && k < job->hold_count; k++) {
        const struct hold *hold = &job->holds[k];
        if (hold->writes)
            taint_add(record_of(hold->buffer), hold->lo, hold->hi, &job->error);
    }
    node_retire(&job->node);
    release_holds(job);
    job->retired = true;
    if (job->freed)
        destroy(job);
}

static void advance(struct chore *chore) {
    struct job *job = CONTAINER_OF(chore, struct job, chore);
    if (job->stage == JOB_ISSUING && job->node.waiting == 0) {
        enum progress progress = control_run(job);
        if (progress == CONTROL_YIELDED)
            job_wake(job);
        else if (progress == CONTROL_ENDED)
            job->stage = JOB_DRAINING;
    }
    if (job->stage == JOB_DRAINING && job->tasks.length == 0)
        finish(job);
    if (job->stage == JOB_FINISHED && job->node.waiting == 0 && !job->retired)
        retire(job);
}

static void wake(struct node *node) {
    if (node->waiting == 0)
        job_wake(CONTAINER_OF(node, struct job, node));
}

static void notify_done(struct chore *notice) {
    struct job *job = CONTAINER_OF(notice, struct job, done_notice);
    job->request.done(job, job->request.data);
}

static void notify_cores(struct chore *notice) {
    struct job *job = CONTAINER_OF(notice, struct job, cores_notice);
    job->request.needs_cores(job, job->request.data);
}

static int take_place(struct job *job, struct error *error) {
    for (int k = 0; k < job->hold_count; k++) {
        const struct hold *hold = &job->holds[k];
        if (ledger_refuses(&record_of(hold->buffer)->ledger, hold->lo, hold->hi, hold->writes))
            return error_set(error, PP_EBUSY, "%s: the array for '%s' is mapped; unmap it first", job->name,
                             hold->name);
    }
    for (int k = 0; k < job->hold_count; k++) {
        struct hold *hold = &job->holds[k];
        node_access(&job->node, &record_of(hold->buffer)->ledger, &hold->access, hold->lo, hold->hi,
                    hold->writes);
    }
    return 0;
}

int job_submit(struct scheduler *scheduler, const struct job_request *request, struct job **submitted,
               struct error *error) {
    if (request->placement == PLACE_GPU && !has_gpu(scheduler->devices))
        return error_set(error, PP_EDEVICE, "the job asks for a GPU, and the daemon has no working one");
    struct job *job = g_new(struct job, 1);
    *job = (struct job){scheduler,
                        *request,
                        .chore = {advance},
                        .done_notice = {notify_done},
                        .cores_notice = {notify_cores},
                        .node.wake = wake,
                        .failed_at = UINT64_MAX};
    program_ref(request->program);
    int status = job_bind(job, request, error);
    if (status < 0 || (status = take_place(job, error)) < 0) {
        destroy(job);
        return status;
    }
    job->explanation = request->explain ? explanation_new() : NULL;
    *submitted = job;
    wake(&job->node);
    scheduler_work(scheduler);
    return 0;
}

static void stop_from(struct job *job, uint64_t order) {
    job->stage = JOB_DRAINING;
    window_discard(job);
    for (GList *link = job->tasks.head; link; link = link->next)
        if (task_order(link->data) >= order)
            task_stop(link->data);
    job_wake(job);
}

void job_fail(struct job *job, uint64_t order, const struct error *cause) {
    error_done(&job->error);
    error_set(&job->error, cause->code, "%s", cause->message);
    job->failed_at = order;
    stop_from(job, order);
}

void job_cancel(struct job *job, int code, const char *message) {
    if (job->stage == JOB_FINISHED)
        return;
    error_set(&job->error, code, "%s", message);
    stop_from(job, 0);
    scheduler_work(job->scheduler);
}

const char *job_name(const struct job *job) {
    return job->name;
}

const struct error *job_error(const struct job *job) {
    return job->error.code ? &job->error : NULL;
}

const struct result *job_results(const struct job *job, int *count) {
    *count = job->result_count;
    return job->results;
}

const char *job_printed(const struct job *job) {
    return output_text(job->output);
}

const char *job_explanation(const struct job *job) {
    return job->explanation ? explanation_text(job->explanation) : NULL;
}

void job_free(struct job *job) {
    if (!job)
        return;
    job->freed = true;
    if (job->retired)
        destroy(job);
}
