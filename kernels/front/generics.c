// Deciding generic arguments: from the explicit list, then from what is passed, then from defaults.
#include "kernels/front/checker.h"

// Stronger evidence overrules weaker.
enum strength { UNDECIDED, BY_LITERAL, BY_VALUE, BY_ARRAY, EXPLICIT };

struct deduction {
    const struct declaration *declaration;
    struct entity *arguments;
    enum strength strengths[MAX_GENERICS];
};

void expect_generics(struct checker *c, const struct node *name, int count) {
    if (node_count(name->list) == count)
        return;
    if (count == 0)
        REFUSE(c, name->at, "'%s' is not generic", name->text);
    REFUSE(c, name->at, "'%s' takes %d generic argument%s between < and >", name->text, count,
           count == 1 ? "" : "s");
}

const char *instance_title(struct checker *c, const struct declaration *declaration,
                           const struct entity *arguments) {
    const char *title = declaration->name;
    for (const struct declaration *generic = declaration->generics; generic; generic = generic->next) {
        const struct entity *argument = arguments++;
        const char *text = argument->open                 ? generic->name
                           : generic->space == SPACE_TYPE ? type_title(c, argument->type)
                           : generic->space == SPACE_VALUE
                               ? arena_printf(c->arena, "%d", *(const int32_t *)argument->constant->bytes)
                               : argument->name;
        title = arena_printf(c->arena, "%s%s%.200s%s", title, generic == declaration->generics ? "<" : ", ",
                             text, generic->next ? "" : ">");
    }
    return title;
}

static struct entity count_argument(struct checker *c, struct location at, int64_t count) {
    if (count != (int32_t)count)
        REFUSE(c, at, "a generic count must fit an int");
    return (struct entity){SPACE_VALUE, .constant = build_integer(c, at, SCALAR_TYPE(I32), count)};
}

static struct entity check_generic_argument(struct checker *c, enum space space, const struct node *node) {
    switch (space) {
    case SPACE_TYPE: return (struct entity){SPACE_TYPE, .type = check_type(c, node)};
    case SPACE_REDUCER: return check_operator(c, node);
    default: return count_argument(c, node->at, check_count(c, node, "a generic count"));
    }
}

static struct deduction deduction_new(struct checker *c, const struct declaration *declaration) {
    int count = 0;
    for (const struct declaration *generic = declaration->generics; generic; generic = generic->next)
        if (++count > MAX_GENERICS)
            refuse_with(c, PP_ELIMIT, generic->at, "there may be %d generic parameters at most",
                        MAX_GENERICS);
    struct deduction deduction = {declaration, checker_alloc(c, count * sizeof(struct entity))};
    struct entity *argument = deduction.arguments;
    for (const struct declaration *generic = declaration->generics; generic; generic = generic->next)
        *argument++ = (struct entity){generic->space, .open = true};
    return deduction;
}

// Two values of different arithmetic types give the type that their sum would have.
static void decide(struct deduction *deduction, const char *name, struct entity argument,
                   enum strength strength) {
    int k = 0;
    const struct declaration *generic = deduction->declaration->generics;
    for (; generic && !same_text(generic->name, name); generic = generic->next)
        k++;
    if (!generic || generic->space != argument.space)
        return;
    struct entity *earlier = &deduction->arguments[k];
    if (strength > deduction->strengths[k]) {
        *earlier = argument;
        deduction->strengths[k] = strength;
    } else if (strength == deduction->strengths[k] && strength < BY_ARRAY && argument.space == SPACE_TYPE &&
               argument.type != earlier->type && argument.type->class_ && earlier->type->class_) {
        earlier->type = common_scalar(earlier->type, argument.type);
    }
}

static void match(struct checker *c, struct deduction *deduction, const struct node *pattern,
                  struct entity actual, enum strength strength);

static void match_type(struct checker *c, struct deduction *deduction, const struct node *pattern,
                       const struct type *type, enum strength strength) {
    match(c, deduction, pattern, (struct entity){SPACE_TYPE, .type = type}, strength);
}

static void match_count(struct checker *c, struct deduction *deduction, const struct node *pattern,
                        const struct type *type, enum strength strength) {
    if (pattern)
        match(c, deduction, pattern, count_argument(c, pattern->at, (int64_t)type->count), strength);
}

// A generic struct's own arguments follow from its fields, and are then matched with those in the pattern.
static void match_struct(struct checker *c, struct deduction *deduction, const struct node *pattern,
                         const struct type *type, enum strength strength) {
    const struct declaration *declaration = find_declaration(c, SPACE_TYPE, pattern->text);
    if (!declaration || !declaration->generics || type->kind != TYPE_STRUCT)
        return;
    struct deduction own = deduction_new(c, declaration);
    const struct declaration *field = declaration->type->fields;
    for (size_t k = 0; field && k < type->count; k++, field = field->next) {
        const struct type *part = type->fields[k].type;
        for (const struct node *size = field->dimensions; size && part->kind == TYPE_ARRAY;
             size = size->next) {
            match_count(c, &own, size->list, part, BY_ARRAY);
            part = part->element;
        }
        match_type(c, &own, field->type, part, BY_ARRAY);
    }
    int k = 0;
    for (const struct node *item = pattern->list; item && k < MAX_GENERICS; item = item->next, k++)
        if (own.strengths[k])
            match(c, deduction, item, own.arguments[k], strength);
}

// What does not fit is passed over here, and refused once the parameter has its type.
static void match(struct checker *c, struct deduction *deduction, const struct node *pattern,
                  struct entity actual, enum strength strength) {
    if (pattern->kind != NODE_TYPE && pattern->kind != NODE_NAME)
        return;
    checker_descend(c, pattern->at);
    checker_charge(c, sizeof actual);
    if (!pattern->list) {
        decide(deduction, pattern->text, actual, strength);
    } else if (actual.type && actual.type->kind == TYPE_VECTOR && same_text(pattern->text, "vec")) {
        match_type(c, deduction, pattern->list, actual.type->element, strength);
        match_count(c, deduction, pattern->list->next, actual.type, strength);
    } else if (actual.type) {
        match_struct(c, deduction, pattern, actual.type, strength);
    }
    checker_ascend(c);
}

static bool declarations_mention_open(struct checker *c, const struct declaration *list) {
    for (; list; list = list->next)
        if (mentions_open(c, list->type) || mentions_open(c, list->dimensions))
            return true;
    return false;
}

// The node's followers count too.
bool mentions_open(struct checker *c, const struct node *node) {
    bool found = false;
    for (; node && !found; node = node->next) {
        bool named = node->kind == NODE_NAME || node->kind == NODE_TYPE;
        const struct entity *entity = named ? scope_find(&c->scope, node->text) : NULL;
        checker_descend(c, node->at);
        checker_charge(c, sizeof *node);
        found = (entity && entity->open) || mentions_open(c, node->left) || mentions_open(c, node->right) ||
                mentions_open(c, node->third) || mentions_open(c, node->list) ||
                (node->kind == NODE_STRUCT && declarations_mention_open(c, node->fields));
        checker_ascend(c);
    }
    return found;
}

static void take_explicit(struct checker *c, struct deduction *deduction, const struct node *name) {
    const struct declaration *generic = deduction->declaration->generics;
    const struct node *item = name->list;
    int k = 0;
    for (; item && generic; item = item->next, generic = generic->next, k++) {
        deduction->arguments[k] = check_generic_argument(c, generic->space, item);
        deduction->strengths[k] = EXPLICIT;
    }
    expect_generics(c, name, k);
}

static void take_evidence(struct checker *c, struct location at, struct deduction *deduction,
                          const struct evidence *evidence) {
    struct checker inner;
    checker_enter(&inner, c, at, deduction->declaration, deduction->arguments);
    for (const struct declaration *parameter = deduction->declaration->members; parameter;
         parameter = parameter->next, evidence++) {
        enum strength strength = evidence->literal                            ? BY_LITERAL
                                 : parameter->dimensions || parameter->marker ? BY_ARRAY
                                                                              : BY_VALUE;
        if (evidence->type && parameter->type)
            match_type(&inner, deduction, parameter->type, evidence->type, strength);
    }
    checker_leave(&inner);
}

static void take_defaults(struct checker *c, struct location at, struct deduction *deduction) {
    struct entity *argument = deduction->arguments;
    for (const struct declaration *generic = deduction->declaration->generics; generic;
         generic = generic->next, argument++) {
        if (!argument->open || !generic->value)
            continue;
        struct checker inner;
        checker_enter(&inner, c, at, deduction->declaration, deduction->arguments);
        if (!mentions_open(&inner, generic->value))
            *argument = check_generic_argument(&inner, generic->space, generic->value);
        checker_leave(&inner);
    }
}

struct entity *deduce_generics(struct checker *c, const struct declaration *declaration,
                               const struct node *name, const struct evidence *evidence) {
    struct deduction deduction = deduction_new(c, declaration);
    checker_descend(c, name->at);
    take_explicit(c, &deduction, name);
    if (evidence && declaration->generics)
        take_evidence(c, name->at, &deduction, evidence);
    take_defaults(c, name->at, &deduction);
    checker_ascend(c);
    return deduction.arguments;
}

const struct entity *instantiate_named(struct checker *c, const struct declaration *declaration,
                                       const struct node *name, const struct evidence *evidence) {
    const struct entity *arguments = deduce_generics(c, declaration, name, evidence), *argument = arguments;
    for (const struct declaration *generic = declaration->generics; generic; generic = generic->next)
        if (argument++->open)
            REFUSE(c, name->at, "nothing here decides %s in %s", generic->name,
                   instance_title(c, declaration, arguments));
    return instantiate(c, name->at, declaration, arguments);
}
