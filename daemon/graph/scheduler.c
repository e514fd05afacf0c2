#include "daemon/graph/scheduler.h"

void chore_post(GQueue *queue, struct chore *chore) {
    if (chore->queue)
        return;
    chore->queue = queue;
    g_queue_push_tail_link(queue, &chore->link);
}

void chore_withdraw(struct chore *chore) {
    if (chore->queue)
        g_queue_unlink(chore->queue, &chore->link);
    chore->queue = NULL;
}

static bool has_work(const struct scheduler *scheduler) {
    return scheduler->chores.head || scheduler->notices.head;
}

static void take_turn(struct scheduler *scheduler, bool notify) {
    if (scheduler->running)
        return;
    scheduler->running = true;
    for (scheduler->effort = 0; scheduler->effort < EFFORT_PER_TURN; scheduler->effort++) {
        GList *link = notify && scheduler->notices.head ? scheduler->notices.head : scheduler->chores.head;
        if (!link)
            break;
        struct chore *chore = CONTAINER_OF(link, struct chore, link);
        chore_withdraw(chore);
        chore->run(chore);
    }
    scheduler->running = false;
    if (has_work(scheduler))
        spinner_wake(scheduler->spinner);
}

void scheduler_work(struct scheduler *scheduler) {
    take_turn(scheduler, false);
}

void scheduler_work_and_notify(struct scheduler *scheduler) {
    take_turn(scheduler, true);
}

static enum pulse poll_chores(struct watch *watch) {
    struct scheduler *scheduler = CONTAINER_OF(watch, struct scheduler, watch);
    if (!has_work(scheduler))
        return PULSE_IDLE;
    scheduler_work_and_notify(scheduler);
    return PULSE_WORKED;
}

struct scheduler *scheduler_new(uv_loop_t *loop, struct spinner *spinner, const struct devices *devices,
                                struct memory *memory, struct jit *jit) {
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){spinner, devices, memory, jit, {poll_chores}};
    uv_timer_init(loop, &scheduler->timer);
    spinner_add(spinner, &scheduler->watch);
    return scheduler;
}

static void free_closed(uv_handle_t *timer) {
    g_free(CONTAINER_OF(timer, struct scheduler, timer));
}

void scheduler_free(struct scheduler *scheduler) {
    if (!scheduler)
        return;
    // Jobs and mappings that ended while they waited have yet to give up their places.
    while (has_work(scheduler))
        scheduler_work_and_notify(scheduler);
    for (GList *link; (link = g_queue_pop_head_link(&scheduler->spare_tasks));)
        g_free(link->data);
    spinner_remove(scheduler->spinner, &scheduler->watch);
    g_free(scheduler->spans);
    uv_close((uv_handle_t *)&scheduler->timer, free_closed);
}
