#include "kernels/ir/print.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static void print_word(GString *text, const char *start, const char *letter, uint64_t word) {
    bool integer = strchr(PRINT_SIGNED PRINT_UNSIGNED, *letter);
    g_autofree char *conversion =
        g_strdup_printf("%.*s%s%c", (int)(letter - start), start, integer ? "ll" : "", *letter);
    double real;
    memcpy(&real, &word, sizeof real);
    if (integer)
        g_string_append_printf(text, conversion, (long long)word);
    else if (*letter != 'c')
        g_string_append_printf(text, conversion, isnan(real) ? NAN : real); // a NaN's sign differs by device
    else if ((char)word)                                                    // the text ends at a NUL
        g_string_append_printf(text, conversion, (char)word);
}

void print_format(GString *text, const char *format, const uint64_t *words) {
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            g_string_append_c(text, *format);
            continue;
        }
        const char *start = format - 1;
        format += strspn(format, "-+ #.0123456789");
        print_word(text, start, format, *words++);
    }
}
