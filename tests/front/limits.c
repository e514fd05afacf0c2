// Programs that would take a stack, time or memory without end are refused, and large honest ones are not.
#include "kernels/front/limits.h"
#include "tests/front/front.h"

#include <string.h>

FRONT_SUITE(limits);

// In a piece of text, @ stands for the number of the turn, counted from 1, and ~ for the one before.
static void append_turns(GString *source, const char *piece, int count) {
    for (int turn = 1; turn <= count; turn++)
        for (const char *next = piece; *next; next++)
            if (*next == '@' || *next == '~')
                g_string_append_printf(source, "%d", turn - (*next == '~'));
            else
                g_string_append_c(source, *next);
}

// start, `count` times opening, middle, `count` times closing, end.
struct shape {
    const char *start, *opening;
    int count;
    const char *middle, *closing, *end;
};

static char *spell_out(const struct shape *shape) {
    GString *source = g_string_new(shape->start);
    append_turns(source, shape->opening, shape->count);
    g_string_append(source, shape->middle ?: "");
    append_turns(source, shape->closing ?: "", shape->count);
    g_string_append(source, shape->end ?: "");
    return g_string_free(source, false);
}

enum { DEEP = 50000 };

static const struct {
    const char *message;
    struct shape shape;
} too_much[] = {
    {"nested", {"int f() { return ", "(", DEEP, "1", ")", "; }"}},
    {"nested", {"int f() { return ", "!", DEEP, "1; }"}},
    {"nested", {"int f() { return ", "(int)", DEEP, "1; }"}},
    {"nested", {"int f(int a) { return a", " + a", DEEP, "; }"}},
    {"nested", {"int f(int a) { return ", "a = ", DEEP, "1; }"}},
    {"nested", {"int f(int a) { return ", "a ? 1 : ", DEEP, "1; }"}},
    {"nested", {"int f(int a) { return a", ".x", DEEP, "; }"}},
    {"nested", {"int f(int a = 1", " + 1", DEEP, ") { return a; }"}},
    {"nested", {"void f() ", "{", DEEP, "", "}"}},
    {"nested", {"void f(int a) { ", "if (a) {} else ", DEEP, "{} }"}},
    {"nested", {"const int a = ", "{", DEEP, "1", "}", ";"}},
    {"nested", {"void f() { int a", "[1]", DEEP, "; }"}},
    {"nested", {"void f() { ", "wide<", DEEP, "int", ">", " a; }"}},
    {"nested", {"", "struct { ", DEEP, "int a;", "} a;"}},
    {"nested", {"", "int f~() { return f@(); }", 5000, "int f5000() { return 0; }"}},
    {"nested", {"", "const int a~ = a@;", 5000, "const int a5000 = 0;"}},
    {"nested", {"", "typedef t@ t~;", 5000, "typedef int t5000;"}},
    {"nested", {"int f<int N>() { return f<N + 1>(); } int g() { return f<0>(); }", ""}},
    {"nested", {"struct s<T = s> { T a; }; void f() { s a; }", ""}},
    {"calls are nested", {"int f0() { return 0; }", "int f@() { return f~(); }", 1000}},
    {"levels deep", {"typedef int t0;", "typedef t~ t@[1];", 1000}},
    {"fields", {"typedef char s0;", "struct s@ { s~ a, b; };", 60}},
    {"fields", {"struct s { ", "char f@;", 3000, "};"}},
    {"bytes at most", {"void f() { float a[1L << 40][1L << 40]; }", ""}},
    {"operations", {"int f0() { return 0; }", "int f@() { return f~() + f~(); }", 100}},
    {"operations", {"graph g0() {}", "graph g@() { g~(); g~(); }", 100}},
    {"more than 65536 functions",
     {"struct t<int D, int N> { char a; };"
      "struct s<int A> { char a[0",
      " + sizeof(t<A, @>)", 200, "]; }; void f() {", "sizeof(s<@>); sizeof(s<-@>);", "}"}},
    {"MiB", {"struct big { char a[1000000]; }; void f() {", "identity<big>(+);", 1000, "}"}},
    {"MiB of text", {"", "        ", 600000}},
    {"tokens", {"", ";;;;;;;;", MAX_TOKENS / 8 + 1}},
    {"characters", {"const int ", "a", 300, " = 1;"}},
    {"parameters", {"void f(int a0", ", int a@", MAX_PARAMETERS, ") {}"}},
    {"generic parameters", {"void g() { f(); } void f<T0", ", T@", MAX_GENERICS, ">() {}"}},
    {"dimensions", {"void f(float a", "[]", MAX_RANK + 1, ") {}"}},
    {"indices", {"kernel k(index i0", ", index i@", MAX_AXES, ") {}"}},
    {"labels", {"void f(int a) { switch (a) { ", "case @:", MAX_CASES + 1, "} }"}},
    {"a format", {"void f() { printf(\"", "text", MAX_FORMAT, "\"); }"}},
    {"width", {"void f() { printf(\"%", "9", 20, "d\", 1); }"}},
    {"operations", {"kernel k(team t, int a0) { ", "int a@ = a~ + a~;", 100, "shared char s[a100]; }"}},
};

Test(limits, refuse_too_much) {
    for (size_t k = 0; k < G_N_ELEMENTS(too_much); k++) {
        g_autofree char *source = spell_out(&too_much[k].shape);
        EXPECT_IN(refused(source, PP_ELIMIT), too_much[k].message);
    }
}

Test(limits, accept_large_programs) {
    static const struct shape large[] = {
        {"int f(int a) { return a", " + a", 200, "; }"},
        {"int f(int a) { ", "if (a == @) return @; else ", 200, "return 0; }"},
        {"int f0() { return 0; }", "int f@() { return f~(); }", 200},
        {"", "int f~() { return f@(); }", 100, "int f100() { return 0; }"},
        {"const float table[] = {", "@.5f, ", 100000, "}; float f(int k) { return table[k]; }"},
        {"const char table[1 << 20] = {[1000000] = 1};", ""},
        {"enum { ", "e@, ", 10000, "};"},
        {"int f(int a0) { ", "int a@ = a~ + 1;", 20000, "return a20000; }"},
        {"graph g(float x[]) { ", "fill(x[~:@], @);", 100000, "}"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(large); k++) {
        g_autofree char *source = spell_out(&large[k]);
        accepted(source);
    }
}
