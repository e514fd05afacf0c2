#include "kernels/front/checker.h"

enum { MAX_NOTES = 4 };

bool in_standard(const struct checker *c) {
    return c->declaration && c->declaration->standard;
}

static void append_notes(GString *text, struct checker *c) {
    for (int notes = 0; c && c->declaration && notes < MAX_NOTES; c = c->parent)
        if (c->declaration->generics && c->parent->declaration) {
            const char *title = instance_title(c, c->declaration, c->arguments);
            diagnostic_append(text, c->needed_at, "note", arena_printf(c->arena, "%s is needed here", title));
            notes++;
        }
}

// Trouble within the standard library is reported at the use that led there.
static void describe(GString *text, struct checker *c, struct location at, const char *message) {
    struct checker *outermost = c;
    while (in_standard(outermost) && in_standard(outermost->parent))
        outermost = outermost->parent;
    if (!in_standard(outermost)) {
        diagnostic_append(text, at, "error", message);
        append_notes(text, c);
        return;
    }
    const char *title = instance_title(c, outermost->declaration, outermost->arguments);
    message = arena_printf(c->arena, "in %s: %s", title, message);
    if (outermost->parent->declaration)
        diagnostic_append(text, outermost->needed_at, "error", message);
    else
        g_string_append(text, message);
    diagnostic_append(text, at, "note", "in the standard library");
    append_notes(text, outermost->parent);
}

void refuse_with(struct checker *c, int code, struct location at, const char *format, ...) {
    struct session *session = c->session;
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GString *text = g_string_new(NULL);
    if (at.file)
        describe(text, c, at, message);
    session->status = error_set(session->error, code, "%s", at.file ? text->str : message);
    g_string_free(text, true);
    g_free(message);

    for (; c; c = c->parent) {
        scope_done(&c->scope);
        g_clear_pointer(&c->instance, instance_free);
    }
    longjmp(session->escape, 1);
}

void checker_descend(struct checker *c, struct location at) {
    if (++c->nesting > MAX_NESTING)
        refuse_with(c, PP_ELIMIT, at, "this is nested more than %d levels deep; split it up", MAX_NESTING);
    if (++c->session->nesting > MAX_TOTAL_NESTING)
        refuse_with(c, PP_ELIMIT, at, "with what leads here, this is nested more than %d levels deep",
                    MAX_TOTAL_NESTING);
}

void checker_ascend(struct checker *c) {
    c->nesting--;
    c->session->nesting--;
}

// Every step of checking allocates, so this bounds its time as well.
void checker_charge(struct checker *c, size_t size) {
    c->session->allocated += size;
    if (c->session->allocated > (size_t)MAX_PROGRAM_MIB << 20)
        refuse_with(c, PP_ELIMIT, c->declaration ? c->declaration->at : (struct location){0},
                    "the program and its instances take more than %d MiB", MAX_PROGRAM_MIB);
}

void *checker_alloc(struct checker *c, size_t size) {
    checker_charge(c, size);
    return arena_alloc(c->arena, MAX(size, 1));
}

int node_count(const struct node *list) {
    int count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

void bind_name(struct checker *c, const char *name, struct location at, struct entity entity) {
    if (!scope_bind(&c->scope, c->arena, name,
                    memcpy(checker_alloc(c, sizeof entity), &entity, sizeof entity)))
        REFUSE(c, at, "'%s' is declared twice", name);
}

const struct entity *find_local(const struct checker *c, enum space space, const char *name) {
    const struct entity *entity = scope_find(&c->scope, name);
    return entity && entity->space == space ? entity : NULL;
}

// The standard library does not see a program's names, nor a program the library's private ones.
const struct declaration *find_declaration(const struct checker *c, enum space space, const char *name) {
    const struct program *program = c->session->program, *standard = program->standard ?: program;
    if (in_standard(c))
        return g_tree_lookup(standard->declarations[space], name);
    const struct declaration *own =
        program->standard ? g_tree_lookup(program->declarations[space], name) : NULL;
    return own || *name == '_' ? own : g_tree_lookup(standard->declarations[space], name);
}

static int consider_name(void *name, G_GNUC_UNUSED void *meaning, void *spelling) {
    if (*(char *)name != '_')
        spelling_consider(spelling, name);
    return false;
}

void suggest_declarations(const struct checker *c, enum space space, struct spelling *spelling) {
    for (const struct program *program = c->session->program; program; program = program->standard)
        g_tree_foreach(program->declarations[space], consider_name, spelling);
}

void refuse_unknown(struct checker *c, enum space space, const struct node *name) {
    static const char *const kinds[SPACE_COUNT] = {"value", "type", "reducer", "function", "kernel or graph"};
    for (enum space other = 0; other < SPACE_COUNT; other++) {
        const struct declaration *declared = find_declaration(c, other, name->text);
        if (find_local(c, other, name->text) || (declared && !declared->standard))
            REFUSE(c, name->at, "'%s' is a %s, not a %s", name->text, kinds[other], kinds[space]);
    }

    struct spelling spelling = {name->text};
    if (c->scope.names && space != SPACE_FUNCTION)
        g_tree_foreach(c->scope.names, consider_name, &spelling);
    suggest_declarations(c, space, &spelling);
    if (space == SPACE_FUNCTION && in_graph(c))
        suggest_declarations(c, SPACE_ENTRY, &spelling);
    suggest_builtins(space, &spelling);
    const char *kind = space == SPACE_VALUE     ? "name"
                       : space == SPACE_REDUCER ? "operator or reducer"
                                                : kinds[space];
    REFUSE(c, name->at, "unknown %s '%s'%s", kind, name->text, spelling_hint(&spelling, c->arena));
}
