#include "daemon/spin.h"

#include <glib.h>
#include <stdatomic.h>

// In nanoseconds.
enum {
    SPIN_AFTER_WORK = 100000,
    SPIN_EXPECTING = 2000000,
    SLICE = 20000, // between visits to the loop's descriptors, each of which costs a system call
};

struct spinner {
    uv_idle_t idle; // active while spinning, so that the loop does not block
    uv_async_t async;
    pthread_t thread;   // the loop's
    GPtrArray *watches; // a removed watch leaves a NULL until the end of the round
    bool has_gaps, resting;
    atomic_bool asleep;
    uint64_t last_work;
};

static enum pulse poll_watches(struct spinner *spinner) {
    enum pulse pulse = PULSE_IDLE;
    for (unsigned i = 0; i < spinner->watches->len; i++) {
        struct watch *watch = spinner->watches->pdata[i];
        enum pulse own = watch ? watch->poll(watch) : PULSE_IDLE;
        pulse = MAX(pulse, own);
    }
    while (spinner->has_gaps)
        spinner->has_gaps = g_ptr_array_remove_fast(spinner->watches, NULL);
    return pulse;
}

static void try_to_sleep(struct spinner *spinner) {
    for (unsigned i = 0; i < spinner->watches->len; i++) {
        struct watch *watch = spinner->watches->pdata[i];
        if (watch && watch->arm)
            watch->arm(watch);
    }
    // Pairs with the fence in spinner_wake: either the waker sees the flag, or the last poll sees its news.
    atomic_store(&spinner->asleep, true);
    atomic_thread_fence(memory_order_seq_cst);
    if (poll_watches(spinner) == PULSE_WORKED || !atomic_load(&spinner->asleep)) {
        atomic_store(&spinner->asleep, false);
        spinner->last_work = uv_hrtime();
        return;
    }
    spinner->resting = false;
    uv_idle_stop(&spinner->idle);
}

static void spin(uv_idle_t *idle) {
    struct spinner *spinner = idle->data;
    for (uint64_t start = uv_hrtime(), now = start; now - start < SLICE;) {
        enum pulse pulse = poll_watches(spinner);
        now = uv_hrtime();
        if (pulse == PULSE_WORKED) {
            spinner->last_work = now;
        } else if (spinner->resting ||
                   now - spinner->last_work > (pulse == PULSE_EXPECTING ? SPIN_EXPECTING : SPIN_AFTER_WORK)) {
            try_to_sleep(spinner);
            return;
        }
    }
}

static void awaken(uv_async_t *async) {
    struct spinner *spinner = async->data;
    spinner->last_work = uv_hrtime();
    if (!uv_is_closing((uv_handle_t *)&spinner->idle))
        uv_idle_start(&spinner->idle, spin);
}

struct spinner *spinner_new(uv_loop_t *loop) {
    struct spinner *spinner = g_new0(struct spinner, 1);
    spinner->watches = g_ptr_array_new();
    spinner->asleep = true;
    spinner->thread = pthread_self();
    uv_idle_init(loop, &spinner->idle);
    uv_async_init(loop, &spinner->async, awaken);
    spinner->idle.data = spinner->async.data = spinner;
    return spinner;
}

static void spinner_free(uv_handle_t *async) {
    struct spinner *spinner = async->data;
    g_ptr_array_unref(spinner->watches);
    g_free(spinner);
}

static void close_async(uv_handle_t *idle) {
    struct spinner *spinner = idle->data;
    uv_close((uv_handle_t *)&spinner->async, spinner_free);
}

void spinner_close(struct spinner *spinner) {
    uv_close((uv_handle_t *)&spinner->idle, close_async);
}

void spinner_add(struct spinner *spinner, struct watch *watch) {
    g_ptr_array_add(spinner->watches, watch);
}

void spinner_remove(struct spinner *spinner, struct watch *watch) {
    unsigned at;
    if (g_ptr_array_find(spinner->watches, watch, &at)) {
        spinner->watches->pdata[at] = NULL;
        spinner->has_gaps = true;
    }
}

void spinner_wake(struct spinner *spinner) {
    atomic_thread_fence(memory_order_seq_cst);
    if (!atomic_load(&spinner->asleep) || !atomic_exchange(&spinner->asleep, false))
        return;
    if (pthread_equal(pthread_self(), spinner->thread))
        awaken(&spinner->async);
    else
        uv_async_send(&spinner->async);
}

void spinner_rest(struct spinner *spinner) {
    spinner->resting = true;
}
