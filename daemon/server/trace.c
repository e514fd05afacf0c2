// The latest steps in Chrome's trace format, which Perfetto opens. A device is a process, and each of its
// workers or streams a thread. Both count from 1, as viewers take 0 for the idle task.
#include "daemon/server/connection.h"
#include "daemon/server/tree.h"

static msgpack_object label(msgpack_zone *zone, const char *kind, int device, int track, const char *name) {
    return TREE_MAP(zone, {"ph", tree_word("M")}, {"name", tree_word(kind)},
                    {"pid", tree_integer(device + 1)}, {"tid", tree_integer(track + 1)},
                    {"args", TREE_MAP(zone, {"name", tree_text(zone, name)})});
}

static msgpack_object track_label(msgpack_zone *zone, const struct span *span) {
    g_autofree char *name = g_strdup_printf("%s %d", span->device ? "stream" : "worker", span->track);
    return label(zone, "thread_name", span->device, span->track, span->device || span->track ? name : "loop");
}

static msgpack_object event(msgpack_zone *zone, const struct span *span) {
    return TREE_MAP(
        zone, {"ph", tree_word("X")}, {"name", tree_text(zone, span->name)},
        {"pid", tree_integer(span->device + 1)}, {"tid", tree_integer(span->track + 1)},
        {"ts", tree_real((double)span->start / 1000)},
        {"dur", tree_real((double)(span->end - span->start) / 1000)},
        {"args", TREE_MAP(zone, {"job", tree_integer(span->job)}, {"uid", tree_number(span->user)},
                          {"stages", tree_integer(span->stages)})});
}

int serve_trace(const struct request *request, struct error *error) {
    (void)error;
    const struct services *services = request->connection->server->services;
    msgpack_zone *zone = request->zone;
    const struct span *spans;
    int count = scheduler_trace(services->scheduler, &spans);
    msgpack_object events = tree_list(zone, 2 * (size_t)count + MAX_DEVICES);
    for (int i = 0; i < services->devices.count; i++)
        tree_append(&events, label(zone, "process_name", i, 0, services->devices.list[i]->name));

    g_autoptr(GHashTable) labelled = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++) {
        const struct span *span = &spans[i];
        if (!connection_oversees(request->connection, span->user))
            continue;
        if (g_hash_table_add(labelled, GINT_TO_POINTER(span->track * MAX_DEVICES + span->device)))
            tree_append(&events, track_label(zone, span));
        tree_append(&events, event(zone, span));
    }
    return request_reply_tree(request, TREE_MAP(zone, {"traceEvents", events}));
}
