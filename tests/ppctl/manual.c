// The manual's sessions. A C block that starts with a file's name in a comment is that file.
#include "tests/ppctl/shell.h"

#include <stdio.h>

static void check_session(const char *block) {
    g_auto(GStrv) turns = g_regex_split_simple("^\\$ ", block, G_REGEX_MULTILINE, 0);
    for (char **turn = turns + 1; *turn; turn++) {
        g_auto(GStrv) parts = g_strsplit(*turn, "\n", 2);
        g_autofree char *command = g_strconcat("exec 2>&1; ", parts[0], "; true", NULL);
        PRINTS(command, g_strchomp(parts[1]));
    }
}

static void check_page(const char *path) {
    g_autofree char *page = NULL;
    cr_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_auto(GStrv) blocks = g_strsplit(page, "```", 0);
    int sessions = 0;
    char name[64];
    for (char **block = blocks; *block; block++)
        if (sscanf(*block, "c\n// %63s", name) == 1) {
            write_file(name, *block + strlen("c\n"));
        } else if (g_str_has_prefix(*block, "console\n")) {
            check_session(*block);
            sessions++;
        }
    cr_assert_gt(sessions, 0);
}

LONE_TEST(manual, is_true) {
    PRINTS("ln -s \"$ROOT/examples\" .", "");
    check_page("docs/tutorial.md");
    check_page("docs/ppctl.md");
}
