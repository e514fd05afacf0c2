#include "kernels/front/source.h"

#include <string.h>

enum {
    MAX_FILE_NAME = 256,
    QUOTED_WIDTH = 160,  // characters of a source line in a diagnostic
    MAX_MISSPELLED = 32, // longer names get no suggestion
};

// Appends one character, or '?' in its place, and returns the start of the next.
static const char *append_harmless(GString *out, const char *text, const char *end) {
    const char *next = text + 1;
    while (next < end && (*next & 0xc0) == 0x80)
        next++;
    gunichar character = g_utf8_get_char_validated(text, next - text);
    if (g_ascii_isspace(*text))
        g_string_append_c(out, ' ');
    else if (g_unichar_validate(character) && g_unichar_isprint(character))
        g_string_append_unichar(out, character);
    else
        g_string_append_c(out, '?');
    return next;
}

char *harmless_text(struct arena *arena, const char *text, size_t length, size_t limit) {
    g_autoptr(GString) out = g_string_new(NULL);
    const char *end = text + length;
    for (size_t count = 0; text < end && count < limit; count++)
        text = append_harmless(out, text, end);
    return arena_printf(arena, "%s%s", out->str, text < end ? "..." : "");
}

const struct source *source_new(struct arena *arena, const char *name, const char *text, size_t length) {
    static const char mark[] = "\xef\xbb\xbf";
    size_t skipped = length >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    name = harmless_text(arena, name, strlen(name), MAX_FILE_NAME);
    struct source *source = arena_alloc(arena, sizeof *source + strlen(name) + 1);
    memcpy(source->name, name, strlen(name) + 1);
    source->length = length - skipped;
    char *copy = arena_alloc(arena, source->length + 1);
    source->text = length ? memcpy(copy, text + skipped, source->length) : copy;
    return source;
}

static void quote_line(GString *text, struct location at) {
    const struct source *source = (const void *)(at.file - offsetof(struct source, name));
    const char *next = source->text, *end = next + source->length;
    for (int line = 1; line < at.line && next < end; next++)
        line += *next == '\n';

    int first = at.column > QUOTED_WIDTH ? at.column - QUOTED_WIDTH / 2 : 1;
    size_t start = text->len;
    for (int column = 1; column < first + QUOTED_WIDTH && next < end && *next != '\n'; column++) {
        if (column <= first)
            g_string_truncate(text, start);
        next = append_harmless(text, next, end);
    }
    while (text->len > start && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_printf(text, "\n%*s^", at.column - first, "");
}

void diagnostic_append(GString *text, struct location at, const char *severity, const char *message) {
    g_string_append_printf(text, "%s%s:%d:%d: %s: %s\n", text->len ? "\n" : "", at.file, at.line, at.column,
                           severity, message);
    quote_line(text, at);
}

// Insertions, deletions, changes and swaps of neighbours.
static int edit_distance(const char *a, int m, const char *b, int n) {
    int table[MAX_MISSPELLED + 1][MAX_MISSPELLED + 1];
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            int best = i + j;
            if (i && j) {
                best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
                best = MIN(best, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    return table[m][n];
}

void spelling_consider(struct spelling *spelling, const char *candidate) {
    int m = (int)strnlen(spelling->typed, MAX_MISSPELLED + 1),
        n = (int)strnlen(candidate, MAX_MISSPELLED + 1);
    int allowed = MIN(m / 3, 3);
    if (m > MAX_MISSPELLED || n > MAX_MISSPELLED || ABS(m - n) > allowed)
        return;
    int distance = edit_distance(spelling->typed, m, candidate, n);
    if (distance > 0 && distance <= allowed && (!spelling->best || distance < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
}

const char *spelling_hint(const struct spelling *spelling, struct arena *arena) {
    return spelling->best ? arena_printf(arena, "; did you mean '%s'?", spelling->best) : "";
}
