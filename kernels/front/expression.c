#include "kernels/front/checker.h"

struct expr *require_value(struct checker *c, struct expr *expr) {
    if (expr->kind == EXPR_VIEW)
        REFUSE(c, expr->at, "'%s' is an array, and needs %d more %s here", expr->variable->name, expr->number,
               expr->number == 1 ? "index" : "indices");
    if (!expr->type)
        REFUSE(c, expr->at, "this has no value");
    if (is_result(expr))
        note_result_read(c, expr);
    return expr;
}

struct expr *check_value(struct checker *c, const struct node *node) {
    return require_value(c, check_expression(c, node));
}

struct expr *check_value_or_none(struct checker *c, const struct node *node) {
    struct expr *expr = check_expression(c, node);
    return expr->type ? require_value(c, expr) : expr;
}

struct expr *check_condition(struct checker *c, const struct node *node) {
    struct expr *value = check_value(c, node);
    if (value->type->kind != TYPE_SCALAR)
        REFUSE(c, node->at, "a condition must be a scalar, not %s%s", type_title(c, value->type),
               value->type->kind == TYPE_VECTOR ? "; use all() or any()" : "");
    return build_convert(c, value, SCALAR_TYPE(BOOL));
}

struct expr *check_integer(struct checker *c, const struct node *node, const char *what) {
    struct expr *value = check_value(c, node);
    if (!(value->type->class_ & ON_BITS))
        REFUSE(c, node->at, "%s must be an integer, not %s", what, type_title(c, value->type));
    return build_convert(c, value, SCALAR_TYPE(I64));
}

int64_t check_count(struct checker *c, const struct node *node, const char *what) {
    return *(const int64_t *)require_constant(c, check_integer(c, node, what), what);
}

// For what may be evaluated or not.
static struct expr *check_conditionally(struct checker *c, const struct node *node) {
    c->body.branches++;
    struct expr *expr = check_value_or_none(c, node);
    c->body.branches--;
    return expr;
}

static struct expr *check_name(struct checker *c, const struct node *name) {
    const struct entity *entity = find_entity(c, SPACE_VALUE, name);
    if (!entity) {
        struct expr *constant = check_trait(c, name) ?: check_builtin_constant(c, name);
        if (!constant)
            refuse_unknown(c, SPACE_VALUE, name);
        return constant;
    }
    if (entity->local)
        return build_reference(c, name->at, &entity->local->variable);
    struct expr constant = *entity->constant;
    constant.at = name->at;
    return build_expr(c, constant);
}

struct expr *index_array(struct checker *c, const struct expr *view, struct expr *index) {
    struct expr *indices[MAX_RANK];
    for (int k = 0; k < view->count; k++)
        indices[k] = view->operands[k];
    indices[view->count] = index;
    return BUILD(c, view->number == 1 ? EXPR_ELEMENT : EXPR_VIEW, view->at, view->type, indices,
                 view->count + 1, view->number - 1, .variable = view->variable);
}

static struct expr *check_index(struct checker *c, const struct node *node) {
    struct expr *base = check_expression(c, node->left);
    if (node->list->next)
        REFUSE(c, node->list->next->at, "each index has brackets of its own, as in m[i][j]");
    if (base->hi)
        REFUSE(c, node->at, "a slice can only be passed; index the array itself");
    if (node->list->kind == NODE_RANGE)
        return check_slice(c, base, node->list);
    if (base->kind == EXPR_VIEW)
        return index_array(c, base, check_integer(c, node->list, "an index"));

    const struct type *type = require_value(c, base)->type;
    if (!type->element)
        REFUSE(c, node->at, "%s has no elements to index", type_title(c, type));
    struct expr *index = check_integer(c, node->list, "an index");
    uint64_t number = index->kind == EXPR_CONSTANT ? *(const uint64_t *)index->bytes : UINT64_MAX;
    if (number < type->count)
        return BUILD(c, EXPR_PART, base->at, type->element, OPERANDS(base), (int)number);
    return BUILD(c, EXPR_PICK, base->at, type->element, OPERANDS(base, index));
}

// NULL past the last part that has a name.
static const char *field_name(const struct type *type, size_t number) {
    static const char *const lanes[] = {"x", "y", "z", "w"};
    if (number >= type_part_count(type) || type->kind == TYPE_ARRAY)
        return NULL;
    if (type->kind == TYPE_VECTOR)
        return number < G_N_ELEMENTS(lanes) ? lanes[number] : NULL;
    return type->kind == TYPE_STRUCT ? type->fields[number].name : number ? "im" : "re";
}

int find_field(struct checker *c, const struct type *type, const struct node *name) {
    for (int k = 0; field_name(type, k); k++)
        if (same_text(field_name(type, k), name->text))
            return k;
    struct spelling spelling = {name->text};
    for (int k = 0; field_name(type, k); k++)
        spelling_consider(&spelling, field_name(type, k));
    REFUSE(c, name->at, "%s has no field '%s'%s", type_title(c, type), name->text,
           spelling_hint(&spelling, c->arena));
}

static struct expr *check_field(struct checker *c, const struct node *node) {
    struct expr *base = check_value(c, node->left);
    int number = find_field(c, base->type, node);
    return BUILD(c, EXPR_PART, base->at, type_part(base->type, number).type, OPERANDS(base), number);
}

void note_write(struct checker *c, const struct expr *place) {
    struct body *body = &c->body;
    const struct expr *root =
        place_root(place->kind == EXPR_VIEW && !place->variable ? place->operands[0] : place);
    const struct variable *variable = root->variable;
    if (!variable || root->kind == EXPR_LENGTH)
        REFUSE(c, place->at,
               root->kind == EXPR_CONSTANT ? "a constant cannot be changed"
                                           : "only a variable or an element can be changed");
    if (variable->role == ROLE_INDEX)
        REFUSE(c, place->at, "'%s' is an index, and cannot be changed", variable->name);
    if (variable->constant)
        REFUSE(c, place->at, "'%s' is const, and cannot be changed", variable->name);
    if (variable->reducer)
        REFUSE(c, place->at, "'%s' is a result, and can only be joined to", variable->name);
    if (body->parallel && variable->role == ROLE_VALUE && variable->id < body->first_parallel_id)
        REFUSE(c, place->at,
               "'%s' belongs to the whole team, so a parallel for cannot change it; "
               "use a reduce variable or a shared array",
               variable->name);

    local_of(variable)->assigned = body->effects = true;
    if (variable->role != ROLE_ARRAY || in_graph(c))
        return;
    // A shared array stands in the way of a parallel for's scans alone.
    const char *write = arena_printf(c->arena, "'%s' is written on line %d", variable->name, place->at.line);
    if (variable->id < body->function->parameter_count)
        body->too_late = body->written = write;
    else if (body->parallel)
        body->too_late = write;
}

// `sign` is that of the operation in `place += value`, or "" for a plain assignment.
static struct expr *assign(struct checker *c, struct location at, struct expr *place, const char *sign,
                           struct expr *value, bool gives_old) {
    if (is_result(place))
        return assign_result(c, at, place, sign, value);
    note_write(c, require_value(c, place));
    if (*sign)
        value = apply_binary(c, at, sign, BUILD(c, EXPR_CURRENT, place->at, place->type), value);
    return BUILD(c, EXPR_ASSIGN, at, place->type, OPERANDS(place, convert_implicitly(c, value, place->type)),
                 .gives_old = gives_old);
}

static struct expr *check_assignment(struct checker *c, const struct node *node) {
    struct expr *place = check_expression(c, node->left);
    if (place->kind == EXPR_VIEW && in_graph(c))
        REFUSE(c, node->at, "a graph's array is not assigned as a whole; use copy(from, to), fill or swap");
    struct expr *value = check_value(c, node->right);
    char sign[sizeof "<<"];
    g_strlcpy(sign, node->text, strlen(node->text));
    return assign(c, node->at, place, sign, value, false);
}

static struct expr *check_unary(struct checker *c, const struct node *node) {
    if (!node->text[1])
        return apply_unary(c, node, check_value(c, node->left));
    struct expr *place = check_expression(c, node->left);
    return assign(c, node->at, place, node->text + 1, build_integer(c, node->at, SCALAR_TYPE(I32), 1),
                  node->kind == NODE_POSTFIX);
}

static struct expr *check_binary(struct checker *c, const struct node *node) {
    if (same_text(node->text, ",")) {
        struct expr *left = check_value_or_none(c, node->left), *right = check_value_or_none(c, node->right);
        return BUILD(c, EXPR_SEQUENCE, node->at, right->type, OPERANDS(left, right));
    }
    bool lazy = same_text(node->text, "&&") || same_text(node->text, "||");
    struct expr *left = check_value(c, node->left);
    struct expr *right =
        lazy ? require_value(c, check_conditionally(c, node->right)) : check_value(c, node->right);
    return apply_binary(c, node->at, node->text, left, right);
}

static struct expr *check_choice(struct checker *c, const struct node *node) {
    struct expr *condition = check_condition(c, node->left), *yes = check_conditionally(c, node->right);
    return apply_choice(c, node->at, condition, yes, check_conditionally(c, node->third));
}

static struct expr *check_cast(struct checker *c, const struct node *node) {
    const struct node *type = node->left;
    if (node->right->kind == NODE_BRACES)
        return type->kind == NODE_ARRAY
                   ? check_array_initializer(c, node->right, check_type(c, type->left), type->list)
                   : check_initializer(c, node->right, check_type(c, type));
    if (type->kind == NODE_SCALAR && !type->type) { // (void)x, which C uses to quiet warnings
        struct expr *unused = check_expression(c, node->right);
        return unused->kind == EXPR_VIEW ? build_constant(c, node->at, SCALAR_TYPE(BOOL), NULL) : unused;
    }
    const struct type *wanted = check_type(c, type);
    return convert_explicitly(c, check_value(c, node->right), wanted);
}

static struct expr *check_sizeof(struct checker *c, const struct node *node) {
    struct body before = c->body;
    const struct type *type = is_type_node(node->left)
                                  ? check_type(c, node->left)
                                  : require_value(c, check_conditionally(c, node->left))->type;
    c->body.effects = before.effects;
    c->body.too_late = before.too_late;
    return build_integer(c, node->at, SCALAR_TYPE(U64), (int64_t)type->size);
}

static struct expr *check_node(struct checker *c, const struct node *node) {
    switch (node->kind) {
    case NODE_NUMBER: return build_constant(c, node->at, node->literal->type, &node->literal->integer);
    case NODE_NAME: return check_name(c, node);
    case NODE_PREFIX:
    case NODE_POSTFIX: return check_unary(c, node);
    case NODE_BINARY: return check_binary(c, node);
    case NODE_ASSIGN: return check_assignment(c, node);
    case NODE_CHOICE: return check_choice(c, node);
    case NODE_CALL: return check_call(c, node);
    case NODE_INDEX: return check_index(c, node);
    case NODE_FIELD: return check_field(c, node);
    case NODE_CAST: return check_cast(c, node);
    case NODE_SIZEOF: return check_sizeof(c, node);
    case NODE_STRING: REFUSE(c, node->at, "only printf and assert take strings");
    default: REFUSE(c, node->at, "a value is needed here");
    }
}

struct expr *check_expression(struct checker *c, const struct node *node) {
    checker_descend(c, node->at);
    struct expr *expr = check_node(c, node);
    if (expr->type && expr->type->kind > TYPE_VECTOR)
        charge_type(c, node->at, expr->type);
    checker_ascend(c);
    return expr;
}
