// Plain functions. Each is written when it is first called. Large arguments and values go through the frame.
#include "kernels/emit/emitter.h"

struct callee {
    const char *name;
    const char *large[MAX_PARAMETERS]; // where the caller leaves a large argument
    const char *returned;              // where it finds a large value
};

static bool is_large(const struct type *type) {
    return type && type->size > LARGE_SIZE;
}

static void emit_heading(struct emitter *e, const struct function *function, struct callee *callee) {
    const char *parameters[MAX_PARAMETERS + 1] = {"struct context *c"};
    int count = 1;
    for (int id = 0; id < function->parameter_count; id++) {
        const struct variable *parameter = function->variables[id];
        const struct type *type = parameter->type;
        if (!parameter->rank && is_large(type))
            callee->large[id] = frame_place(e, type_name(e, type), type->size);
        else
            parameters[count++] = text(
                e, "%s p%d", parameter->rank ? view_name(e, type, parameter->rank) : type_name(e, type), id);
    }
    if (is_large(function->returns))
        callee->returned = frame_place(e, type_name(e, function->returns), function->returns->size);
    line(e, "%s %s %s(%s) {", function->summary->size <= INLINED_SIZE ? "INLINE" : "OUTLINE",
         function->returns && !callee->returned ? type_name(e, function->returns) : "void", callee->name,
         joined_names(e, parameters, count));
}

static const struct callee *define(struct emitter *e, const struct function *function) {
    struct callee *callee = ARENA_NEW(&e->arena, struct callee, .name = new_name(e, "function"));
    struct routine routine;
    routine_begin(e, &routine, function);
    routine.escape = routine.leave = "done";
    emit_heading(e, function, callee);
    if (function->returns) {
        routine.returned = callee->returned ? callee->returned : "returned";
        if (!callee->returned)
            line(e, "%s returned;", type_name(e, function->returns));
        line(e, "CLEAR(%s);", routine.returned);
    }
    // Calls can take long without any loop.
    if (function->summary->size > INLINED_SIZE && !function->summary->bounded)
        line(e, "if (stopping(c, 1)) goto done;");
    line(e, "{");
    for (int id = 0; id < function->parameter_count; id++)
        if (function->variables[id]->rank)
            routine.homes[id] = (struct home){.at = text(e, "p%d.at", id), .n = text(e, "p%d.n", id)};
        else
            house_parameter(e, function->variables[id],
                            callee->large[id] ? callee->large[id] : text(e, "p%d", id));
    house_locals(e, function->body);
    emit_stmts(e, function->body);
    line(e, "}");
    line(e, function->returns && !callee->returned ? "done: return returned;" : "done:;");
    line(e, "}");
    routine_end(e);
    g_hash_table_insert(e->callees, (void *)function, callee);
    return callee;
}

const char *emit_call(struct emitter *e, const struct function *function, const char *const *arguments) {
    const struct callee *callee = g_hash_table_lookup(e->callees, function);
    if (!callee)
        callee = define(e, function);
    const char *passed[MAX_PARAMETERS + 1] = {"c"};
    int count = 1;
    for (int id = 0; id < function->parameter_count; id++)
        if (callee->large[id])
            emit_copy(e, function->variables[id]->type, callee->large[id], arguments[id]);
        else
            passed[count++] = arguments[id];

    const char *call = text(e, "%s(%s)", callee->name, joined_names(e, passed, count));
    if (!function->returns || callee->returned) {
        line(e, "%s;", call);
        return callee->returned ? hold(e, function->returns, callee->returned) : NULL;
    }
    const char *value = new_name(e, "t");
    line(e, "%s %s = %s;", type_name(e, function->returns), value, call);
    return value;
}
