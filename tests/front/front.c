#include "tests/front/front.h"

#include <string.h>

struct program *standard;
static GPtrArray *programs;
static GStringChunk *messages;

void front_begin(void) {
    SCOPED_ERROR error = {0};
    cr_assert(program_new_standard(&standard, &error) == 0, "%s", error.message);
    programs = g_ptr_array_new();
    messages = g_string_chunk_new(1024);
}

void front_end(void) {
    for (unsigned k = 0; k < programs->len; k++)
        program_unref(programs->pdata[k]);
    g_ptr_array_unref(programs);
    g_string_chunk_free(messages);
    program_unref(standard);
}

struct program *accepted(const char *source) {
    SCOPED_ERROR error = {0};
    struct program *program;
    cr_assert(program_new(standard, "test.pp", source, strlen(source), &program, &error) == 0, "%s",
              error.message);
    g_ptr_array_add(programs, program);
    return program;
}

const char *refused(const char *source, int code) {
    SCOPED_ERROR error = {0};
    struct program *program;
    int status = program_new(standard, "test.pp", source, strlen(source), &program, &error);
    cr_assert(status == code, "expected %d, but got %d (%.500s) for:\n%.500s", code, status,
              error.message ?: "", source);
    return g_string_chunk_insert(messages, error.message);
}

char **read_paragraphs(const char *path) {
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return g_strsplit(g_strchomp(text), "\n\n", 0);
}
