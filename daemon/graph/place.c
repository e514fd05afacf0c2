// Chooses a task's device: the one that would finish it first, counting transfers and work in its queue.
#include "daemon/graph/record.h"
#include "daemon/graph/task.h"
#include "kernels/ir/summary.h"

// In seconds, and bytes a second. They need only be right within a factor of a few, as large steps are
// measured.
#define CORE_ADDITION 1.5e-10
#define CORE_BANDWIDTH 2e10
#define WORKERS_START 1e-5
#define MULTIPROCESSOR_ADDITION 1e-11
#define GPU_THREAD_ADDITION 2e-9
#define GPU_START 8e-6
#define TRANSFER_START 1e-5
#define MEASURABLE 5e-5 // below this, a step's time is mostly that of starting it
#define SORT_COST 100   // additions for each key

static bool is_gpu(const struct device *device) {
    return device->number > 0;
}

bool has_gpu(const struct devices *devices) {
    for (int k = 1; k < devices->count; k++)
        if (!devices->list[k]->lost.code)
            return true;
    return false;
}

static double modelled_seconds(const struct task *task, const struct device *device) {
    const struct action *first = task->actions[0];
    double cost = 0, bytes = 0, count = range_volume(&first->issue.range);
    for (int k = 0; task->recipe && k < task->recipe->stage_count; k++)
        cost += task->recipe->stages[k].kernel->summary->cost;
    if (first->kind == ACTION_SORT) {
        cost = SORT_COST;
        count = first->operands[0].array.shape[0];
    }
    for (int k = 0; k < task->slot_count; k++) {
        const struct touch *touch = &task->footprints[k].touch;
        double size = touch->hi - touch->lo;
        // A few indices reach only so much of a large array: about a cache line for each thing that they do.
        if (task->recipe && !touch->whole && !task->unbounded)
            size = MIN(size, count * cost * 64);
        bytes += size * (touch->reads + touch->writes);
    }
    int units = device->machine.units;
    if (is_gpu(device))
        return GPU_START + MAX(bytes / device->bandwidth,
                               cost * MAX(GPU_THREAD_ADDITION, count * MULTIPROCESSOR_ADDITION / units));
    double arithmetic = cost * count * CORE_ADDITION;
    double alone = MAX(arithmetic, bytes / CORE_BANDWIDTH);
    double together = WORKERS_START + MAX(arithmetic / CLAMP(count, 1, units), bytes / device->bandwidth);
    return MIN(alone, together);
}

static struct choice estimate(const struct task *task, struct device *device, bool contested) {
    double seconds = modelled_seconds(task, device);
    struct choice choice = {device, seconds, seconds};
    if (!contested || !task->recipe || (seconds < MEASURABLE && !task->unbounded))
        return choice;
    const struct timing *timing = jit_timing(task->job->scheduler->jit, device, task->recipe);
    if (timing && timing->seconds_per_index > 0)
        choice.seconds = (is_gpu(device) ? GPU_START : 0) +
                         timing->seconds_per_index * range_volume(&task->actions[0]->issue.range);
    return choice;
}

void note_timing(const struct task *task) {
    int64_t count = range_volume(&task->actions[0]->issue.range);
    if (task->operation.seconds < MEASURABLE || count == 0)
        return;
    // A first run, or one beside other work, is slow, so good news is believed at once and bad news slowly.
    double *known = &task->compilation.timing->seconds_per_index, seen = task->operation.seconds / count;
    *known = *known == 0 || seen < *known ? seen : *known + (MIN(seen, 2 * *known) - *known) / 4;
}

static double transfer_seconds(const struct task *task, const struct device *device,
                               const struct device *gpu) {
    size_t missing = claims_missing(task->lease.claims, task->lease.claim_count, device);
    return missing ? TRANSFER_START + missing / gpu->link_bandwidth : 0;
}

struct bid {
    struct choice choice;
    double transfer, finish;
};

static struct bid bid_of(const struct task *task, struct device *device, const struct device *gpu,
                         bool queued) {
    struct bid bid = {estimate(task, device, true), transfer_seconds(task, device, gpu)};
    bid.finish = bid.choice.seconds + bid.transfer +
                 (queued ? task->job->scheduler->lanes[device->number].backlog : 0);
    return bid;
}

// As with renting skis: data moves to the GPU once staying away has cost as much as the move would.
static bool worth_moving(const struct task *task, const struct bid *cpu, const struct bid *gpu) {
    const struct lease *lease = &task->lease;
    double regret = 0, gain = cpu->finish - (gpu->finish - gpu->transfer);
    double missing = claims_missing(lease->claims, lease->claim_count, gpu->choice.device);
    if (gain <= 0 || missing == 0)
        return false;
    for (const struct claim *claim = lease->claims; claim < lease->claims + lease->claim_count; claim++) {
        size_t share = claims_missing(claim, 1, gpu->choice.device);
        if (share > 0)
            regret += record_of(claim->buffer)->regret += gain * share / missing;
    }
    if (regret < gpu->transfer)
        return false;
    for (int k = 0; k < lease->claim_count; k++)
        record_of(lease->claims[k].buffer)->regret = 0;
    return true;
}

static enum placement placement_of(const struct task *task) {
    const struct action *first = task->actions[0];
    enum placement asked = task->job->request.placement;
    if (task->avoids_gpus || first->kind == ACTION_LOAD || first->kind == ACTION_STORE)
        return PLACE_CPU;
    bool single = first->issue.kernel && first->issue.kernel->kind == FUNCTION_SINGLE;
    return single && asked == PLACE_GPU ? PLACE_AUTO : asked;
}

static struct bid best_gpu(const struct task *task, const struct device *following) {
    const struct devices *devices = task->job->scheduler->devices;
    struct bid best = {0};
    for (int k = 1; k < devices->count; k++) {
        struct device *gpu = devices->list[k];
        if (gpu->lost.code)
            continue;
        struct bid bid = bid_of(task, gpu, gpu, !following);
        if (!best.choice.device || bid.finish < best.finish ||
            (bid.finish == best.finish && gpu == following))
            best = bid;
    }
    return best;
}

int place_task(const struct task *task, struct device *following, struct choice *choice,
               struct error *error) {
    const struct devices *devices = task->job->scheduler->devices;
    struct device *host = devices->list[0];
    enum placement placement = placement_of(task);
    struct bid gpu = placement == PLACE_CPU ? (struct bid){0} : best_gpu(task, following);
    if (!gpu.choice.device && placement == PLACE_GPU)
        return error_set(error, PP_EDEVICE, "the GPU has failed: %s", devices->list[1]->lost.message);

    if (!gpu.choice.device) {
        *choice = estimate(task, host, false);
    } else if (placement == PLACE_GPU) {
        *choice = gpu.choice;
    } else {
        struct bid cpu = bid_of(task, host, gpu.choice.device, !following);
        cpu.finish += following ? GPU_START : 0; // the host would first have to hear that the GPU is done
        bool moves = gpu.finish < cpu.finish || (!following && worth_moving(task, &cpu, &gpu));
        *choice = moves ? gpu.choice : cpu.choice;
    }
    if (following && choice->device != following)
        choice->device = NULL;
    return 0;
}
