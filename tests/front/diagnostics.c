#include "tests/front/front.h"

#include <string.h>

FRONT_SUITE(diagnostics);

// Each paragraph is a wrong program, with a line under the mistake that has a caret and the message.
Test(diagnostics, name_the_place_and_the_cause) {
    g_auto(GStrv) cases = read_paragraphs("tests/front/diagnostics.txt");
    cr_assert(g_strv_length(cases) > 100);
    for (char **text = cases; *text; text++) {
        g_auto(GStrv) lines = g_strsplit(*text, "\n", 0);
        g_autoptr(GString) source = g_string_new(NULL);
        g_autofree char *expected = NULL;
        for (int k = 0; lines[k]; k++) {
            int indent = (int)strspn(lines[k], " ");
            if (lines[k][indent] == '^')
                expected = g_strdup_printf("test.pp:%d:%d: error: %s\n%s\n%*s^", k, indent + 1,
                                           lines[k] + indent + 2, lines[k - 1], indent, "");
            else
                g_string_append_printf(source, "%s%s", k ? "\n" : "", lines[k]);
        }
        cr_assert(expected, "no caret in:\n%s", *text);
        const char *message = refused(source->str, PP_ECOMPILE);
        cr_expect(g_str_has_prefix(message, expected), "expected:\n%s\nbut got:\n%s", expected, message);
    }
}

Test(diagnostics, say_which_calls_led_to_a_generic) {
    cr_expect_str_eq(refused("T rest<T>(T a) { return a % 2; }\n"
                             "T twice<T>(T a) { return 2 * rest(a); }\n"
                             "float f() { return twice(1.5f); }",
                             PP_ECOMPILE),
                     "test.pp:1:27: error: '%' does not apply to f32; use fmod\n"
                     "T rest<T>(T a) { return a % 2; }\n"
                     "                          ^\n"
                     "test.pp:2:30: note: rest<f32> is needed here\n"
                     "T twice<T>(T a) { return 2 * rest(a); }\n"
                     "                             ^\n"
                     "test.pp:3:20: note: twice<f32> is needed here\n"
                     "float f() { return twice(1.5f); }\n"
                     "                   ^");
}

Test(diagnostics, count_characters_after_a_byte_order_mark_and_crlf) {
    accepted("\xef\xbb\xbf// größe\r\nint f() {\r\n\treturn 1;\r\n}\r\n");
    cr_expect_str_eq(refused("\xef\xbb\xbfint f() {\r\n\t/* größe */ return x;\r\n}\r\n", PP_ECOMPILE),
                     "test.pp:2:21: error: unknown name 'x'\n"
                     " /* größe */ return x;\n"
                     "                    ^");
}

Test(diagnostics, quote_nothing_that_a_terminal_acts_on) {
    cr_expect_str_eq(refused("/* \x1b[2J \xc2\x9b \xff \a */ x", PP_ECOMPILE),
                     "test.pp:1:19: error: expected a name, but the text ends here\n"
                     "/* ?[2J ? ? ? */ x\n"
                     "                  ^");
    SCOPED_ERROR error = {0};
    struct program *program;
    cr_assert_eq(program_new(standard, "a\n\x1b.pp", "int f\0()", 8, &program, &error), PP_ECOMPILE);
    cr_expect(g_str_has_prefix(error.message, "a ?.pp:1:6: error: "), "%s", error.message);
    EXPECT_IN(error.message, "\nint f?()\n");
}

Test(diagnostics, quote_a_long_line_in_part) {
    g_autofree char *source = g_strdup_printf("int f() { return %*s wrong %*s; }", 5000, "1 +", 5000, "+ 1");
    const char *message = refused(source, PP_ECOMPILE);
    g_auto(GStrv) lines = g_strsplit(message, "\n", 0);
    cr_expect(strlen(message) < 500);
    cr_expect(g_str_has_prefix(lines[1] + strlen(lines[2]) - 1, "wrong"), "%s", message);
}
