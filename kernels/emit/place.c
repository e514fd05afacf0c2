// Places, and the checks on the way to them. A fault is recorded, and then the routine is left. Whatever runs
// after that is checked like anything else, and the job's loops end at their next turn.
#include "kernels/emit/emitter.h"

int new_site(struct emitter *e, struct location at, struct site site) {
    struct arena *arena = &e->layout->arena;
    site.where = arena_printf(arena, "%s:%d:%d: in %s", at.file, at.line, at.column, e->kernel);
    site.subject = site.subject ? arena_printf(arena, "%s", site.subject) : NULL;
    site.text = site.text ? arena_printf(arena, "%s", site.text) : NULL;
    g_array_append_val(e->layout->sites, site);
    return (int)e->layout->sites->len;
}

static void emit_fault(struct emitter *e, const char *condition, int site, const char *index,
                       const char *length) {
    if (e->routine->guard)
        condition = text(e, "UNLIKELY(%s) && ({ b8 guard = %s; OPAQUE(guard); guard; })", condition,
                         e->routine->guard);
    line(e, "if (UNLIKELY(%s)) { if (!NOTED_FAULT(c)) fail(c->header, %d, %s, %s); goto %s; }", condition,
         site, index, length, e->routine->escape);
}

void fail_if(struct emitter *e, const char *condition, struct location at, const char *cause) {
    emit_fault(e, condition, new_site(e, at, (struct site){.text = cause}), "0", "0");
}

static const char *emit_index(struct emitter *e, const struct expr *index, const char *length,
                              struct location at, const char *subject) {
    const char *value = hold(e, index->type, emit_expr(e, index));
    if (expr_is_loaded(e->routine->function->summary, index))
        line(e, "OPAQUE(%s);", value);
    emit_fault(e, text(e, "(u64)%s >= (u64)%s", value, length),
               new_site(e, at, (struct site){.subject = subject}), value, length);
    return value;
}

// In elements, for an ELEMENT or for the first element of a VIEW.
const char *emit_offset(struct emitter *e, const struct expr *element) {
    const struct variable *array = element->variable;
    note_access(e, element);
    const char *offset = NULL;
    for (int d = 0; d < array->rank; d++) {
        const char *length = text(e, "%s[%d]", home_of(e, array)->n, d), *index = "0";
        const char *subject = array->rank > 1 ? text(e, "dimension %d of %s", d, array->name) : array->name;
        if (d < element->count)
            index = is_hoisted(e, element->operands[d])
                        ? emit_hoisted(e, element->operands[d], length)
                        : emit_index(e, element->operands[d], length, element->at, subject);
        offset = offset ? text(e, "(%s) * %s + %s", offset, length, index) : index;
    }
    return offset;
}

static const char *variable_place(struct emitter *e, const struct variable *variable) {
    if (variable->role == ROLE_TABLE)
        return table(e, variable->type, variable->bytes);
    if (variable->reducer)
        return emit_total(e, variable);
    if (e->routine->substitutes && !is_invariant(e, variable))
        return emit_expr(e, e->routine->function->summary->history[variable->id].definition);
    e->uses_indices |= variable->role == ROLE_INDEX;
    return home_of(e, variable)->place;
}

// What is not a place is held in one.
const char *emit_place(struct emitter *e, const struct expr *place) {
    if (place->kind == EXPR_VARIABLE)
        return variable_place(e, place->variable);
    if (place->kind == EXPR_CURRENT)
        return e->routine->current;
    if (place->kind == EXPR_ELEMENT) {
        const struct home *home = home_of(e, place->variable);
        return home->element ? home->element : text(e, "%s[%s]", home->at, emit_offset(e, place));
    }
    if (place->kind != EXPR_PART && place->kind != EXPR_PICK)
        return emit_expr(e, place);

    const struct expr *whole = place->operands[0];
    const char *base = emit_place(e, whole);
    if (place->kind == EXPR_PART)
        return text(e, "%s%s", base, part_path(e, whole->type, (size_t)place->number));
    const struct variable *root = place_root(whole)->variable;
    const char *subject = !root             ? "an array"
                          : whole->variable ? root->name
                                            : text(e, "a part of %s", root->name);
    return text(e, "%s.v[%s]", base,
                emit_index(e, place->operands[1], text(e, "%zu", whole->type->count), place->at, subject));
}

static const char *emit_noting_read(struct emitter *e, const struct expr *element) {
    const struct home *home = home_of(e, element->variable);
    const char *index = emit_expr(e, element->operands[0]);
    int site = new_site(e, element->at, (struct site){.subject = element->variable->name});
    return hold(e, element->type,
                text(e, "read_noting(c, %d, %s, %s, %s[0])", site, home->at, index, home->n));
}

const char *emit_read(struct emitter *e, const struct expr *place) {
    if (e->routine->notes_faults && place->kind == EXPR_ELEMENT && place->count == 1 &&
        home_of(e, place->variable)->read_only && place->type->class_ & ON_REALS &&
        !is_hoisted(e, place->operands[0]))
        return emit_noting_read(e, place);
    const char *value = emit_place(e, place);
    const struct expr *root = place_root(place);
    const struct type *type = place->type;
    if (root->kind == EXPR_ELEMENT && home_of(e, root->variable)->read_only && type->kind == TYPE_SCALAR &&
        type->class_ != CLASS_COMPLEX)
        value = text(e, "READ_ONLY(%s)", value);
    return hold(e, type, type->class_ == CLASS_BOOL ? text(e, "%s != 0", value) : value);
}

const char *emit_view(struct emitter *e, const struct expr *view) {
    const char *shape[MAX_RANK], *address;
    if (view->variable) {
        const struct home *home = home_of(e, view->variable);
        address = text(e, "%s + %s", home->at, emit_offset(e, view));
        for (int d = 0; d < view->number; d++)
            shape[d] = text(e, "%s[%d]", home->n, view->count + d);
    } else {
        address = text(e, "(%s *)&%s", type_name(e, view->type), emit_place(e, view->operands[0]));
        const struct type *type = view->operands[0]->type;
        for (int d = 0; d < view->number; d++, type = type->element)
            shape[d] = text(e, "%zu", type->count);
    }
    const char *name = new_name(e, "t");
    line(e, "%s %s = {%s, {%s}};", view_name(e, view->type, view->number), name, address,
         joined_names(e, shape, view->number));
    return name;
}
