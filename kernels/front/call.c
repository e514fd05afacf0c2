// Calls of a program's functions, and the arguments of launches.
#include "kernels/front/checker.h"

#include "kernels/ir/summary.h"

G_NORETURN static void refuse_count(struct checker *c, const struct node *name, int count, int least,
                                    int most) {
    const char *range = least == most ? "" : arena_printf(c->arena, "%d to ", least);
    REFUSE(c, name->at, "'%s' takes %s%d argument%s, not %d", name->text, range, most, most == 1 ? "" : "s",
           count);
}

void expect_arguments(struct checker *c, const struct node *call, int least, int most) {
    int count = node_count(call->list);
    if (count < least || count > most)
        refuse_count(c, call->left, count, least, most);
}

// The parameters that a caller passes. `axes` is how many indices come before them.
static const struct declaration *passed_parameters(struct checker *c, const struct declaration *callee,
                                                   const struct node *name, int count, int *axes) {
    const struct declaration *first = callee->members;
    for (*axes = 0; first && !first->type; first = first->next)
        ++*axes;
    int least = 0, most = 0;
    for (const struct declaration *parameter = first; parameter; parameter = parameter->next) {
        most++;
        least = parameter->value ? least : most;
    }
    if (count < least || count > most)
        refuse_count(c, name, count, least, most);
    return first;
}

static bool is_bare_number(const struct node *node) {
    if (node->kind == NODE_PREFIX && same_text(node->text, "-"))
        node = node->left;
    return node->kind == NODE_NUMBER && node->literal->bare;
}

// A fixed-size array is passed as a view of up to `rank` of its dimensions.
static struct expr *as_view(struct checker *c, struct expr *argument, const struct declaration *parameter) {
    if (argument->kind == EXPR_VIEW)
        return argument;
    const struct type *element = require_value(c, argument)->type;
    int rank = 0;
    for (; rank < node_count(parameter->dimensions) && element->kind == TYPE_ARRAY; rank++)
        element = element->element;
    if (rank == 0)
        REFUSE(c, argument->at, "'%s' takes an array, not one %s", parameter->name, type_title(c, element));
    return BUILD(c, EXPR_VIEW, argument->at, element, OPERANDS(argument), rank);
}

static bool is_place(const struct expr *expr) {
    return place_root(expr)->kind == EXPR_VARIABLE || place_root(expr)->kind == EXPR_ELEMENT;
}

static void require_type(struct checker *c, const struct expr *argument, const struct variable *parameter) {
    if (!same_type(argument->type, parameter->type))
        REFUSE(c, argument->at, "'%s' %s %s, not %s", parameter->name,
               parameter->rank ? "takes an array of" : "gives its result in", type_title(c, parameter->type),
               type_title(c, argument->type));
}

static struct expr *pass_fixed_array(struct checker *c, struct expr *view, const struct function *function,
                                     const struct variable *parameter) {
    struct expr *fixed = view->operands[0];
    if (function->kind != FUNCTION_PLAIN) {
        if (!parameter->constant)
            REFUSE(c, view->at, "'%s' is written, so it takes an array of the graph's own", parameter->name);
        return copy_to_temporary(c, parameter->name, fixed, view->number);
    }
    if (!is_place(fixed))
        REFUSE(c, view->at, "put this array in a variable to pass it");
    if (function->summary->atomics && !parameter->constant)
        REFUSE(c, view->at, "'%s' uses atomics, so it cannot be given a fixed-size array to change",
               function->name);
    return view;
}

static struct expr *pass_array(struct checker *c, struct expr *view, const struct function *function,
                               const struct variable *parameter) {
    if (view->number != parameter->rank && !parameter->any_rank)
        REFUSE(c, view->at, "'%s' takes an array of rank %d, not %d", parameter->name, parameter->rank,
               view->number);
    require_type(c, view, parameter);
    if (view->variable && view->variable->reducer)
        REFUSE(c, view->at, "'%s' is a result, and cannot be passed to a function", view->variable->name);
    if (!view->variable)
        view = pass_fixed_array(c, view, function, parameter);
    if (parameter->constant)
        return view;

    // A function that does not write its array may be given a const one, whatever its parameter says.
    bool plain = function->kind == FUNCTION_PLAIN;
    if (!plain && view->variable->constant)
        REFUSE(c, view->at, "'%s' is const, but '%s' of '%s' is not", view->variable->name, parameter->name,
               function->name);
    if (!plain || function->summary->usage[parameter->id].writes)
        note_write(c, view);
    return view;
}

static struct expr *pass(struct checker *c, struct expr *argument, const struct function *function,
                         const struct variable *parameter) {
    if (parameter->rank)
        return pass_array(c, argument, function, parameter);
    if (!parameter->reducer && !parameter->out)
        return convert_implicitly(c, argument, parameter->type);
    if (!is_place(argument))
        REFUSE(c, argument->at, "'%s' is a result, so it takes a variable or an element", parameter->name);
    note_write(c, argument);
    require_type(c, argument, parameter);
    return argument;
}

struct expr *check_call_of(struct checker *c, const struct declaration *callee, const struct node *name,
                           const struct node *arguments) {
    int count = node_count(arguments), axes;
    const struct declaration *parameter = passed_parameters(c, callee, name, count, &axes);
    struct expr **operands = checker_alloc(c, callee->member_count * sizeof(struct expr *));
    struct evidence *evidence = checker_alloc(c, callee->member_count * sizeof *evidence);
    for (int k = 0; k < count; k++, arguments = arguments->next, parameter = parameter->next) {
        struct expr *argument = check_expression(c, arguments);
        operands[k] = parameter->dimensions ? as_view(c, argument, parameter) : require_value(c, argument);
        evidence[axes + k] = (struct evidence){operands[k]->type, is_bare_number(arguments)};
    }

    const struct entity *instance = instantiate_named(c, callee, name, evidence);
    const struct function *function = instance->function;
    for (int k = 0; axes + k < function->parameter_count; k++) {
        const struct variable *variable = function->variables[axes + k];
        operands[k] = k < count ? pass(c, operands[k], function, variable)
                                : build_constant(c, name->at, variable->type, variable->bytes);
    }
    if (function->summary && function->summary->atomics)
        c->body.too_late = c->body.written =
            arena_printf(c->arena, "'%s' uses atomics on line %d", function->name, name->at.line);
    note_call(c, name->at, instance);
    return BUILD(c, EXPR_CALL, name->at, function->returns, operands, function->parameter_count - axes,
                 .function = function);
}

struct expr *check_call(struct checker *c, const struct node *call) {
    const struct node *name = call->left;
    bool ranged = name->kind == NODE_INDEX;
    if (ranged)
        name = name->left;
    if (name->kind != NODE_NAME)
        REFUSE(c, call->at, "only a function can be called");
    const struct declaration *callee = find_declaration(c, SPACE_FUNCTION, name->text);
    struct expr *expr = ranged   ? NULL
                        : callee ? inline_call(c, check_call_of(c, callee, name, call->list))
                                 : check_builtin(c, call);
    if (expr)
        return expr;
    if (find_declaration(c, SPACE_ENTRY, name->text))
        REFUSE(c, name->at,
               in_graph(c)
                   ? "'%s' is launched by a statement of its own, and its results are its last arguments"
                   : "'%s' can only be launched from a graph",
               name->text);
    if (ranged)
        refuse_unknown(c, SPACE_ENTRY, name);
    if (classify_type_word(name->text) & WORD_TYPE)
        REFUSE(c, name->at, "'%s' is a type; write (%s)value or (%s){...}", name->text, name->text,
               name->text);
    refuse_unknown(c, SPACE_FUNCTION, name);
}
