#include "kernels/front/parser.h"

static struct node *parse_assignment(struct parser *p);
static struct node *parse_unary(struct parser *p);

enum { PRECEDENCE_LOWEST = 1, PRECEDENCE_SUM = 9 };

static int precedence(const struct token *token) {
    static const char *const levels[][5] = {
        [PRECEDENCE_LOWEST] = {"||"},
        {"&&"},
        {"|"},
        {"^"},
        {"&"},
        {"==", "!="},
        {"<", ">", "<=", ">="},
        {"<<", ">>"},
        [PRECEDENCE_SUM] = {"+", "-"},
        {"*", "/", "%"},
    };
    for (int level = PRECEDENCE_LOWEST; level < (int)G_N_ELEMENTS(levels); level++)
        if (token_in(token, levels[level]))
            return level;
    return 0;
}

// Starts a node at the operator that is the next token.
static struct node *operation(struct parser *p, enum node_kind kind, struct node *left) {
    struct node *node = node_new(p, kind);
    node->left = left;
    p->token++;
    return node;
}

static struct node *parse_nested(struct parser *p, struct node *(*parse)(struct parser *p)) {
    parser_descend(p);
    struct node *node = parse(p);
    p->nesting--;
    return node;
}

static struct node *parse_list(struct parser *p, struct node *(*parse_item)(struct parser *p)) {
    struct node *first = NULL, **tail = &first;
    do {
        *tail = parse_item(p);
        tail = &(*tail)->next;
    } while (skip(p, ","));
    return first;
}

// binary = unary (OPERATOR unary)*, with C's precedence
static struct node *parse_binary(struct parser *p, int lowest) {
    struct node *node = parse_nested(p, parse_unary);
    for (int level; (level = precedence(p->token)) >= lowest;) {
        node = operation(p, NODE_BINARY, node);
        node->right = parse_binary(p, level + 1);
    }
    return node;
}

// operator = "+" | "*" | "&" | "|" | "^" | "&&" | "||", and the others for the checker to refuse
static bool at_operator(const struct parser *p) {
    static const char *const ends[] = {",", ")", ">", ">>", NULL};
    return precedence(p->token) && !token_in(p->token, ends) && token_in(p->token + 1, ends);
}

// generic_argument = operator | type | binary, with nothing looser than a sum
struct node *parse_generic_argument(struct parser *p) {
    if (at_operator(p))
        return operation(p, NODE_OPERATOR, NULL);
    return at_type(p, p->token) ? parse_type(p) : parse_binary(p, PRECEDENCE_SUM);
}

// name = NAME ("<" generic_argument ("," generic_argument)* ">")?
struct node *parse_name(struct parser *p, enum node_kind kind, bool generic) {
    struct node *node = node_new(p, kind);
    parse_word(p, kind == NODE_TYPE ? "a type" : "a name");
    if (generic && skip(p, "<")) {
        node->list = parse_list(p, parse_generic_argument);
        parse_closing_angle(p);
    }
    return node;
}

// Neighbouring strings are one.
static struct node *parse_strings(struct parser *p) {
    struct node *node = node_new(p, NODE_STRING);
    g_autoptr(GString) text = g_string_new(NULL);
    while (p->token->kind == TOKEN_STRING)
        g_string_append(text, p->token++->text);
    node->text = arena_copy(p->arena, text->str, text->len + 1);
    return node;
}

// primary = NUMBER | STRING+ | name | "(" expression ")"
static struct node *parse_primary(struct parser *p) {
    if (p->token->kind == TOKEN_NUMBER) {
        struct node *node = node_new(p, NODE_NUMBER);
        node->literal = p->token++->literal;
        return node;
    }
    if (p->token->kind == TOKEN_STRING)
        return parse_strings(p);
    if (p->token->kind == TOKEN_NAME)
        return parse_name(p, NODE_NAME, word_class(p, p->token) & WORD_GENERIC);
    if (!skip(p, "("))
        syntax_expected(p, "an expression");
    struct node *node = parse_expression(p);
    parse_symbol(p, ")");
    return node;
}

// argument = operator | assignment
static struct node *parse_argument(struct parser *p) {
    return at_operator(p) ? operation(p, NODE_OPERATOR, NULL) : parse_assignment(p);
}

// subscript = assignment | assignment? ":" assignment?
static struct node *parse_subscript(struct parser *p) {
    struct node *node = token_is(p->token, ":") ? NULL : parse_assignment(p);
    if (!token_is(p->token, ":"))
        return node;
    node = operation(p, NODE_RANGE, node);
    if (!token_is(p->token, "]") && !token_is(p->token, ","))
        node->right = parse_assignment(p);
    return node;
}

static struct node *parse_call(struct parser *p, struct node *callee) {
    struct node *node = operation(p, NODE_CALL, callee);
    node->at = callee->at;
    node->text = p->token->start;
    if (!token_is(p->token, ")"))
        node->list = parse_list(p, parse_argument);
    parse_symbol(p, ")");
    node->length = (int)(p->token[-1].start - node->text);
    return node;
}

// selector = "[" subscript ("," subscript)* "]" | "." NAME
static struct node *parse_selector(struct parser *p, struct node *left) {
    if (skip(p, ".")) {
        struct node *node = node_new(p, NODE_FIELD);
        node->left = left;
        parse_word(p, "a field's name");
        return node;
    }
    struct node *node = operation(p, NODE_INDEX, left);
    node->list = parse_list(p, parse_subscript);
    parse_symbol(p, "]");
    return node;
}

static bool at_selector(const struct parser *p) {
    return token_is(p->token, "[") || token_is(p->token, ".");
}

// postfix = primary (selector | "(" (argument ("," argument)*)? ")" | "++" | "--")*
static struct node *parse_postfix(struct parser *p, struct node *node) {
    for (;;)
        if (at_selector(p))
            node = parse_selector(p, node);
        else if (token_is(p->token, "("))
            node = parse_call(p, node);
        else if (token_is(p->token, "++") || token_is(p->token, "--"))
            node = operation(p, NODE_POSTFIX, node);
        else if (token_is(p->token, "->"))
            syntax_error(p, "there are no pointers; a field is reached with '.'");
        else
            return node;
}

// designated = (selector+ "=")? initializer
static struct node *parse_designated(struct parser *p) {
    if (!at_selector(p))
        return parse_initializer(p);
    struct node *node = node_new(p, NODE_DESIGNATE);
    for (struct node **tail = &node->list; at_selector(p); tail = &(*tail)->next)
        *tail = parse_selector(p, NULL);
    parse_symbol(p, "=");
    node->right = parse_initializer(p);
    return node;
}

// initializer = assignment | "{" (designated ("," designated)* ","?)? "}"
struct node *parse_initializer(struct parser *p) {
    if (!token_is(p->token, "{"))
        return parse_assignment(p);
    struct node *node = operation(p, NODE_BRACES, NULL);
    for (struct node **tail = &node->list; !token_is(p->token, "}"); tail = &(*tail)->next) {
        *tail = parse_nested(p, parse_designated);
        if (!skip(p, ","))
            break;
    }
    parse_symbol(p, "}");
    return node;
}

static bool at_bracketed_type(const struct parser *p) {
    return token_is(p->token, "(") && at_type(p, p->token + 1);
}

static struct node *parse_bracketed_type(struct parser *p) {
    parse_symbol(p, "(");
    struct node *type = parse_type(p);
    parse_symbol(p, ")");
    return type;
}

// unary = ("+" | "-" | "!" | "~" | "++" | "--" | "(" type ")") unary | "sizeof" ("(" type ")" | unary)
//       | "(" type ")" initializer | postfix
static struct node *parse_unary(struct parser *p) {
    static const char *const prefixes[] = {"+", "-", "!", "~", "++", "--", NULL};
    struct node *node;
    if (token_is(p->token, "*") || token_is(p->token, "&"))
        syntax_no_pointers(p);
    if (token_in(p->token, prefixes)) {
        node = operation(p, NODE_PREFIX, NULL);
        node->left = parse_nested(p, parse_unary);
    } else if (token_is(p->token, "sizeof")) {
        node = operation(p, NODE_SIZEOF, NULL);
        node->left = parse_nested(p, at_bracketed_type(p) ? parse_bracketed_type : parse_unary);
    } else if (at_bracketed_type(p)) {
        node = node_new(p, NODE_CAST);
        node->left = parse_bracketed_type(p);
        node->right = parse_nested(p, token_is(p->token, "{") ? parse_initializer : parse_unary);
        node = parse_postfix(p, node);
    } else {
        node = parse_postfix(p, parse_primary(p));
    }
    return node;
}

// conditional = binary ("?" expression ":" conditional)?
struct node *parse_conditional(struct parser *p) {
    struct node *node = parse_binary(p, PRECEDENCE_LOWEST);
    if (!token_is(p->token, "?"))
        return node;
    node = operation(p, NODE_CHOICE, node);
    node->right = parse_nested(p, parse_expression);
    parse_symbol(p, ":");
    node->third = parse_nested(p, parse_conditional);
    return node;
}

// assignment = conditional (("=" | "+=" | ...) assignment)?
static struct node *parse_assignment(struct parser *p) {
    static const char *const signs[] = {
        "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", NULL};
    struct node *node = parse_conditional(p);
    if (!token_in(p->token, signs))
        return node;
    node = operation(p, NODE_ASSIGN, node);
    node->right = parse_nested(p, parse_assignment);
    return node;
}

// expression = assignment ("," assignment)*
struct node *parse_expression(struct parser *p) {
    struct node *node = parse_assignment(p);
    while (token_is(p->token, ",")) {
        node = operation(p, NODE_BINARY, node);
        node->right = parse_assignment(p);
    }
    return node;
}
