// The scheduler's turn on the loop thread. Whatever becomes possible is posted as a chore, so that nothing
// recurses, and a turn does only so many before the loop looks at its descriptors again.
#pragma once

#include "daemon/errand.h"
#include "daemon/graph/job.h"

enum { EFFORT_PER_TURN = 128 };

struct chore {
    void (*run)(struct chore *chore);
    GList link;
    GQueue *queue; // while it is posted
};

// What has been given to one device.
struct lane {
    double backlog; // in seconds
    GQueue tasks;   // those that did not finish at once, oldest first
    GQueue shares;
};

struct scheduler {
    struct spinner *spinner;
    const struct devices *devices;
    struct memory *memory;
    struct jit *jit;
    struct watch watch;
    GQueue chores;
    GQueue notices; // chores that call the server back
    bool running;
    int effort; // chores and operations so far in this turn
    GQueue spare_tasks;
    struct lane lanes[MAX_DEVICES];

    uv_timer_t timer; // it ticks while any lane has tasks
    uint64_t ticks;
    int watchdog_seconds;

    struct span *spans; // a ring
    uint64_t span_count;
};

// Posting a chore that is posted already, or withdrawing one that is not, does nothing.
void chore_post(GQueue *queue, struct chore *chore);
void chore_withdraw(struct chore *chore);

// One of these follows each event. The first is for the server's own calls, and holds notices back.
void scheduler_work(struct scheduler *scheduler);
void scheduler_work_and_notify(struct scheduler *scheduler);
