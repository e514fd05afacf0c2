// What the CPU's workers run: passes, one after another, each made of pieces that run side by side.
#pragma once

#include <stdint.h>

// Embed it in the state of the work. Both functions may be called on any thread.
struct work {
    // Called alone, before the first pass and after each. Returns how many pieces the next pass has, or 0 at
    // the end.
    int64_t (*advance)(struct work *work);
    // Pieces start in increasing order. No two have the same `worker` at once, and it is below the number of
    // workers that the work was planned for. A piece should take 10 to 200 us, as workers turn to other work
    // only between pieces. After a cancel, pieces that have not started and later passes are left out.
    void (*run)(struct work *work, int64_t piece, int worker);
};
