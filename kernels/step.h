// A step is one or more kernels run as one pass over one range.
//
//   recipe  --emit_step-->  code  --(the daemon compiles code->source)
//   code + launch  --step_arrange-->  passes and scratch  --step_pack-->  the entry points' argument
#pragma once

#include "kernels/ir/ir.h"
#include "kernels/skeletons/launch.h"

enum {
    MAX_STAGES = 16,
    MAX_SLOTS = MAX_PARAMETERS,
    MAX_PASSES = 8,
    MAX_PACKED = 4096, // CUDA's limit on a kernel's argument
};

enum target { TARGET_CPU, TARGET_CUDA };

// One argument of a step. Parameters that are given the very same array share a slot.
struct slot {
    // The element of each index is held in a variable. Every parameter in the slot must have `own` usage, the
    // array must cover the range, and it must overlap no other slot unless neither is written.
    bool own;
    bool load;  // own: the variable starts as the element, not as zero
    bool store; // own: it is written back. With neither, the array needs no memory.
};

// A team kernel or a FUNCTION_SINGLE is its step's only stage. At most one stage scans, and those before it
// write to own slots only. A running value is not used before that stage's last scan call.
struct stage {
    const struct function *kernel;
    uint8_t slots[MAX_PARAMETERS]; // by variable id; results and `out` values have a slot each
};

// All that the generated code depends on. With serials for kernels, it is a cache key.
struct recipe {
    int stage_count, slot_count;
    struct stage stages[MAX_STAGES];
    struct slot slots[MAX_SLOTS];
    bool flat; // the range covers every own slot's dimensions after the first, so its elements are adjacent
    bool aliased; // two slots that are written overlap
};

// A const parameter always sees the values from before its stage. In an own slot that is free; any other
// const array that overlaps a written one must be a copy.
struct binding {
    void *address; // an array, on the step's device; NULL if it is empty or needs no memory
    int64_t shape[MAX_RANK];
    const void *value; // a value, on the host
    void *result;      // where a result of rank 0, or an `out` value, goes on the host
};

struct range {
    int64_t lo[MAX_AXES], hi[MAX_AXES]; // lo <= hi, within MAX_EXTENT; unused axes are 0 to 1
};

struct launch {
    const struct recipe *recipe;
    struct range range;
    const struct binding *bindings; // by slot
};

// A recipe's source for one target. It does not refer to the recipe or its programs.
struct code {
    enum target target;
    char *source; // holds no text of the user's
    size_t source_size;
    const char *const *entries; // names of its entry points
    int entry_count;
    size_t results_size; // room for step_places.results
    bool prints;
    struct layout *layout; // private to kernels/emit
};

// Fails with PP_ELIMIT.
int emit_step(const struct recipe *recipe, enum target target, struct code **code, struct error *error);
void code_free(struct code *code);

// Flags that the source needs from its compiler, up to a NULL; the caller adds those for its machine and
// output.
const char *const *target_flags(enum target target);

struct machine {
    int units;          // worker threads, or multiprocessors
    size_t cache_size;  // a core's L2, or the GPU's
    size_t shared_size; // the most dynamic shared memory that a GPU block may have
};

// Passes run one after another, each with the same argument.
// CPU: `void entry(const void *packed, int64_t piece, int worker)` is called for each piece. Pieces are
// started in increasing order, and one that has started is run to its end, as later ones may wait for it.
// `worker` is below arrangement.workers, and no two pieces of the step have the same one at once. After a
// stop, the rest may be left out. CUDA: a grid of `pieces` blocks.
struct pass {
    int entry;
    int64_t pieces;
    int threads[2];     // CUDA: blockDim.x and .y
    size_t shared_size; // CUDA: dynamic shared memory
};

struct arrangement {
    struct pass passes[MAX_PASSES];
    int pass_count;
    int workers;
    size_t scratch_size;      // aligned to 256
    size_t zeroed_size;       // this much at the start of the scratch must be zeros
    size_t values_size;       // large values, which step_pack puts in step_places.values
    bool signals;             // CUDA: the last pass sets report.finished once all of its writes are visible
    struct geometry geometry; // for step_pack
};

int step_arrange(const struct code *code, const struct launch *launch, const struct machine *machine,
                 struct arrangement *arrangement, struct error *error);

// Memory that a launch needs from its backend, as the device addresses it.
struct step_places {
    struct signals *signals; // device memory
    uint32_t serial;         // not 0, and not what `signals->stop` or `signals->failed` holds
    struct report *report;   // host memory that the device can write; zeroed
    void *results;           // the same, of code->results_size, aligned to 16
    uint64_t *printed;       // the same, of PRINT_WORDS, zeroed, if code->prints
    void *scratch;
    void *
        values; // aligned to 16; on a GPU, where the backend uploads what step_pack writes to `staged_values`
    void (*pause)(void); // CPU: gives the core away while a piece waits for another
};

// Writes the entry points' argument, of up to MAX_PACKED bytes, aligned to 16, and returns its size.
size_t step_pack(const struct code *code, const struct launch *launch, const struct arrangement *arrangement,
                 const struct step_places *places, void *staged_values, void *packed);

// After the last pass, with `places` as the host addresses them: hands results to their bindings, appends
// what was printed, and turns a fault into PP_EFAULT.
int step_collect(const struct code *code, const struct launch *launch, const struct step_places *places,
                 GString *printed, struct error *error);
