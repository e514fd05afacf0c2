#include "kernels/front/parser.h"

static struct statement *parse_statement(struct parser *p);

static struct statement *statement_new(struct parser *p, enum statement_kind kind) {
    return ARENA_NEW(p->arena, struct statement, kind, p->token->at);
}

// block = "{" statement* "}"
struct statement *parse_block(struct parser *p) {
    struct statement *block = statement_new(p, STATEMENT_BLOCK);
    parse_symbol(p, "{");
    scope_open(&p->words);
    for (struct statement **tail = &block->body; !skip(p, "}"); tail = &(*tail)->next) {
        if (p->token->kind == TOKEN_END)
            syntax_expected(p, arena_printf(p->arena, "a '}' for the '{' on line %d", block->at.line));
        *tail = parse_statement(p);
    }
    scope_close(&p->words);
    return block;
}

static struct node *parse_condition(struct parser *p) {
    parse_symbol(p, "(");
    struct node *condition = parse_expression(p);
    parse_symbol(p, ")");
    return condition;
}

static struct node *parse_expression_until(struct parser *p, const char *end) {
    struct node *expression = token_is(p->token, end) ? NULL : parse_expression(p);
    parse_symbol(p, end);
    return expression;
}

// simple = local_declaration | expression? ";"
static struct statement *parse_simple(struct parser *p) {
    struct statement *statement = statement_new(p, STATEMENT_DECLARATION);
    if (at_declaration(p))
        statement->declarations = parse_local_declarations(p);
    else if ((statement->value = parse_expression_until(p, ";")))
        statement->kind = STATEMENT_EXPRESSION;
    return statement;
}

// if = "static"? "if" "(" expression ")" statement ("else" statement)?
static void parse_if(struct parser *p, struct statement *statement) {
    statement->value = parse_condition(p);
    statement->body = parse_statement(p);
    if (skip(p, "else"))
        statement->other = parse_statement(p);
}

// for = "parallel"? "for" "(" simple expression? ";" expression? ")" statement
static void parse_for(struct parser *p, struct statement *statement) {
    scope_open(&p->words);
    parse_symbol(p, "(");
    statement->other = parse_simple(p);
    statement->value = parse_expression_until(p, ";");
    statement->step = parse_expression_until(p, ")");
    statement->body = parse_statement(p);
    scope_close(&p->words);
}

// while = "while" "(" expression ")" statement
// switch = "switch" "(" expression ")" statement
static void parse_governed(struct parser *p, struct statement *statement) {
    statement->value = parse_condition(p);
    statement->body = parse_statement(p);
}

// do = "do" statement "while" "(" expression ")" ";"
static void parse_do(struct parser *p, struct statement *statement) {
    statement->body = parse_statement(p);
    parse_symbol(p, "while");
    statement->value = parse_condition(p);
    parse_symbol(p, ";");
}

// label = ("case" conditional | "default") ":"
static void parse_label(struct parser *p, struct statement *statement) {
    if (token_is(p->token - 1, "case"))
        statement->value = parse_conditional(p);
    parse_symbol(p, ":");
}

// jump = ("break" | "continue" | "return" expression?) ";"
static void parse_jump(struct parser *p, struct statement *statement) {
    if (statement->kind == STATEMENT_RETURN)
        statement->value = parse_expression_until(p, ";");
    else
        parse_symbol(p, ";");
}

static const struct form {
    const char *first, *second;
    enum statement_kind kind;
    void (*parse)(struct parser *p, struct statement *statement);
} forms[] = {
    {"if", NULL, STATEMENT_IF, parse_if},
    {"static", "if", STATEMENT_STATIC_IF, parse_if},
    {"for", NULL, STATEMENT_FOR, parse_for},
    {"parallel", "for", STATEMENT_PARALLEL, parse_for},
    {"while", NULL, STATEMENT_FOR, parse_governed},
    {"do", NULL, STATEMENT_DO, parse_do},
    {"switch", NULL, STATEMENT_SWITCH, parse_governed},
    {"case", NULL, STATEMENT_CASE, parse_label},
    {"default", NULL, STATEMENT_CASE, parse_label},
    {"break", NULL, STATEMENT_BREAK, parse_jump},
    {"continue", NULL, STATEMENT_CONTINUE, parse_jump},
    {"return", NULL, STATEMENT_RETURN, parse_jump},
};

static struct statement *parse_form(struct parser *p) {
    for (const struct form *form = forms; form < forms + G_N_ELEMENTS(forms); form++)
        if (token_is(p->token, form->first) && (!form->second || token_is(p->token + 1, form->second))) {
            struct statement *statement = statement_new(p, form->kind);
            p->token += form->second ? 2 : 1;
            form->parse(p, statement);
            return statement;
        }
    return parse_simple(p);
}

// statement = block | if | for | while | do | switch | label | jump | simple
static struct statement *parse_statement(struct parser *p) {
    if (token_is(p->token, "goto") || (p->token->kind == TOKEN_NAME && token_is(p->token + 1, ":")))
        syntax_error(p, "there is no goto, and there are no labels; use break, continue or return");
    parser_descend(p);
    struct statement *statement = token_is(p->token, "{") ? parse_block(p) : parse_form(p);
    p->nesting--;
    return statement;
}
