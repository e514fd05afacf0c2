// Initializers in braces, with C's designators and its rule for braces that are left out.
#include "kernels/front/checker.h"

// An aggregate while it is being filled in. It has either a value or parts; a part with neither is zero.
struct filling {
    struct expr *value;
    struct filling *parts;
    size_t count, room;
};

// The item that is next between one pair of braces.
struct cursor {
    const struct node *item;
    const struct node *designators; // those not yet followed
    struct expr *value;             // once it has been checked
};

static struct cursor cursor_at(const struct node *item) {
    return (struct cursor){item, item && item->kind == NODE_DESIGNATE ? item->list : NULL};
}

static struct filling *part_of(struct checker *c, struct filling *whole, size_t number) {
    if (number >= whole->room) {
        whole->room = MAX(number + 1, 2 * whole->room);
        struct filling *parts = checker_alloc(c, whole->room * sizeof *parts);
        whole->parts = whole->count ? memcpy(parts, whole->parts, whole->count * sizeof *parts) : parts;
    }
    whole->count = MAX(whole->count, number + 1);
    return &whole->parts[number];
}

static size_t follow_designator(struct checker *c, const struct type *type, const struct node *designator) {
    if (designator->kind == NODE_FIELD)
        return find_field(c, type, designator);
    uint64_t number = check_count(c, designator->list, "a designator");
    if (!type->element || number >= type->count || designator->list->next)
        REFUSE(c, designator->at, "%s has no such element", type_title(c, type));
    return number;
}

static void fill_parts(struct checker *c, struct filling *whole, const struct type *type,
                       struct cursor *cursor, bool braced);

static void fill_part(struct checker *c, struct filling *part, const struct type *type,
                      struct cursor *cursor) {
    const struct node *node = cursor->item->kind == NODE_DESIGNATE ? cursor->item->right : cursor->item;
    if (cursor->designators) {
        if (part->value)
            REFUSE(c, cursor->designators->at, "this is part of something that has its value already");
        fill_parts(c, part, type, cursor, false);
        return;
    }
    if (node->kind != NODE_BRACES) {
        cursor->value = cursor->value ?: check_value(c, node);
        bool whole = type->kind == TYPE_SCALAR || same_type(cursor->value->type, type) ||
                     (type->kind == TYPE_VECTOR && cursor->value->type->kind == TYPE_VECTOR);
        if (!whole) {
            *part = (struct filling){0};
            fill_parts(c, part, type, cursor, false);
            return;
        }
    }
    *part = (struct filling){cursor->value ? convert_implicitly(c, cursor->value, type)
                                           : check_initializer(c, node, type)};
    *cursor = cursor_at(cursor->item->next);
}

// Without braces of its own, an aggregate takes items until it is full or another designator comes.
static void fill_parts(struct checker *c, struct filling *whole, const struct type *type,
                       struct cursor *cursor, bool braced) {
    for (size_t next = 0; cursor->item; next++) {
        bool full = next == type_part_count(type);
        if (!braced && next > 0 && (full || cursor->designators))
            return;
        if (cursor->designators) {
            next = follow_designator(c, type, cursor->designators);
            cursor->designators = cursor->designators->next;
        } else if (full) {
            REFUSE(c, cursor->item->at, "this is one value too many for %s", type_title(c, type));
        }
        checker_descend(c, cursor->item->at);
        fill_part(c, part_of(c, whole, next), type_part(type, next).type, cursor);
        checker_ascend(c);
    }
}

static struct expr *finish(struct checker *c, struct location at, const struct filling *filling,
                           const struct type *type) {
    if (filling->value)
        return filling->value;
    if (!filling->count && type->size <= MAX_COMPUTED)
        return build_constant(c, at, type, NULL);
    struct expr **parts = checker_alloc(c, filling->count * sizeof(struct expr *));
    struct expr *zero = NULL; // an array's gaps share one
    for (size_t k = 0; k < filling->count; k++) {
        const struct filling *part = &filling->parts[k];
        bool gap = type->element && !part->value && !part->count;
        parts[k] = gap && zero ? zero : finish(c, at, part, type_part(type, k).type);
        zero = gap ? parts[k] : zero;
    }
    return BUILD(c, EXPR_COMPOUND, at, type, parts, (int)filling->count);
}

struct expr *check_initializer(struct checker *c, const struct node *node, const struct type *type) {
    if (node->kind != NODE_BRACES)
        return convert_implicitly(c, check_value(c, node), type);
    const struct node *first = node->list;
    if (type->kind == TYPE_SCALAR && first && !first->next && first->kind != NODE_DESIGNATE)
        return check_initializer(c, first, type);
    struct filling filling = {0};
    struct cursor cursor = cursor_at(first);
    fill_parts(c, &filling, type, &cursor, true);
    return finish(c, node->at, &filling, type);
}

// The first dimension may be left for the initializer to decide.
struct expr *check_array_initializer(struct checker *c, const struct node *node, const struct type *element,
                                     const struct node *dimensions) {
    if (!dimensions || dimensions->list || node->kind != NODE_BRACES)
        return check_initializer(c, node, check_dimensions(c, element, dimensions));
    element = check_dimensions(c, element, dimensions->next);
    struct filling filling = {0};
    struct cursor cursor = cursor_at(node->list);
    fill_parts(c, &filling, array_type(c, node->at, element, (int64_t)(MAX_TYPE_SIZE / element->size)),
               &cursor, true);
    return finish(c, node->at, &filling, array_type(c, node->at, element, (int64_t)filling.count));
}
