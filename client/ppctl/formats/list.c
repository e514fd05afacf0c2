#include "client/ppctl/formats/list.h"

#include "client/ppctl/formats/cells.h"
#include "client/ppctl/formats/failure.h"

#include <inttypes.h>
#include <string.h>

#define SPACE " \t\r\n"

struct parser {
    const char *at;
    GString *word;
    struct cells cells;
    struct shape shape; // a length is -1 until a list of that depth has closed
    struct error *error;
};

static char peek(struct parser *parser) {
    parser->at += strspn(parser->at, SPACE);
    return *parser->at;
}

static bool accept(struct parser *parser, char c) {
    if (peek(parser) != c)
        return false;
    parser->at++;
    return true;
}

static int unexpected(struct parser *parser, const char *expected) {
    if (!peek(parser))
        return error_set(parser->error, PP_EINVAL, "expected %s, but the text ends", expected);
    g_autofree char *rest = g_strndup(parser->at, MIN(strcspn(parser->at, "\r\n"), 12));
    g_autofree char *shown = quoted(rest);
    return error_set(parser->error, PP_EINVAL, "expected %s at %s", expected, shown);
}

// Takes a number or a name into `word`.
static int parse_word(struct parser *parser) {
    peek(parser);
    size_t length = strcspn(parser->at, SPACE "[]{},:\"");
    if (length == 0)
        return unexpected(parser, "a number");
    g_string_append_len(g_string_truncate(parser->word, 0), parser->at, length);
    parser->at += length;
    return 0;
}

// Items are separated by a comma, or by space alone as NumPy prints them. A last comma is allowed.
static bool at_close(struct parser *parser, int64_t items, char close) {
    if (items > 0)
        accept(parser, ',');
    return accept(parser, close);
}

// pair = "[" real "," imaginary "]"
static int parse_pair(struct parser *parser) {
    if (parse_word(parser) < 0)
        return parser->error->code;
    g_autofree char *real = g_strdup(parser->word->str);
    accept(parser, ',');
    if (parse_word(parser) < 0)
        return parser->error->code;
    if (!at_close(parser, 2, ']'))
        return unexpected(parser, "']' after the two parts of a complex number");
    return cells_add_complex(&parser->cells, real, parser->word->str, parser->error);
}

// label = (name | '"' name '"') ":"
static int parse_label(struct parser *parser, const char *name) {
    peek(parser);
    const char *start = parser->at;
    bool in_quotes = accept(parser, '"');
    if (parse_word(parser) < 0)
        return parser->error->code;
    bool labelled = (!in_quotes || accept(parser, '"')) && accept(parser, ':');
    if (labelled && strcmp(parser->word->str, name) == 0)
        return 0;
    parser->at = start;
    g_autofree char *expected = g_strdup_printf("the field '%s'", name);
    return labelled ? unexpected(parser, expected) : 0;
}

// element = number | pair | "[" element* "]" | "{" (label? element)* "}"
static int parse_element(struct parser *parser, const struct type *type) {
    if (type->class_ == CLASS_COMPLEX && !parser->cells.open && accept(parser, '['))
        return parse_pair(parser);
    if (type->kind == TYPE_SCALAR)
        return parse_word(parser) < 0 ? parser->error->code
                                      : cells_add(&parser->cells, parser->word->str, parser->error);
    bool record = type->kind == TYPE_STRUCT;
    char close = record && accept(parser, '{') ? '}' : accept(parser, '[') ? ']' : 0;
    if (!close)
        return unexpected(parser, record ? "'{'" : "'['");
    size_t count = 0;
    for (; count < type->count; count++) {
        if (at_close(parser, count, close))
            break;
        if (record && !strchr("[{", peek(parser)) && parse_label(parser, type->fields[count].name) < 0)
            return parser->error->code;
        if (parse_element(parser, record ? type->fields[count].type : type->element) < 0)
            return parser->error->code;
    }
    if (count == type->count && at_close(parser, count, close))
        return 0;
    g_autofree char *name = type_text(type);
    return error_set(parser->error, PP_EINVAL, "%s takes %zu values", name, type->count);
}

// array = element | "[" array* "]"
static int parse_array(struct parser *parser, int depth) {
    if (depth == parser->shape.rank)
        return parse_element(parser, parser->cells.type);
    if (!accept(parser, '['))
        return unexpected(parser, "'['");
    int64_t count = 0, *length = &parser->shape.lengths[depth];
    for (; !at_close(parser, count, ']'); count++) {
        if (!peek(parser))
            return unexpected(parser, "']'");
        if (parse_array(parser, depth + 1) < 0)
            return parser->error->code;
    }
    if (*length >= 0 && *length != count)
        return error_set(parser->error, PP_EINVAL, "a list of %" PRId64 " follows lists of %" PRId64, count,
                         *length);
    *length = count;
    return 0;
}

// The brackets before the first number, less those that open its element.
static int find_rank(const char *text, const struct cells *cells, int wanted) {
    int depth = 0;
    for (; *text && strchr(SPACE "[", *text) && depth < MAX_FILE_RANK; text++)
        depth += *text == '[';
    if (*text == '{')
        return depth;
    if (*text == ']')
        return MAX(depth, wanted);
    const struct type *type = cells->type;
    for (; type->kind != TYPE_SCALAR; depth--)
        type = type->kind == TYPE_STRUCT ? type->fields[0].type : type->element;
    bool pairs =
        type->class_ == CLASS_COMPLEX && !strchr(text, 'j') && depth > (wanted == ANY_RANK ? 1 : wanted);
    return MAX(depth - pairs, 0);
}

static int parse(struct parser *parser, int rank, struct tensor *tensor) {
    struct shape *shape = &parser->shape;
    shape->rank = find_rank(parser->at, &parser->cells, rank);
    memset(shape->lengths, -1, sizeof shape->lengths);
    if (parse_array(parser, 0) < 0)
        return parser->error->code;
    if (peek(parser))
        return unexpected(parser, "nothing more");
    for (int i = 0; i < shape->rank; i++)
        shape->lengths[i] = MAX(shape->lengths[i], 0);
    return cells_finish(&parser->cells, 1, shape, rank, tensor, parser->error);
}

int list_read(const char *text, const struct wanted *wanted, struct tensor *tensor, int64_t *line,
              struct error *error) {
    g_autoptr(GString) word = g_string_new(NULL);
    struct parser parser = {text, word, .error = error};
    cells_init(&parser.cells, wanted);
    int status = parse(&parser, wanted->rank, tensor);
    cells_done(&parser.cells);
    for (*line = 1; status < 0 && text < parser.at; text++)
        *line += *text == '\n';
    return status;
}
