#include "daemon/server/tree.h"

#include <glib.h>

static void *allocate(msgpack_zone *zone, size_t size) {
    void *memory = msgpack_zone_malloc(zone, size);
    if (!memory)
        g_error("out of memory");
    return memory;
}

msgpack_object tree_number(uint64_t value) {
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = value};
}

msgpack_object tree_integer(int64_t value) {
    return value < 0 ? (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, .via.i64 = value}
                     : tree_number((uint64_t)value);
}

msgpack_object tree_real(double value) {
    return (msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = value};
}

msgpack_object tree_flag(bool value) {
    return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = value};
}

msgpack_object tree_word(const char *lasting) {
    return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(lasting), lasting}};
}

msgpack_object tree_text(msgpack_zone *zone, const char *text) {
    if (!text)
        return (msgpack_object){MSGPACK_OBJECT_NIL};
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t size = strlen(valid) + 1;
    return tree_word(memcpy(allocate(zone, size), valid, size));
}

msgpack_object tree_list(msgpack_zone *zone, size_t room) {
    return (msgpack_object){MSGPACK_OBJECT_ARRAY,
                            .via.array.ptr = allocate(zone, room * sizeof(msgpack_object))};
}

void tree_append(msgpack_object *list, msgpack_object element) {
    list->via.array.ptr[list->via.array.size++] = element;
}

msgpack_object tree_map(msgpack_zone *zone, const struct tree_entry *entries) {
    uint32_t count = 0;
    while (entries[count].key)
        count++;
    msgpack_object_kv *pairs = allocate(zone, count * sizeof *pairs);
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (msgpack_object_kv){tree_word(entries[i].key), entries[i].value};
    return (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {count, pairs}};
}
