#include "daemon/graph/explain.h"

#include <json-c/json.h>

enum {
    MAX_DESCRIBED = 1000, // launches; later ones count only in the totals
    MAX_LISTED = 32,      // edges into one step
    MAX_NAME = 48,
};

#define TOTALS(X) X(launches) X(steps) X(bytes_read) X(bytes_written) X(bytes_saved) X(bytes_moved)

struct explanation {
    json_object *root, *described;
#define TOTAL_MEMBER(name) uint64_t name;
    TOTALS(TOTAL_MEMBER)
#undef TOTAL_MEMBER
};

static json_object *put(json_object *object, const char *key, json_object *value) {
    json_object_object_add(object, key, value);
    return value;
}

static void put_count(json_object *object, const char *key, uint64_t count) {
    put(object, key, json_object_new_uint64(count));
}

static void put_name(json_object *object, const char *key, const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, strnlen(name, MAX_NAME));
    put(object, key, json_object_new_string(valid));
}

static json_object *push(json_object *array, json_object *value) {
    json_object_array_add(array, value);
    return value;
}

struct explanation *explanation_new(void) {
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->root = json_object_new_object();
    explanation->described = put(explanation->root, "steps", json_object_new_array());
    return explanation;
}

void explanation_free(struct explanation *explanation) {
    if (explanation)
        json_object_put(explanation->root);
    g_free(explanation);
}

const char *explanation_text(struct explanation *explanation) {
    put_count(explanation->root, "omitted",
              explanation->steps - json_object_array_length(explanation->described));
    json_object *totals = put(explanation->root, "totals", json_object_new_object());
#define PUT_TOTAL(name) put_count(totals, #name, explanation->name);
    TOTALS(PUT_TOTAL)
#undef PUT_TOTAL
    return json_object_to_json_string_ext(explanation->root, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void describe_stages(json_object *step, const struct task *task) {
    const struct action *first = task->actions[0];
    put_name(step, "kind", action_kind_name(first->kind));
    json_object *stages = put(step, "stages", json_object_new_array());
    for (int k = 0; k < task->action_count; k++) {
        const struct action *action = task->actions[k];
        json_object *stage = push(stages, json_object_new_object());
        put_name(stage, "name", action_name(action));
        put_name(stage, "file", action->site.at->file);
        put_count(stage, "line", action->site.at->line);
    }
    if (first->why)
        put(step, "why", json_object_new_string(first->why));
    if (!first->issue.kernel)
        return;
    json_object *range = put(step, "range", json_object_new_array());
    for (int axis = 0; axis < first->issue.kernel->axes; axis++) {
        json_object *ends = push(range, json_object_new_array());
        push(ends, json_object_new_int64(first->issue.range.lo[axis]));
        push(ends, json_object_new_int64(first->issue.range.hi[axis]));
    }
}

struct traffic {
    uint64_t read, written;
};

static void add_traffic(struct traffic *traffic, const struct touch *touch) {
    traffic->read += touch->reads ? touch->hi - touch->lo : 0;
    traffic->written += touch->writes ? touch->hi - touch->lo : 0;
}

void explain_task(struct task *task, enum separation why, const struct task *other) {
    struct explanation *explanation = task->job->explanation;
    struct traffic together = {0}, apart = {0};
    for (int k = 0; k < task->slot_count; k++)
        add_traffic(&together, &task->footprints[k].touch);
    for (int k = 0; k < task->action_count; k++)
        for (int j = 0; j < task->actions[k]->issue.count; j++)
            add_traffic(&apart, &task->actions[k]->operands[j].touch);
    uint64_t saved =
        apart.read + apart.written - MIN(apart.read + apart.written, together.read + together.written);
    bool described = explanation->launches < MAX_DESCRIBED;
    task->number = explanation->steps++;
    explanation->launches += task->action_count;
    explanation->bytes_read += together.read;
    explanation->bytes_written += together.written;
    explanation->bytes_saved += saved;
    if (!described)
        return;

    json_object *step = push(explanation->described, json_object_new_object());
    put_count(step, "id", task->number);
    describe_stages(step, task);
    json_object *after = put(step, "after", json_object_new_array());
    for (const struct edge *edge = task->node.predecessors;
         edge && json_object_array_length(after) < MAX_LISTED; edge = edge->next_predecessor)
        push(after, json_object_new_uint64(CONTAINER_OF(edge->from, struct task, node)->number));
    put_count(step, "bytes_read", together.read);
    put_count(step, "bytes_written", together.written);
    put_count(step, "bytes_saved", saved);
    if (other) {
        json_object *reason = put(step, "apart", json_object_new_object());
        put_count(reason, "from", other->number);
        put(reason, "why", json_object_new_string(separation_text(why)));
    }
}

void explain_outcome(const struct task *task) {
    struct explanation *explanation = task->job->explanation;
    explanation->bytes_moved += task->lease.moved;
    if (task->number >= json_object_array_length(explanation->described))
        return;
    json_object *step = json_object_array_get_idx(explanation->described, task->number);
    bool computed = task->actions[0]->kind == ACTION_COMPUTE && !task->stopped;
    if (task->lease.device || computed)
        put_name(step, "device", computed ? "cpu" : task->lease.device->name);
    put_count(step, "bytes_moved", task->lease.moved);
    put(step, "seconds", json_object_new_double(task->operation.seconds));
}
