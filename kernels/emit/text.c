// Lines, names and skeletons.
#include "kernels/embedded.h"
#include "kernels/emit/emitter.h"

#include <string.h>

enum { MAX_SOURCE_SIZE = 16 << 20 };

static const char *formatted(struct emitter *e, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
static const char *formatted(struct emitter *e, const char *format, va_list arguments) {
    g_autofree char *result = g_strdup_vprintf(format, arguments);
    return arena_copy(&e->arena, result, strlen(result) + 1);
}

const char *text(struct emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *result = formatted(e, format, arguments);
    va_end(arguments);
    return result;
}

// Braces at the ends of a line set the indentation.
void line(struct emitter *e, const char *format, ...) {
    struct routine *routine = e->routine;
    size_t before = routine->text->len;
    routine->depth -= format[0] == '}';
    g_string_append_printf(routine->text, "%*s", 2 * CLAMP(routine->depth, 0, 16), "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(routine->text, format, arguments);
    va_end(arguments);
    routine->depth += g_str_has_suffix(format, "{");
    g_string_append_c(routine->text, '\n');
    e->written += routine->text->len - before;
}

const char *new_name(struct emitter *e, const char *prefix) {
    return text(e, "%s%d", prefix, ++e->last_id);
}

const char *joined_names(struct emitter *e, const char *const *names, int count) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (int k = 0; k < count; k++)
        g_string_append_printf(list, "%s%s", k ? ", " : "", names[k]);
    return text(e, "%s", list->str);
}

// A routine may begin within another. It ends first, and so is defined before its first use.
void routine_begin(struct emitter *e, struct routine *routine, const struct function *function) {
    *routine = (struct routine){.outer = e->routine, .text = g_string_new(NULL), .function = function};
    if (function)
        routine->homes = ARENA_ARRAY(&e->arena, struct home, function->variable_count);
    e->routine = routine;
}

void routine_end(struct emitter *e) {
    g_string_append_printf(e->definitions, "\n%s", e->routine->text->str);
    g_string_free(e->routine->text, true);
    e->routine = e->routine->outer;
}

static void paste_file(struct emitter *e, GString *to, const char *name) {
    static const char include[] = "#include \"kernels/";
    const char *rest = embedded_text(name);
    if (strstr(rest, "#ifndef SKELETON_") && !g_hash_table_add(e->pasted, (void *)rest))
        return;
    g_string_append_printf(to, "\n// ---- %s\n", name);
    for (const char *found; (found = strstr(rest, include));) {
        g_string_append_len(to, rest, found - rest);
        found += strlen(include);
        rest = strchr(found, '"') + 1;
        paste_file(e, to, text(e, "%.*s", (int)(rest - 1 - found), found));
    }
    g_string_append(to, rest);
}

void paste(struct emitter *e, GString *to, const char *skeleton) {
    size_t before = to->len;
    paste_file(e, to, text(e, "skeletons/%s", skeleton));
    e->written += to->len - before;
}

// Whatever repeats asks this first, so that a program that expands too far is refused quickly.
bool too_large(struct emitter *e) {
    if (e->written > MAX_SOURCE_SIZE)
        error_set(e->error, PP_ELIMIT, "kernel %s expands to more than %d MiB of code", e->kernel,
                  MAX_SOURCE_SIZE >> 20);
    return e->error->code;
}
