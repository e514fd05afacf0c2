// Lists from the daemon as aligned tables. Names that clients chose stay text: no control character gets
// through.
#pragma once

#include <json.h>

enum show { SHOW_TEXT, SHOW_COUNT, SHOW_BYTES, SHOW_SECONDS, SHOW_USER, SHOW_GROUP, SHOW_MODE, SHOW_SHAPE };

struct column {
    const char *title, *key;
    enum show show;
};

// An object's member as a person reads it, or "-" if there is none. For g_free.
char *member_text(json_object *object, const char *key, enum show show);

// 0 if there is none.
int64_t member_integer(json_object *object, const char *key);

// A row for each of the first `limit` objects. `columns` ends with an empty one.
void print_listing(json_object *list, const struct column *columns, size_t limit);

// Also for a list that is absent.
size_t list_length(json_object *list);
