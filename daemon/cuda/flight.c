#include "daemon/cuda/gpu.h"
#include "daemon/cuda/sort.h"

#include <string.h>

enum { SORT_COMMANDS = 32 }; // at most, roughly

// Where the parts that do not fit a slot lie in a step's parcels.
struct contents {
    size_t values_at, results_at, size;
};

static struct contents contents_of(const struct operation *operation) {
    const struct code *code = operation->step.module->code;
    size_t values_at = code->prints ? PRINT_WORDS * sizeof(uint64_t) : 0;
    size_t results_at = values_at + (operation->step.arrangement.values_size + 15) / 16 * 16;
    return (struct contents){values_at, results_at,
                             results_at + (code->results_size > SMALL_RESULTS ? code->results_size : 0)};
}

static int call_sort(struct gpu *gpu, struct operation *operation, void *scratch, CUstream stream,
                     struct error *error) {
    const struct sort *sort = &operation->sort;
    size_t size = operation->scratch_size;
    int result =
        cuda_sort(sort->key, sort->keys, sort->values, sort->value_size, sort->count, scratch, &size, stream);
    operation->scratch_size = scratch ? operation->scratch_size : size;
    return gpu_check(gpu, driver_check(result, "cub::DeviceRadixSort", error));
}

static size_t whole_scratch(const struct arrangement *arrangement) {
    return (arrangement->scratch_size + arrangement->values_size + 255) / 256 * 256;
}

// Clearing a small scratch would take as long as the step.
static bool uses_stream_zeros(const struct arrangement *arrangement) {
    return arrangement->zeroed_size && whole_scratch(arrangement) <= ZEROS_SIZE / 8;
}

int flight_prepare(struct device *device, struct operation *operation, struct error *error) {
    if (operation->kind == OPERATION_SORT) {
        gpu_enter(gpu_of(device));
        return call_sort(gpu_of(device), operation, NULL, NULL, error);
    }
    int status = step_prepare(device, operation, error);
    if (status < 0)
        return status;
    const struct arrangement *arrangement = &operation->step.arrangement;
    if (uses_stream_zeros(arrangement))
        operation->scratch_size = 0;
    for (int i = 0; i < arrangement->pass_count; i++)
        if (arrangement->passes[i].pieces > INT32_MAX)
            return error_set(error, PP_ELIMIT, "the range is too long for one launch on a GPU");
    if (contents_of(operation).size > PARCEL_COUNT * PARCEL_SIZE / 2)
        return error_set(error, PP_ELIMIT,
                         "a step's values and results take more than %d bytes, the limit on a GPU",
                         PARCEL_COUNT * PARCEL_SIZE / 2);
    return 0;
}

bool flight_take_parcels(struct gpu *gpu, struct flight *flight) {
    size_t size = flight->operation->kind == OPERATION_STEP ? contents_of(flight->operation).size : 0;
    if (!size)
        return true;
    int count = (size + PARCEL_SIZE - 1) / PARCEL_SIZE;
    for (int first = 0; first + count <= PARCEL_COUNT; first++) {
        uint64_t run = ((UINT64_C(1) << count) - 1) << first;
        if (!(gpu->taken_parcels & run)) {
            gpu->taken_parcels |= flight->parcels = run;
            return true;
        }
    }
    return false;
}

static void zero(struct flight *flight, void *address, size_t size) {
    if (size)
        COMMAND(flight->stream->gpu, &flight->operation->error, cuMemsetD8Async, (CUdeviceptr)address, 0,
                size, stream_flush(flight->stream));
}

static void upload(struct flight *flight, void *to, const void *from, size_t size) {
    if (size)
        COMMAND(flight->stream->gpu, &flight->operation->error, cuMemcpyHtoDAsync, (CUdeviceptr)to, from,
                size, stream_flush(flight->stream));
}

static void provide_zeros(struct flight *flight) {
    struct operation *operation = flight->operation;
    struct stream *stream = flight->stream;
    const struct arrangement *arrangement = &operation->step.arrangement;
    if (!uses_stream_zeros(arrangement)) {
        zero(flight, operation->scratch, arrangement->zeroed_size);
        return;
    }
    if (stream->zeros_used + whole_scratch(arrangement) > ZEROS_SIZE) {
        VITAL_COMMAND(stream->gpu, cuMemsetD8Async, stream->zeros, 0, stream->zeros_used,
                      stream_flush(stream));
        stream->zeros_used = 0;
    }
    operation->scratch = (void *)(stream->zeros + stream->zeros_used);
    stream->zeros_used += whole_scratch(arrangement);
}

// Gives a step its places, cleared, and returns where its large values are staged.
static void *find_places(struct flight *flight) {
    struct operation *operation = flight->operation;
    struct stream *stream = flight->stream;
    struct mailbox *mailbox = stream->gpu->mailbox;
    const struct code *code = operation->step.module->code;
    size_t index = flight->number % DEPTH;
    struct contents contents = contents_of(operation);
    char *parcel = mailbox->parcels[flight->parcels ? __builtin_ctzll(flight->parcels) : 0];
    flight->places = (struct step_places){
        .signals =
            (void *)(stream->gpu->signals + (stream->index * DEPTH + index) * sizeof(struct padded_signals)),
        .serial = stream->slots[index].stops + 1,
        .report = &mailbox->slots[stream->index][index].report,
        .results = code->results_size > SMALL_RESULTS ? parcel + contents.results_at
                                                      : mailbox->slots[stream->index][index].results,
        .printed = code->prints ? (uint64_t *)parcel : NULL,
        .scratch = operation->scratch,
        .values = step_values(operation),
    };
    *flight->places.report = (struct report){0};
    memset(flight->places.results, 0, code->results_size);
    memset(parcel, 0, contents.values_at);
    return parcel + contents.values_at;
}

static void issue_step(struct flight *flight) {
    struct operation *operation = flight->operation;
    const struct arrangement *arrangement = &operation->step.arrangement;
    alignas(16) char packed[MAX_PACKED];
    provide_zeros(flight);
    void *staged = find_places(flight);
    size_t size = step_pack(operation->step.module->code, &operation->step.launch, arrangement,
                            &flight->places, staged, packed);

    // The flags stay as they are: a cancel may set `stop` before this command has run.
    struct slot_state *slot = slot_of(flight->stream, flight->number);
    if (slot->dirty)
        zero(flight, &flight->places.signals->arrived,
             sizeof(struct signals) - offsetof(struct signals, arrived));
    slot->dirty = false;
    upload(flight, flight->places.values, staged, arrangement->values_size);

    for (int i = 0; i < arrangement->pass_count && !operation->error.code; i++) {
        const struct pass *pass = &arrangement->passes[i];
        if (!pass->pieces)
            continue;
        stream_launch(flight->stream, flight, pass, packed, size);
        flight->signals = arrangement->signals && i == arrangement->pass_count - 1;
    }
    flight->commands += arrangement->pass_count;
}

void flight_issue(struct flight *flight) {
    struct operation *operation = flight->operation;
    struct stream *stream = flight->stream;
    switch (operation->kind) {
    case OPERATION_STEP: issue_step(flight); break;
    case OPERATION_SORT:
        if (operation->scratch)
            call_sort(stream->gpu, operation, operation->scratch, stream_flush(stream), &operation->error);
        flight->commands += SORT_COMMANDS;
        break;
    case OPERATION_ZERO: zero(flight, operation->move.to, operation->move.size); break;
    case OPERATION_UPLOAD:
        upload(flight, operation->move.to, operation->move.from, operation->move.size);
        break;
    case OPERATION_DOWNLOAD:
        COMMAND(stream->gpu, &operation->error, cuMemcpyDtoHAsync, operation->move.to,
                (CUdeviceptr)operation->move.from, operation->move.size, stream_flush(stream));
        break;
    case OPERATION_COPY:
        COMMAND(stream->gpu, &operation->error, cuMemcpyDtoDAsync, (CUdeviceptr)operation->move.to,
                (CUdeviceptr)operation->move.from, operation->move.size, stream_flush(stream));
        break;
    }
}

void flight_stop(struct flight *flight) {
    struct gpu *gpu = flight->stream->gpu;
    if (flight->places.signals)
        VITAL_COMMAND(gpu, cuStreamWriteValue32, gpu->control, (CUdeviceptr)&flight->places.signals->stop,
                      flight->places.serial, CU_STREAM_WRITE_VALUE_DEFAULT);
}

void flight_collect(struct flight *flight) {
    struct operation *operation = flight->operation;
    struct gpu *gpu = flight->stream->gpu;
    bool launched = flight->places.signals && !operation->error.code && !gpu->device.lost.code;
    if (gpu->device.lost.code) {
        error_done(&operation->error);
        error_set(&operation->error, PP_EDEVICE, "%s", gpu->device.lost.message);
    }
    if (flight->canceled)
        error_set(&operation->error, PP_ECANCELED, "the job was cancelled");
    if (launched)
        step_collect(operation->step.module->code, &operation->step.launch, &flight->places,
                     operation->step.printed, &operation->error);
    struct slot_state *slot = slot_of(flight->stream, flight->number);
    if (flight->places.signals && (operation->error.code || flight->places.printed)) {
        slot->dirty = true;
        slot->stops = (slot->stops + 1) % INT32_MAX;
    }
    gpu->taken_parcels &= ~flight->parcels;
}
