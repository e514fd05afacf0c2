#include "kernels/front/lex.h"

#include "kernels/front/limits.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct lexer {
    const char *next, *end;
    struct location at; // of `next`
    struct token token; // the one being read
    struct arena *arena;
    struct error *error;
};

// Longer ones first.
static const char *const punctuation[] = {
    "(",  ")",  "[",  "]",  "{",  "}",  ",",  ";",  ".",  "?",  ":",  "~",  "<<=", ">>=", "<<", ">>",
    "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=",  "&=",  "|=", "^=",
    "->", "+",  "-",  "*",  "/",  "%",  "&",  "|",  "^",  "!",  "<",  ">",  "=",   NULL,
};

static const char *const reserved[] = {
    "break",  "case",   "char",   "const",  "continue", "default", "do",       "double", "else",  "enum",
    "float",  "for",    "goto",   "if",     "inline",   "int",     "long",     "return", "short", "signed",
    "sizeof", "static", "struct", "switch", "typedef",  "union",   "unsigned", "void",   "while", NULL,
};

static int complain(struct lexer *lexer, int code, const char *message) {
    g_autoptr(GString) text = g_string_new(NULL);
    diagnostic_append(text, lexer->token.at, "error", message);
    return error_set(lexer->error, code, "%s", text->str);
}

static void advance_to(struct lexer *lexer, const char *stop) {
    for (; lexer->next < stop; lexer->next++)
        if (*lexer->next == '\n') {
            lexer->at.line++;
            lexer->at.column = 1;
        } else if ((*lexer->next & 0xc0) != 0x80) {
            lexer->at.column++;
        }
}

static const char *find(const struct lexer *lexer, const char *from, const char *what) {
    return memmem(from, lexer->end - from, what, strlen(what));
}

static int skip_blanks(struct lexer *lexer) {
    for (;;) {
        const char *next = lexer->next;
        lexer->token = (struct token){.at = lexer->at, .start = next, .text = ""};
        if (g_ascii_isspace(*next)) {
            advance_to(lexer, next + 1);
        } else if (next[0] == '/' && next[1] == '/') {
            advance_to(lexer, find(lexer, next, "\n") ?: lexer->end);
        } else if (next[0] == '/' && next[1] == '*') {
            const char *close = find(lexer, next + 2, "*/");
            if (!close)
                return complain(lexer, PP_ECOMPILE, "this comment is never closed");
            advance_to(lexer, close + 2);
        } else {
            return 0;
        }
    }
}

static bool in_name(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

// Takes the text up to `stop` as the token's.
static int take_word(struct lexer *lexer, const char *stop) {
    if (stop - lexer->next > MAX_WORD)
        return complain(lexer, PP_ELIMIT,
                        "a name or number has at most " G_STRINGIFY(MAX_WORD) " characters");
    size_t length = stop - lexer->next;
    lexer->token.text = memcpy(arena_alloc(lexer->arena, length + 1), lexer->next, length);
    advance_to(lexer, stop);
    return 0;
}

static int lex_name(struct lexer *lexer) {
    const char *stop = lexer->next;
    while (in_name(*stop))
        stop++;
    int status = take_word(lexer, stop);
    lexer->token.kind = g_strv_contains(reserved, lexer->token.text) ? TOKEN_SYMBOL : TOKEN_NAME;
    return status;
}

// The first of C's integer types that the suffix allows and that holds the value.
static const struct type *integer_type(uint64_t value, bool decimal, const char *suffix) {
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu", NULL};
    g_autofree char *lower = g_ascii_strdown(suffix, -1);
    if (!g_strv_contains(suffixes, lower))
        return NULL;
    bool is_unsigned = strchr(lower, 'u'), is_long = strchr(lower, 'l');
    if (!is_long && !is_unsigned && value <= INT32_MAX)
        return SCALAR_TYPE(I32);
    if (!is_long && (is_unsigned || !decimal) && value <= UINT32_MAX)
        return SCALAR_TYPE(U32);
    return !is_unsigned && value <= INT64_MAX ? SCALAR_TYPE(I64) : SCALAR_TYPE(U64);
}

// Leaves the type NULL if the text is no number, and returns whether the value fits.
static bool read_number(const char *text, bool hex, struct literal *literal) {
    char *suffix;
    if (strpbrk(text, hex ? ".pP" : ".eE")) {
        literal->f64 = g_ascii_strtod(text, &suffix);
        literal->bare = !*suffix;
        if (g_ascii_strcasecmp(suffix, "f") == 0) {
            *literal = (struct literal){SCALAR_TYPE(F32), .f32 = strtof(text, NULL)};
            return isfinite(literal->f32);
        }
        literal->type = literal->bare ? SCALAR_TYPE(F64) : NULL;
        return isfinite(literal->f64);
    }
    bool binary = g_ascii_strncasecmp(text, "0b", 2) == 0 && g_ascii_isdigit(text[2]);
    errno = 0;
    literal->integer = binary ? strtoull(text + 2, &suffix, 2) : strtoull(text, &suffix, 0);
    bool fits = errno != ERANGE;
    literal->bare = !*suffix;
    literal->type = integer_type(literal->integer, *text != '0', suffix);
    return fits;
}

static int lex_number(struct lexer *lexer) {
    bool hex = g_ascii_strncasecmp(lexer->next, "0x", 2) == 0;
    const char *stop = lexer->next + 1;
    while (in_name(*stop) || *stop == '.' ||
           ((*stop == '+' || *stop == '-') && g_ascii_tolower(stop[-1]) == (hex ? 'p' : 'e')))
        stop++;
    int status = take_word(lexer, stop);
    if (status < 0)
        return status;
    struct literal literal = {0};
    bool fits = read_number(lexer->token.text, hex, &literal);
    if (!literal.type)
        return complain(lexer, PP_ECOMPILE, "this is not a number");
    if (!fits)
        return complain(lexer, PP_ECOMPILE, "this number is too large for its type");
    lexer->token.kind = TOKEN_NUMBER;
    lexer->token.literal = arena_copy(lexer->arena, &literal, sizeof literal);
    return 0;
}

// Reads the escape sequence after a backslash. Returns its byte, or -1.
static int read_escape(const char **next) {
    static const char letters[] = "abfnrtv\\'\"?", bytes[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = **next ? strchr(letters, **next) : NULL;
    if (letter) {
        ++*next;
        return bytes[letter - letters];
    }
    int base = **next == 'x' ? 16 : 8, value = 0, count = 0;
    *next += base == 16;
    for (; count < (base == 16 ? 2 : 3); count++, ++*next) {
        int digit = g_ascii_xdigit_value(**next);
        if (digit < 0 || digit >= base)
            break;
        value = value * base + digit;
    }
    return count && value <= UINT8_MAX ? value : -1;
}

// A string, or a character.
static int lex_quoted(struct lexer *lexer) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *next = lexer->next;
    char quote = *next++;
    while (*next != quote) {
        if (!*next || *next == '\n')
            return complain(lexer, PP_ECOMPILE, "this quote is not closed on its line");
        int byte = (unsigned char)*next++;
        if (byte == '\\' && (byte = read_escape(&next)) < 0)
            return complain(lexer, PP_ECOMPILE, "there is an unknown escape sequence between these quotes");
        g_string_append_c(text, (char)byte);
    }
    advance_to(lexer, next + 1);
    lexer->token.text = arena_copy(lexer->arena, text->str, text->len + 1);
    lexer->token.kind = quote == '"' ? TOKEN_STRING : TOKEN_NUMBER;
    if (quote == '"')
        return 0;
    if (text->len != 1)
        return complain(lexer, PP_ECOMPILE, "single quotes hold one character; a string takes double quotes");
    lexer->token.literal = ARENA_NEW(lexer->arena, struct literal, SCALAR_TYPE(I32),
                                     .integer = (int8_t)*text->str, .bare = true);
    return 0;
}

static int lex_token(struct lexer *lexer) {
    const char *next = lexer->next;
    if (g_ascii_isdigit(*next) || (*next == '.' && g_ascii_isdigit(next[1])))
        return lex_number(lexer);
    if (in_name(*next))
        return lex_name(lexer);
    if (*next == '"' || *next == '\'')
        return lex_quoted(lexer);
    for (const char *const *symbol = punctuation; *symbol; symbol++)
        if (**symbol == *next && strncmp(next, *symbol, strlen(*symbol)) == 0) {
            lexer->token.kind = TOKEN_SYMBOL;
            lexer->token.text = *symbol;
            advance_to(lexer, next + strlen(*symbol));
            return 0;
        }
    if (*next == '#')
        return complain(
            lexer, PP_ECOMPILE,
            "there is no preprocessor; use const values and functions, and math needs no #include");
    return complain(lexer, PP_ECOMPILE, "this character has no meaning outside a comment or a string");
}

int lex(const struct source *source, struct arena *arena, GArray *tokens, struct error *error) {
    struct lexer lexer = {
        source->text, source->text + source->length, {source->name, 1, 1}, .arena = arena, .error = error};
    do {
        int status = skip_blanks(&lexer);
        if (status == 0 && tokens->len > MAX_TOKENS)
            status = complain(&lexer, PP_ELIMIT, "a program has at most " G_STRINGIFY(MAX_TOKENS) " tokens");
        if (status == 0 && lexer.next < lexer.end)
            status = lex_token(&lexer);
        if (status < 0)
            return status;
        g_array_append_val(tokens, lexer.token);
    } while (lexer.token.kind != TOKEN_END);
    return 0;
}
