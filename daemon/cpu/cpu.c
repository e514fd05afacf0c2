// The CPU's backend: each operation becomes passes of pieces, for the pool or for the calling thread.
#include "daemon/cpu/host.h"
#include "daemon/cpu/pool.h"
#include "daemon/cpu/sort.h"
#include "daemon/errand.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOVE_PIECE = 256 << 10, SMALL_RESULTS = 256 };

// In seconds: work that costs less than sharing it out would, and work for which a wake-up's delay matters.
#define TINY 20e-6
#define BRIEF 2e-3

struct cpu {
    struct device device;
    struct pool *pool;
};

typedef void entry_point(const void *packed, int64_t piece, int worker);

struct library {
    void *handle;
    int descriptor; // dlopen knows a library by its name, so the number stays taken while it is loaded
    entry_point *entries[];
};

// An operation in progress.
struct run {
    struct task task;
    struct work work;
    struct operation *operation;
    uint64_t start;
    bool canceled;

    // What is to be copied or zeroed; for a step, before its first pass.
    char *to;
    const char *from;
    size_t size;

    int passes_begun;
    entry_point *entry; // NULL while bytes are moved
    struct step_places places;
    alignas(64) struct signals signals;
    struct report report;
    alignas(64) char results[SMALL_RESULTS];
    alignas(64) char packed[MAX_PACKED];
};

enum { SERIAL = 1 }; // each run has signals of its own

static void unload(struct device *device G_GNUC_UNUSED, void *handle) {
    struct library *library = handle;
    if (library->handle)
        dlclose(library->handle);
    if (library->descriptor >= 0)
        close(library->descriptor);
    g_free(library);
}

// The code is mapped from a private copy, which nothing that happens to the cache's files can change.
static int open_library(struct library *library, GBytes *image, char **entries, struct error *error) {
    size_t size;
    const void *bytes = g_bytes_get_data(image, &size);
    library->descriptor = memfd_create("ppd-kernel", MFD_CLOEXEC);
    if (library->descriptor < 0 || write(library->descriptor, bytes, size) != (ssize_t)size)
        return error_set(error, PP_ESYSTEM, "cannot load a kernel: %s", g_strerror(errno));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", library->descriptor);
    if (!(library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
        return error_set(error, PP_ESYSTEM, "cannot load a kernel: dlopen: %s", dlerror());
    for (int i = 0; entries[i]; i++)
        if (!(library->entries[i] = dlsym(library->handle, entries[i])))
            return error_set(error, PP_ESYSTEM, "cannot load a kernel: dlsym: %s", dlerror());
    return 0;
}

static int load(struct device *device, GBytes *image, char **entries, void **handle, struct error *error) {
    struct library *library = g_malloc0(sizeof *library + g_strv_length(entries) * sizeof(entry_point *));
    int status = open_library(library, image, entries, error);
    if (status < 0)
        unload(device, library);
    else
        *handle = library;
    return status;
}

static int prepare(struct device *device, struct operation *operation, struct error *error) {
    if (operation->kind == OPERATION_STEP)
        return step_prepare(device, operation, error);
    operation->scratch_size = cpu_sort_scratch_size(&operation->sort, device->machine.units);
    return 0;
}

static void run_piece(struct work *work, int64_t piece, int worker) {
    struct run *run = CONTAINER_OF(work, struct run, work);
    if (run->entry) {
        run->entry(run->packed, piece, worker);
        if (__atomic_load_n(&run->signals.stop, __ATOMIC_RELAXED))
            run->task.stopped = true;
        return;
    }
    size_t at = piece * MOVE_PIECE, size = MIN(MOVE_PIECE, run->size - at);
    if (run->from)
        memcpy(run->to + at, run->from + at, size);
    else
        memset(run->to + at, 0, size);
}

static int64_t advance(struct work *work) {
    struct run *run = CONTAINER_OF(work, struct run, work);
    const struct operation *operation = run->operation;
    bool step = operation->kind == OPERATION_STEP;
    if (run->passes_begun < 0) {
        run->passes_begun = 0;
        if (run->size > (step ? MOVE_PIECE : 0))
            return (run->size + MOVE_PIECE - 1) / MOVE_PIECE;
        if (run->size)
            run_piece(work, 0, 0);
    }
    while (step && run->passes_begun < operation->step.arrangement.pass_count) {
        const struct pass *pass = &operation->step.arrangement.passes[run->passes_begun++];
        run->entry = ((const struct library *)operation->step.module->handle)->entries[pass->entry];
        if (pass->pieces)
            return pass->pieces;
    }
    return 0;
}

static void give_way(void) {
    sched_yield();
}

static void begin_step(struct run *run) {
    struct operation *operation = run->operation;
    const struct code *code = operation->step.module->code;
    run->places = (struct step_places){
        .signals = &run->signals,
        .serial = SERIAL,
        .report = &run->report,
        .results = code->results_size > SMALL_RESULTS ? g_malloc0(code->results_size) : run->results,
        .printed = code->prints ? g_new0(uint64_t, PRINT_WORDS) : NULL,
        .scratch = operation->scratch,
        .values = step_values(operation),
        .pause = give_way,
    };
    step_pack(code, &operation->step.launch, &operation->step.arrangement, &run->places, run->places.values,
              run->packed);
    run->to = operation->scratch;
    run->size = operation->step.arrangement.zeroed_size;
    run->task.workers = MAX(operation->step.arrangement.workers, 1);
}

static void begin(struct run *run, const struct device *device, struct operation *operation) {
    memset(run, 0, offsetof(struct run, packed));
    run->operation = operation;
    run->start = uv_hrtime();
    run->passes_begun = -1;
    run->work = (struct work){.advance = advance, .run = run_piece};
    run->task.work = &run->work;
    run->task.workers = device->machine.units;
    if (operation->kind == OPERATION_STEP) {
        begin_step(run);
    } else if (operation->kind == OPERATION_SORT) {
        run->task.work = cpu_sort_begin(&operation->sort, operation->scratch, run->task.workers);
    } else {
        run->to = operation->move.to;
        run->from = operation->kind == OPERATION_COPY ? operation->move.from : NULL;
        run->size = operation->move.size;
    }
}

static void end(struct run *run) {
    struct operation *operation = run->operation;
    operation->seconds = (uv_hrtime() - run->start) * 1e-9;
    operation->track = MAX(run->task.track, 0);
    operation->state = NULL;
    if (run->canceled)
        error_set(&operation->error, PP_ECANCELED, "the job was cancelled");
    if (operation->kind != OPERATION_STEP)
        return;
    step_collect(operation->step.module->code, &operation->step.launch, &run->places, operation->step.printed,
                 &operation->error);
    if (run->places.results != run->results)
        g_free(run->places.results);
    g_free(run->places.printed);
}

static void deliver(struct task *task) {
    struct run *run = CONTAINER_OF(task, struct run, task);
    struct operation *operation = run->operation;
    end(run);
    g_aligned_free(run);
    operation->done(operation);
}

static bool submit(struct device *device, struct operation *operation) {
    double alone = operation->crowded && device->machine.units > 2 ? TINY / 8 : TINY;
    if (operation->estimate <= alone && !operation->unbounded) {
        struct run run;
        begin(&run, device, operation);
        task_run_alone(&run.task);
        end(&run);
        return true;
    }
    struct run *run = operation->state = g_aligned_alloc(1, sizeof *run, alignof(struct run));
    begin(run, device, operation);
    run->task.brief = operation->estimate <= BRIEF && !operation->unbounded;
    run->task.narrow = operation->estimate <= TINY;
    run->task.done = deliver;
    run->task.user = operation->account;
    run->task.priority = operation->priority;
    if (!pool_start(CONTAINER_OF(device, struct cpu, device)->pool, &run->task))
        return false;
    end(run);
    g_aligned_free(run);
    return true;
}

static void cancel(struct device *device G_GNUC_UNUSED, struct operation *operation) {
    struct run *run = operation->state;
    run->canceled = true;
    run->task.stopped = true;
    __atomic_store_n(&run->signals.stop, SERIAL, __ATOMIC_RELAXED);
}

static void close_cpu(struct device *device) {
    struct cpu *cpu = CONTAINER_OF(device, struct cpu, device);
    pool_free(cpu->pool);
    compiler_done(&device->compiler);
    g_free((char *)device->model);
    g_free(cpu);
}

static const struct backend backend = {
    .target = TARGET_CPU,
    .load = load,
    .unload = unload,
    .prepare = prepare,
    .submit = submit,
    .cancel = cancel,
    .close = close_cpu,
};

int cpu_open(uv_loop_t *loop, struct spinner *spinner, int threads, struct devices *devices,
             struct error *error) {
    struct compiler compiler;
    int status = host_compiler(&compiler, error);
    if (status < 0)
        return status;
    int cores = host_cores();
    threads = MIN(threads > 0 ? threads : cores, MAX_THREADS);
    struct cpu *cpu = g_new(struct cpu, 1);
    cpu->pool = pool_new(loop, spinner, threads);
    cpu->device = (struct device){
        .backend = &backend,
        .name = "cpu",
        .model = host_model(),
        .machine = {.units = threads, .cache_size = host_cache_size()},
        .memory_size = uv_get_total_memory(),
        .bandwidth = MIN(MIN(threads, cores) * 15e9, 150e9),
        .compiler = compiler,
    };
    devices->list[devices->count++] = &cpu->device;
    return 0;
}
