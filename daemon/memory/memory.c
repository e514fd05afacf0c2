#include "daemon/memory/internal.h"

enum { MOST_GROOMERS = 8 };

struct memory *memory_new(uv_loop_t *loop, const struct devices *devices) {
    struct memory *memory = g_new0(struct memory, 1);
    memory->loop = loop;
    memory->place_count = devices->count;
    for (int i = 0; i < devices->count; i++)
        memory->places[i] = (struct place){
            .memory = memory,
            .device = devices->list[i],
            .supply = {loop, .limit = i == HOST ? MIN(devices->list[i]->machine.units, MOST_GROOMERS) : 2},
            .disposal = {loop, .limit = 1},
            .lines = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        };
    uv_timer_init(loop, &memory->spare_timer);
    uv_unref((uv_handle_t *)&memory->spare_timer);
    uv_idle_init(loop, &memory->waker);
    memory->spare_timer.data = memory->waker.data = memory;
    if (devices->count > 1)
        staging_open(memory);
    return memory;
}

static void count_closed(uv_handle_t *handle) {
    struct memory *memory = handle->data;
    memory->chores--;
}

static void finish_chores(struct memory *memory) {
    while (memory->chores)
        uv_run(memory->loop, UV_RUN_ONCE);
}

void memory_free(struct memory *memory) {
    finish_chores(memory);
    memory_trim(memory, NULL);
    if (memory->staging)
        block_dispose(memory->staging);
    finish_chores(memory);
    memory->chores += 2;
    uv_close((uv_handle_t *)&memory->spare_timer, count_closed);
    uv_close((uv_handle_t *)&memory->waker, count_closed);
    finish_chores(memory);
    for (int i = 0; i < memory->place_count; i++)
        g_hash_table_unref(memory->places[i].lines);
    g_free(memory);
}

size_t memory_used(const struct memory *memory, const struct device *device) {
    const struct place *place = &memory->places[device->number];
    return place->used - place->spare_size;
}

void memory_trim(struct memory *memory, struct account *account) {
    for (int i = 0; i < memory->place_count; i++)
        spares_dispose(&memory->places[i], account, SIZE_MAX);
}
