// Bounded polling on the loop thread. Waking a sleeping thread costs more than a small job, so after any work
// the loop watches rings and devices for a short while before it sleeps. An idle daemon uses no CPU.
#pragma once

#include <stdbool.h>
#include <uv.h>

enum pulse {
    PULSE_IDLE,
    PULSE_EXPECTING, // something is about to finish, and no worker needs this core: worth a longer spin
    PULSE_WORKED,
};

struct watch {
    enum pulse (*poll)(struct watch *watch);
    // The loop is about to sleep: from now on, news must wake it. It is polled once more afterwards. May be
    // NULL.
    void (*arm)(struct watch *watch);
};

struct spinner;

struct spinner *spinner_new(uv_loop_t *loop);
void spinner_close(struct spinner *spinner);
void spinner_add(struct spinner *spinner, struct watch *watch);
void spinner_remove(struct spinner *spinner, struct watch *watch);

// Has every watch polled soon. Any thread may call it, and it is nearly free while the loop is spinning.
void spinner_wake(struct spinner *spinner);

// Sleep at the next chance, because workers need every core.
void spinner_rest(struct spinner *spinner);
