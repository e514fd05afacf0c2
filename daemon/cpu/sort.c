// Least significant digit first, a byte at a time. For each byte, one pass writes down every key's digit and
// counts them, and the next moves keys and values. As it goes by the digits written down, a client that
// changes its keys meanwhile cannot make it write out of place.
#include "daemon/cpu/sort.h"

#include <string.h>
#include <sys/param.h>

enum {
    RADIX = 256,
    MIN_PIECE = 1 << 14,
    MAX_PIECE = 1 << 17,
    BATCH_SIZE = 128, // bytes gathered for a digit before they are written out
    ALIGNMENT = 256,
};

enum phase { PHASE_START, PHASE_COUNT, PHASE_MOVE, PHASE_COPY_BACK };

// The keys, or the values. Each move takes them from one of the two buffers to the other.
struct column {
    char *buffers[2];
    size_t size;
};

struct sorter {
    struct work work;
    enum scalar key;
    int64_t count, piece_length, pieces;
    struct column columns[2];
    int column_count;
    uint8_t *digits;
    int64_t (*places)[RADIX]; // by piece: how many of each digit it has, and then where they go
    enum phase phase;
    size_t byte;
    int current; // the buffer that holds the elements; 0 is the caller's
};

static int64_t piece_length(const struct sort *sort, int workers) {
    return CLAMP(howmany(sort->count, 2 * (int64_t)workers), MIN_PIECE, MAX_PIECE);
}

struct scratch_layout {
    size_t places, digits, keys, values, size;
};

static struct scratch_layout lay_out(const struct sort *sort, int workers) {
    size_t count = sort->count, pieces = howmany(sort->count, piece_length(sort, workers));
    struct scratch_layout at = {.places = roundup(sizeof(struct sorter), ALIGNMENT)};
    at.digits = at.places + pieces * sizeof(int64_t[RADIX]);
    at.keys = at.digits + roundup(count, ALIGNMENT);
    at.values = at.keys + roundup(count * scalar_types[sort->key].size, ALIGNMENT);
    at.size = at.values + roundup(count * sort->value_size, ALIGNMENT);
    return at;
}

size_t cpu_sort_scratch_size(const struct sort *sort, int workers) {
    return lay_out(sort, workers).size;
}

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

static void take_digits(const struct sorter *sorter, int64_t first, int64_t count) {
    static const uint64_t infinities[SCALAR_COUNT] = {[SCALAR_F16] = 0x7c00,
                                                      [SCALAR_BF16] = 0x7f80,
                                                      [SCALAR_F32] = 0x7f800000,
                                                      [SCALAR_F64] = 0x7ff0000000000000};
    const struct column *column = &sorter->columns[0];
    const void *keys = column->buffers[sorter->current] + first * column->size;
    bool is_signed = scalar_types[sorter->key].class_ == CLASS_SIGNED;
    uint64_t infinity = infinities[sorter->key];
    uint8_t *digits = sorter->digits + first;
    int shift = 8 * (int)sorter->byte;
    switch (column->size) {
    case 1: take_digits_8(keys, count, shift, is_signed, infinity, digits); break;
    case 2: take_digits_16(keys, count, shift, is_signed, infinity, digits); break;
    case 4: take_digits_32(keys, count, shift, is_signed, infinity, digits); break;
    default: take_digits_64(keys, count, shift, is_signed, infinity, digits); break;
    }
}

// Four tables take turns, so that a run of one digit does not wait on one counter.
static void count_digits(const uint8_t *digits, int64_t count, int64_t counts[RADIX]) {
    uint32_t tables[4][RADIX] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int k = 0; k < 4; k++)
            tables[k][digits[i + k]]++;
    for (; i < count; i++)
        tables[0][digits[i]]++;
    for (int digit = 0; digit < RADIX; digit++)
        counts[digit] = tables[0][digit] + tables[1][digit] + tables[2][digit] + tables[3][digit];
}

// Elements leave in batches: 256 streams of single stores would evict each other from the cache.
static inline __attribute__((always_inline)) void distribute(const char *from, const uint8_t *digits,
                                                             int64_t count, const int64_t places[RADIX],
                                                             char *to, size_t size) {
    _Alignas(64) char batches[RADIX][BATCH_SIZE];
    uint32_t filled[RADIX] = {0};
    char *next[RADIX];
    for (int digit = 0; digit < RADIX; digit++)
        next[digit] = to + places[digit] * size;
    for (int64_t i = 0; i < count; i++) {
        size_t digit = digits[i], at = filled[digit];
        memcpy(&batches[digit][at], from + i * size, size);
        filled[digit] = (at + size) % BATCH_SIZE;
        if (G_UNLIKELY(at + size == BATCH_SIZE)) {
            memcpy(next[digit], batches[digit], BATCH_SIZE);
            next[digit] += BATCH_SIZE;
            for (int ahead = 0; ahead < BATCH_SIZE; ahead += 64)
                __builtin_prefetch(next[digit] + 63 + ahead, 1, 2);
        }
    }
    for (int digit = 0; digit < RADIX; digit++)
        if (filled[digit])
            memcpy(next[digit], batches[digit], filled[digit]);
}

static void move(const struct sorter *sorter, const struct column *column, int64_t piece, int64_t count) {
    int64_t first = piece * sorter->piece_length;
    const char *from = column->buffers[sorter->current] + first * column->size;
    char *to = column->buffers[!sorter->current];
    const uint8_t *digits = sorter->digits + first;
    const int64_t *places = sorter->places[piece];
    switch (column->size) {
    case 1: distribute(from, digits, count, places, to, 1); break;
    case 2: distribute(from, digits, count, places, to, 2); break;
    case 4: distribute(from, digits, count, places, to, 4); break;
    default: distribute(from, digits, count, places, to, 8); break;
    }
}

static void run_piece(struct work *work, int64_t piece, int worker G_GNUC_UNUSED) {
    struct sorter *sorter = (struct sorter *)work;
    int64_t first = piece * sorter->piece_length, count = MIN(sorter->piece_length, sorter->count - first);
    if (sorter->phase == PHASE_COUNT) {
        take_digits(sorter, first, count);
        count_digits(sorter->digits + first, count, sorter->places[piece]);
        return;
    }
    for (int k = 0; k < sorter->column_count; k++) {
        const struct column *column = &sorter->columns[k];
        size_t offset = first * column->size;
        if (sorter->phase == PHASE_MOVE)
            move(sorter, column, piece, count);
        else
            memcpy(column->buffers[0] + offset, column->buffers[1] + offset, count * column->size);
    }
}

// Turns counts into places. Returns false if every key has the same digit, so that nothing need move.
static bool assign_places(struct sorter *sorter) {
    int64_t next[RADIX] = {0}, total = 0;
    for (int64_t piece = 0; piece < sorter->pieces; piece++)
        for (int digit = 0; digit < RADIX; digit++)
            next[digit] += sorter->places[piece][digit];
    for (int digit = 0; digit < RADIX; digit++) {
        int64_t count = next[digit];
        if (count == sorter->count)
            return false;
        next[digit] = total;
        total += count;
    }
    for (int64_t piece = 0; piece < sorter->pieces; piece++)
        for (int digit = 0; digit < RADIX; digit++) {
            int64_t count = sorter->places[piece][digit];
            sorter->places[piece][digit] = next[digit];
            next[digit] += count;
        }
    return true;
}

static int64_t advance(struct work *work) {
    struct sorter *sorter = (struct sorter *)work;
    if (sorter->count < 2 || sorter->phase == PHASE_COPY_BACK)
        return 0;
    if (sorter->phase == PHASE_COUNT && assign_places(sorter)) {
        sorter->phase = PHASE_MOVE;
        return sorter->pieces;
    }
    sorter->current ^= sorter->phase == PHASE_MOVE;
    sorter->byte += sorter->phase != PHASE_START;
    sorter->phase = sorter->byte < sorter->columns[0].size ? PHASE_COUNT : PHASE_COPY_BACK;
    return sorter->phase == PHASE_COUNT || sorter->current == 1 ? sorter->pieces : 0;
}

struct work *cpu_sort_begin(const struct sort *sort, void *scratch, int workers) {
    struct scratch_layout at = lay_out(sort, workers);
    char *base = scratch;
    struct sorter *sorter = scratch;
    *sorter = (struct sorter){
        .work = {advance, run_piece},
        .key = sort->key,
        .count = sort->count,
        .piece_length = piece_length(sort, workers),
        .pieces = howmany(sort->count, piece_length(sort, workers)),
        .columns = {{{sort->keys, base + at.keys}, scalar_types[sort->key].size},
                    {{sort->values, base + at.values}, sort->value_size}},
        .column_count = sort->value_size ? 2 : 1,
        .digits = (uint8_t *)base + at.digits,
        .places = (void *)(base + at.places),
    };
    return &sorter->work;
}
