#include "client/ppctl/formats/rows.h"

#include <inttypes.h>
#include <string.h>

#define BLANKS " \t"

// In order of preference: a file with semicolons or tabs may have commas in its numbers, and any may have
// spaces.
static const char delimiters[] = "\t;|, ";

// A spreadsheet's error values start with '#' too, and are not to be skipped.
static bool is_comment(const char *line) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
    if (*line != '#')
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(line, errors[i]))
            return false;
    return true;
}

// Ends a line such as "1.5  # metres" after its last number.
static void drop_remark(char *line) {
    char *mark = strchr(line, '#'), *end = mark;
    if (!mark || strchr(line, '"'))
        return;
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    if (end < mark && end > line && g_ascii_isdigit(end[-1]) && !g_ascii_isdigit(mark[1]))
        *end = '\0';
}

// The first delimiter that most of the first lines have outside quotes.
static char find_delimiter(const struct source *source, bool decimal_comma) {
    size_t length, lines = 0, votes[sizeof delimiters] = {0};
    const char *head = source_peek(source, &length);
    g_autofree char *sample = g_strndup(head, MIN(length, 64 << 10));
    bool in_quotes = false;
    for (char *rest = sample, *line; (line = strsep(&rest, "\r\n"));) {
        drop_remark(g_strstrip(line));
        if (!*line || (!in_quotes && is_comment(line)))
            continue;
        lines += !in_quotes;
        for (const char *c = line; *c; c++) {
            in_quotes ^= *c == '"';
            const char *found = in_quotes ? NULL : strchr(delimiters, *c);
            if (found && votes[found - delimiters] < lines)
                votes[found - delimiters]++;
        }
    }
    for (size_t i = 0; delimiters[i]; i++)
        if (2 * votes[i] > lines && !(decimal_comma && delimiters[i] == ','))
            return delimiters[i];
    return decimal_comma ? ';' : ',';
}

static void on_cell(void *text, size_t length, void *context) {
    struct rows *rows = context;
    if (!text && rows->delimiter == ' ')
        return;
    g_string_append_len(rows->text, text ?: "", length);
    g_string_append_c(rows->text, '\0');
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((struct rows *)context)->complete = true;
}

void rows_init(struct rows *rows, struct source *source, bool decimal_comma) {
    *rows = (struct rows){source, find_delimiter(source, decimal_comma), .text = g_string_new(NULL)};
    csv_init(&rows->parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&rows->parser, rows->delimiter);
    csv_set_blk_size(&rows->parser, 64 << 10);
}

void rows_done(struct rows *rows) {
    csv_free(&rows->parser);
    g_string_free(rows->text, true);
    g_free(rows->cells);
}

static void feed(struct rows *rows, char *line) {
    if (rows->delimiter == ' ')
        g_strdelimit(line, "\t", ' ');
    size_t length = strlen(line);
    line[length] = '\n';
    csv_parse(&rows->parser, line, length + 1, on_cell, on_row, rows);
    line[length] = '\0';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void add_cell(struct rows *rows, char *cell, char *end) {
    while (cell < end && is_blank(*cell))
        cell++;
    while (end > cell && is_blank(end[-1]))
        end--;
    *end = '\0';
    if (rows->width + 2 > rows->capacity)
        rows->cells = g_renew(char *, rows->cells, rows->capacity = 2 * rows->width + 2);
    rows->cells[rows->width++] = cell;
    rows->cells[rows->width] = NULL;
    if (*cell)
        rows->count = rows->width;
}

// Without quotes or comments a line is no more than cells between delimiters, which need no copy.
static void split_plain(struct rows *rows, char *line) {
    char delimiter = rows->delimiter;
    for (bool last = false; !last;) {
        char *end = line;
        while (*end && *end != delimiter && (delimiter != ' ' || *end != '\t'))
            end++;
        last = !*end;
        if (end > line || delimiter != ' ')
            add_cell(rows, line, end);
        line = end + 1;
    }
}

// A quoted cell may hold line breaks.
static int finish_row(struct rows *rows, struct error *error) {
    int64_t first = rows->source->line;
    for (char *line; !rows->complete; feed(rows, line))
        if (source_line(rows->source, &line, error) <= 0) {
            rows->source->line = first;
            return error_set(error, PP_EINVAL, "a quote opens here and never closes");
        }
    return 0;
}

static int split(struct rows *rows, char *line, struct error *error) {
    char *start = line + strspn(line, BLANKS);
    if ((rows->comment = is_comment(start))) {
        split_plain(rows, start + 1);
        return 0;
    }
    drop_remark(line);
    bool missing = strcmp(line, "\"\"") == 0; // how a table of one column writes an empty cell
    g_string_truncate(rows->text, 0);
    rows->complete = false;
    feed(rows, line);
    if (finish_row(rows, error) < 0)
        return error->code;
    for (char *cell = rows->text->str, *end; cell < rows->text->str + rows->text->len; cell = end + 1)
        add_cell(rows, cell, end = cell + strlen(cell));
    rows->count += missing;
    return 0;
}

int rows_next(struct rows *rows, bool comments, struct error *error) {
    char *line;
    int status;
    while ((status = source_line(rows->source, &line, error)) > 0) {
        if (rows->source->line == 1 && g_str_has_prefix(line, "sep=")) // Excel's
            continue;
        rows->width = rows->count = 0;
        rows->comment = false;
        if (!strpbrk(line, "#\""))
            split_plain(rows, line);
        else if (split(rows, line, error) < 0)
            return error->code;
        if (rows->count > 0 && (comments || !rows->comment))
            return 1;
    }
    return status;
}
