// Least significant digit first, a byte at a time. For each byte, one pass ranks each piece's keys by their
// digit, and the next moves keys and values. That goes by the ranks alone, so a client that changes its keys
// meanwhile cannot make it write out of place.
#include "daemon/cpu/sort.h"

#include <string.h>
#include <sys/param.h>

enum {
    RADIX = 256,
    MIN_PIECE = 1 << 13,
    MAX_PIECE = 1 << 15, // ranks fit 16 bits, and a piece's elements a core's cache
    ALIGNMENT = 256,
};

enum phase { PHASE_START, PHASE_RANK, PHASE_MOVE, PHASE_COPY_BACK };

// The keys, or the values. Each move takes them from one of the two buffers to the other.
struct column {
    char *buffers[2];
    size_t size;
};

// How many of a piece's keys have each digit, and where the first of them goes.
struct tally {
    uint32_t counts[RADIX];
    int64_t places[RADIX];
};

struct sorter {
    struct work work;
    enum scalar key;
    int64_t count, piece_length, pieces;
    struct column columns[2];
    int column_count;
    uint16_t *ranks;       // by element: its position once its piece is in order
    struct tally *tallies; // by piece
    uint64_t *stages;      // by worker: room for a piece's elements
    enum phase phase;
    size_t byte;
    int current; // the buffer that holds the elements; 0 is the caller's
};

// Digits are those of an unsigned number that is ordered as the key is. `infinity` is 0 for integers.
#define DEFINE_TAKE_DIGITS(bits)                                                                        \
    static void take_digits_##bits(const uint##bits##_t *restrict keys, int64_t count, int shift,       \
                                   bool is_signed, uint##bits##_t infinity, uint8_t *restrict digits) { \
        typedef uint##bits##_t word;                                                                    \
        const word sign = (word)1 << ((bits)-1), flip = is_signed ? sign : 0;                           \
        if (!infinity) {                                                                                \
            for (int64_t i = 0; i < count; i++)                                                         \
                digits[i] = (word)(keys[i] ^ flip) >> shift;                                            \
            return;                                                                                     \
        }                                                                                               \
        for (int64_t i = 0; i < count; i++) {                                                           \
            word magnitude = keys[i] & (sign - 1), negative = -(keys[i] >> ((bits)-1));                 \
            word nan = -((word)(infinity - magnitude) >> ((bits)-1));                                   \
            digits[i] = (word)((sign + (magnitude ^ negative) - negative) | nan) >> shift;              \
        }                                                                                               \
    }
DEFINE_TAKE_DIGITS(8)
DEFINE_TAKE_DIGITS(16)
DEFINE_TAKE_DIGITS(32)
DEFINE_TAKE_DIGITS(64)

static void take_digits(const struct sorter *sorter, int64_t first, int64_t count, uint8_t *digits) {
    static const uint64_t infinities[SCALAR_COUNT] = {[SCALAR_F16] = 0x7c00,
                                                      [SCALAR_BF16] = 0x7f80,
                                                      [SCALAR_F32] = 0x7f800000,
                                                      [SCALAR_F64] = 0x7ff0000000000000};
    const struct column *column = &sorter->columns[0];
    const void *keys = column->buffers[sorter->current] + first * column->size;
    bool is_signed = scalar_types[sorter->key].class_ == CLASS_SIGNED;
    uint64_t infinity = infinities[sorter->key];
    int shift = 8 * (int)sorter->byte;
    switch (column->size) {
    case 1: take_digits_8(keys, count, shift, is_signed, infinity, digits); break;
    case 2: take_digits_16(keys, count, shift, is_signed, infinity, digits); break;
    case 4: take_digits_32(keys, count, shift, is_signed, infinity, digits); break;
    default: take_digits_64(keys, count, shift, is_signed, infinity, digits); break;
    }
}

static void rank_piece(const uint8_t *restrict digits, int64_t count, uint32_t *restrict counts,
                       uint16_t *restrict ranks) {
    memset(counts, 0, sizeof(uint32_t[RADIX]));
    for (int64_t i = 0; i < count; i++)
        ranks[i] = counts[digits[i]]++;
    uint16_t starts[RADIX] = {0};
    for (int digit = 1; digit < RADIX; digit++)
        starts[digit] = starts[digit - 1] + counts[digit - 1];
    for (int64_t i = 0; i < count; i++)
        ranks[i] += starts[digits[i]];
}

// Loads come in groups, ahead of their stores: a load can have to wait for an earlier store's address.
static inline __attribute__((always_inline)) void arrange(const char *from, const uint16_t *ranks,
                                                          int64_t count, char *to, size_t size) {
    enum { GROUP = 4 };
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        uint64_t elements[GROUP];
        size_t at[GROUP];
        for (int k = 0; k < GROUP; k++) {
            memcpy(&elements[k], from + (i + k) * size, size);
            at[k] = ranks[i + k];
        }
        for (int k = 0; k < GROUP; k++)
            memcpy(to + at[k] * size, &elements[k], size);
    }
    for (; i < count; i++)
        memcpy(to + ranks[i] * size, from + i * size, size);
}

// The piece is put in order within the cache, and leaves it as one run for each digit.
static void move(const struct sorter *sorter, const struct column *column, int64_t piece, int64_t count,
                 char *stage) {
    int64_t first = piece * sorter->piece_length;
    const char *from = column->buffers[sorter->current] + first * column->size;
    const uint16_t *ranks = sorter->ranks + first;
    switch (column->size) {
    case 1: arrange(from, ranks, count, stage, 1); break;
    case 2: arrange(from, ranks, count, stage, 2); break;
    case 4: arrange(from, ranks, count, stage, 4); break;
    default: arrange(from, ranks, count, stage, 8); break;
    }
    const struct tally *tally = &sorter->tallies[piece];
    for (int digit = 0; digit < RADIX; digit++) {
        size_t size = tally->counts[digit] * column->size;
        memcpy(column->buffers[!sorter->current] + tally->places[digit] * column->size, stage, size);
        stage += size;
    }
}

static void run_piece(struct work *work, int64_t piece, int worker) {
    struct sorter *sorter = (struct sorter *)work;
    int64_t first = piece * sorter->piece_length, count = MIN(sorter->piece_length, sorter->count - first);
    void *stage = sorter->stages + worker * sorter->piece_length;
    if (sorter->phase == PHASE_RANK) {
        take_digits(sorter, first, count, stage);
        rank_piece(stage, count, sorter->tallies[piece].counts, sorter->ranks + first);
        return;
    }
    for (int k = 0; k < sorter->column_count; k++) {
        const struct column *column = &sorter->columns[k];
        size_t offset = first * column->size;
        if (sorter->phase == PHASE_MOVE)
            move(sorter, column, piece, count, stage);
        else
            memcpy(column->buffers[0] + offset, column->buffers[1] + offset, count * column->size);
    }
}

// Returns false if every key has the same digit, so that nothing need move.
static bool assign_places(struct sorter *sorter) {
    int64_t next[RADIX] = {0}, total = 0;
    struct tally *end = sorter->tallies + sorter->pieces;
    for (const struct tally *tally = sorter->tallies; tally < end; tally++)
        for (int digit = 0; digit < RADIX; digit++)
            next[digit] += tally->counts[digit];
    for (int digit = 0; digit < RADIX; digit++) {
        int64_t count = next[digit];
        if (count == sorter->count)
            return false;
        next[digit] = total;
        total += count;
    }
    for (struct tally *tally = sorter->tallies; tally < end; tally++)
        for (int digit = 0; digit < RADIX; digit++) {
            tally->places[digit] = next[digit];
            next[digit] += tally->counts[digit];
        }
    return true;
}

static int64_t advance(struct work *work) {
    struct sorter *sorter = (struct sorter *)work;
    if (sorter->count < 2 || sorter->phase == PHASE_COPY_BACK)
        return 0;
    if (sorter->phase == PHASE_RANK && assign_places(sorter)) {
        sorter->phase = PHASE_MOVE;
        return sorter->pieces;
    }
    sorter->current ^= sorter->phase == PHASE_MOVE;
    sorter->byte += sorter->phase != PHASE_START;
    sorter->phase = sorter->byte < sorter->columns[0].size ? PHASE_RANK : PHASE_COPY_BACK;
    return sorter->phase == PHASE_RANK || sorter->current == 1 ? sorter->pieces : 0;
}

struct scratch_layout {
    int64_t piece_length, pieces;
    size_t tallies, stages, ranks, keys, values, size;
};

static struct scratch_layout lay_out(const struct sort *sort, int workers) {
    size_t count = sort->count;
    struct scratch_layout at = {.piece_length = CLAMP(howmany(count, workers), MIN_PIECE, MAX_PIECE)};
    at.pieces = howmany(count, at.piece_length);
    at.tallies = roundup(sizeof(struct sorter), ALIGNMENT);
    at.stages = at.tallies + at.pieces * sizeof(struct tally);
    at.ranks = at.stages + roundup(workers * at.piece_length * sizeof(uint64_t), ALIGNMENT);
    at.keys = at.ranks + roundup(count * sizeof(uint16_t), ALIGNMENT);
    at.values = at.keys + roundup(count * scalar_types[sort->key].size, ALIGNMENT);
    at.size = at.values + roundup(count * sort->value_size, ALIGNMENT);
    return at;
}

size_t cpu_sort_scratch_size(const struct sort *sort, int workers) {
    return lay_out(sort, workers).size;
}

struct work *cpu_sort_begin(const struct sort *sort, void *scratch, int workers) {
    struct scratch_layout at = lay_out(sort, workers);
    char *base = scratch;
    struct sorter *sorter = scratch;
    *sorter = (struct sorter){
        .work = {advance, run_piece},
        .key = sort->key,
        .count = sort->count,
        .piece_length = at.piece_length,
        .pieces = at.pieces,
        .columns = {{{sort->keys, base + at.keys}, scalar_types[sort->key].size},
                    {{sort->values, base + at.values}, sort->value_size}},
        .column_count = sort->value_size ? 2 : 1,
        .ranks = (void *)(base + at.ranks),
        .tallies = (void *)(base + at.tallies),
        .stages = (void *)(base + at.stages),
    };
    return &sorter->work;
}
