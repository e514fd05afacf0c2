#include "proto/type.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCALAR_ROW(id, spelling, bytes, aligned, scalar_class) \
    {.kind = TYPE_SCALAR,                                      \
     .name = #spelling,                                        \
     .size = (bytes),                                          \
     .alignment = (aligned),                                   \
     .scalar = SCALAR_##id,                                    \
     .class_ = (scalar_class)},
const struct type scalar_types[SCALAR_COUNT] = {SCALARS(SCALAR_ROW)};

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

int type_lay_out(struct type *type, struct error *error) {
    if (type->kind == TYPE_STRUCT) {
        type->size = 0;
        type->alignment = 1;
        for (struct field *field = type->fields; field < type->fields + type->count; field++) {
            field->offset = round_up(type->size, field->type->alignment);
            type->size = field->offset + field->type->size;
            if (field->type->alignment > type->alignment)
                type->alignment = field->type->alignment;
        }
        type->size = round_up(type->size, type->alignment);
    } else if (type->kind != TYPE_SCALAR) {
        type->alignment = type->element->alignment;
        if (__builtin_mul_overflow(type->count, type->element->size, &type->size))
            type->size = SIZE_MAX;
    }
    if (type->size > MAX_TYPE_SIZE)
        return error_set(error, PP_ELIMIT, "a value's type is larger than %d bytes", MAX_TYPE_SIZE);
    return 0;
}

void type_free(const struct type *type) {
    if (!type || type->kind == TYPE_SCALAR)
        return;
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
        free((void *)type->fields[i].name);
        type_free(type->fields[i].type);
    }
    type_free(type->element);
    free(type->fields);
    free((void *)type->name);
    free((void *)type);
}

static bool copy_fields(const struct type *type, struct type *copy) {
    copy->count = 0;
    copy->fields = calloc(type->count + 1, sizeof *copy->fields);
    while (copy->fields && copy->count < type->count) {
        const struct field *from = &type->fields[copy->count];
        struct field *to = &copy->fields[copy->count++];
        *to = (struct field){strdup(from->name), type_copy(from->type), from->offset};
        if (!to->name || !to->type)
            return false;
    }
    return copy->fields;
}

const struct type *type_copy(const struct type *type) {
    if (type->kind == TYPE_SCALAR)
        return type;
    struct type *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (struct type){
        .kind = type->kind, .size = type->size, .alignment = type->alignment, .count = type->count};
    bool whole =
        type->kind == TYPE_STRUCT ? copy_fields(type, copy) : !!(copy->element = type_copy(type->element));
    if (whole && (!type->name || (copy->name = strdup(type->name))))
        return copy;
    type_free(copy);
    return NULL;
}

bool type_equal(const struct type *a, const struct type *b) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->kind == TYPE_SCALAR || a->count != b->count)
        return false;
    if (a->kind != TYPE_STRUCT)
        return type_equal(a->element, b->element);
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
            !type_equal(a->fields[i].type, b->fields[i].type))
            return false;
    return true;
}

static void print_type(FILE *out, const struct type *type) {
    const struct type *base = type;
    while (base->kind == TYPE_ARRAY)
        base = base->element;
    if (base->kind == TYPE_SCALAR) {
        fputs(base->name, out);
    } else if (base->kind == TYPE_VECTOR) {
        fprintf(out, "vec<%s,%zu>", base->element->name, base->count);
    } else {
        for (size_t i = 0; i < base->count; i++) {
            fprintf(out, "%c%s:", i ? ',' : '{', base->fields[i].name);
            print_type(out, base->fields[i].type);
        }
        fputc('}', out);
    }
    for (; type != base; type = type->element)
        fprintf(out, "[%zu]", type->count);
}

char *type_text(const struct type *type) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    print_type(out, type);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

// Each parse_ function gives a type that its caller owns, or NULL with `failure` set.
struct parser {
    const char *start, *at, *end;
    struct error failure;
};

static void *expected(struct parser *p, const char *what) {
    int shown = p->end - p->start < 200 ? (int)(p->end - p->start) : 200;
    error_set(&p->failure, PP_EINVAL, "'%.*s' is not a type: expected %s at character %td", shown, p->start,
              what, p->at - p->start + 1);
    return NULL;
}

static void *no_memory(struct parser *p) {
    error_set(&p->failure, PP_ENOMEM, "out of memory");
    return NULL;
}

static void skip_spaces(struct parser *p) {
    while (p->at < p->end && *p->at == ' ')
        p->at++;
}

static bool accept(struct parser *p, const char *token) {
    skip_spaces(p);
    size_t length = strlen(token);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, token, length) != 0)
        return false;
    p->at += length;
    return true;
}

static size_t word_length(struct parser *p) {
    skip_spaces(p);
    const char *end = p->at;
    while (end < p->end && (isalnum((unsigned char)*end) || *end == '_'))
        end++;
    return (size_t)(end - p->at);
}

// Gives 0 where there is no count. Large ones stop growing, and fail the layout.
static size_t parse_count(struct parser *p) {
    size_t count = 0;
    for (skip_spaces(p); p->at < p->end && isdigit((unsigned char)*p->at); p->at++)
        if (count <= MAX_TYPE_SIZE)
            count = count * 10 + (size_t)(*p->at - '0');
    return count;
}

static const struct type *parse_scalar(struct parser *p) {
    size_t length = word_length(p);
    for (const struct type *type = scalar_types; type < scalar_types + SCALAR_COUNT; type++)
        if (strlen(type->name) == length && memcmp(type->name, p->at, length) == 0) {
            p->at += length;
            return type;
        }
    return expected(p, "a scalar such as f32 or i64");
}

// Takes `element`, which may be NULL after a failure.
static const struct type *repeat(struct parser *p, enum type_kind kind, const struct type *element,
                                 size_t count) {
    if (!element)
        return NULL;
    struct type *type = malloc(sizeof *type);
    if (!type) {
        type_free(element);
        return no_memory(p);
    }
    *type = (struct type){.kind = kind, .element = element, .count = count};
    if (type_lay_out(type, &p->failure) == 0)
        return type;
    type_free(type);
    return NULL;
}

// scalar "," N ">"
static const struct type *parse_vector(struct parser *p) {
    const struct type *lane = parse_scalar(p);
    size_t count = accept(p, ",") ? parse_count(p) : 0;
    if (count < 1 || count > MAX_LANES || !accept(p, ">"))
        return expected(p, "vec<scalar,N> with 1 to 16 lanes");
    return repeat(p, TYPE_VECTOR, lane, count);
}

static const struct type *parse_type(struct parser *p, int depth);

// name ":" type
static bool parse_field(struct parser *p, struct type *type, int depth) {
    if ((type->count & (type->count + 1)) == 0) {
        struct field *fields = reallocarray(type->fields, 2 * type->count + 1, sizeof *fields);
        if (!fields)
            return no_memory(p);
        type->fields = fields;
    }
    size_t length = word_length(p);
    struct field *field = &type->fields[type->count++];
    *field = (struct field){.name = strndup(p->at, length)};
    p->at += length;
    if (!field->name)
        return no_memory(p);
    if (length == 0 || !accept(p, ":"))
        return expected(p, "name:type");
    field->type = parse_type(p, depth + 1);
    return field->type;
}

// field ("," field)* "}"
static const struct type *parse_struct(struct parser *p, int depth) {
    struct type *type = calloc(1, sizeof *type);
    if (!type)
        return no_memory(p);
    type->kind = TYPE_STRUCT;
    bool good;
    do
        good = parse_field(p, type, depth);
    while (good && accept(p, ","));
    if (good && !accept(p, "}"))
        expected(p, "',' or '}'");
    else if (good && type_lay_out(type, &p->failure) == 0)
        return type;
    type_free(type);
    return NULL;
}

static bool too_deep(struct parser *p, int depth) {
    return depth > MAX_NESTING &&
           error_set(&p->failure, PP_ELIMIT, "a type is nested more than %d deep", MAX_NESTING);
}

// ("[" N "]")*, outermost first. Takes `base`.
static const struct type *parse_dimensions(struct parser *p, const struct type *base, int depth) {
    if (!base || !accept(p, "["))
        return base;
    size_t count = parse_count(p);
    if (count > 0 && accept(p, "]") && !too_deep(p, depth))
        return repeat(p, TYPE_ARRAY, parse_dimensions(p, base, depth + 1), count);
    type_free(base);
    return expected(p, "[N] with N above 0");
}

static const struct type *parse_type(struct parser *p, int depth) {
    if (too_deep(p, depth))
        return NULL;
    if (accept(p, "{"))
        return parse_dimensions(p, parse_struct(p, depth), depth);
    return parse_dimensions(p, accept(p, "vec<") ? parse_vector(p) : parse_scalar(p), depth);
}

int type_parse(const char *text, size_t length, const struct type **type, struct error *error) {
    struct parser p = {text, text, text + length};
    const struct type *parsed = parse_type(&p, 0);
    skip_spaces(&p);
    if (p.at < p.end)
        expected(&p, "the end");
    if (!p.failure.code) {
        *type = parsed;
        return 0;
    }
    type_free(parsed);
    int code = error_set(error, p.failure.code, "%s", p.failure.message);
    error_done(&p.failure);
    return code;
}
