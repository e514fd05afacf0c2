// What the parser's files share. It descends recursively, and leaves by longjmp at the first error.
#pragma once

#include "kernels/front/ast.h"
#include "kernels/front/scope.h"

#include <setjmp.h>
#include <string.h>

struct parser {
    GArray *tokens;
    struct token *token; // the next one
    struct arena *arena;
    struct vocabulary vocabulary;
    struct scope words;        // WORD_ flags
    struct declaration **tail; // where declarations go, a struct's that is defined in passing too
    int nesting;
    struct error *error;
    int status;
    jmp_buf escape;
};

static inline bool token_is(const struct token *token, const char *text) {
    return (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_NAME) && *token->text == *text &&
           strcmp(token->text, text) == 0;
}

static inline bool skip(struct parser *p, const char *text) {
    bool found = token_is(p->token, text);
    p->token += found;
    return found;
}

// parser.c

G_NORETURN G_GNUC_PRINTF(2, 3) void syntax_error(struct parser *p, const char *format, ...);
G_NORETURN void syntax_limit(struct parser *p, struct location at, const char *format, int limit);
G_NORETURN void syntax_expected(struct parser *p, const char *what);
G_NORETURN void syntax_no_pointers(struct parser *p);
void parse_symbol(struct parser *p, const char *text);
const char *parse_word(struct parser *p, const char *what);
void parse_closing_angle(struct parser *p);
void parser_descend(struct parser *p); // undone by p->nesting--
bool token_in(const struct token *token, const char *const *texts);
struct token *token_after_brackets(struct token *opening);
unsigned word_class(const struct parser *p, const struct token *token);
void word_bind(struct parser *p, const char *name, unsigned flags);
struct node *node_new(struct parser *p, enum node_kind kind); // at the next token, and with its text

// parse_expression.c

struct node *parse_expression(struct parser *p);
struct node *parse_conditional(struct parser *p);
struct node *parse_initializer(struct parser *p);
struct node *parse_name(struct parser *p, enum node_kind kind, bool generic);
struct node *parse_generic_argument(struct parser *p);

// parse_type.c

bool at_type(const struct parser *p, const struct token *token);
struct node *parse_specifier(struct parser *p, bool *constant);
struct node *parse_dimensions(struct parser *p);
struct node *parse_type(struct parser *p);

// parse_declaration.c

bool at_declaration(const struct parser *p);
void parser_declare(struct parser *p, struct declaration declaration);
struct declaration *parse_generics(struct parser *p);
struct declaration *parse_fields(struct parser *p);
struct declaration *parse_local_declarations(struct parser *p);
void parse_top_declaration(struct parser *p);

// parse_statement.c

struct statement *parse_block(struct parser *p);
