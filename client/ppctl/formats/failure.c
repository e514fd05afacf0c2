#include "client/ppctl/formats/failure.h"

#include "client/ppclient.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_QUOTED = 60, MAX_LISTED = 24 };

int error_locate(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *place = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    SCOPED_ERROR cause = *error;
    *error = (struct error){0};
    return error_set(error, cause.code, "%s: %s", place, cause.message);
}

int error_from_errno(struct error *error, const char *path) {
    return error_set(error, PP_ESYSTEM, "%s: %s", path, strerror(errno));
}

int error_from_client(struct error *error, int code) {
    return code < 0 ? error_set(error, code, "%s", pp_error()) : 0;
}

char *quoted(const char *text) {
    size_t length = strnlen(text, MAX_QUOTED);
    g_autofree char *valid = g_utf8_make_valid(text, length);
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = '?';
    return g_strdup_printf("'%s%s'", valid, text[length] ? "..." : "");
}

int error_about(struct error *error, const char *text, const char *complaint) {
    g_autofree char *shown = quoted(text);
    return error_set(error, PP_EINVAL, "%s %s", shown, complaint);
}

// Insertions, deletions, replacements and exchanges of neighbours, over the first MAX_QUOTED bytes.
static size_t edit_distance(const char *a, const char *b) {
    size_t m = strnlen(a, MAX_QUOTED), n = strnlen(b, MAX_QUOTED);
    size_t cost[MAX_QUOTED + 1][MAX_QUOTED + 1];
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[m][n];
}

static const char *nearest(const char *name, const char *const *known) {
    const char *best = NULL;
    size_t bound = (strlen(name) + 1) / 3 + 1;
    for (; *known; known++) {
        size_t distance = edit_distance(name, *known);
        if (distance < bound) {
            best = *known;
            bound = distance;
        }
    }
    return best;
}

int error_unknown(struct error *error, int code, const char *kind, const char *name,
                  const char *const *known) {
    g_autofree char *shown = quoted(name);
    const char *best = nearest(name, known);
    if (best) {
        g_autofree char *suggestion = quoted(best);
        return error_set(error, code, "no %s is called %s; did you mean %s?", kind, shown, suggestion);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; known[i] && i <= MAX_LISTED; i++) {
        g_autofree char *choice = i < MAX_LISTED ? quoted(known[i]) : g_strdup("...");
        g_string_append_printf(list, "%s%s", i ? ", " : "; choose from ", choice);
    }
    return error_set(error, code, "no %s is called %s%s", kind, shown, list->str);
}
