// Tests of the front end alone, with no daemon.
#pragma once

#include "kernels/program.h"

#include <criterion/criterion.h>

extern struct program *standard;

void front_begin(void);
void front_end(void);
#define FRONT_SUITE(name) TestSuite(name, .init = front_begin, .fini = front_end, .timeout = 600)

// Checks `source` as test.pp, and asserts that it is right. The program lasts until the test ends.
struct program *accepted(const char *source);

// Asserts that `source` is refused with this code, and gives the message, which lasts until the test ends.
const char *refused(const char *source, int code);

// A file's paragraphs, for g_strfreev.
char **read_paragraphs(const char *path);

#define EXPECT_IN(text, part) cr_expect(strstr(text, part), "\"%s\" is not in:\n%.1000s", part, text)
