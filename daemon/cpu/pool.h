// The CPU's workers: long-lived work items on libuv's pool, which share themselves among all running tasks
// and return when there is nothing to do. Calls and callbacks are on the loop thread.
#pragma once

#include "daemon/cpu/work.h"
#include "daemon/spin.h"

#include <glib.h>
#include <stdatomic.h>

enum { MAX_THREADS = 960 }; // libuv's pool holds 1,024

struct task {
    struct work *work;
    int workers; // the most that may run it at once
    bool brief;  // each piece is short, so the loop thread may take a worker's place
    void (*done)(struct task *task);
    const void *user;    // users get equal shares of the workers
    int priority;        // among one user's tasks, the higher goes first
    bool narrow;         // it is likely tiny, and gets one worker until it turns out not to be
    atomic_bool stopped; // any thread may set it: no more pieces start
    int track;           // the first worker that ran it, from 1; 0 is the loop thread

    // The rest is the pool's, under its lock. Only a thread that has a seat takes pieces.
    struct share *share;
    GList link, trial_link;
    uint64_t begun;
    int seated;
    uint64_t seats[MAX_THREADS / 64];
    int64_t pieces; // of the current pass; 0 between passes
    _Atomic int64_t next;
};

struct pool;

// Call it before anything uses libuv's pool, which it sizes.
struct pool *pool_new(uv_loop_t *loop, struct spinner *spinner, int threads);
void pool_free(struct pool *pool); // once no task is left; it runs the loop until the workers have returned

// Returns true if the task has finished already, as it had no pieces. Otherwise `done` is called once, later.
bool pool_start(struct pool *pool, struct task *task);

// Runs a whole task on the calling thread.
void task_run_alone(struct task *task);
