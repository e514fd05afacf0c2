// What goes to a launch, and what comes back from it.
#include "kernels/emit/host.h"
#include "kernels/ir/print.h"

#include <string.h>

// A range whose indices are not needed is run as the flat stretch of elements that it covers.
static void pack_range(const struct layout *layout, const struct launch *launch, struct header *header) {
    const struct range *range = &launch->range;
    header->count = range_count(range);
    for (int axis = 0; axis < MAX_AXES; axis++) {
        header->lo[axis] = range->lo[axis];
        header->extent[axis] = MAX(range->hi[axis] - range->lo[axis], 1);
        header->inverse[axis] =
            layout->axes == 1 || header->count >> 32 ? 0 : UINT64_MAX / (uint64_t)header->extent[axis] + 1;
    }
    if (layout->axes == 1)
        header->lo[0] = (int64_t)((uint64_t)header->lo[0] * header->extent[1] * header->extent[2]);
}

size_t step_pack(const struct code *code, const struct launch *launch, const struct arrangement *arrangement,
                 const struct step_places *places, void *staged_values, void *packed) {
    const struct layout *layout = code->layout;
    struct header *header = packed;
    *header = (struct header){.geometry = arrangement->geometry,
                              .signals = places->signals,
                              .report = places->report,
                              .results = places->results,
                              .scratch = places->scratch,
                              .printed = (unsigned long long *)places->printed,
                              .pause = places->pause,
                              .serial = places->serial,
                              .aligned = true};
    pack_range(layout, launch, header);

    int64_t states_at = 0;
    for (int k = 0; k < launch->recipe->slot_count; k++) {
        const struct slot_layout *slot = &layout->slots[k];
        const struct binding *binding = &launch->bindings[k];
        char *at = (char *)packed + slot->at;
        if (slot->passing == PASS_VALUE) {
            memcpy(at, binding->value, slot->size);
        } else if (slot->passing == PASS_LARGE_VALUE) {
            memcpy((char *)staged_values + slot->value_at, binding->value, slot->size);
            *(char **)at = (char *)places->values + slot->value_at;
        } else if (slot->passing != PASS_NOTHING) {
            *(void **)at = binding->address;
            at = mempcpy(at + sizeof(void *), binding->shape, slot->rank * sizeof(int64_t));
        }
        if (slot->passing == PASS_BINS) {
            *(struct region *)at = (struct region){states_at, bin_count(slot, binding)};
            states_at += (int64_t)round_up(bin_count(slot, binding) * slot->state_size, 64);
        }
        if (slot->pack_size && binding->address)
            header->aligned &=
                ((uintptr_t)binding->address + header->lo[0] * slot->size) % slot->pack_size == 0;
    }
    size_t shared_size;
    shared_arrays(layout, launch, &shared_size, packed, NULL);
    return layout->packed_size;
}

static const struct site *site_numbered(const struct layout *layout, uint64_t number) {
    return &g_array_index(layout->sites, struct site, number - 1);
}

// A record is a site, a position and the site's words. Records of one position stay in the order that they
// came.
static int by_position(const void *a, const void *b) {
    const uint64_t *first = *(const uint64_t *const *)a, *second = *(const uint64_t *const *)b;
    return first[1] != second[1] ? (first[1] < second[1] ? -1 : 1) : first < second ? -1 : 1;
}

static void collect_printed(const struct layout *layout, const struct step_places *places, GString *printed) {
    static const char cut_off[] = "[the rest of what was printed is left out]\n";
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (uint64_t *record = places->printed; record < places->printed + PRINT_WORDS && *record;
         record += 2 + site_numbered(layout, *record)->words)
        g_ptr_array_add(records, record);
    g_ptr_array_sort(records, by_position);

    if (g_str_has_suffix(printed->str, cut_off))
        return;
    for (unsigned k = 0; k < records->len && printed->len <= MAX_PRINTED; k++) {
        const uint64_t *record = records->pdata[k];
        print_format(printed, site_numbered(layout, *record)->text, record + 2);
    }
    if (printed->len > MAX_PRINTED || places->report->truncated) {
        g_string_truncate(printed, MAX_PRINTED - sizeof cut_off);
        g_string_append_printf(printed, "%s%s", g_str_has_suffix(printed->str, "\n") ? "" : "\n", cut_off);
    }
}

int step_collect(const struct code *code, const struct launch *launch, const struct step_places *places,
                 GString *printed, struct error *error) {
    const struct layout *layout = code->layout;
    const struct report *report = places->report;
    if (code->prints)
        collect_printed(layout, places, printed);
    if (report->site) {
        const struct site *site = site_numbered(layout, report->site);
        if (!site->subject)
            return error_set(error, PP_EFAULT, "%s: %s", site->where, site->text);
        return error_set(error, PP_EFAULT, "%s: index %lld is out of range for %s, which has length %lld",
                         site->where, report->index, site->subject, report->length);
    }
    for (int k = 0; k < launch->recipe->slot_count; k++) {
        const struct slot_layout *slot = &layout->slots[k];
        if (slot->has_result && launch->bindings[k].result)
            memcpy(launch->bindings[k].result, (const char *)places->results + slot->result_at, slot->size);
    }
    return 0;
}
