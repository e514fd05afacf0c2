// Replies of a free form, built as msgpack objects in a zone.
#pragma once

#include <msgpack.h>

msgpack_object tree_number(uint64_t value);
msgpack_object tree_integer(int64_t value);
msgpack_object tree_real(double value);
msgpack_object tree_flag(bool value);
msgpack_object tree_word(const char *lasting);
msgpack_object tree_text(msgpack_zone *zone, const char *text); // a copy in valid UTF-8, or nil for NULL

msgpack_object tree_list(msgpack_zone *zone, size_t room);
void tree_append(msgpack_object *list, msgpack_object element);

struct tree_entry {
    const char *key;
    msgpack_object value;
};

msgpack_object tree_map(msgpack_zone *zone, const struct tree_entry *entries); // up to a NULL key
#define TREE_MAP(zone, ...) tree_map(zone, (struct tree_entry[]){__VA_ARGS__, {0}})
