#include "daemon/cpu/pool.h"
#include "tests/devices/rig.h"

enum { THREADS = 3, PASSES = 20 };

struct probe {
    struct task task;
    struct work work;
    int64_t pieces;
    int passes;
    bool endless, finished;
    atomic_long ran, mistakes;
    atomic_bool seated[THREADS];
};

static int64_t advance(struct work *work) {
    struct probe *probe = CONTAINER_OF(work, struct probe, work);
    probe->mistakes += probe->ran != probe->passes * probe->pieces;
    return probe->passes++ < PASSES ? probe->pieces : 0;
}

static void run(struct work *work, int64_t piece, int worker) {
    struct probe *probe = CONTAINER_OF(work, struct probe, work);
    probe->mistakes += worker >= probe->task.workers || piece >= probe->pieces ||
                       atomic_exchange(&probe->seated[worker], true);
    while (probe->endless && !probe->task.stopped)
        g_usleep(1000);
    probe->ran++;
    probe->seated[worker] = false;
}

static void doze(struct work *work, int64_t piece, int worker) {
    g_usleep(50);
    run(work, piece, worker);
}

static void note_finished(struct task *task) {
    CONTAINER_OF(task, struct probe, task)->finished = true;
}

static struct pool *pool;

static void start(struct probe *probe, int64_t pieces, int workers, bool brief, bool endless) {
    *probe = (struct probe){
        {&probe->work, workers, brief, note_finished}, {advance, run}, pieces, .endless = endless};
    probe->task.narrow = pieces % 2 == 0;
    cr_assert(!pool_start(pool, &probe->task));
}

static void open_pool(void) {
    rig.loop = uv_default_loop();
    rig.spinner = spinner_new(rig.loop);
    pool = pool_new(rig.loop, rig.spinner, THREADS);
}

static void close_pool(void) {
    pool_free(pool);
    spinner_close(rig.spinner);
    uv_run(rig.loop, UV_RUN_DEFAULT);
}

TestSuite(pool, .init = open_pool, .fini = close_pool, .timeout = 600);

Test(pool, every_piece_runs_once_within_its_pass) {
    static struct probe probes[60];
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        start(&probes[i], 1 + i * i % 500, 1 + i % THREADS, i % 4 == 0, false);
        if (i % 7 == 0)
            RUN_UNTIL(probes[i].finished);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        RUN_UNTIL(probes[i].finished);
        cr_assert(probes[i].ran == PASSES * probes[i].pieces && !probes[i].mistakes);
    }
}

static void start_for(struct probe *probe, const void *user, int priority) {
    *probe =
        (struct probe){{&probe->work, THREADS, false, note_finished, user, priority}, {advance, doze}, 100};
    cr_assert(!pool_start(pool, &probe->task));
}

// With equal shares by task, each of the crowd would be about as far along as the one that is waited for.
static void check_overtakes(const void *user, int priority) {
    static struct probe crowd[30], favoured;
    for (size_t i = 0; i < G_N_ELEMENTS(crowd); i++)
        start_for(&crowd[i], NULL, 0);
    start_for(&favoured, user, priority);
    RUN_UNTIL(favoured.finished);
    long others = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(crowd); i++) {
        others += crowd[i].ran;
        crowd[i].task.stopped = true;
    }
    cr_assert_lt(others, 10 * favoured.ran);
    for (size_t i = 0; i < G_N_ELEMENTS(crowd); i++)
        RUN_UNTIL(crowd[i].finished);
}

Test(pool, a_user_with_one_task_gets_as_much_as_one_with_many) {
    check_overtakes("another user", 0);
}

Test(pool, a_higher_priority_goes_first) {
    check_overtakes(NULL, 1);
}

Test(pool, endless_tasks_leave_room_and_can_be_stopped) {
    static struct probe endless[5], ordinary;
    for (size_t i = 0; i < G_N_ELEMENTS(endless); i++) {
        start(&endless[i], INT64_C(1) << 40, THREADS, false, true);
        g_usleep(5000);
        start(&ordinary, 100, THREADS, false, false);
        RUN_UNTIL(ordinary.finished);
        cr_assert(ordinary.ran == PASSES * 100 && !endless[i].finished);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(endless); i++) {
        endless[i].task.stopped = true;
        RUN_UNTIL(endless[i].finished);
        cr_assert_leq(endless[i].ran, THREADS);
    }
}
