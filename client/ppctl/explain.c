#include "client/ppctl/explain.h"

#include "client/ppctl/listing.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

// As in "square (stats.pp:3) + sum (std/reduce.pp:8)", or for a step with no kernel, its kind.
static void append_stages(GString *text, json_object *step, const char *separator) {
    json_object *stages = json_object_object_get(step, "stages");
    for (size_t i = 0; i < list_length(stages); i++) {
        json_object *stage = json_object_array_get_idx(stages, i);
        g_autofree char *name = member_text(stage, "name", SHOW_TEXT),
                        *file = member_text(stage, "file", SHOW_TEXT);
        g_string_append_printf(text, "%s%s (%s:%" PRId64 ")", i ? separator : "", name, file,
                               member_integer(stage, "line"));
    }
    g_autofree char *kind = member_text(step, "kind", SHOW_TEXT);
    if (list_length(stages) == 0)
        g_string_append(text, kind);
}

static void append_range(GString *text, json_object *step) {
    json_object *axes = json_object_object_get(step, "range");
    for (size_t i = 0; i < list_length(axes); i++) {
        json_object *axis = json_object_array_get_idx(axes, i);
        g_string_append_printf(text, "%s%s:%s", i ? "," : "over ",
                               json_object_get_string(json_object_array_get_idx(axis, 0)),
                               json_object_get_string(json_object_array_get_idx(axis, 1)));
    }
    g_autofree char *device = member_text(step, "device", SHOW_TEXT);
    g_string_append(text, list_length(axes) ? " " : "");
    if (json_object_object_get(step, "device"))
        g_string_append_printf(text, "on %s", device);
    else
        g_string_append(text, "never ran");
}

static void append_traffic(GString *text, json_object *object, const char *separator) {
    static const struct {
        const char *key, *meaning;
    } kinds[] = {{"bytes_read", "read"},
                 {"bytes_written", "written"},
                 {"bytes_moved", "moved between devices"},
                 {"bytes_saved", "saved by fusion"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *size = member_text(object, kinds[i].key, SHOW_BYTES);
        if (member_integer(object, kinds[i].key))
            g_string_append_printf(text, "%s%s %s", separator, size, kinds[i].meaning);
    }
}

static void print_step(json_object *step) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_stages(text, step, "\n    + ");
    append_range(g_string_append(text, "\n      "), step);
    json_object *after = json_object_object_get(step, "after"),
                *apart = json_object_object_get(step, "apart");
    for (size_t i = 0; i < list_length(after); i++)
        g_string_append_printf(text, "%s%s", i ? " " : ", after ",
                               json_object_get_string(json_object_array_get_idx(after, i)));
    append_traffic(text, step, ", ");
    g_autofree char *why = member_text(apart ?: step, "why", SHOW_TEXT);
    if (apart)
        g_string_append_printf(text, "\n      not fused with %" PRId64 ": %s", member_integer(apart, "from"),
                               why);
    else if (json_object_object_get(step, "why"))
        g_string_append_printf(text, "\n      %s", why);
    printf("%4" PRId64 "  %s\n", member_integer(step, "id"), text->str);
}

void explain_as_text(json_object *explanation) {
    json_object *steps = json_object_object_get(explanation, "steps");
    for (size_t i = 0; i < list_length(steps); i++)
        print_step(json_object_array_get_idx(steps, i));
    if (member_integer(explanation, "omitted"))
        printf("      and %" PRId64 " more\n", member_integer(explanation, "omitted"));
    json_object *totals = json_object_object_get(explanation, "totals");
    g_autoptr(GString) traffic = g_string_new(NULL);
    append_traffic(traffic, totals, ", ");
    printf("\nlaunches: %" PRId64 ", steps: %" PRId64 "%s\n", member_integer(totals, "launches"),
           member_integer(totals, "steps"), traffic->str);
}

static void print_label(const char *text) {
    fputs("label=\"", stdout);
    for (; *text; text++)
        switch (*text) {
        case '\n': fputs("\\n", stdout); break;
        case '&': fputs("&amp;", stdout); break;
        case '"':
        case '\\': printf("\\%c", *text); break;
        default: putchar(*text);
        }
    puts("\"];");
}

static void draw_step(json_object *step) {
    int64_t id = member_integer(step, "id");
    g_autoptr(GString) label = g_string_new(NULL);
    append_stages(label, step, "\n");
    append_range(g_string_append_c(label, '\n'), step);
    append_traffic(label, step, "\n");
    g_autofree char *device = member_text(step, "device", SHOW_TEXT);
    const char *colour = g_str_has_prefix(device, "gpu")         ? "palegreen"
                         : json_object_object_get(step, "range") ? "lightblue"
                                                                 : "white";
    printf("    %" PRId64 " [fillcolor=%s, ", id, colour);
    print_label(label->str);

    json_object *after = json_object_object_get(step, "after"),
                *apart = json_object_object_get(step, "apart");
    for (size_t i = 0; i < list_length(after); i++)
        printf("    %s -> %" PRId64 ";\n", json_object_get_string(json_object_array_get_idx(after, i)), id);
    if (apart) {
        g_autofree char *why = member_text(apart, "why", SHOW_TEXT);
        printf("    %" PRId64 " -> %" PRId64 " [fontname=Helvetica, style=dotted, arrowhead=none, ",
               member_integer(apart, "from"), id);
        print_label(why);
    }
}

void explain_as_dot(json_object *explanation) {
    puts("digraph job {\n    node [fontname=Helvetica, shape=box, style=\"rounded,filled\"];");
    json_object *steps = json_object_object_get(explanation, "steps");
    for (size_t i = 0; i < list_length(steps); i++)
        draw_step(json_object_array_get_idx(steps, i));
    puts("}");
}
