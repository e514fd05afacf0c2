// Where values are kept. Small ones are C variables. Large ones would overflow a worker's stack, and make a
// GPU reserve memory for every thread that it could run, so they get a fixed place in the thread's frame. As
// nothing recurses, one place for each is enough.
#include "kernels/emit/emitter.h"

enum {
    SMALL_SIZE = 64,
    STACK_SIZE = 4096, // for all the values of a step that are not small
    MAX_FRAME_SIZE = 256 << 20,
};

const char *frame_place(struct emitter *e, const char *type, size_t size) {
    size_t at = e->layout->frame_size;
    e->layout->frame_size += round_up(size, 16);
    if (e->layout->frame_size > MAX_FRAME_SIZE)
        error_set(e->error, PP_ELIMIT, "the variables of kernel %s take more than %d MiB for each index",
                  e->kernel, MAX_FRAME_SIZE >> 20);
    return text(e, "(*(%s *)(c->frame + %zu))", type, at);
}

// Takes room on the stack, if there is any.
static bool fits_stack(struct emitter *e, const struct type *type, bool temporary) {
    // Most temporaries are mere copies, which the compilers remove.
    size_t size = type->size <= SMALL_SIZE ? 0 : temporary ? type->size / 16 : type->size;
    if (type->size > LARGE_SIZE || e->stack_size + size > STACK_SIZE)
        return false;
    e->stack_size += size;
    return true;
}

const char *new_place(struct emitter *e, const struct type *type) {
    if (!fits_stack(e, type, true))
        return frame_place(e, type_name(e, type), type->size);
    const char *name = new_name(e, "t");
    line(e, "%s %s;", type_name(e, type), name);
    return name;
}

void emit_copy(struct emitter *e, const struct type *type, const char *place, const char *value) {
    if (type->size > SMALL_SIZE)
        line(e, "COPY(%s, %s);", place, value);
    else
        line(e, "%s = %s;", place, value);
}

const char *hold(struct emitter *e, const struct type *type, const char *expression) {
    if (type->size > SMALL_SIZE) {
        const char *place = new_place(e, type);
        emit_copy(e, type, place, expression);
        return place;
    }
    const char *name = new_name(e, "t");
    line(e, "%s %s = %s;", type_name(e, type), name, expression);
    return name;
}

struct home *home_of(struct emitter *e, const struct variable *variable) {
    return &e->routine->homes[variable->id];
}

static void house_local(struct emitter *e, const struct variable *variable) {
    const struct type *type = variable->reducer ? accumulation_of(e, variable)->state : variable->type;
    struct home *home = home_of(e, variable);
    // A team passes what is not small by address, and a GPU has no atomics on a thread's own stack.
    bool framed = e->routine->function->kind == FUNCTION_TEAM && type->size > SMALL_SIZE;
    home->framed = framed || e->routine->function->summary->history[variable->id].addressed ||
                   !fits_stack(e, type, false);
    if (home->framed) {
        home->place = frame_place(e, type_name(e, type), type->size);
        return;
    }
    home->place = new_name(e, "v");
    line(e, "%s %s; CLEAR(%s);", type_name(e, type), home->place, home->place);
}

static bool house_declared(const struct stmt *stmt, void *e) {
    if ((stmt->kind == STMT_DECLARE || stmt->kind == STMT_SCAN) && stmt->variable->rank == 0)
        house_local(e, stmt->variable);
    return stmt->kind != STMT_PARALLEL;
}

// Locals are declared at the top, so that no jump passes a declaration.
void house_locals(struct emitter *e, const struct stmt *first) {
    walk_stmts(first, &(struct visitor){.stmt = house_declared, .data = e});
}

void house_parameter(struct emitter *e, const struct variable *variable, const char *value) {
    const struct history *history = &e->routine->function->summary->history[variable->id];
    if (!history->assigned && !history->addressed) {
        home_of(e, variable)->place = value;
        return;
    }
    house_local(e, variable);
    emit_copy(e, variable->type, home_of(e, variable)->place, value);
}
