#include "kernels/front/parser.h"

// These are no reserved words: they count only before a declaration, and may name variables too.
static const char *const markers[] = {
    [MARKER_INDEX] = "index",   [MARKER_TEAM] = "team",     [MARKER_OUT] = "out",
    [MARKER_SHARED] = "shared", [MARKER_REDUCE] = "reduce", [MARKER_SCAN] = "scan",
    [MARKER_KERNEL] = "kernel", [MARKER_GRAPH] = "graph",   [MARKER_NATIVE] = "native",
};

static bool takes_operator(enum marker marker) {
    return marker == MARKER_REDUCE || marker == MARKER_SCAN;
}

static enum marker marker_ahead(const struct parser *p) {
    for (enum marker marker = MARKER_INDEX; marker <= MARKER_NATIVE; marker++) {
        if (!token_is(p->token, markers[marker]) || takes_operator(marker) != token_is(p->token + 1, "("))
            continue;
        const struct token *next = takes_operator(marker) ? token_after_brackets(p->token + 1) : p->token + 1;
        if (next->kind == TOKEN_NAME || at_type(p, next))
            return marker;
    }
    return MARKER_NONE;
}

bool at_declaration(const struct parser *p) {
    const struct token *token = p->token;
    bool two_names = token->kind == TOKEN_NAME && token[1].kind == TOKEN_NAME; // a mistyped type, perhaps
    return two_names || at_type(p, token) || marker_ahead(p) || token_is(token, "typedef") ||
           token_is(token, "static");
}

void parser_declare(struct parser *p, struct declaration declaration) {
    *p->tail = arena_copy(p->arena, &declaration, sizeof declaration);
    p->tail = &(*p->tail)->next;
    if (declaration.space == SPACE_VALUE)
        word_bind(p, declaration.name, 0);
    else if (declaration.space == SPACE_TYPE)
        word_bind(p, declaration.name, WORD_TYPE | (declaration.generics ? WORD_GENERIC : 0));
}

// Gives the declarations that `parse` makes as a list of their own.
static struct declaration *collect(struct parser *p, void (*parse)(struct parser *p)) {
    struct declaration *first = NULL, **outer = p->tail;
    p->tail = &first;
    parse(p);
    p->tail = outer;
    return first;
}

static void parse_declared_name(struct parser *p, struct declaration *declaration) {
    declaration->at = p->token->at;
    declaration->name = parse_word(p, "a name");
}

// generic = ("reducer" | "int")? NAME ("=" generic_argument)?
static void parse_generic_list(struct parser *p) {
    do {
        struct declaration generic = {SPACE_TYPE};
        if (skip(p, "int"))
            generic.space = SPACE_VALUE;
        else if (skip(p, "reducer"))
            generic.space = SPACE_REDUCER;
        parse_declared_name(p, &generic);
        if (skip(p, "="))
            generic.value = parse_generic_argument(p);
        parser_declare(p, generic);
    } while (skip(p, ","));
    parse_closing_angle(p);
}

// generics = ("<" generic ("," generic)* ">")?
struct declaration *parse_generics(struct parser *p) {
    return skip(p, "<") ? collect(p, parse_generic_list) : NULL;
}

// head = "index" | "team" | ("out" | "shared" | ("reduce" | "scan") "(" generic_argument ")")? specifier
static struct declaration parse_head(struct parser *p) {
    struct declaration head = {SPACE_VALUE, marker_ahead(p)};
    if (head.marker >= MARKER_KERNEL)
        syntax_error(p, "a %s cannot be declared here; is a '}' missing above?", p->token->text);
    p->token += head.marker != MARKER_NONE;
    if (takes_operator(head.marker)) {
        parse_symbol(p, "(");
        head.op = parse_generic_argument(p);
        parse_symbol(p, ")");
    }
    if (head.marker != MARKER_INDEX && head.marker != MARKER_TEAM)
        head.type = parse_specifier(p, &head.constant);
    return head;
}

// declarator = NAME dimensions ("=" initializer)?
static void parse_declarator(struct parser *p, struct declaration declaration) {
    parse_declared_name(p, &declaration);
    declaration.dimensions = parse_dimensions(p);
    if (declaration.space == SPACE_VALUE && skip(p, "="))
        declaration.value = parse_initializer(p);
    // In `typedef struct point {...} point`, the struct has the name already.
    bool repeats = declaration.type && declaration.type->kind == NODE_TYPE &&
                   strcmp(declaration.type->text, declaration.name) == 0;
    if (declaration.space != SPACE_TYPE || !repeats)
        parser_declare(p, declaration);
}

// declarators = (declarator ("," declarator)*)? ";"
static void parse_declarators(struct parser *p, struct declaration head) {
    if (head.type && skip(p, ";"))
        return;
    do
        parse_declarator(p, head);
    while (skip(p, ","));
    if (token_is(p->token, "("))
        syntax_error(p, "a function cannot be declared here; is a '}' missing above?");
    parse_symbol(p, ";");
}

// fields = "{" (specifier NAME dimensions ("," NAME dimensions)* ";")* "}"
struct declaration *parse_fields(struct parser *p) {
    struct declaration *first = NULL, **tail = &first;
    parse_symbol(p, "{");
    while (!skip(p, "}")) {
        struct declaration field = {SPACE_VALUE};
        field.type = parse_specifier(p, &field.constant);
        do {
            parse_declared_name(p, &field);
            field.dimensions = parse_dimensions(p);
            *tail = arena_copy(p->arena, &field, sizeof field);
            tail = &(*tail)->next;
        } while (skip(p, ","));
        if (token_is(p->token, ":"))
            syntax_error(p, "there are no bit-fields; use shifts and masks");
        parse_symbol(p, ";");
    }
    return first;
}

// typedef = "typedef" specifier declarators
static void parse_typedef(struct parser *p) {
    struct declaration head = {SPACE_TYPE};
    head.type = parse_specifier(p, &head.constant);
    parse_declarators(p, head);
}

// local_declaration = typedef | "static"? head declarators
static void parse_local_declaration(struct parser *p) {
    if (skip(p, "typedef")) {
        parse_typedef(p);
        return;
    }
    if (skip(p, "static") && !token_is(p->token, "const"))
        syntax_error(p, "only a const can be static: nothing is kept from one index to the next");
    parse_declarators(p, parse_head(p));
}

struct declaration *parse_local_declarations(struct parser *p) {
    return collect(p, parse_local_declaration);
}

// parameters = "(" ("void" | head declarator ("," head declarator)*)? ")"
static void parse_parameters(struct parser *p) {
    parse_symbol(p, "(");
    if (token_is(p->token, "void") && token_is(p->token + 1, ")"))
        p->token++;
    if (skip(p, ")"))
        return;
    do
        parse_declarator(p, parse_head(p));
    while (skip(p, ","));
    parse_symbol(p, ")");
}

// function = NAME generics parameters (block | ";")
static void parse_function(struct parser *p, struct declaration function) {
    parse_declared_name(p, &function);
    // Order does not matter, so a prototype says nothing.
    if (function.space == SPACE_FUNCTION && token_is(p->token, "(") &&
        token_is(token_after_brackets(p->token), ";")) {
        p->token = token_after_brackets(p->token);
        return;
    }
    scope_open(&p->words);
    function.generics = parse_generics(p);
    function.members = collect(p, parse_parameters);
    for (const struct declaration *parameter = function.members; parameter; parameter = parameter->next)
        if (++function.member_count > MAX_PARAMETERS)
            syntax_limit(p, parameter->at, "there may be %d parameters at most", MAX_PARAMETERS);
    if (function.marker != MARKER_NATIVE)
        function.body = parse_block(p);
    scope_close(&p->words);
    parser_declare(p, function);
}

static void skip_storage_words(struct parser *p) {
    while (skip(p, "static") || skip(p, "inline") || skip(p, ";"))
        continue;
}

// members = "{" (specifier function)* "}"
static void parse_members(struct parser *p) {
    parse_symbol(p, "{");
    for (skip_storage_words(p); !skip(p, "}"); skip_storage_words(p)) {
        struct declaration member = {SPACE_FUNCTION};
        member.type = parse_specifier(p, &member.constant);
        parse_function(p, member);
    }
}

// reducer = "reducer" NAME generics members
static void parse_reducer(struct parser *p) {
    struct declaration reducer = {SPACE_REDUCER};
    parse_declared_name(p, &reducer);
    scope_open(&p->words);
    reducer.generics = parse_generics(p);
    reducer.members = collect(p, parse_members);
    scope_close(&p->words);
    parser_declare(p, reducer);
}

// top_declaration = ("kernel" | "graph" | "native") function | reducer | typedef
//                 | ("static" | "inline")* specifier (function | declarators)
void parse_top_declaration(struct parser *p) {
    skip_storage_words(p);
    if (p->token->kind == TOKEN_END)
        return;
    enum marker marker = marker_ahead(p);
    if (marker >= MARKER_KERNEL) {
        p->token++;
        if (token_is(p->token, "void"))
            syntax_error(p, "a %s has no return type; its results are parameters", markers[marker]);
        parse_function(p, (struct declaration){SPACE_ENTRY, marker});
    } else if (skip(p, "reducer")) {
        parse_reducer(p);
    } else if (skip(p, "typedef")) {
        parse_typedef(p);
    } else {
        struct declaration head = {SPACE_VALUE};
        head.type = parse_specifier(p, &head.constant);
        if (p->token->kind == TOKEN_NAME && (token_is(p->token + 1, "(") || token_is(p->token + 1, "<")))
            parse_function(p, (struct declaration){SPACE_FUNCTION, .type = head.type});
        else
            parse_declarators(p, head);
    }
}
