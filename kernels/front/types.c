// Types. They are compared by structure, as they are between processes: a struct's name does not count.
#include "kernels/front/checker.h"

#include <stdlib.h>

static const struct alias {
    const char *name;
    enum scalar scalar;
    int lanes;
} aliases[] = {
    {"int8_t", SCALAR_I8},      {"int16_t", SCALAR_I16},    {"int32_t", SCALAR_I32},
    {"int64_t", SCALAR_I64},    {"uint8_t", SCALAR_U8},     {"uint16_t", SCALAR_U16},
    {"uint32_t", SCALAR_U32},   {"uint64_t", SCALAR_U64},   {"size_t", SCALAR_U64},
    {"ssize_t", SCALAR_I64},    {"ptrdiff_t", SCALAR_I64},  {"half", SCALAR_F16},
    {"_Bool", SCALAR_BOOL},     {"int2", SCALAR_I32, 2},    {"int3", SCALAR_I32, 3},
    {"int4", SCALAR_I32, 4},    {"float2", SCALAR_F32, 2},  {"float3", SCALAR_F32, 3},
    {"float4", SCALAR_F32, 4},  {"double2", SCALAR_F64, 2}, {"double3", SCALAR_F64, 3},
    {"double4", SCALAR_F64, 4},
};

static bool find_alias(const char *name, struct alias *alias) {
    for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
        if (same_text(name, scalar_types[scalar].name)) {
            *alias = (struct alias){name, scalar};
            return true;
        }
    for (size_t k = 0; k < G_N_ELEMENTS(aliases); k++)
        if (same_text(name, aliases[k].name)) {
            *alias = aliases[k];
            return true;
        }
    return false;
}

// Counts down `*parts`, and stops early, since a type written in a few lines can have exponentially many.
static bool within_limits(const struct type *type, int depth, int *parts) {
    if (--*parts < 0 || depth > MAX_NESTING)
        return false;
    for (size_t k = 0; type->kind == TYPE_STRUCT && k < type->count; k++)
        if (!within_limits(type->fields[k].type, depth + 1, parts))
            return false;
    return !type->element || within_limits(type->element, depth + 1, parts);
}

// The charge pays for the walks over the type that its use will take.
void charge_type(struct checker *c, struct location at, const struct type *type) {
    int parts = MAX_TYPE_PARTS;
    if (!within_limits(type, 1, &parts))
        refuse_with(c, PP_ELIMIT, at, "a type may have %d fields, nested ones included, %d levels deep",
                    MAX_TYPE_PARTS, MAX_NESTING);
    checker_charge(c, (MAX_TYPE_PARTS - parts) * sizeof(struct field));
}

static const struct type *finish_type(struct checker *c, struct location at, struct type *type) {
    charge_type(c, at, type);
    if (type_lay_out(type, NULL) < 0)
        refuse_with(c, PP_ELIMIT, at, "a value may have %d bytes at most; pass more as an array",
                    MAX_TYPE_SIZE);
    return type;
}

const struct type *array_type(struct checker *c, struct location at, const struct type *element,
                              int64_t count) {
    if (count < 1)
        REFUSE(c, at, "a fixed-size array needs at least one element");
    return finish_type(c, at, NEW(c, struct type, TYPE_ARRAY, .element = element, .count = count));
}

static const struct type *vector_type(struct checker *c, const struct type *lane, size_t count) {
    struct type *type = NEW(c, struct type, TYPE_VECTOR, .element = lane, .count = count);
    type_lay_out(type, NULL);
    return type;
}

// `lane`, or a vector of it as long as `shape`.
const struct type *with_lanes(struct checker *c, const struct type *shape, const struct type *lane) {
    if (shape->kind != TYPE_VECTOR)
        return lane;
    return shape->element == lane ? shape : vector_type(c, lane, shape->count);
}

const struct type *widened(struct checker *c, const struct type *type) {
    return lane_of(type)->class_ == CLASS_HALF ? with_lanes(c, type, SCALAR_TYPE(F32)) : type;
}

const struct type *real_part(const struct type *scalar) {
    return scalar->class_ == CLASS_COMPLEX ? type_part(scalar, 0).type : scalar;
}

const struct type *unsigned_of_size(size_t size) {
    for (const struct type *type = SCALAR_TYPE(U8); type <= SCALAR_TYPE(U64); type++)
        if (type->size == size)
            return type;
    return NULL;
}

unsigned classes_in(const struct type *type) {
    unsigned classes = type->element ? classes_in(type->element) : type->class_;
    for (size_t k = 0; type->kind == TYPE_STRUCT && k < type->count; k++)
        classes |= classes_in(type->fields[k].type);
    return classes;
}

static const char *copy_name(struct checker *c, const char *name) {
    return name ? memcpy(checker_alloc(c, strlen(name) + 1), name, strlen(name) + 1) : NULL;
}

static const struct type *copy_type(struct checker *c, const struct type *type) {
    if (!type || type->kind == TYPE_SCALAR)
        return type;
    struct type *copy = memcpy(checker_alloc(c, sizeof *type), type, sizeof *type);
    copy->name = copy_name(c, type->name);
    copy->element = copy_type(c, type->element);
    if (type->kind == TYPE_STRUCT) {
        copy->fields = checker_alloc(c, type->count * sizeof *copy->fields);
        for (size_t k = 0; k < type->count; k++)
            copy->fields[k] = (struct field){copy_name(c, type->fields[k].name),
                                             copy_type(c, type->fields[k].type), type->fields[k].offset};
    }
    return copy;
}

const struct type *import_type(struct checker *c, struct location at, const struct type *type) {
    charge_type(c, at, type);
    return copy_type(c, type);
}

const char *type_title(struct checker *c, const struct type *type) {
    enum { MAX_TITLE = 80 };
    if (type->name)
        return type->name;
    char *text = type_text(type);
    const char *title = text ? harmless_text(c->arena, text, strlen(text), MAX_TITLE) : "?";
    free(text);
    return title;
}

const struct type *check_dimensions(struct checker *c, const struct type *element,
                                    const struct node *dimensions) {
    if (!dimensions)
        return element;
    if (!dimensions->list)
        REFUSE(c, dimensions->at, "this array needs a size");
    checker_descend(c, dimensions->at);
    int64_t count = check_count(c, dimensions->list, "this array's size");
    element = check_dimensions(c, element, dimensions->next);
    checker_ascend(c);
    return array_type(c, dimensions->at, element, count);
}

static const struct type *check_struct(struct checker *c, const struct node *node, const char *name) {
    struct type *type = NEW(c, struct type, TYPE_STRUCT, name);
    for (const struct declaration *field = node->fields; field; field = field->next)
        if (++type->count >= MAX_TYPE_PARTS)
            refuse_with(c, PP_ELIMIT, field->at, "a struct must have fewer than %d fields", MAX_TYPE_PARTS);
    if (!type->count)
        REFUSE(c, node->at, "a struct needs at least one field");
    struct field *next = type->fields = checker_alloc(c, type->count * sizeof *type->fields);
    for (const struct declaration *field = node->fields; field; field = field->next)
        *next++ =
            (struct field){field->name, check_dimensions(c, check_type(c, field->type), field->dimensions)};

    scope_open(&c->scope); // only to find a repeated name
    for (const struct declaration *field = node->fields; field; field = field->next)
        bind_name(c, field->name, field->at, (struct entity){SPACE_VALUE});
    scope_close(&c->scope);
    return finish_type(c, node->at, type);
}

const struct type *check_typedef(struct checker *c, const struct declaration *declaration) {
    const char *name = declaration->name;
    if (declaration->generics && declaration != c->declaration)
        REFUSE(c, declaration->at, "a generic struct is declared outside functions");
    if (declaration->generics)
        name = instance_title(c, declaration, c->arguments);
    if (declaration->type->kind == NODE_STRUCT && !declaration->dimensions)
        return check_struct(c, declaration->type, name);
    return check_dimensions(c, check_type(c, declaration->type), declaration->dimensions);
}

// Type functions

static const struct type *make_vec(struct checker *c, const struct node *arguments) {
    const struct type *lane = check_type(c, arguments);
    int64_t count = check_count(c, arguments->next, "a vector's length");
    if (lane->kind != TYPE_SCALAR)
        REFUSE(c, arguments->at, "a vector holds scalars, not %s", type_title(c, lane));
    if (count < 1 || count > MAX_LANES)
        REFUSE(c, arguments->next->at, "a vector has 1 to %d elements", MAX_LANES);
    return vector_type(c, lane, count);
}

static const struct type *make_result_of(struct checker *c, const struct node *arguments) {
    struct entity op = check_operator(c, arguments);
    const struct type *type = check_type(c, arguments->next);
    if (op.reducer)
        return op.type ?: type;
    if (op.op == OP_BOTH || op.op == OP_EITHER)
        return with_lanes(c, type, SCALAR_TYPE(BOOL));
    if ((op.op == OP_ADD || op.op == OP_MUL) && lane_of(type)->class_ & ON_BITS)
        return with_lanes(c, type,
                          lane_of(type)->class_ == CLASS_UNSIGNED ? SCALAR_TYPE(U64) : SCALAR_TYPE(I64));
    return type;
}

static const struct type *make_wide(struct checker *c, const struct node *arguments) {
    return widened(c, check_type(c, arguments));
}

static const struct type *make_bits_of(struct checker *c, const struct node *arguments) {
    const struct type *type = check_type(c, arguments), *bits = unsigned_of_size(type->size);
    if (!bits)
        REFUSE(c, arguments->at, "no integer has the size of %s", type_title(c, type));
    return bits;
}

static const struct type *make_element_of(struct checker *c, const struct node *arguments) {
    const struct type *type = check_type(c, arguments);
    return type->kind == TYPE_VECTOR ? type->element : real_part(type);
}

static const struct type_function {
    const char *name;
    int arguments;
    const struct type *(*make)(struct checker *c, const struct node *arguments);
} type_functions[] = {
    {"vec", 2, make_vec},         {"result_of", 2, make_result_of},   {"wide", 1, make_wide},
    {"bits_of", 1, make_bits_of}, {"element_of", 1, make_element_of},
};

static const struct type_function *find_type_function(const char *name) {
    for (size_t k = 0; k < G_N_ELEMENTS(type_functions); k++)
        if (same_text(name, type_functions[k].name))
            return &type_functions[k];
    return NULL;
}

static const struct type *check_type_name(struct checker *c, const struct node *name) {
    const struct entity *entity = find_entity(c, SPACE_TYPE, name);
    if (entity)
        return entity->type;
    struct alias alias;
    if (find_alias(name->text, &alias)) {
        expect_generics(c, name, 0);
        return alias.lanes ? vector_type(c, &scalar_types[alias.scalar], alias.lanes)
                           : &scalar_types[alias.scalar];
    }
    const struct type_function *function = find_type_function(name->text);
    if (!function)
        refuse_unknown(c, SPACE_TYPE, name);
    expect_generics(c, name, function->arguments);
    return function->make(c, name->list);
}

const struct type *check_type(struct checker *c, const struct node *node) {
    const struct type *type;
    checker_descend(c, node->at);
    switch (node->kind) {
    case NODE_SCALAR: type = node->type; break;
    case NODE_NAME:
    case NODE_TYPE: type = check_type_name(c, node); break;
    case NODE_STRUCT: type = check_struct(c, node, NULL); break;
    case NODE_ARRAY: type = check_dimensions(c, check_type(c, node->left), node->list); break;
    default: REFUSE(c, node->at, "a type is needed here");
    }
    if (!type)
        REFUSE(c, node->at, "only what a function returns can be void");
    checker_ascend(c);
    return type;
}

// Traits

static bool is_vector(struct checker *c, const struct node *arguments) {
    return check_type(c, arguments)->kind == TYPE_VECTOR;
}

static bool is_same(struct checker *c, const struct node *arguments) {
    const struct type *first = check_type(c, arguments);
    return same_type(first, check_type(c, arguments->next));
}

static bool is_exact(struct checker *c, const struct node *arguments) {
    enum op op = check_operator(c, arguments).op;
    bool rounds = classes_in(check_type(c, arguments->next)) & ~ON_BITS;
    return op == OP_ADD || op == OP_MUL ? !rounds : op != OP_NONE;
}

// One without a function asks for a scalar's class.
static const struct trait {
    const char *name;
    int arguments;
    unsigned classes;
    bool (*holds)(struct checker *c, const struct node *arguments);
} traits[] = {
    {"is_integer", 1, CLASS_INTEGER},
    {"is_signed", 1, CLASS_SIGNED},
    {"is_float", 1, CLASS_FLOAT | CLASS_HALF},
    {"is_complex", 1, CLASS_COMPLEX},
    {"is_vector", 1, 0, is_vector},
    {"is_same", 2, 0, is_same},
    {"is_exact", 2, 0, is_exact},
};

static const struct trait *find_trait(const char *name) {
    for (size_t k = 0; k < G_N_ELEMENTS(traits); k++)
        if (same_text(name, traits[k].name))
            return &traits[k];
    return NULL;
}

struct expr *check_trait(struct checker *c, const struct node *name) {
    const struct trait *trait = find_trait(name->text);
    if (!trait)
        return NULL;
    expect_generics(c, name, trait->arguments);
    bool holds =
        trait->holds ? trait->holds(c, name->list) : check_type(c, name->list)->class_ & trait->classes;
    return build_integer(c, name->at, SCALAR_TYPE(BOOL), holds);
}

unsigned classify_type_word(const char *name) {
    struct alias alias;
    if (find_alias(name, &alias))
        return WORD_TYPE;
    return find_type_function(name) ? WORD_TYPE | WORD_GENERIC : find_trait(name) ? WORD_GENERIC : 0;
}

void suggest_types(struct spelling *spelling) {
    static const char *const words[] = {"float",    "double", "int",    "long",  "short", "char",
                                        "unsigned", "void",   "kernel", "graph", "index", "team"};
    for (size_t k = 0; k < G_N_ELEMENTS(words); k++)
        spelling_consider(spelling, words[k]);
    for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
        spelling_consider(spelling, scalar_types[scalar].name);
    for (size_t k = 0; k < G_N_ELEMENTS(aliases); k++)
        spelling_consider(spelling, aliases[k].name);
}
