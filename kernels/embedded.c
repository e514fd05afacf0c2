#include "kernels/embedded.h"

#include <string.h>

// Each file is its name and then its text, as two strings.
#define EMBED(name) ".asciz \"" name "\"\n.incbin \"" KERNELS_DIRECTORY "/" name "\"\n.byte 0\n"

__asm__(".pushsection .rodata\nembedded_files:\n"
#include "embedded_files.h"
        ".byte 0\n.popsection");

extern const char embedded_files[] __attribute__((visibility("hidden")));

static const char *after(const char *string) {
    return string + strlen(string) + 1;
}

const char *embedded_first(void) {
    return embedded_files;
}

const char *embedded_next(const char *name) {
    return after(after(name));
}

const char *embedded_text(const char *name) {
    for (const char *file = embedded_first(); *file; file = embedded_next(file))
        if (strcmp(file, name) == 0)
            return after(file);
    return NULL;
}
