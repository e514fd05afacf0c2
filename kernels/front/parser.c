#include "kernels/front/parser.h"

G_NORETURN static void escape(struct parser *p, int code, struct location at, const char *message) {
    GString *text = g_string_new(NULL);
    diagnostic_append(text, at, "error", message);
    p->status = error_set(p->error, code, "%s", text->str);
    g_string_free(text, true);
    longjmp(p->escape, 1);
}

void syntax_error(struct parser *p, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    escape(p, PP_ECOMPILE, p->token->at, message);
}

void syntax_limit(struct parser *p, struct location at, const char *format, int limit) {
    escape(p, PP_ELIMIT, at, arena_printf(p->arena, format, limit));
}

void syntax_expected(struct parser *p, const char *what) {
    switch (p->token->kind) {
    case TOKEN_END: syntax_error(p, "expected %s, but the text ends here", what);
    case TOKEN_STRING: syntax_error(p, "expected %s before this string", what);
    case TOKEN_NUMBER: syntax_error(p, "expected %s before this number", what);
    default: syntax_error(p, "expected %s before '%s'", what, p->token->text);
    }
}

void syntax_no_pointers(struct parser *p) {
    syntax_error(p, "there are no pointers; declare an array as in 'float x[]', and pass it by its name");
}

void parse_symbol(struct parser *p, const char *text) {
    if (skip(p, text))
        return;
    if (*text == ';' && p->token[-1].at.line < p->token->at.line)
        escape(p, PP_ECOMPILE, p->token[-1].at, "expected ';' after this");
    syntax_expected(p, arena_printf(p->arena, "'%s'", text));
}

const char *parse_word(struct parser *p, const char *what) {
    if (token_is(p->token, "*") || token_is(p->token, "&"))
        syntax_no_pointers(p);
    if (p->token->kind != TOKEN_NAME)
        syntax_expected(p, what);
    return p->token++->text;
}

// Takes one '>', if need be off the front of a '>>'.
void parse_closing_angle(struct parser *p) {
    if (token_is(p->token, ">>")) {
        p->token->text++;
        p->token->at.column++;
    } else {
        parse_symbol(p, ">");
    }
}

void parser_descend(struct parser *p) {
    if (++p->nesting > MAX_NESTING)
        syntax_limit(p, p->token->at, "this is nested more than %d levels deep", MAX_NESTING);
}

bool token_in(const struct token *token, const char *const *texts) {
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts;
}

// Any other token is stepped over.
struct token *token_after_brackets(struct token *opening) {
    struct token *token = opening;
    for (int open = 0; token->kind != TOKEN_END && (open > 0 || token == opening); token++)
        if (token->kind == TOKEN_SYMBOL)
            open += !!strchr("([{", *token->text) - !!strchr(")]}", *token->text);
    return token;
}

// A scope's meanings are addresses, and an entry's place in this array stands for its flags.
static const char classes[(WORD_TYPE | WORD_GENERIC) + 1];

unsigned word_class(const struct parser *p, const struct token *token) {
    if (token->kind != TOKEN_NAME)
        return 0;
    const char *meaning = scope_find(&p->words, token->text);
    return meaning ? meaning - classes : p->vocabulary.classify(token->text, p->vocabulary.data);
}

void word_bind(struct parser *p, const char *name, unsigned flags) {
    scope_bind(&p->words, p->arena, name, &classes[flags]);
}

struct node *node_new(struct parser *p, enum node_kind kind) {
    return ARENA_NEW(p->arena, struct node, kind, .at = p->token->at, .text = p->token->text);
}

static void foresee(struct parser *p, const struct token *token, unsigned flags) {
    if (token->kind == TOKEN_NAME)
        word_bind(p, token->text, word_class(p, token) | flags);
}

// Learns which names at the top level are types or generic, so that they can be used before they are
// declared.
static void foresee_names(struct parser *p) {
    static const char *const ends_declarator[] = {";", ",", "[", NULL};
    bool in_typedef = false, in_initializer = false;
    int angles = 0;
    struct token *last = p->token + p->tokens->len - 1;
    for (struct token *token = p->token; token < last; token = MAX(token + 1, token_after_brackets(token))) {
        if (!angles && !in_initializer) {
            if (token_is(token, "struct") || token_is(token, "enum"))
                foresee(p, token + 1, WORD_TYPE);
            if (in_typedef && token_in(token + 1, ends_declarator))
                foresee(p, token, WORD_TYPE);
            if (token_is(token + 1, "<"))
                foresee(p, token, WORD_GENERIC);
            in_typedef |= token_is(token, "typedef");
            in_initializer = token_is(token, "=");
        }
        if (!in_initializer)
            angles += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
        if (token_is(token, ";"))
            in_typedef = in_initializer = false;
    }
}

// file = top_declaration*
static void parse_all_files(struct parser *p, void *declarations) {
    foresee_names(p);
    p->tail = declarations;
    for (const struct token *end = p->token + p->tokens->len; p->token < end;)
        if (p->token->kind == TOKEN_END)
            p->token++;
        else
            parse_top_declaration(p);
}

// entry = NAME generic_arguments?
static void parse_whole_entry(struct parser *p, void *name) {
    struct declaration *in_passing = NULL;
    p->tail = &in_passing;
    *(struct node **)name = parse_name(p, NODE_NAME, true);
    p->tail = NULL;
    if (p->token->kind != TOKEN_END)
        syntax_expected(p, "the end of the name");
}

static int run_parser(struct parser *p, const struct source *const *sources, int count,
                      void (*parse)(struct parser *p, void *result), void *result) {
    p->tokens = g_array_new(false, false, sizeof(struct token));
    for (int k = 0; k < count && p->status == 0; k++)
        p->status = lex(sources[k], p->arena, p->tokens, p->error);
    p->token = (struct token *)p->tokens->data;
    if (p->status == 0 && count > 0)
        if (setjmp(p->escape) == 0)
            parse(p, result);
    scope_done(&p->words);
    g_array_unref(p->tokens);
    return p->status;
}

int parse_files(const struct source *const *sources, int count, struct vocabulary vocabulary,
                struct arena *arena, struct declaration **declarations, struct error *error) {
    struct parser p = {.arena = arena, .vocabulary = vocabulary, .error = error};
    *declarations = NULL;
    return run_parser(&p, sources, count, parse_all_files, declarations);
}

int parse_entry(const struct source *source, struct vocabulary vocabulary, struct arena *arena,
                struct node **name, struct error *error) {
    struct parser p = {.arena = arena, .vocabulary = vocabulary, .error = error};
    return run_parser(&p, &source, 1, parse_whole_entry, name);
}
