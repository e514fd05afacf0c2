// The last steps that ran, kept at all times so that a trace can show what has just happened.
#include "daemon/graph/task.h"

enum { KEPT_SPANS = 8192 };

void trace_task(const struct task *task) {
    struct scheduler *scheduler = task->job->scheduler;
    if (!scheduler->spans)
        scheduler->spans = g_new(struct span, KEPT_SPANS);
    uint64_t now = uv_hrtime();
    struct span *span = &scheduler->spans[scheduler->span_count++ % KEPT_SPANS];
    *span = (struct span){now - (uint64_t)(task->operation.seconds * 1e9),
                          now,
                          task->job->request.id,
                          task->lease.account->user,
                          task->lease.device->number,
                          task->operation.track,
                          task->action_count};
    const char *name = action_name(task->actions[0]);
    memcpy(span->name, name, strnlen(name, sizeof span->name - 1));
}

int scheduler_trace(const struct scheduler *scheduler, const struct span **spans) {
    *spans = scheduler->spans;
    return MIN(scheduler->span_count, KEPT_SPANS);
}
