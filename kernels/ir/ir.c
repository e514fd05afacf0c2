#include "kernels/ir/ir.h"

#include <stdatomic.h>

uint64_t function_next_serial(void) {
    static _Atomic uint64_t last;
    return ++last;
}

void walk_expr(const struct expr *expr, const struct visitor *visitor) {
    if (!expr || (visitor->expr && !visitor->expr(expr, visitor->data)))
        return;
    for (int k = 0; k < expr->count; k++)
        walk_expr(expr->operands[k], visitor);
    walk_expr(expr->lo, visitor);
    walk_expr(expr->hi, visitor);
}

void walk_stmt(const struct stmt *stmt, const struct visitor *visitor) {
    if (visitor->stmt && !visitor->stmt(stmt, visitor->data))
        return;
    for (int d = 0; stmt->kind == STMT_DECLARE && d < stmt->variable->rank; d++)
        walk_expr(stmt->variable->shape[d], visitor);
    for (int axis = 0; axis < MAX_AXES; axis++) {
        walk_expr(stmt->lo[axis], visitor);
        walk_expr(stmt->hi[axis], visitor);
    }
    walk_expr(stmt->expr, visitor);
    walk_stmts(stmt->body, visitor);
    walk_stmts(stmt->other, visitor);
}

void walk_stmts(const struct stmt *first, const struct visitor *visitor) {
    for (const struct stmt *stmt = first; stmt; stmt = stmt->next)
        walk_stmt(stmt, visitor);
}

const struct expr *place_root(const struct expr *place) {
    while (place->kind == EXPR_PART || place->kind == EXPR_PICK)
        place = place->operands[0];
    return place;
}

size_t type_part_count(const struct type *type) {
    return type->class_ == CLASS_COMPLEX ? 2 : type->count;
}

struct field type_part(const struct type *type, size_t number) {
    if (type->kind == TYPE_STRUCT)
        return type->fields[number];
    const struct type *part = type->element ?: type == SCALAR_TYPE(C64) ? SCALAR_TYPE(F32) : SCALAR_TYPE(F64);
    return (struct field){NULL, part, number * part->size};
}
