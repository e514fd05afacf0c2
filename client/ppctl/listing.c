#include "client/ppctl/listing.h"

#include <glib.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>

size_t list_length(json_object *list) {
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

int64_t member_integer(json_object *object, const char *key) {
    return json_object_get_int64(json_object_object_get(object, key));
}

static char *printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isprint(c))
            g_string_append_unichar(shown, c);
        else
            g_string_append_printf(shown, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
    return g_string_free(shown, false);
}

static char *size_text(uint64_t bytes) {
    g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_str_to_ascii(text, "C"); // for its no-break space
}

static char *duration_text(double seconds) {
    int64_t whole = (int64_t)seconds;
    if (seconds < 60)
        return g_strdup_printf("%.1f s", seconds);
    return g_strdup_printf("%" PRId64 ":%02d:%02d", whole / 3600, (int)(whole / 60 % 60), (int)(whole % 60));
}

static char *lengths_text(json_object *lengths) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < list_length(lengths); i++)
        g_string_append_printf(text, "%s%s", i ? "x" : "",
                               json_object_get_string(json_object_array_get_idx(lengths, i)));
    return g_string_free(text, false);
}

char *member_text(json_object *object, const char *key, enum show show) {
    json_object *value = json_object_object_get(object, key);
    if (!value)
        return g_strdup("-");
    const struct passwd *user = show == SHOW_USER ? getpwuid(json_object_get_int64(value)) : NULL;
    const struct group *group = show == SHOW_GROUP ? getgrgid(json_object_get_int64(value)) : NULL;
    switch (show) {
    case SHOW_BYTES: return size_text(json_object_get_uint64(value));
    case SHOW_SECONDS: return duration_text(json_object_get_double(value));
    case SHOW_MODE: return g_strdup_printf("%03o", json_object_get_int(value));
    case SHOW_SHAPE: return lengths_text(value);
    default: return printable(user ? user->pw_name : group ? group->gr_name : json_object_get_string(value));
    }
}

void print_listing(json_object *list, const struct column *columns, size_t limit) {
    size_t count = 0, rows = MIN(list_length(list), limit);
    while (columns[count].title)
        count++;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree long *widths = g_new0(long, count);
    for (size_t row = 0; row <= rows; row++)
        for (size_t i = 0; i < count; i++) {
            char *cell =
                row ? member_text(json_object_array_get_idx(list, row - 1), columns[i].key, columns[i].show)
                    : g_strdup(columns[i].title);
            widths[i] = MAX(widths[i], g_utf8_strlen(cell, -1));
            g_ptr_array_add(cells, cell);
        }
    for (size_t row = 0; row <= rows; row++)
        for (size_t i = 0; i < count; i++) {
            const char *cell = cells->pdata[row * count + i];
            int padding = widths[i] - g_utf8_strlen(cell, -1);
            bool right = columns[i].show >= SHOW_COUNT && columns[i].show <= SHOW_SECONDS,
                 last = i + 1 == count;
            printf("%*s%s%*s%s", right ? padding : 0, "", cell, right || last ? 0 : padding, "",
                   last ? "\n" : "  ");
        }
}
