#include "client/ppctl/formats/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static gint64 due; // when the line is next drawn; 0 before the first call
static bool shown;

void progress_show(const char *format, ...) {
    gint64 now = g_get_monotonic_time();
    if (!due)
        due = now + G_USEC_PER_SEC;
    if (now < due)
        return;
    due = now + G_USEC_PER_SEC / 10;
    if (tcgetpgrp(STDERR_FILENO) != getpgrp()) // not a terminal, or in its background
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "%s", text);
    shown = true;
}

void progress_clear(void) {
    if (shown)
        fputs(ERASE_LINE, stderr);
    shown = false;
}
