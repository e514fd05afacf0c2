// Fusion: which of a window's launches run as one step, and that step's recipe.
//
// Launches join when they have one range, and either share an input or depend on each other only index to
// index. A launch moves up past those that it does not depend on to do so. Every stage still runs, so no
// fault is hidden.
#pragma once

#include "kernels/graph/operand.h"

enum { WINDOW_SIZE = 64 }; // a set of issues is a uint64_t

// X(ID, why a step is not part of an earlier one)
#define SEPARATIONS(X)                                                       \
    X(UNRELATED, "they share no array")                                      \
    X(DISABLED, "fusion is off")                                             \
    X(KIND, "only index kernels fuse")                                       \
    X(RANGE, "their ranges differ")                                          \
    X(RESULT, "it waits for that step to finish")                            \
    X(CROSSING, "one index uses what another writes")                        \
    X(SCANS, "both scan")                                                    \
    X(EARLY_WRITE, "a scan cannot follow writes to other indices' elements") \
    X(PRINTS, "one of them prints")                                          \
    X(ENDLESS, "it has a loop that may never end")                           \
    X(TURNS, "they are turns of one loop")                                   \
    X(SIZE, "the step would be too large")

#define SEPARATION_ID(id, text) APART_##id,
enum separation { SEPARATIONS(SEPARATION_ID) };
#undef SEPARATION_ID

const char *separation_text(enum separation separation);

struct group {
    uint64_t members;
    enum separation why; // unless it is APART_UNRELATED, what keeps it from the group of the issue `from`
    int from;
    bool crowded; // the next group does not depend on it
};

// Groups the issues in `chosen`, in an order in which they can run, and returns how many groups there are.
int fuse_groups(struct issue *const *window, uint64_t chosen, bool enabled, struct group *groups);

// A slot's array or scalar, and what the whole step does to its memory.
struct footprint {
    const struct operand *operand;
    struct touch touch;
};

// Sets only the stages and slots that are in use. `footprints` gets one for each slot; there are no more
// slots than operands.
void fuse_recipe(struct issue *const *stages, int count, struct recipe *recipe, struct footprint *footprints);

#define FOR_EACH_BIT(k, set)                                                              \
    for (uint64_t rest_##k = (set), k; rest_##k && (k = __builtin_ctzll(rest_##k), true); \
         rest_##k &= rest_##k - 1)
