#include "daemon/graph/share.h"

// In seconds: a step that is not worth holding back, and how much queued work keeps a device from running
// dry.
#define SHORT 2e-4
#define QUEUED 1e-3

enum { NARROWEST = 64 }; // a task counts as at least one part in this many

struct share {
    struct lane *lane;
    const struct account *account;
    GList link;
    GQueue admitted, held;
    const struct job *favourite; // keeps lower priorities out, between its own steps too
    unsigned ticks;              // since a task was last let through
};

static int priority_of(const struct task *task) {
    return task->job->request.priority;
}

// The part of its device that a task can keep busy.
static double width_of(const struct task *task) {
    if (!task->recipe)
        return 1;
    const struct arrangement *arrangement = &task->operation.step.arrangement;
    double pieces = 0;
    for (int k = 0; k < arrangement->pass_count; k++)
        pieces = MAX(pieces, arrangement->passes[k].pieces);
    return CLAMP(pieces / task->lease.device->machine.units, 1.0 / NARROWEST, 1);
}

static bool has_room(const struct share *share, const struct task *task) {
    if (share->favourite && share->favourite->request.priority > priority_of(task))
        return false;
    double width = 0, seconds = 0;
    for (const GList *link = share->admitted.head; link; link = link->next) {
        const struct task *other = link->data;
        if (priority_of(other) >= priority_of(task)) {
            width += width_of(other);
            seconds += other->choice.seconds;
        }
    }
    // Alone, a user has a second step ready for when the first one ends.
    unsigned users = share->lane->shares.length;
    return width < (users > 1 ? 1.0 / users : 2) || seconds < QUEUED;
}

static void admit(struct share *share, struct task *task) {
    g_queue_push_tail_link(&share->admitted, &task->share_link);
    share->ticks = 0;
    if (width_of(task) >= 0.5 &&
        (!share->favourite || share->favourite->request.priority < priority_of(task))) {
        share->favourite = task->job;
        task->job->favoured = true;
    }
}

static void admit_next(struct share *share) {
    struct task *task = g_queue_pop_head_link(&share->held)->data;
    admit(share, task);
    task_admit(task);
}

static void settle(struct share *share) {
    while (share->held.head && has_room(share, share->held.head->data))
        admit_next(share);
    if (!share->admitted.head && !share->held.head && !share->favourite) {
        g_queue_unlink(&share->lane->shares, &share->link);
        g_free(share);
    }
}

static struct share *find_share(const struct lane *lane, const struct account *account) {
    for (const GList *link = lane->shares.head; link; link = link->next)
        if (((struct share *)link->data)->account == account)
            return link->data;
    return NULL;
}

bool share_enter(struct task *task) {
    if (task->choice.seconds < SHORT || task->lease.device->number == 0)
        return true;
    struct lane *lane = lane_of(task);
    struct share *share = task->share = find_share(lane, task->lease.account);
    if (!share) {
        share = task->share = g_new(struct share, 1);
        *share = (struct share){lane, task->lease.account, .link.data = share};
        g_queue_push_tail_link(&lane->shares, &share->link);
    }
    task->share_link.data = task;
    GList *before = share->held.tail;
    while (before && priority_of(before->data) < priority_of(task))
        before = before->prev;
    if (!before && has_room(share, task)) {
        admit(share, task);
        return true;
    }
    g_queue_insert_after_link(&share->held, before, &task->share_link);
    return false;
}

void share_leave(struct task *task) {
    struct share *share = g_steal_pointer(&task->share);
    g_queue_unlink(task->state == TASK_HELD ? &share->held : &share->admitted, &task->share_link);
    settle(share);
}

void share_forget(struct job *job) {
    for (int k = 0; k < job->scheduler->devices->count; k++) {
        struct share *share = find_share(&job->scheduler->lanes[k], job->request.account);
        if (share && share->favourite == job) {
            share->favourite = NULL;
            settle(share);
        }
    }
}

void shares_age(struct lane *lane) {
    for (const GList *link = lane->shares.head; link; link = link->next) {
        struct share *share = link->data;
        if (share->held.head && ++share->ticks > 2 * share->admitted.length + 1)
            admit_next(share);
    }
}
