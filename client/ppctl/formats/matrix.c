#include "client/ppctl/formats/matrix.h"

#include "client/ppctl/formats/cells.h"
#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <inttypes.h>
#include <string.h>

enum part { PART_START, PART_COL, PART_VAL, PART_DENSE };
enum storage { COORDINATE, DENSE };
enum values { REAL, DOUBLE, INTEGER, COMPLEX, PATTERN };
enum symmetry { GENERAL, SYMMETRIC, SKEW, HERMITIAN };
enum { MAX_WORDS = 5 };

static const char *const parts[] = {"start", "col", "val", NULL};
static const char *const storages[] = {"coordinate", "array", NULL};
static const char *const value_kinds[] = {"real", "double", "integer", "complex", "pattern", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian", NULL};

struct entry {
    int32_t row, column;
    uint32_t index; // in the file, and among the cells
};

struct matrix {
    struct source *source;
    enum part part;
    int storage, values, symmetry;
    int64_t rows, columns, declared;
    GArray *entries;    // with the mirror images that a symmetric file leaves out
    int side;           // of the diagonal that a symmetric file's entries are on, once known
    struct cells cells; // the entries' values, if the part has them
    char *words[MAX_WORDS + 1];
    int word_count;
    struct error *error;
};

static int find_word(const char *const *known, const char *word) {
    for (int i = 0; known[i]; i++)
        if (g_ascii_strcasecmp(known[i], word) == 0)
            return i;
    return -1;
}

static int choose(struct matrix *matrix, const char *kind, const char *const *known, const char *word) {
    int index = find_word(known, word);
    return index >= 0 ? index : error_unknown(matrix->error, PP_EINVAL, kind, word, known);
}

// Splits the next line that is not blank or, after the banner, a comment. Returns 1, or 0 at the end.
static int next_words(struct matrix *matrix, bool banner) {
    char *line, *rest;
    int status;
    while ((status = source_line(matrix->source, &line, matrix->error)) > 0) {
        matrix->word_count = 0;
        for (char *word; matrix->word_count <= MAX_WORDS && (word = strtok_r(line, " \t", &rest));
             line = NULL)
            matrix->words[matrix->word_count++] = word;
        if (matrix->word_count > 0 && (banner || *matrix->words[0] != '%'))
            break;
    }
    return status;
}

static int read_banner(struct matrix *matrix) {
    char **words = matrix->words;
    if (next_words(matrix, true) <= 0 || matrix->word_count != MAX_WORDS ||
        g_ascii_strcasecmp(words[0], MATRIX_BANNER) != 0 || g_ascii_strcasecmp(words[1], "matrix") != 0)
        return error_set(matrix->error, PP_EINVAL,
                         "expected a line such as '%s matrix coordinate real general'", MATRIX_BANNER);
    if ((matrix->storage = choose(matrix, "format", storages, words[2])) < 0 ||
        (matrix->values = choose(matrix, "kind of value", value_kinds, words[3])) < 0 ||
        (matrix->symmetry = choose(matrix, "symmetry", symmetries, words[4])) < 0)
        return matrix->error->code;
    if (matrix->part == PART_DENSE && matrix->storage == COORDINATE)
        return error_set(matrix->error, PP_EINVAL,
                         "a sparse matrix is three arrays: add :start, :col or :val to the file's name");
    return 0;
}

static int read_integer(struct matrix *matrix, int word, const char *what, int64_t low, int64_t high,
                        int64_t *value) {
    const char *end = matrix->words[word];
    if (number_scan_extent(&end, value) && !*end && *value >= low && *value <= high)
        return 0;
    g_autofree char *complaint = g_strdup_printf("is not a %s from %" PRId64 " to %" PRId64, what, low, high);
    return error_about(matrix->error, matrix->words[word], complaint);
}

static int read_size(struct matrix *matrix) {
    bool sparse = matrix->storage == COORDINATE;
    if (next_words(matrix, false) <= 0 || matrix->word_count != 2 + sparse)
        return error_set(matrix->error, PP_EINVAL, "expected the numbers of %s",
                         sparse ? "rows, columns and entries" : "rows and columns");
    if (read_integer(matrix, 0, "number of rows", 0, INT32_MAX, &matrix->rows) < 0 ||
        read_integer(matrix, 1, "number of columns", 0, INT32_MAX, &matrix->columns) < 0)
        return matrix->error->code;
    int64_t n = matrix->rows;
    if (matrix->symmetry != GENERAL && n != matrix->columns)
        return error_set(matrix->error, PP_EINVAL, "a %s matrix must be square",
                         symmetries[matrix->symmetry]);
    if (sparse)
        return read_integer(matrix, 2, "number of entries", 0, INT32_MAX, &matrix->declared);
    matrix->declared = matrix->symmetry == GENERAL ? n * matrix->columns
                                                   : n * (matrix->symmetry == SKEW ? n - 1 : n + 1) / 2;
    return matrix->declared <= INT32_MAX ? 0 : error_set(matrix->error, PP_ELIMIT, "has over 2^31 entries");
}

static char *negated(const char *number) {
    return *number == '-' ? g_strdup(number + 1) : g_strconcat("-", number + (*number == '+'), NULL);
}

static int add_entry(struct matrix *matrix, int64_t row, int64_t column, const char *real,
                     const char *imaginary) {
    struct entry entry = {row, column, matrix->entries->len};
    g_array_append_val(matrix->entries, entry);
    if (matrix->part < PART_VAL)
        return 0;
    return imaginary ? cells_add_complex(&matrix->cells, real, imaginary, matrix->error)
                     : cells_add(&matrix->cells, real, matrix->error);
}

static int add_mirrored(struct matrix *matrix, int64_t row, int64_t column, char **value) {
    const char *real = matrix->values == PATTERN ? "1" : value[0];
    const char *imaginary = matrix->values == COMPLEX ? value[1] : NULL;
    if (add_entry(matrix, row, column, real, imaginary) < 0)
        return matrix->error->code;
    if (matrix->symmetry == GENERAL || row == column)
        return 0;
    int side = row > column ? 1 : -1;
    if (matrix->side == -side)
        return error_set(matrix->error, PP_EINVAL,
                         "a %s file lists one triangle, but this entry is in the other",
                         symmetries[matrix->symmetry]);
    matrix->side = side;
    g_autofree char *other_real = matrix->symmetry == SKEW ? negated(real) : NULL;
    g_autofree char *other_imaginary = imaginary && matrix->symmetry != SYMMETRIC ? negated(imaginary) : NULL;
    return add_entry(matrix, column, row, other_real ?: real, other_imaginary ?: imaginary);
}

static int read_entries(struct matrix *matrix) {
    int first = matrix->storage == COORDINATE ? 2 : 0; // of the value's words
    int words = first + (matrix->values == COMPLEX ? 2 : matrix->values != PATTERN);
    int64_t row = matrix->symmetry == SKEW, column = 1,
            count = 0; // from 1; a dense file goes down its columns
    int status;
    for (; (status = next_words(matrix, false)) > 0; count++) {
        if (count == matrix->declared)
            return error_set(matrix->error, PP_EINVAL, "has more than its %" PRId64 " entries", count);
        if (matrix->word_count != words)
            return error_set(matrix->error, PP_EINVAL, "expected an entry of %d numbers", words);
        if (matrix->storage == COORDINATE) {
            if (read_integer(matrix, 0, "row", 1, matrix->rows, &row) < 0 ||
                read_integer(matrix, 1, "column", 1, matrix->columns, &column) < 0)
                return matrix->error->code;
        } else if (++row > matrix->rows) {
            column++;
            row = matrix->symmetry == GENERAL ? 1 : column + (matrix->symmetry == SKEW);
        }
        if (add_mirrored(matrix, row - 1, column - 1, &matrix->words[first]) < 0)
            return matrix->error->code;
    }
    if (status == 0 && count < matrix->declared)
        return error_set(matrix->error, PP_EINVAL, "is cut off: it has %" PRId64 " of %" PRId64 " entries",
                         count, matrix->declared);
    return status;
}

static int compare_entries(const void *first, const void *second) {
    const struct entry *a = first, *b = second;
    if (a->row != b->row)
        return a->row - b->row;
    return a->column != b->column ? a->column - b->column : (a->index > b->index) - (a->index < b->index);
}

static int store_position(struct tensor *tensor, int64_t at, int64_t position, struct error *error) {
    return leaf_convert(&(struct leaf){SCALAR_TYPE(I64)}, &position, &(struct leaf){tensor->type},
                        (char *)tensor->data + at * tensor->type->size, error);
}

static int make_positions(struct matrix *matrix, const struct wanted *wanted, struct tensor *tensor) {
    const struct entry *entries = (void *)matrix->entries->data;
    int64_t count = matrix->entries->len, length = matrix->part == PART_START ? matrix->rows + 1 : count;
    const struct type *type =
        wanted->type && wanted->type->kind == TYPE_SCALAR ? wanted->type : SCALAR_TYPE(I64);
    if (tensor_fit(tensor, type, 1, &(struct shape){1, {length}}, wanted->rank, matrix->error) < 0 ||
        tensor_allocate(tensor, wanted->client, matrix->error) < 0 ||
        tensor_map(tensor, PP_WRITE, matrix->error) < 0)
        return matrix->error->code;
    for (int64_t i = 0, start = 0; i < length; i++) {
        while (start < count && entries[start].row < i && matrix->part == PART_START)
            start++;
        if (store_position(tensor, i, matrix->part == PART_START ? start : entries[i].column, matrix->error) <
            0)
            return matrix->error->code;
    }
    return tensor_unmap(tensor, matrix->error);
}

static int make_values(struct matrix *matrix, const struct wanted *wanted, struct tensor *tensor) {
    const struct entry *entries = (void *)matrix->entries->data;
    bool dense = matrix->part == PART_DENSE;
    struct shape listed = {1, {matrix->entries->len}}, whole = {2, {matrix->rows, matrix->columns}};
    SCOPED_TENSOR values = {0};
    if (cells_finish(&matrix->cells, 1, &listed, 1, &values, matrix->error) < 0 ||
        tensor_fit(tensor, values.type, 1, dense ? &whole : &listed, wanted->rank, matrix->error) < 0 ||
        tensor_allocate(tensor, NULL, matrix->error) < 0)
        return matrix->error->code;
    size_t size = values.type->size;
    for (int64_t i = 0; i < listed.lengths[0]; i++) {
        int64_t at = dense ? entries[i].row * matrix->columns + entries[i].column : i;
        memcpy((char *)tensor->data + at * size, (char *)values.data + entries[i].index * size, size);
    }
    return 0;
}

static int read_matrix(struct matrix *matrix, const struct wanted *wanted, struct tensor *tensor) {
    struct wanted values = *wanted;
    if (!values.hint && matrix->values != INTEGER)
        values.hint = matrix->values == COMPLEX ? SCALAR_TYPE(C128) : SCALAR_TYPE(F64);
    cells_init(&matrix->cells, &values);
    if (matrix->cells.type->kind != TYPE_SCALAR)
        return error_set(matrix->error, PP_EINVAL, "a matrix holds scalars, not vectors or structs");
    if (read_entries(matrix) < 0)
        return matrix->error->code;
    matrix->source->line = 0;
    g_array_sort(matrix->entries, compare_entries);
    return (matrix->part < PART_VAL ? make_positions : make_values)(matrix, wanted, tensor);
}

int matrix_read(struct source *source, const char *part, const struct wanted *wanted, struct tensor *tensor,
                struct error *error) {
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    struct matrix matrix = {source, .entries = entries, .error = error};
    int index = part ? choose(&matrix, "part of a matrix", parts, part) : find_word(parts, wanted->name);
    if (part && index < 0)
        return index;
    matrix.part = index < 0 ? PART_DENSE : (enum part)index;
    if (read_banner(&matrix) < 0 || read_size(&matrix) < 0)
        return error->code;
    int status = read_matrix(&matrix, wanted, tensor);
    cells_done(&matrix.cells);
    return status;
}
