// An operation goes on the stream of one that it follows, or else on an idle one. It waits in the backlog
// while it lacks room, because the driver would block the loop thread instead.
#include "daemon/cuda/gpu.h"

#include <errno.h>
#include <math.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    MAX_COMMANDS = 640,   // on one stream; the driver's queue holds about 1,000
    FIXED_COMMANDS = 5,   // what may surround a flight's own: zeroing, values, a mark, an event
    MAX_REFUSALS = 64,    // in one look at the backlog
    WORTH_A_CONVOY = 200, // launches that could have been in one, before a kernel is compiled for it
    SHORTEST_NAP = 50000,
    LONGEST_NAP = 2000000,
};

// In seconds.
#define SHORT_WAIT 20e-6           // behind other flights: cheaper than an event
#define SMALL 30e-6                // a flight that may overtake others
#define CHECKPOINT_INTERVAL 300e-6 // the most work between two checkpoints
#define LONG 2e-3                  // a flight that must pass the gate
#define UNBOUNDED_ESTIMATE 1.0

static bool is_idle(const struct stream *stream) {
    return stream->retired == stream->issued;
}

static double work_after(struct stream *stream, uint64_t number) {
    return stream->due - slot_of(stream, number)->flight->due;
}

static double estimate_of(const struct flight *flight) {
    return flight->operation->unbounded ? UNBOUNDED_ESTIMATE
                                        : MIN(flight->operation->estimate, UNBOUNDED_ESTIMATE);
}

// The stream, among some, of a flight that this one follows and that has little behind it; or NULL.
static struct stream *stream_to_continue(struct gpu *gpu, const struct flight *flight, unsigned among) {
    struct stream *best = NULL;
    double least = SHORT_WAIT;
    for (among &= gpu->busy; among; among &= among - 1) {
        struct stream *stream = &gpu->streams[__builtin_ctz(among)];
        uint64_t needed = flight->needs[stream->index];
        if (needed > stream->retired && work_after(stream, needed) < least) {
            least = work_after(stream, needed);
            best = stream;
        }
    }
    return best;
}

static struct stream *least_loaded(struct gpu *gpu, unsigned among) {
    if (among & ~gpu->busy)
        return &gpu->streams[__builtin_ctz(among & ~gpu->busy)];
    struct stream *best = &gpu->streams[__builtin_ctz(among)];
    double least = INFINITY;
    for (; among; among &= among - 1) {
        struct stream *stream = &gpu->streams[__builtin_ctz(among)];
        uint64_t first = stream->retired + 1;
        double load = estimate_of(slot_of(stream, first)->flight) + work_after(stream, first);
        if (load < least) {
            least = load;
            best = stream;
        }
    }
    return best;
}

// A launch costs the loop thread more than all else that a small job needs. So while the GPU is busy,
// one-block steps that follow nothing are gathered until the next poll, and those of one kernel go as one
// launch.
static CUfunction convoy_for(struct gpu *gpu, const struct flight *flight) {
    const struct operation *operation = flight->operation;
    const struct arrangement *arrangement = &operation->step.arrangement;
    if (!gpu->busy || operation->kind != OPERATION_STEP || operation->after_count ||
        estimate_of(flight) >= SMALL || !arrangement->signals || arrangement->pass_count != 1 ||
        arrangement->passes[0].pieces != 1 || arrangement->passes[0].shared_size)
        return NULL;
    struct module *module = operation->step.module;
    struct kernels *kernels = module->handle, *convoy = module->convoy;
    module->wants_convoy = !convoy && ++kernels->lone_launches > WORTH_A_CONVOY;
    return convoy ? convoy->functions[0] : NULL;
}

static struct stream *stream_gathering(struct gpu *gpu, CUfunction convoy) {
    for (unsigned busy = gpu->busy; busy; busy &= busy - 1)
        if (gpu->streams[__builtin_ctz(busy)].convoy == convoy)
            return &gpu->streams[__builtin_ctz(busy)];
    return NULL;
}

// A kernel starts only when earlier ones have started all of their blocks, unless its stream has a higher
// priority. So beside other work, a small flight takes an express stream.
static struct stream *choose_stream(struct gpu *gpu, const struct flight *flight) {
    unsigned ordinary = (1U << ORDINARY_STREAMS) - 1, all = (1U << STREAM_COUNT) - 1;
    bool small = estimate_of(flight) < SMALL;
    struct stream *stream = flight->convoy ? stream_gathering(gpu, flight->convoy)
                                           : stream_to_continue(gpu, flight, small ? all : ordinary);
    return stream ? stream : least_loaded(gpu, small && gpu->busy & ordinary ? all & ~ordinary : ordinary);
}

static bool admit_long(struct gate *gate) {
    pthread_mutex_lock(&gate->lock);
    bool open = !gate->callers;
    gate->long_flights += open;
    pthread_mutex_unlock(&gate->lock);
    return open;
}

static void dismiss_long(struct gate *gate) {
    pthread_mutex_lock(&gate->lock);
    if (!--gate->long_flights && gate->callers)
        pthread_cond_broadcast(&gate->emptied);
    pthread_mutex_unlock(&gate->lock);
}

static bool take_resources(struct gpu *gpu, struct flight *flight) {
    if (!flight_take_parcels(gpu, flight))
        return false;
    if (estimate_of(flight) < LONG)
        return true;
    if (!(flight->is_long = admit_long(&gpu->gate))) {
        gpu->taken_parcels &= ~flight->parcels;
        flight->parcels = 0;
    }
    return flight->is_long;
}

static void board(struct stream *stream, struct flight *flight) {
    struct gpu *gpu = stream->gpu;
    if (is_idle(stream)) {
        // From slot 0 again, so that a repeated job gives its kernels the same arguments.
        stream->retired = stream->issued |= DEPTH - 1;
        stream->due = stream->due_at_checkpoint = 0;
        stream->since = stream->queried = uv_hrtime();
        gpu->busy |= 1U << stream->index;
    } else if (stream->due - stream->due_at_checkpoint + estimate_of(flight) > CHECKPOINT_INTERVAL) {
        stream_checkpoint(stream);
    }
    flight->commands = FIXED_COMMANDS;
    for (struct stream *other = gpu->streams; other < gpu->streams + STREAM_COUNT; other++) {
        if (other == stream || flight->needs[other->index] <= other->retired)
            continue;
        if (!is_idle(stream) && flight->commands == FIXED_COMMANDS)
            stream_checkpoint(stream); // the wait may be long
        stream_follow(stream, other, flight->needs[other->index]);
        flight->commands++;
    }
    flight->stream = stream;
    flight->number = ++stream->issued;
    flight->due = stream->due += estimate_of(flight);
    slot_of(stream, flight->number)->flight = flight;
}

static void follow(struct flight *flight, const struct flight *earlier) {
    uint64_t *needed = &flight->needs[earlier->stream->index];
    *needed = MAX(*needed, earlier->number);
}

// A flight that is not to run still takes its turn on a stream, so that it ends in order.
static bool try_launch(struct gpu *gpu, struct flight *flight) {
    flight->convoy = convoy_for(gpu, flight);
    struct stream *stream = choose_stream(gpu, flight);
    bool runs = !flight->canceled && !gpu->device.lost.code;
    if (stream->issued - stream->retired == DEPTH || stream->commands > MAX_COMMANDS ||
        (runs && !take_resources(gpu, flight)))
        return false;
    bool at_once = is_idle(stream) && !flight->convoy;
    board(stream, flight);
    if (runs)
        flight_issue(flight);
    stream->commands += flight->commands;
    if (at_once)
        stream_flush(stream);
    flight->followers = g_slist_reverse(flight->followers);
    for (; flight->followers; flight->followers = g_slist_delete_link(flight->followers, flight->followers)) {
        struct flight *follower = flight->followers->data;
        follow(follower, flight);
        if (!--follower->blockers)
            g_queue_push_tail_link(&gpu->backlog, &follower->link);
    }
    return true;
}

static void launch_backlog(struct gpu *gpu) {
    int refusals = 0;
    for (GList *link = gpu->backlog.head, *next; link && refusals < MAX_REFUSALS; link = next) {
        bool launched = try_launch(gpu, link->data);
        next = link->next;
        if (launched)
            g_queue_unlink(&gpu->backlog, link);
        refusals += !launched;
    }
}

bool queue_submit(struct device *device, struct operation *operation) {
    struct gpu *gpu = gpu_of(device);
    struct flight *flight = operation->state = g_new(struct flight, 1);
    *flight = (struct flight){operation, .link.data = flight};
    for (int i = 0; i < operation->after_count; i++) {
        struct flight *earlier = operation->after[i]->state;
        if (earlier && earlier->stream) {
            follow(flight, earlier);
        } else if (earlier) {
            earlier->followers = g_slist_prepend(earlier->followers, flight);
            flight->blockers++;
        }
    }
    gpu_enter(gpu);
    if (!flight->blockers && !try_launch(gpu, flight))
        g_queue_push_tail_link(&gpu->backlog, &flight->link);
    spinner_wake(gpu->spinner);
    return false;
}

void queue_cancel(struct device *device, struct operation *operation) {
    struct gpu *gpu = gpu_of(device);
    struct flight *flight = operation->state;
    if (flight->canceled)
        return;
    flight->canceled = true;
    gpu_enter(gpu);
    if (flight->stream)
        flight_stop(flight);
    gpu->has_news = true;
    spinner_wake(gpu->spinner);
}

// Ends the stream's flights up to `last`, each after those that it follows. They share the time that has
// passed.
static void retire(struct stream *stream, uint64_t last, uint64_t now) {
    if (last <= stream->retired)
        return;
    struct gpu *gpu = stream->gpu;
    const struct flight *first = slot_of(stream, stream->retired + 1)->flight;
    double estimated = slot_of(stream, last)->flight->due - first->due + estimate_of(first);
    double scale = now > stream->since && estimated > 0 ? (now - stream->since) * 1e-9 / estimated : 1;
    stream->since = stream->queried = MAX(now, stream->since);
    while (stream->retired < last) {
        struct flight *flight = slot_of(stream, stream->retired + 1)->flight;
        for (unsigned others = gpu->busy & ~(1U << stream->index); others; others &= others - 1)
            retire(&gpu->streams[__builtin_ctz(others)], flight->needs[__builtin_ctz(others)], now);
        flight_collect(flight);
        if (flight->is_long)
            dismiss_long(&gpu->gate);
        stream->commands -= flight->commands;
        if (++stream->retired == stream->issued)
            gpu->busy &= ~(1U << stream->index);
        struct operation *operation = flight->operation;
        operation->seconds = estimate_of(flight) * scale;
        operation->track = stream->index;
        operation->state = NULL;
        g_free(flight);
        operation->done(operation);
    }
}

static enum pulse poll_streams(struct watch *watch) {
    struct gpu *gpu = CONTAINER_OF(watch, struct gpu, watch);
    bool news = gpu->has_news && atomic_exchange(&gpu->has_news, false), worked = news;
    if (!gpu->busy && !news)
        return PULSE_IDLE;
    uint64_t now = uv_hrtime();
    gpu_enter(gpu);
    if (news)
        gpu_check(gpu, atomic_exchange(&gpu->doubt, 0));
    for (unsigned left = gpu->busy; (left &= gpu->busy); left &= left - 1) {
        struct stream *stream = &gpu->streams[__builtin_ctz(left)];
        gpu_enter(gpu);
        stream_mark(stream);
        uint64_t finished = stream_progress(stream, now);
        worked |= finished > stream->retired;
        retire(stream, finished, now);
    }
    if (worked) {
        gpu_enter(gpu);
        launch_backlog(gpu);
    }
    return worked ? PULSE_WORKED : PULSE_EXPECTING;
}

// A host function would wake the loop only at a stream's end, and never after a fatal error. A nap of a 64th
// of the wait so far costs the work little, and the CPU too.
static void set_alarm(struct watch *watch) {
    struct gpu *gpu = CONTAINER_OF(watch, struct gpu, watch);
    if (!gpu->busy)
        return;
    uint64_t now = uv_hrtime(), nap = LONGEST_NAP;
    for (unsigned busy = gpu->busy; busy; busy &= busy - 1)
        nap = MIN(nap, (now - gpu->streams[__builtin_ctz(busy)].since) / 64);
    timerfd_settime(gpu->alarm_descriptor, 0,
                    &(struct itimerspec){.it_value.tv_nsec = MAX(nap, SHORTEST_NAP)}, NULL);
}

static void on_alarm(uv_poll_t *alarm, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    struct gpu *gpu = CONTAINER_OF(alarm, struct gpu, alarm);
    if (read(gpu->alarm_descriptor, &(uint64_t){0}, sizeof(uint64_t)) < 0)
        return;
    if (poll_streams(&gpu->watch) == PULSE_WORKED)
        spinner_wake(gpu->spinner);
    else
        set_alarm(&gpu->watch);
}

int queue_open(struct gpu *gpu, uv_loop_t *loop, struct error *error) {
    gpu->alarm_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (gpu->alarm_descriptor < 0)
        return error_set(error, PP_ESYSTEM, "timerfd_create: %s", g_strerror(errno));
    uv_poll_init(loop, &gpu->alarm, gpu->alarm_descriptor);
    uv_poll_start(&gpu->alarm, UV_READABLE, on_alarm);
    gpu->watch = (struct watch){poll_streams, set_alarm};
    spinner_add(gpu->spinner, &gpu->watch);
    return 0;
}

static void close_descriptor(uv_handle_t *alarm) {
    struct gpu *gpu = CONTAINER_OF(alarm, struct gpu, alarm);
    close(gpu->alarm_descriptor);
    gpu->alarm_descriptor = -1;
}

void queue_close(struct gpu *gpu) {
    spinner_remove(gpu->spinner, &gpu->watch);
    uv_close((uv_handle_t *)&gpu->alarm, close_descriptor);
    while (gpu->alarm_descriptor >= 0)
        uv_run(gpu->alarm.loop, UV_RUN_NOWAIT);
}
