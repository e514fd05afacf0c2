// printf. An argument's own type decides its size, so the format that is left for print_format has no length
// modifiers; nor has it any %s, as the strings are put in their places here.
#include "kernels/front/checker.h"

#include "kernels/ir/print.h"

struct formatting {
    const struct node *format, *argument; // the next one
    char text[MAX_FORMAT + 1];
    size_t length;
    struct expr *operands[MAX_PARAMETERS];
    int count;
};

// %[flags][width][.precision][length]letter
struct conversion {
    const char *start, *modifiers, *letter;
    int width, precision; // the precision is -1 if there is none
    bool left;
};

static void put(struct checker *c, struct formatting *f, const char *text, size_t length) {
    if (f->length + length > MAX_FORMAT)
        refuse_with(c, PP_ELIMIT, f->format->at, "a format has at most %d bytes, with its strings",
                    MAX_FORMAT);
    memcpy(f->text + f->length, text, length);
    f->length += length;
}

static int read_width(struct checker *c, const struct formatting *f, const char **next) {
    int width = 0;
    for (; g_ascii_isdigit(**next); ++*next)
        if ((width = 10 * width + g_ascii_digit_value(**next)) > MAX_WIDTH)
            refuse_with(c, PP_ELIMIT, f->format->at, "a width or precision is at most %d", MAX_WIDTH);
    return width;
}

static struct conversion read_conversion(struct checker *c, const struct formatting *f, const char *start) {
    size_t flags = strspn(start + 1, "-+ #0");
    const char *next = start + 1 + flags;
    struct conversion conversion = {start, .precision = -1, .left = memchr(start + 1, '-', flags)};
    conversion.width = read_width(c, f, &next);
    if (*next == '.') {
        next++;
        conversion.precision = read_width(c, f, &next);
    }
    conversion.modifiers = next;
    conversion.letter = next + strspn(next, "hlzjt");
    if (!*conversion.letter || !strchr(PRINT_SIGNED PRINT_UNSIGNED PRINT_FLOAT "cs", *conversion.letter))
        REFUSE(c, f->format->at, "printf has no conversion '%s'",
               harmless_text(c->arena, start, conversion.letter - start + !!*conversion.letter, 16));
    return conversion;
}

static void put_string(struct checker *c, struct formatting *f, const struct conversion *conversion,
                       const struct node *string) {
    if (string->kind != NODE_STRING)
        REFUSE(c, string->at, "%%s takes a string in quotes");
    const char *text =
        arena_printf(c->arena, "%*.*s", conversion->left ? -conversion->width : conversion->width,
                     conversion->precision, string->text);
    for (; *text; text++)
        put(c, f, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

static struct expr *check_printed(struct checker *c, char letter, const struct node *node) {
    struct expr *value = check_value(c, node);
    bool real = strchr(PRINT_FLOAT, letter);
    if (!(value->type->class_ & (real ? CLASS_FLOAT | CLASS_HALF : ON_BITS)))
        REFUSE(c, node->at, "%%%c prints %s, not %s", letter, real ? "a float" : "an integer",
               type_title(c, value->type));
    if (!strchr(PRINT_UNSIGNED, letter))
        return build_convert(c, value, real ? SCALAR_TYPE(F64) : SCALAR_TYPE(I64));
    value = build_convert(c, value, unsigned_of_size(promoted(value->type)->size));
    return build_convert(c, value, SCALAR_TYPE(U64));
}

// Returns what follows the conversion.
static const char *put_conversion(struct checker *c, struct formatting *f, const char *start) {
    struct conversion conversion = read_conversion(c, f, start);
    const struct node *argument = f->argument;
    if (!argument)
        REFUSE(c, f->format->at, "there is no argument for this format's %%%c", *conversion.letter);
    f->argument = argument->next;
    if (*conversion.letter == 's') {
        put_string(c, f, &conversion, argument);
    } else {
        put(c, f, start, conversion.modifiers - start);
        put(c, f, conversion.letter, 1);
        f->operands[f->count++] = check_printed(c, *conversion.letter, argument);
    }
    return conversion.letter + 1;
}

struct expr *check_printf(struct checker *c, const struct node *call) {
    if (call->list->kind != NODE_STRING)
        REFUSE(c, call->list->at, "printf starts with a format in quotes");
    struct formatting *f = checker_alloc(c, sizeof *f);
    f->format = call->list;
    f->argument = call->list->next;
    for (const char *next = f->format->text; *next;) {
        size_t plain = strncmp(next, "%%", 2) == 0 ? 2 : strcspn(next, "%");
        put(c, f, next, plain);
        next = plain ? next + plain : put_conversion(c, f, next);
    }
    if (f->argument)
        REFUSE(c, f->argument->at, "the format has no conversion for this argument");
    return BUILD(c, EXPR_PRINT, call->at, .operands = f->operands, .count = f->count, .text = f->text);
}
