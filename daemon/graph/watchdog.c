#include "daemon/graph/watchdog.h"

#include "daemon/graph/share.h"

enum {
    TICKS_A_SECOND = 10,
    SLACK = 10, // times its estimate that a step may take without counting as starved
};

static double age_of(const struct task *task) {
    return (double)(task->job->scheduler->ticks - task->since) / TICKS_A_SECOND;
}

static bool may_be_endless(const struct task *task) {
    return task->unbounded && task->state == TASK_RUNNING && !task->stopped && task->node.waiting == 0;
}

// The CPU's workers take turns, so there only a step that is known to be short shows that it cannot get one.
// On a GPU an endless kernel also keeps modules from loading and memory from being freed.
static bool is_starved_by(const struct task *task, const struct task *hog, int limit) {
    if (task->job == hog->job || task->node.waiting || task->stopped || task->state == TASK_HELD ||
        age_of(task) < limit + SLACK * task->choice.seconds)
        return false;
    if (task->lease.device->number == 0)
        return task->state == TASK_RUNNING && !task->unbounded;
    return !may_be_endless(task) || task->lease.account != hog->lease.account;
}

static void inspect(const struct lane *lane, int limit) {
    const GList *link = lane->tasks.head;
    while (link && !may_be_endless(link->data))
        link = link->next;
    const struct task *hog = link ? link->data : NULL;
    for (; link && age_of(link->data) >= limit; link = link->next) {
        if (!is_starved_by(link->data, hog, limit))
            continue;
        g_autofree char *cause =
            g_strdup_printf("%s held %s for more than watchdog_seconds = %d while other jobs waited",
                            hog->actions[0]->site.name, hog->lease.device->name, limit);
        job_cancel(hog->job, PP_EDEADLINE, cause);
        return;
    }
}

static void tick(uv_timer_t *timer) {
    struct scheduler *scheduler = CONTAINER_OF(timer, struct scheduler, timer);
    bool busy = false;
    scheduler->ticks++;
    for (int k = 0; k < scheduler->devices->count; k++) {
        busy |= scheduler->lanes[k].tasks.length > 0;
        shares_age(&scheduler->lanes[k]);
        if (scheduler->watchdog_seconds > 0)
            inspect(&scheduler->lanes[k], scheduler->watchdog_seconds);
    }
    if (!busy)
        uv_timer_stop(timer);
    scheduler_work_and_notify(scheduler);
}

void watchdog_add(struct task *task) {
    struct scheduler *scheduler = task->job->scheduler;
    task->since = scheduler->ticks;
    task->lane_link.data = task;
    g_queue_push_tail_link(&lane_of(task)->tasks, &task->lane_link);
    if (!uv_is_active((uv_handle_t *)&scheduler->timer))
        uv_timer_start(&scheduler->timer, tick, 1000 / TICKS_A_SECOND, 1000 / TICKS_A_SECOND);
}

void watchdog_remove(struct task *task) {
    g_queue_unlink(&lane_of(task)->tasks, &task->lane_link);
    task->lane_link.data = NULL;
}

void scheduler_set_watchdog(struct scheduler *scheduler, int seconds) {
    scheduler->watchdog_seconds = seconds;
}
