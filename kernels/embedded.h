// The skeletons and the standard library, as text in the binary.
#pragma once

// Files are named by their path under kernels/, as in "std/scan.pp". The list is sorted, and ends with "".
const char *embedded_first(void);
const char *embedded_next(const char *name);

// The text of a file, or NULL.
const char *embedded_text(const char *name);
