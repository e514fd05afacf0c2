// Constants, locals, parameters and whole functions.
#include "kernels/front/checker.h"

#include "kernels/ir/summary.h"

static bool holds_array(const struct type *type) {
    for (size_t k = 0; type->kind == TYPE_STRUCT && k < type->count; k++)
        if (holds_array(type->fields[k].type))
            return true;
    return type->kind == TYPE_ARRAY;
}

static struct entity name_constant(struct checker *c, const struct declaration *declaration,
                                   const struct type *type, const void *bytes) {
    struct location at = declaration->at;
    if (!holds_array(type))
        return (struct entity){SPACE_VALUE, .constant = build_constant(c, at, type, bytes)};
    struct local *table =
        NEW(c, struct local,
            {declaration->name, at, ROLE_TABLE, type, .id = -1, .constant = true, .bytes = bytes});
    return (struct entity){SPACE_VALUE, .constant = build_reference(c, at, &table->variable)};
}

static struct expr *check_initial_value(struct checker *c, const struct declaration *declaration) {
    return check_array_initializer(c, declaration->value, check_type(c, declaration->type),
                                   declaration->dimensions);
}

struct entity check_constant(struct checker *c, const struct declaration *declaration) {
    if (!declaration->constant || !declaration->value)
        REFUSE(c, declaration->at, "outside functions there are only constants, as in 'const int %s = 1;'",
               declaration->name);
    struct expr *value = check_initial_value(c, declaration);
    return name_constant(c, declaration, value->type,
                         require_constant(c, value, "a value outside functions"));
}

struct local *declare_local(struct checker *c, struct variable variable) {
    struct local *local = build_local(c, variable);
    bind_name(c, variable.name, variable.at, (struct entity){SPACE_VALUE, .local = local});
    return local;
}

static bool is_zero(const struct expr *value) {
    for (int k = 0; value->kind == EXPR_COMPOUND && k < value->count; k++)
        if (!is_zero(value->operands[k]))
            return false;
    for (size_t k = 0; value->kind == EXPR_CONSTANT && k < value->type->size; k++)
        if (((const char *)value->bytes)[k])
            return false;
    return value->kind == EXPR_COMPOUND || value->kind == EXPR_CONSTANT;
}

static void check_variable(struct checker *c, const struct declaration *declaration) {
    int64_t weight = c->weight;
    struct expr *value = declaration->value ? check_initial_value(c, declaration) : NULL;
    const void *bytes = value && declaration->constant ? constant_bytes(c, value) : NULL;
    if (bytes) {
        c->weight = weight;
        bind_name(c, declaration->name, declaration->at, name_constant(c, declaration, value->type, bytes));
        return;
    }
    if (in_graph(c) && declaration->dimensions) {
        check_graph_array(c, declaration, value);
        return;
    }
    const struct type *type =
        value ? value->type : check_dimensions(c, check_type(c, declaration->type), declaration->dimensions);
    struct local *local = declare_local(c, (struct variable){declaration->name, declaration->at, ROLE_VALUE,
                                                             type, .constant = declaration->constant});
    local->initializer = value;
    if (value && type->kind != TYPE_SCALAR && is_zero(value))
        value = NULL;
    build_stmt(c, (struct stmt){STMT_DECLARE, declaration->at, .expr = value, .variable = &local->variable});
}

void check_local(struct checker *c, const struct declaration *declaration) {
    c->body.effects = false;
    if (declaration->space == SPACE_TYPE)
        bind_name(c, declaration->name, declaration->at,
                  (struct entity){SPACE_TYPE, .type = check_typedef(c, declaration)});
    else if (declaration->marker == MARKER_NONE)
        check_variable(c, declaration);
    else if (declaration->marker >= MARKER_SHARED)
        check_team_local(c, declaration);
    else
        REFUSE(c, declaration->at, "only a parameter can be an index, a team or out");
}

int check_rank(struct checker *c, const struct declaration *declaration) {
    int rank = node_count(declaration->dimensions);
    if (rank > MAX_RANK)
        refuse_with(c, PP_ELIMIT, declaration->at, "an array has at most %d dimensions", MAX_RANK);
    return rank;
}

// An `out` array's first size may be left for resize() to set.
void check_shape(struct checker *c, const struct declaration *declaration, struct variable *array) {
    int d = 0;
    for (const struct node *size = declaration->dimensions; size; size = size->next, d++) {
        if (!size->list && !(array->out && d == 0))
            REFUSE(c, size->at, "'%s' needs a size here", declaration->name);
        array->shape[d] = size->list ? check_integer(c, size->list, "a size")
                                     : build_integer(c, size->at, SCALAR_TYPE(I64), 0);
    }
}

static void check_marker(struct checker *c, const struct declaration *function,
                         const struct declaration *parameter) {
    enum marker marker = parameter->marker;
    if (parameter->space != SPACE_VALUE)
        REFUSE(c, parameter->at, "declare this type outside the parameters");
    if (marker == MARKER_SHARED)
        REFUSE(c, parameter->at, "a shared array is declared in the body of a team kernel");
    if (marker == MARKER_OUT && function->marker != MARKER_GRAPH)
        REFUSE(c, parameter->at, "only a graph has out parameters%s",
               function->marker ? "; a kernel writes to an array, or has a reduce or scan result" : "");
    if (marker && marker != MARKER_OUT && function->marker != MARKER_KERNEL)
        REFUSE(c, parameter->at, "only a kernel has index, team, reduce and scan parameters");
    if (marker && parameter->constant)
        REFUSE(c, parameter->at, "a result cannot be const");
    if (parameter->dimensions && (!parameter->type || marker == MARKER_SCAN))
        REFUSE(c, parameter->at, "'%s' cannot be an array", parameter->name);
    if (parameter->value && (marker || parameter->dimensions))
        REFUSE(c, parameter->value->at, "only a plain value can have a default");
}

// Leaves the type NULL where it depends on a generic argument that is open.
struct variable check_parameter(struct checker *c, const struct declaration *function,
                                const struct declaration *parameter) {
    static const char unknown_default;
    check_marker(c, function, parameter);
    struct variable variable = {parameter->name, parameter->at, ROLE_INDEX, SCALAR_TYPE(I64)};
    if (!parameter->type)
        return variable;
    variable.rank = check_rank(c, parameter);
    variable.role = parameter->marker == MARKER_REDUCE ? ROLE_REDUCE
                    : parameter->marker == MARKER_SCAN ? ROLE_SCAN
                    : variable.rank                    ? ROLE_ARRAY
                                                       : ROLE_VALUE;
    variable.constant = parameter->constant;
    variable.out = parameter->marker == MARKER_OUT;
    variable.any_rank = variable.rank == 1 && *parameter->dimensions->text == '*';
    if (variable.any_rank && !in_standard(c))
        REFUSE(c, parameter->dimensions->at, "write [] for each dimension");
    variable.type = mentions_open(c, parameter->type) ? NULL : check_type(c, parameter->type);
    if (parameter->value)
        variable.bytes =
            variable.type && !mentions_open(c, parameter->value)
                ? require_constant(c, check_initializer(c, parameter->value, variable.type), "a default")
                : &unknown_default;
    return variable;
}

static void add_axis(struct checker *c, const struct declaration *parameter) {
    struct function *function = c->body.function;
    enum function_kind kind = parameter->marker == MARKER_TEAM ? FUNCTION_TEAM : FUNCTION_KERNEL;
    if (function->axes < function->variable_count)
        REFUSE(c, parameter->at, "indices come before the other parameters");
    if (function->axes > 0 && function->kind != kind)
        REFUSE(c, parameter->at, "a kernel's indices are all 'index' or all 'team'");
    if (++function->axes > MAX_AXES)
        refuse_with(c, PP_ELIMIT, parameter->at, "a kernel has at most %d indices", MAX_AXES);
    function->kind = kind;
}

static void check_parameters(struct checker *c, const struct declaration *declaration) {
    struct function *function = c->body.function;
    for (const struct declaration *parameter = declaration->members; parameter; parameter = parameter->next) {
        struct variable variable = check_parameter(c, declaration, parameter);
        if (variable.role == ROLE_INDEX)
            add_axis(c, parameter);
        if (parameter->op) {
            struct entity op = check_operator(c, parameter->op);
            variable.reducer = reducer_for(c, parameter->op->at, &op, variable.type);
        }
        declare_local(c, variable);
    }
    function->parameter_count = function->variable_count;
    if (declaration->marker == MARKER_KERNEL && !function->axes)
        REFUSE(c, declaration->at, "a kernel's first parameter is its index, as in '%s(index i, ...)'",
               function->name);

    for (const struct declaration *parameter = declaration->members; parameter; parameter = parameter->next) {
        struct variable *variable = &find_local(c, SPACE_VALUE, parameter->name)->local->variable;
        if (variable->out)
            check_out_shape(c, parameter, variable);
    }
}

static void finish_function(struct checker *c) {
    struct function *function = c->body.function;
    function->variables = checker_alloc(c, function->variable_count * sizeof(struct variable *));
    for (struct local *local = c->body.locals; local; local = local->older) {
        function->variables[local->variable.id] = &local->variable;
        if (local->variable.role == ROLE_SCAN && !local->scanned)
            REFUSE(c, local->variable.at, "the scan '%s' needs a call of exclusive or inclusive",
                   local->variable.name);
    }
    if (function->kind == FUNCTION_TEAM)
        settle_shared_shapes(c);
    int limit = in_graph(c) ? MAX_GRAPH_WEIGHT : MAX_KERNEL_WEIGHT;
    if (c->weight > limit)
        refuse_with(c, PP_ELIMIT, function->at,
                    "'%s' has more than %d operations, with those of all its calls", function->name, limit);
    if (!in_graph(c))
        summarize(function, c->arena);
}

const struct function *check_function(struct checker *c, const struct declaration *declaration) {
    static const enum function_kind kinds[] = {[MARKER_NONE] = FUNCTION_PLAIN,
                                               [MARKER_KERNEL] = FUNCTION_KERNEL,
                                               [MARKER_GRAPH] = FUNCTION_GRAPH,
                                               [MARKER_NATIVE] = FUNCTION_SORT};
    if (declaration->marker == MARKER_NATIVE && !in_standard(c))
        REFUSE(c, declaration->at, "only the standard library has native operations");
    struct function *function = NEW(c, struct function, kinds[declaration->marker], declaration->name,
                                    declaration->at, function_next_serial());
    const struct node *returns = declaration->type;
    if (returns && (returns->kind != NODE_SCALAR || returns->type))
        function->returns = check_type(c, returns);

    c->body = (struct body){function, .tail = &function->body};
    scope_open(&c->scope);
    check_parameters(c, declaration);
    if (declaration->body)
        check_statements(c, declaration->body->body);
    else
        check_sort(c);
    scope_close(&c->scope);
    finish_function(c);
    c->body = (struct body){0};
    return function;
}
