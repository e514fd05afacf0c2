// The log is standard error. LOG_INFO goes only to a terminal or the journal, which gets priorities too.
#pragma once

#include <syslog.h>

// Writes one line. Control characters are escaped, so that no client's text can forge another.
__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);
