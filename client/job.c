// A job is a `run` request; its reply is the outcome.
#include "client/client.h"
#include "proto/descriptor.h"

#include <poll.h>
#include <string.h>

struct pp_job {
    struct handle handle;
    struct request request;
    atomic_int descriptor;
};

static void job_release(struct handle *handle) {
    const wire_items *results = &((pp_job *)handle)->request.reply.results;
    for (int i = 0; i < results->count; i++)
        client_free_remote(handle->client, results->at[i].array);
}

static void close_descriptor(pp_job *job) {
    descriptor_close(&(int){atomic_exchange(&job->descriptor, -1)});
}

static void job_done(struct handle *handle) {
    pp_job *job = (pp_job *)handle;
    close_descriptor(job);
    request_done(&job->request);
}

static const struct handle_class job_class = {job_release, job_done};

int job_start(pp_client *client, const struct message *message, pp_job **job) {
    pp_job *made = handle_new(client, &job_class, sizeof *made);
    if (!made)
        return PP_ENOMEM;
    atomic_init(&made->descriptor, -1);
    int status = request_send(client, message, &made->request);
    if (status == 0)
        *job = made;
    else
        handle_unref(made);
    return status;
}

int pp_job_wait(pp_job *job, int timeout_ms) {
    // A long reply may still be on its way when the descriptor says that the job has finished.
    if (timeout_ms == 0 && job->descriptor >= 0 && poll(&(struct pollfd){job->descriptor, POLLIN}, 1, 0) > 0)
        timeout_ms = PP_FOREVER;
    return request_wait(client_of(job), &job->request, timeout_ms);
}

int pp_job_descriptor(pp_job *job, int *descriptor) {
    if (job->descriptor < 0) {
        int made;
        int status = client_ask_descriptor(client_of(job),
                                           &(struct message){VERB_WATCH, .request = job->request.id}, &made);
        if (status < 0)
            return status;
        if (!atomic_compare_exchange_strong(&job->descriptor, &(int){-1}, made))
            descriptor_close(&made);
    }
    *descriptor = job->descriptor;
    return 0;
}

int pp_job_cancel(pp_job *job) {
    if (job->request.answered)
        return 0;
    client_tell(client_of(job), &(struct message){VERB_CANCEL, .request = job->request.id});
    return client_check(client_of(job));
}

static int find_result(pp_job *job, const char *name, struct item **result) {
    int status = pp_job_wait(job, PP_FOREVER);
    if (status < 0)
        return status;
    const wire_items *results = &job->request.reply.results;
    for (int i = 0; i < results->count; i++)
        if (strcmp(results->at[i].name, name) == 0) {
            *result = &results->at[i];
            return 0;
        }
    return FAIL(PP_ENOENT, "the job has no result '%s'", name);
}

int pp_job_result(pp_job *job, const char *name, void *value, size_t size) {
    struct item *result;
    int status = find_result(job, name, &result);
    if (status < 0)
        return status;
    if (result->shape.count)
        return FAIL(PP_EINVAL, "the result '%s' is an array", name);
    if (result->data.size != size)
        return FAIL(PP_EINVAL, "the result '%s' has type %s, of %zu bytes, not %zu", name, result->type,
                    result->data.size, size);
    memcpy(value, result->data.data, size);
    return 0;
}

int pp_job_result_array(pp_job *job, const char *name, pp_array **array) {
    struct item *result;
    int status = find_result(job, name, &result);
    if (status < 0)
        return status;
    int64_t id = __atomic_exchange_n(&result->array, 0, __ATOMIC_RELAXED);
    if (!id)
        return FAIL(PP_EINVAL, "the result '%s' %s", name,
                    result->shape.count ? "was taken already" : "is not an array");
    return array_adopt(client_of(job), id, result->type, &result->shape, array);
}

// These are there whatever the outcome.
static int await_text(pp_job *job, const wire_text *field, const char **text) {
    int status = pp_job_wait(job, PP_FOREVER);
    if (!job->request.answered)
        return status;
    *text = *field ? *field : "";
    return 0;
}

int pp_job_printed(pp_job *job, const char **text) {
    return await_text(job, &job->request.reply.printed, text);
}

int pp_job_explanation(pp_job *job, const char **json) {
    return await_text(job, &job->request.reply.explanation, json);
}

void pp_job_free(pp_job *job) {
    if (job) {
        close_descriptor(job);
        request_abandon(client_of(job), &job->request, &job->handle);
    }
}
