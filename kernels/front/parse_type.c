#include "kernels/front/parser.h"

// C's words for arithmetic types, in the order in which `combinations` has them.
static const char *const words[] = {"signed", "unsigned", "short",  "long", "char",
                                    "int",    "float",    "double", "void", NULL};

static const struct {
    const char *spelling;
    const struct type *type;
} combinations[] = {
    {"void", NULL},
    {"float", SCALAR_TYPE(F32)},
    {"double", SCALAR_TYPE(F64)},
    {"char", SCALAR_TYPE(I8)},
    {"short", SCALAR_TYPE(I16)},
    {"short int", SCALAR_TYPE(I16)},
    {"", SCALAR_TYPE(I32)},
    {"int", SCALAR_TYPE(I32)},
    {"long", SCALAR_TYPE(I64)},
    {"long int", SCALAR_TYPE(I64)},
    {"long long", SCALAR_TYPE(I64)},
    {"long long int", SCALAR_TYPE(I64)},
};

bool at_type(const struct parser *p, const struct token *token) {
    static const char *const starts[] = {"const", "struct", "enum", "union", NULL};
    if (token->kind == TOKEN_NAME)
        return word_class(p, token) & WORD_TYPE && !token_is(token + 1, "(");
    return token_in(token, words) || token_in(token, starts);
}

// arithmetic = ("signed" | "unsigned" | "short" | "long" | "char" | "int" | "float" | "double" | "void")+
static struct node *parse_arithmetic(struct parser *p) {
    struct node *node = node_new(p, NODE_SCALAR);
    struct token *first = p->token;
    int signs = 0;
    bool is_unsigned = false;
    for (; token_in(p->token, words) && p->token < first + 4; p->token++) {
        is_unsigned |= token_is(p->token, "unsigned");
        signs += token_is(p->token, "unsigned") || token_is(p->token, "signed");
    }
    const char *spelling = "";
    for (const char *const *word = words + 2; *word; word++)
        for (const struct token *token = first; token < p->token; token++)
            if (token_is(token, *word))
                spelling = *spelling ? arena_printf(p->arena, "%s %s", spelling, *word) : *word;
    for (size_t k = 0; k < G_N_ELEMENTS(combinations); k++) {
        const struct type *type = combinations[k].type;
        if (strcmp(spelling, combinations[k].spelling) == 0 &&
            signs <= (type && type->class_ == CLASS_SIGNED)) {
            node->type = is_unsigned ? type + (SCALAR_U8 - SCALAR_I8) : type;
            return node;
        }
    }
    p->token = first;
    syntax_error(p, "these words make no type; the widest are 'long' and 'double'");
}

static struct node *named_type(struct parser *p, const struct declaration *declaration) {
    return ARENA_NEW(p->arena, struct node, NODE_TYPE, .at = declaration->at, .text = declaration->name);
}

// Whether a tag is followed by its definition.
static bool at_definition(struct token *tag) {
    static const char *const stops[] = {";", ")", "]", "}", "{", NULL};
    struct token *token = tag + 1;
    for (int angles = 0; (angles > 0 || token_is(token, "<")) && token->kind != TOKEN_END; token++) {
        angles += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
        if (token_in(token, stops) || token_is(token, "struct"))
            return false;
    }
    return token_is(token, "{");
}

// struct = "struct" (name | (NAME generics?)? fields)
static struct node *parse_struct(struct parser *p) {
    if (p->token->kind == TOKEN_NAME && !at_definition(p->token))
        return parse_name(p, NODE_TYPE, true);
    struct declaration tag = {SPACE_TYPE, .at = p->token->at, .type = node_new(p, NODE_STRUCT)};
    tag.name = p->token->kind == TOKEN_NAME ? p->token++->text : NULL;
    scope_open(&p->words);
    if (tag.name)
        tag.generics = parse_generics(p);
    tag.type->fields = parse_fields(p);
    scope_close(&p->words);
    if (!tag.name)
        return tag.type;
    parser_declare(p, tag);
    return named_type(p, &tag);
}

static struct node *number(struct parser *p, int value) {
    struct node *node = node_new(p, NODE_NUMBER);
    node->literal = ARENA_NEW(p->arena, struct literal, SCALAR_TYPE(I32), .integer = value);
    return node;
}

// enum = "enum" (NAME | NAME? "{" NAME ("=" conditional)? ("," NAME ("=" conditional)?)* ","? "}")
static struct node *parse_enum(struct parser *p) {
    if (p->token->kind == TOKEN_NAME && !token_is(p->token + 1, "{"))
        return parse_name(p, NODE_TYPE, false);
    struct node *type = node_new(p, NODE_SCALAR);
    type->type = SCALAR_TYPE(I32);
    if (p->token->kind == TOKEN_NAME)
        parser_declare(p, (struct declaration){SPACE_TYPE, .name = p->token++->text, type->at, .type = type});
    parse_symbol(p, "{");
    struct node *base = number(p, 0); // the last enumerator that was given a value
    for (int offset = 0; !token_is(p->token, "}"); offset++) {
        struct node *name = parse_name(p, NODE_NAME, false), *value;
        if (skip(p, "=")) {
            value = parse_conditional(p);
            base = name;
            offset = 0;
        } else {
            value =
                ARENA_NEW(p->arena, struct node, NODE_BINARY, .at = name->at, "+", base, number(p, offset));
        }
        parser_declare(p, (struct declaration){SPACE_VALUE, .name = name->text, name->at, .constant = true,
                                               .type = type, .value = value});
        if (!skip(p, ","))
            break;
    }
    parse_symbol(p, "}");
    return type;
}

// specifier = "const"? (arithmetic | struct | enum | name) "const"?
struct node *parse_specifier(struct parser *p, bool *constant) {
    struct node *type;
    parser_descend(p);
    *constant |= skip(p, "const");
    if (token_is(p->token, "union"))
        syntax_error(p, "there are no unions; bit_cast<T>(v) reads a value's bytes as another type");
    if (token_in(p->token, words))
        type = parse_arithmetic(p);
    else if (skip(p, "struct"))
        type = parse_struct(p);
    else if (skip(p, "enum"))
        type = parse_enum(p);
    else
        type = parse_name(p, NODE_TYPE, true);
    *constant |= skip(p, "const");
    if (token_is(p->token, "*"))
        syntax_no_pointers(p);
    p->nesting--;
    return type;
}

// dimensions = ("[" (conditional | "*")? "]")*
struct node *parse_dimensions(struct parser *p) {
    struct node *first = NULL;
    for (struct node **tail = &first; token_is(p->token, "["); tail = &(*tail)->next) {
        *tail = node_new(p, NODE_INDEX);
        p->token++;
        if (skip(p, "*"))
            (*tail)->text = "*";
        else if (!token_is(p->token, "]"))
            (*tail)->list = parse_conditional(p);
        parse_symbol(p, "]");
    }
    return first;
}

// type = specifier dimensions
struct node *parse_type(struct parser *p) {
    bool constant = false;
    struct node *type = parse_specifier(p, &constant), *dimensions = parse_dimensions(p);
    return dimensions ? ARENA_NEW(p->arena, struct node, NODE_ARRAY, .at = type->at, .left = type,
                                  .list = dimensions)
                      : type;
}
