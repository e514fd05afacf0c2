#include "daemon/graph/record.h"

#define TAINTED "the array was left unfinished by a job that failed: "

struct taint {
    size_t lo, hi;
    int code;
    char *cause; // a GRefString
};

static void taint_done(void *taint) {
    g_ref_string_release(((struct taint *)taint)->cause);
}

static void record_free(void *attachment) {
    struct record *record = attachment;
    if (record && record->taints)
        g_array_unref(record->taints);
    g_free(record);
}

struct record *record_of(struct buffer *buffer) {
    void **attachment = buffer_attachment(buffer, record_free);
    if (!*attachment)
        *attachment = g_new0(struct record, 1);
    return *attachment;
}

void taint_add(struct record *record, size_t lo, size_t hi, const struct error *cause) {
    if (!record->taints) {
        record->taints = g_array_new(false, false, sizeof(struct taint));
        g_array_set_clear_func(record->taints, taint_done);
    }
    for (unsigned i = 0; i < record->taints->len; i++) {
        const struct taint *taint = &g_array_index(record->taints, struct taint, i);
        if (taint->lo <= lo && lo < taint->hi)
            lo = taint->hi;
    }
    if (lo >= hi)
        return;
    const char *message = cause->message + (g_str_has_prefix(cause->message, TAINTED) ? strlen(TAINTED) : 0);
    struct taint taint = {lo, hi, cause->code, g_ref_string_new_intern(message)};
    g_array_append_val(record->taints, taint);
}

int taint_settle(const struct claim *claim, struct error *error) {
    const struct record *record = *buffer_attachment(claim->buffer, record_free);
    GArray *taints = record ? record->taints : NULL;
    size_t lo = claim->offset, hi = lo + claim->size;
    for (unsigned i = 0; taints && i < taints->len; i++) {
        struct taint *taint = &g_array_index(taints, struct taint, i);
        if (MAX(lo, taint->lo) >= MIN(hi, taint->hi))
            continue;
        if (claim->use & USE_READ)
            return error_set(error, taint->code, TAINTED "%s", taint->cause);
        struct taint above = {hi, taint->hi, taint->code, taint->cause};
        bool keeps_below = taint->lo < lo;
        taint->hi = lo;
        if (above.lo < above.hi) {
            g_ref_string_acquire(above.cause);
            g_array_insert_val(taints, i + 1, above);
        }
        if (!keeps_below)
            g_array_remove_index(taints, i--);
    }
    return 0;
}
