// Calls that can block, run on libuv's pool. Each queue runs a few at a time, so that errands of one kind
// never take the threads that workers and other errands need. Loop thread only.
#pragma once

#include <glib.h>
#include <uv.h>

struct errands {
    uv_loop_t *loop;
    int limit, running;
    GQueue waiting;
};

struct errand {
    void (*run)(struct errand *errand);  // on a pool thread
    void (*done)(struct errand *errand); // then on the loop; it may free the errand, or start it again
    struct errands *queue;
    uv_work_t request;
};

void errand_start(struct errands *queue, struct errand *errand, void (*run)(struct errand *),
                  void (*done)(struct errand *));

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
