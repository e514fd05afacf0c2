// The manual's examples. Each `c` block must compile. A `console` block after it is a command, run with that
// program as example.pp, and what it prints.
#include "tests/support/harness.h"

#include <glib/gstdio.h>

static void expect_transcript(const char *source, const char *transcript) {
    const char *output = strchr(transcript, '\n') + 1;
    g_autofree char *command = g_strndup(transcript, output - 1 - transcript);
    cr_assert(g_str_has_prefix(command, "$ ppctl "), "%s", command);
    g_auto(GStrv) words = g_strsplit(command + strlen("$ ppctl "), " ", 0);
    g_autofree char *ppctl = build_path("bin/ppctl");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, ppctl);
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add_many(builder, "--socket", test_daemon.socket, "--on",
                            test_device == PP_GPU ? "gpu" : "cpu", NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    g_autofree char *directory = g_dir_make_tmp("ppd-manual-XXXXXX", NULL);
    g_autofree char *file = g_build_filename(directory, "example.pp", NULL);
    g_autofree char *printed = NULL, *complaint = NULL;
    cr_assert(g_file_set_contents(file, source, -1, NULL));
    cr_assert(g_spawn_sync(directory, arguments, NULL, 0, NULL, NULL, &printed, &complaint, NULL, NULL));
    g_remove(file);
    g_rmdir(directory);
    cr_expect_str_eq(printed, output, "%s\nprinted:\n%s%s", command, printed, complaint);
}

static void expect_examples(const char *page) {
    g_autofree char *manual = NULL;
    cr_assert(g_file_get_contents(page, &manual, NULL, NULL));
    g_auto(GStrv) blocks = g_strsplit(manual, "```", 0);
    const char *source = "";
    int transcripts = 0;
    for (char **block = blocks; *block; block++)
        if (g_str_has_prefix(*block, "c\n")) {
            pp_program *program;
            source = *block + strlen("c\n");
            OK(pp_program_new(test_client, "example.pp", source, strlen(source), &program));
        } else if (g_str_has_prefix(*block, "console\n")) {
            expect_transcript(source, *block + strlen("console\n"));
            transcripts++;
        }
    cr_assert(transcripts > 0);
}

DEVICE_TEST(manual, language) {
    expect_examples("docs/language.md");
}

DEVICE_TEST(manual, library) {
    expect_examples("docs/library.md");
}
