#include "daemon/log.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

void log_line(int priority, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = g_strescape(text, "\"");
    if (g_log_writer_is_journald(STDERR_FILENO))
        fprintf(stderr, "<%d>%s\n", priority, escaped);
    else if (priority < LOG_INFO || isatty(STDERR_FILENO))
        fprintf(stderr, "ppd: %s\n", escaped);
}
