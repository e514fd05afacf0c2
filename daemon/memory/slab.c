// Cells, whose sizes are powers of two, are cut from the end of the newest segment and kept for reuse by
// size.
#include "daemon/memory/internal.h"

#include <string.h>

enum { CLASS_COUNT = 10, FIRST_SEGMENT = 2 * MAX_CELL, SEGMENT_DOUBLINGS = 6 };
_Static_assert(ALIGNMENT << (CLASS_COUNT - 1) == MAX_CELL, "a class for every size");

struct cell {
    struct block *segment;
    char *address;
};

struct slab {
    struct memory *memory;
    struct account *account;
    int references;
    GQueue segments; // newest first
    size_t cut;      // from the newest
    GArray *free_cells[CLASS_COUNT];
};

struct slab *slab_new(struct memory *memory, struct account *account) {
    struct slab *slab = g_new(struct slab, 1);
    *slab = (struct slab){memory, account, .references = 1};
    return slab;
}

struct slab *slab_ref(struct slab *slab) {
    slab->references++;
    return slab;
}

void slab_unref(struct slab *slab) {
    if (!slab || --slab->references)
        return;
    spares_forget_home(&slab->memory->places[HOST], slab);
    for (GList *link; (link = g_queue_pop_head_link(&slab->segments));)
        block_dispose(link->data);
    for (int i = 0; i < CLASS_COUNT; i++)
        g_clear_pointer(&slab->free_cells[i], g_array_unref);
    g_free(slab);
}

static int class_of(size_t size) {
    return size <= ALIGNMENT ? 0 : g_bit_storage((size - 1) / ALIGNMENT);
}

static int cut_cell(struct slab *slab, size_t size, struct cell *cell, struct error *error) {
    struct block *segment = g_queue_peek_head(&slab->segments);
    if (!segment || slab->cut + size > segment->size) {
        int status = block_new_segment(slab->memory, slab->account,
                                       FIRST_SEGMENT << MIN(slab->segments.length, SEGMENT_DOUBLINGS),
                                       &segment, error);
        if (status < 0)
            return status;
        g_queue_push_head_link(&slab->segments, &segment->link);
        slab->cut = 0;
    }
    *cell = (struct cell){segment, segment->address + slab->cut};
    slab->cut += size;
    return 0;
}

int slab_take(struct slab *slab, size_t size, struct copy *copy, struct error *error) {
    GArray *free_cells = slab->free_cells[class_of(size)];
    struct cell cell;
    if (free_cells && free_cells->len) {
        cell = g_array_index(free_cells, struct cell, free_cells->len - 1);
        g_array_set_size(free_cells, free_cells->len - 1);
        memset(cell.address, 0, size);
    } else {
        int status = cut_cell(slab, ALIGNMENT << class_of(size), &cell, error);
        if (status < 0)
            return status;
    }
    copy->block = cell.segment;
    copy->address = cell.address;
    return 0;
}

void slab_give_back(struct slab *slab, size_t size, const struct copy *copy) {
    GArray **free_cells = &slab->free_cells[class_of(size)];
    if (!*free_cells)
        *free_cells = g_array_new(false, false, sizeof(struct cell));
    g_array_append_vals(*free_cells, &(struct cell){copy->block, copy->address}, 1);
}
