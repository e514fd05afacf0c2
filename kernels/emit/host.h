// What the host works out about a team kernel from its arguments, before it runs.
#pragma once

#include "kernels/emit/layout.h"

// The bytes of one team's shared arrays. With `packed`, also writes each one's offset and shape there.
int shared_arrays(const struct layout *layout, const struct launch *launch, size_t *size, char *packed,
                  struct error *error);

// The turns of the longest parallel for whose bounds depend on arguments alone, or -1 if there is none.
int64_t longest_parallel(const struct launch *launch);
