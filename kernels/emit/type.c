// Types and constants, as C.
#include "kernels/emit/emitter.h"

#include <inttypes.h>
#include <string.h>

enum {
    UNROLLED_SIZE = 256, // bytes of an array whose elements are spelled out one by one
    SPELLED_SIZE = 64,   // bytes of a constant that is built in registers, not read from a table
};

const char *scalar_name(const struct type *type) {
    return type->class_ == CLASS_BOOL ? "b8" : type->name;
}

// Types are named by their members, so that equal types from two programs are one type.
static const char *struct_name(struct emitter *e, const char *members) {
    const char *name = g_hash_table_lookup(e->defined, members);
    if (!name) {
        name = new_name(e, "T");
        g_string_append_printf(e->types, "typedef struct { %s} %s;\n", members, name);
        g_hash_table_insert(e->defined, (void *)members, (void *)name);
    }
    return name;
}

// Padding is spelled out, so that it is cleared and copied: nothing from a worker's stack may reach an array.
static const char *fields_text(struct emitter *e, const struct type *type) {
    g_autoptr(GString) members = g_string_new(NULL);
    for (size_t k = 0; k < type->count; k++) {
        const struct field *field = &type->fields[k];
        size_t next = k + 1 < type->count ? field[1].offset : type->size;
        g_string_append_printf(members, "%s f%zu; ", type_name(e, field->type), k);
        for (size_t at = field->offset + field->type->size; at < next; at += at & -at)
            g_string_append_printf(members, "u%zu pad%zu; ", 8 * (at & -at), at);
    }
    return text(e, "%s", members->str);
}

const char *type_name(struct emitter *e, const struct type *type) {
    if (type->kind == TYPE_SCALAR)
        return scalar_name(type);
    const char *name = g_hash_table_lookup(e->type_names, type);
    if (!name) {
        name = struct_name(e, type->kind == TYPE_STRUCT
                                  ? fields_text(e, type)
                                  : text(e, "%s v[%zu]; ", type_name(e, type->element), type->count));
        g_hash_table_insert(e->type_names, (void *)type, (void *)name);
    }
    return name;
}

const char *view_name(struct emitter *e, const struct type *type, int rank) {
    return struct_name(e, text(e, "%s *at; i64 n[%d]; ", type_name(e, type), rank));
}

const char *part_path(struct emitter *e, const struct type *type, size_t number) {
    if (type->kind == TYPE_SCALAR)
        return number ? ".im" : ".re";
    return type->kind == TYPE_STRUCT ? text(e, ".f%zu", number) : text(e, ".v[%zu]", number);
}

static void visit_leaves(struct emitter *e, const struct type *type, const char *path,
                         const struct leaves *leaves) {
    if (type->kind == TYPE_SCALAR && !(type->class_ == CLASS_COMPLEX && leaves->splits_complex)) {
        leaves->visit(e, type, path, leaves->data);
    } else if (type->kind == TYPE_ARRAY && (type->size > UNROLLED_SIZE || type->count > WIDE_SCALARS)) {
        const char *k = new_name(e, "k");
        line(e, "for (int %s = 0; %s < %zu; %s++) {", k, k, type->count, k);
        visit_leaves(e, type->element, text(e, "%s.v[%s]", path, k), leaves);
        line(e, "}");
    } else {
        for (size_t k = 0; k < type_part_count(type) && !too_large(e); k++)
            visit_leaves(e, type_part(type, k).type, text(e, "%s%s", path, part_path(e, type, k)), leaves);
    }
}

void each_leaf(struct emitter *e, const struct type *type, const struct leaves *leaves) {
    visit_leaves(e, type, "", leaves);
}

static uint64_t word_at(const void *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, MIN(size, sizeof word));
    return word;
}

const char *table(struct emitter *e, const struct type *type, const void *bytes) {
    const char *key = text(e, "table %p %s", bytes, type_name(e, type));
    const char *place = g_hash_table_lookup(e->defined, key);
    if (place || too_large(e))
        return place ? place : "";
    const char *name = new_name(e, "table");
    struct routine routine;
    routine_begin(e, &routine, NULL);
    line(e, "TABLE union { u64 words[%zu]; %s value; } %s = {{", (type->size + 7) / 8, type_name(e, type),
         name);
    for (size_t at = 0; at < type->size; at += 8)
        line(e, "%#" PRIx64 ",", word_at((const char *)bytes + at, type->size - at));
    line(e, "}};");
    routine_end(e);
    place = text(e, "%s.value", name);
    g_hash_table_insert(e->defined, (void *)key, (void *)place);
    return place;
}

static bool is_zero(const char *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

const char *constant(struct emitter *e, const struct type *type, const void *bytes) {
    if (type->class_ == CLASS_FLOAT)
        return text(e, "%s_of_bits(%#" PRIx64 "U)", type->name, word_at(bytes, type->size));
    if (type->kind == TYPE_SCALAR && type->class_ != CLASS_COMPLEX)
        return text(e, "(%s)%#" PRIx64 "U", scalar_name(type), word_at(bytes, type->size));
    bool zero = is_zero(bytes, type->size);
    if (!zero && type->size > SPELLED_SIZE)
        return table(e, type, bytes);
    const char *place = new_place(e, type);
    line(e, "CLEAR(%s);", place);
    for (size_t k = 0; !zero && k < type_part_count(type); k++) {
        struct field part = type_part(type, k);
        line(e, "%s%s = %s;", place, part_path(e, type, k),
             constant(e, part.type, (const char *)bytes + part.offset));
    }
    return place;
}
