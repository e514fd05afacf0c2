// One line on standard error that says what takes so long. It shows only on a terminal, after the first
// second.
#pragma once

__attribute__((format(printf, 1, 2))) void progress_show(const char *format, ...);

// Call before printing anything else.
void progress_clear(void);
