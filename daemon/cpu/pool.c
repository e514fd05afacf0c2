#include "daemon/cpu/pool.h"

#include "daemon/errand.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

enum {
    SPARE_THREADS = 16,  // stand in for workers that an endless piece holds
    ERRAND_THREADS = 24, // room for blocking calls
    STACK_SIZE = 8 << 20,
    STALL_MILLISECONDS = 2,
};

// In nanoseconds.
enum {
    LINGER = 100000,           // about twice what it costs to wake a thread
    LINGER_FOR_PASS = 1000000, // while some task may still open another pass
    TURN = 200000,             // on one task, when there are others
    NARROW_TRIAL = 50000,
    LOOP_TURN = 30000,
    LOOP_OVERRUN = 1000000,
};

// One user's tasks.
struct share {
    GQueue tasks; // by falling priority
    int seated;
    GList link;
};

struct pool {
    struct watch watch;
    struct spinner *spinner;
    uv_loop_t *loop;
    int threads;

    // The loop thread's own.
    GHashTable *shares; // by user
    uv_timer_t stall_timer;
    int undelivered, work_items;
    unsigned news_seen, turns_seen;
    bool helping, crowded;
    uint64_t staffed_at;
    GQueue on_trial; // narrow tasks, oldest first

    pthread_mutex_t lock; // never held while a task's code runs
    GQueue active;        // shares that have tasks
    GQueue finished;
    int hired, seated, brief_count;
    unsigned turns;
    uint64_t tracks[(MAX_THREADS + SPARE_THREADS + 63) / 64];
    atomic_int task_count;
    atomic_uint news; // changes when a pass opens or a task finishes
};

static int take_bit(uint64_t *bits) {
    int word = 0;
    while (!~bits[word])
        word++;
    int bit = __builtin_ctzll(~bits[word]);
    bits[word] |= UINT64_C(1) << bit;
    return word * 64 + bit;
}

static void clear_bit(uint64_t *bits, int bit) {
    bits[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

static int free_seats(const struct task *task) {
    return CLAMP(task->pieces - task->next, 0, (task->narrow ? 1 : task->workers) - task->seated);
}

// Once every core is taken, only a task that nobody serves gets another thread, and half of the spare threads
// are kept for users that have none.
static bool may_join(const struct pool *pool, const struct task *task, bool on_loop) {
    if (!free_seats(task) || (on_loop && !task->brief))
        return false;
    if (pool->seated < pool->threads)
        return true;
    return !task->seated &&
           (on_loop || !task->share->seated || pool->seated < pool->threads + SPARE_THREADS / 2);
}

// The highest priority, then the fewest workers, then the one that was served longest ago.
static struct task *choose_within(const struct pool *pool, const struct share *share, bool on_loop) {
    struct task *best = NULL;
    for (GList *link = share->tasks.head; link; link = link->next) {
        struct task *task = link->data;
        if (best && (!best->seated || task->priority < best->priority))
            break;
        if (may_join(pool, task, on_loop) && (!best || task->seated < best->seated))
            best = task;
    }
    return best;
}

// For the user with the fewest workers, and then the one that was served longest ago.
static struct task *choose(const struct pool *pool, bool on_loop) {
    struct task *best = NULL;
    for (GList *link = pool->active.head; link; link = link->next) {
        const struct share *share = link->data;
        struct task *task =
            !best || share->seated < best->share->seated ? choose_within(pool, share, on_loop) : NULL;
        best = task ? task : best;
    }
    return best;
}

static int priority_at(const GList *link) {
    return ((const struct task *)link->data)->priority;
}

// Puts a task, and its user, behind their equals.
static void enlist(struct pool *pool, struct task *task) {
    struct share *share = task->share;
    if (share->tasks.length)
        g_queue_unlink(&pool->active, &share->link);
    g_queue_push_tail_link(&pool->active, &share->link);
    GList *before = share->tasks.tail;
    while (before && priority_at(before) < task->priority)
        before = before->prev;
    g_queue_insert_after_link(&share->tasks, before, &task->link);
}

static void unlist(struct pool *pool, struct task *task) {
    g_queue_unlink(&task->share->tasks, &task->link);
    if (!task->share->tasks.length)
        g_queue_unlink(&pool->active, &task->share->link);
}

// For the last thread to leave a pass. Called with the lock, which it releases meanwhile.
static void advance(struct pool *pool, struct task *task) {
    task->pieces = 0;
    pthread_mutex_unlock(&pool->lock);
    int64_t pieces = task->stopped ? 0 : task->work->advance(task->work);
    pthread_mutex_lock(&pool->lock);
    task->pieces = pieces;
    task->next = 0;
    if (!pieces) {
        unlist(pool, task);
        g_queue_push_tail_link(&pool->finished, &task->link);
        pool->task_count--;
        pool->brief_count -= task->brief;
    }
    pool->news++;
    if (!pieces || pool->hired < MIN(pool->threads, pieces))
        spinner_wake(pool->spinner);
}

// Takes pieces of one pass for a turn. Called with the lock, which it releases meanwhile.
static void serve(struct pool *pool, struct task *task, int track) {
    int seat = take_bit(task->seats);
    int64_t pieces = task->pieces, piece;
    task->seated++;
    task->share->seated++;
    pool->seated++;
    task->track = task->track < 0 ? track : task->track;
    unlist(pool, task);
    enlist(pool, task);
    pthread_mutex_unlock(&pool->lock);

    uint64_t start = uv_hrtime(), spent = 0;
    while (spent < (track ? TURN : LOOP_TURN) && !task->stopped && (piece = task->next++) < pieces) {
        task->work->run(task->work, piece, seat);
        if (!track || pool->task_count > 1)
            spent = uv_hrtime() - start;
    }

    pthread_mutex_lock(&pool->lock);
    if (!track && spent > LOOP_OVERRUN) {
        task->brief = false;
        pool->brief_count--;
    }
    if (task->stopped)
        task->next = pieces;
    clear_bit(task->seats, seat);
    task->share->seated--;
    pool->seated--;
    if (!--task->seated && task->next >= pieces)
        advance(pool, task);
}

// Returns whether there is news. Called with the lock, which it releases meanwhile.
static bool linger(struct pool *pool) {
    unsigned seen = pool->news;
    pthread_mutex_unlock(&pool->lock);
    uint64_t start = uv_hrtime();
    while (pool->news == seen && uv_hrtime() - start < (pool->task_count ? LINGER_FOR_PASS : LINGER))
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    return pool->news != seen;
}

static void work(uv_work_t *request) {
    struct pool *pool = request->data;
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&pool->lock);
    int track = take_bit(pool->tracks);
    for (bool news = true;;) {
        struct task *task = choose(pool, false);
        if (task) {
            pool->turns++;
            serve(pool, task, track + 1);
            news = true;
        } else if (news && pool->hired <= pool->threads) {
            news = linger(pool);
        } else {
            break;
        }
    }
    clear_bit(pool->tracks, track);
    pool->hired--;
    pthread_mutex_unlock(&pool->lock);
}

static void dismiss(uv_work_t *request, int status G_GNUC_UNUSED) {
    struct pool *pool = request->data;
    pool->work_items--;
    g_free(request);
}

// Called with the lock, and releases it.
static void hire(struct pool *pool, int count) {
    pool->hired += MAX(count, 0);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < count; i++) {
        uv_work_t *request = g_new0(uv_work_t, 1);
        request->data = pool;
        pool->work_items++;
        uv_queue_work(pool->loop, request, work, dismiss);
    }
}

// Hires as many workers as the tasks can use. Called with the lock, and releases it.
static void staff(struct pool *pool) {
    int wanted = 0;
    pool->helping = pool->brief_count > 0;
    for (GList *active = pool->active.head; active; active = active->next) {
        const struct share *share = active->data;
        for (GList *link = share->tasks.head; link && wanted < pool->threads; link = link->next) {
            const struct task *task = link->data;
            wanted += task->seated + free_seats(task);
        }
    }
    pool->staffed_at = uv_hrtime();
    pool->crowded = wanted >= pool->threads && !pool->helping;
    hire(pool, MIN(wanted, pool->threads) - pool->helping - pool->hired);
}

// When no worker has come back for a while, all are inside long pieces, and a task that waits gets a spare
// thread.
static void relieve_stall(uv_timer_t *timer) {
    struct pool *pool = timer->data;
    if (pool->undelivered < 2)
        uv_timer_stop(timer);
    pthread_mutex_lock(&pool->lock);
    bool stalled = pool->turns == pool->turns_seen && pool->seated >= pool->hired && choose(pool, false);
    pool->turns_seen = pool->turns;
    hire(pool, stalled && pool->hired < pool->threads + SPARE_THREADS);
}

// Where workers need every core, the loop stays only for work that ends sooner than sleeping and waking
// would.
static enum pulse await_workers(struct pool *pool) {
    if (pool->crowded && uv_hrtime() - pool->staffed_at > LINGER)
        spinner_rest(pool->spinner);
    else if (!pool->helping)
        sched_yield(); // a worker may have been woken on this core
    return PULSE_EXPECTING;
}

static void widen(struct pool *pool, uint64_t begun_before) {
    for (struct task *task; (task = g_queue_peek_head(&pool->on_trial)) && task->begun < begun_before;) {
        g_queue_pop_head_link(&pool->on_trial);
        pthread_mutex_lock(&pool->lock);
        task->narrow = false;
        pool->news++;
        pthread_mutex_unlock(&pool->lock);
    }
}

static void arm_pool(struct watch *watch) {
    widen(CONTAINER_OF(watch, struct pool, watch), UINT64_MAX);
}

static enum pulse poll_pool(struct watch *watch) {
    struct pool *pool = CONTAINER_OF(watch, struct pool, watch);
    if (pool->on_trial.length)
        widen(pool, uv_hrtime() - NARROW_TRIAL);
    if (pool->news == pool->news_seen)
        return pool->undelivered ? await_workers(pool) : PULSE_IDLE;
    pthread_mutex_lock(&pool->lock);
    struct task *task = pool->brief_count ? choose(pool, true) : NULL;
    if (task)
        serve(pool, task, 0);
    pool->news_seen = pool->news - (task != NULL); // after helping, look again
    GQueue finished = pool->finished;
    g_queue_init(&pool->finished);
    staff(pool);

    enum pulse pulse = task || finished.length || pool->helping ? PULSE_WORKED : PULSE_IDLE;
    for (GList *link; (link = g_queue_pop_head_link(&finished));) {
        task = link->data;
        pool->undelivered--;
        if (task->narrow)
            g_queue_unlink(&pool->on_trial, &task->trial_link);
        task->done(task);
    }
    return pulse;
}

static struct share *share_of(struct pool *pool, const void *user) {
    struct share *share = g_hash_table_lookup(pool->shares, user);
    if (!share) {
        share = g_new0(struct share, 1);
        share->link.data = share;
        g_hash_table_insert(pool->shares, (void *)user, share);
    }
    return share;
}

bool pool_start(struct pool *pool, struct task *task) {
    task->pieces = task->work->advance(task->work);
    if (!task->pieces)
        return true;
    task->link.data = task->trial_link.data = task;
    if (task->narrow) {
        task->begun = uv_hrtime();
        g_queue_push_tail_link(&pool->on_trial, &task->trial_link);
    }
    task->track = -1;
    task->share = share_of(pool, task->user);
    pthread_mutex_lock(&pool->lock);
    enlist(pool, task);
    pool->task_count++;
    pool->brief_count += task->brief;
    pool->news++;
    staff(pool);
    if (++pool->undelivered > 1 && !uv_is_active((uv_handle_t *)&pool->stall_timer))
        uv_timer_start(&pool->stall_timer, relieve_stall, STALL_MILLISECONDS, STALL_MILLISECONDS);
    spinner_wake(pool->spinner);
    return false;
}

void task_run_alone(struct task *task) {
    for (int64_t pieces; !task->stopped && (pieces = task->work->advance(task->work));)
        for (int64_t piece = 0; piece < pieces && !task->stopped; piece++)
            task->work->run(task->work, piece, 0);
}

// libuv takes its threads' number from the environment, and their stack size from the process's limit.
static void size_libuv_pool(int threads) {
    g_autofree char *count = g_strdup_printf("%d", threads + SPARE_THREADS + ERRAND_THREADS);
    g_setenv("UV_THREADPOOL_SIZE", count, true);
    struct rlimit stack;
    if (!getrlimit(RLIMIT_STACK, &stack) &&
        (stack.rlim_cur < STACK_SIZE || stack.rlim_cur == RLIM_INFINITY)) {
        stack.rlim_cur = MIN(STACK_SIZE, stack.rlim_max);
        setrlimit(RLIMIT_STACK, &stack);
    }
}

struct pool *pool_new(uv_loop_t *loop, struct spinner *spinner, int threads) {
    size_libuv_pool(threads);
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){.watch = {poll_pool, arm_pool},
                          .spinner = spinner,
                          .loop = loop,
                          .threads = threads,
                          .shares = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .stall_timer.data = pool,
                          .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    uv_timer_init(loop, &pool->stall_timer);
    spinner_add(spinner, &pool->watch);
    return pool;
}

static void free_closed(uv_handle_t *timer) {
    g_free(timer->data);
}

void pool_free(struct pool *pool) {
    while (pool->work_items)
        uv_run(pool->loop, UV_RUN_ONCE);
    spinner_remove(pool->spinner, &pool->watch);
    g_hash_table_unref(pool->shares);
    uv_close((uv_handle_t *)&pool->stall_timer, free_closed);
}
