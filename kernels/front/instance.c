// Making instances, and finding them again.
#include "kernels/front/checker.h"

#include <stdlib.h>

struct instance {
    struct arena arena;
    const char *key;
    struct entity entity;
};

void instance_free(void *instance) {
    arena_done(&((struct instance *)instance)->arena);
    g_free(instance);
}

static void bind_generics(struct checker *c) {
    const struct entity *argument = c->arguments;
    for (const struct declaration *generic = c->declaration->generics; generic; generic = generic->next)
        bind_name(c, generic->name, generic->at, *argument++);
    scope_open(&c->scope);
}

void checker_enter(struct checker *inner, struct checker *c, struct location at,
                   const struct declaration *declaration, const struct entity *arguments) {
    checker_descend(c, at);
    *inner =
        (struct checker){c->session, c, at, declaration, arguments, .shared = c->shared, .arena = c->arena};
    bind_generics(inner);
}

void checker_leave(struct checker *c) {
    scope_done(&c->scope);
    checker_ascend(c->parent);
}

static int generic_count(const struct declaration *declaration) {
    int count = 0;
    for (const struct declaration *generic = declaration->generics; generic; generic = generic->next)
        count++;
    return count;
}

static const char *instance_key(struct checker *c, const struct declaration *declaration,
                                const struct entity *arguments) {
    const char *key = arena_printf(c->arena, "%p", (const void *)declaration);
    for (int k = 0, count = generic_count(declaration); k < count; k++) {
        const struct entity *argument = &arguments[k];
        if (argument->space == SPACE_TYPE) {
            char *text = type_text(argument->type);
            if (!text)
                refuse_with(c, PP_ENOMEM, declaration->at, "out of memory");
            key = arena_printf(c->arena, "%s %s", key, text);
            free(text);
        } else if (argument->space == SPACE_VALUE) {
            key = arena_printf(c->arena, "%s %d", key, *(const int32_t *)argument->constant->bytes);
        } else {
            key = arena_printf(c->arena, "%s %d%p", key, argument->op, (const void *)argument->reducer);
        }
        checker_charge(c, strlen(key));
    }
    return key;
}

// Instances over scalars and built-in operators serve every program, so the standard program keeps them while
// it has room. What a shared instance needs is shared too, as it must outlive the program that asked.
static bool is_shared(const struct checker *c, const struct program *standard,
                      const struct declaration *declaration, const struct entity *arguments) {
    if (c->shared)
        return true;
    for (int k = 0, count = generic_count(declaration); k < count; k++)
        if (arguments[k].reducer ||
            (arguments[k].space == SPACE_TYPE && arguments[k].type->kind != TYPE_SCALAR))
            return false;
    return declaration->standard && standard->instances_size < (size_t)MAX_SHARED_MIB << 20;
}

// The arguments may lie in the arena of an instance that is yet to fail.
static const struct entity *import_arguments(struct checker *c) {
    int count = generic_count(c->declaration);
    struct entity *arguments = checker_alloc(c, count * sizeof *arguments);
    for (int k = 0; k < count; k++) {
        const struct expr *constant = c->arguments[k].constant;
        arguments[k] = c->arguments[k];
        if (arguments[k].space == SPACE_TYPE)
            arguments[k].type = import_type(c, c->declaration->at, arguments[k].type);
        if (constant)
            arguments[k].constant = build_constant(c, c->declaration->at, constant->type, constant->bytes);
    }
    return arguments;
}

static struct entity check_instance(struct checker *c, const struct declaration *declaration) {
    switch (declaration->space) {
    case SPACE_VALUE: return check_constant(c, declaration);
    case SPACE_TYPE: return (struct entity){SPACE_TYPE, .type = check_typedef(c, declaration)};
    case SPACE_REDUCER: return check_reducer(c, declaration);
    default: {
        const struct function *function = check_function(c, declaration);
        return (struct entity){declaration->space, .function = function, .weight = c->weight,
                               .depth = c->depth};
    }
    }
}

static void refuse_cycle(struct checker *c, struct location at, const struct declaration *declaration,
                         const char *key) {
    for (const struct checker *outer = c; outer; outer = outer->parent)
        if (outer->instance && outer->declaration == declaration && strcmp(outer->instance->key, key) == 0)
            REFUSE(c, at,
                   declaration->space >= SPACE_FUNCTION
                       ? "'%s' leads back to itself; there is no recursion, so use a loop"
                       : "'%s' is defined in terms of itself",
                   declaration->name);
}

const struct entity *instantiate(struct checker *c, struct location at, const struct declaration *declaration,
                                 const struct entity *arguments) {
    struct program *program = c->session->program, *standard = program->standard ?: program;
    const char *key = instance_key(c, declaration, arguments);
    struct instance *instance = g_tree_lookup(standard->instances, key);
    if (instance || (!c->shared && (instance = g_tree_lookup(program->instances, key))))
        return &instance->entity;

    bool shared = is_shared(c, standard, declaration, arguments);
    struct program *home = shared ? standard : program;
    refuse_cycle(c, at, declaration, key);
    if (!shared && g_tree_nnodes(home->instances) >= MAX_INSTANCES)
        refuse_with(c, PP_ELIMIT, at, "the program has more than %d functions, types and constants",
                    MAX_INSTANCES);

    checker_descend(c, at);
    instance = g_new0(struct instance, 1);
    instance->key = arena_copy(&instance->arena, key, strlen(key) + 1);
    struct checker inner = {c->session, c, at, declaration, arguments, instance, shared, &instance->arena};
    inner.arguments = import_arguments(&inner);
    bind_generics(&inner);
    instance->entity = check_instance(&inner, declaration);
    checker_leave(&inner);

    home->instances_size += instance->arena.used;
    g_tree_insert(home->instances, (char *)instance->key, instance);
    return &instance->entity;
}

const struct entity *find_entity(struct checker *c, enum space space, const struct node *name) {
    const struct entity *local = find_local(c, space, name->text);
    if (local) {
        expect_generics(c, name, 0);
        return local;
    }
    const struct declaration *declaration = find_declaration(c, space, name->text);
    return declaration ? instantiate_named(c, declaration, name, NULL) : NULL;
}
