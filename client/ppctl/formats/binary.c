#include "client/ppctl/formats/binary.h"

#include "client/ppctl/formats/failure.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only big-endian leaves are swapped");

enum { CHUNK_SIZE = 256 << 10 };

// How stored items become elements. Item i fills `width` leaves of element i / parts.
struct mapping {
    struct layout target;
    size_t parts, width;
    size_t *sources; // for each of those leaves, the item's leaf that it comes from
    bool direct;     // the bytes need no change
};

static void mapping_done(struct mapping *mapping) {
    layout_done(&mapping->target);
    g_free(mapping->sources);
}

void stored_done(struct stored *stored) {
    type_clear(&stored->type);
    layout_done(&stored->layout);
}

static int match_fields(struct mapping *mapping, const struct layout *from, struct error *error) {
    g_autoptr(GHashTable) leaves = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **names = g_new0(const char *, from->count + 1);
    for (size_t i = 0; i < from->count; i++) {
        names[i] = from->leaves[i].name;
        g_hash_table_insert(leaves, from->leaves[i].name, &from->leaves[i]);
    }
    for (size_t i = 0; i < mapping->width; i++) {
        const char *name = mapping->target.leaves[i].name;
        const struct leaf *leaf = g_hash_table_lookup(leaves, name);
        if (!leaf)
            return error_unknown(error, PP_EINVAL, "field in the file", name, names);
        mapping->sources[i] = leaf - from->leaves;
        mapping->direct &= mapping->sources[i] == i;
    }
    return 0;
}

// Records become structs by the names of their fields. Everything else goes by position.
static int mapping_init(struct mapping *mapping, const struct stored *stored, const struct type *type,
                        struct error *error) {
    const struct layout *from = &stored->layout;
    layout_init(&mapping->target, type);
    bool named = type->kind == TYPE_STRUCT && stored->type->kind == TYPE_STRUCT &&
                 strcmp(stored->type->fields[0].name, "f0") != 0; // NumPy's name for a field that has none
    mapping->width = named ? mapping->target.count : from->count;
    if (mapping->target.count % mapping->width) {
        g_autofree char *found = type_text(stored->type), *needed = type_text(type);
        return error_set(error, PP_EINVAL, "holds %s, which does not convert to %s", found, needed);
    }
    mapping->parts = mapping->target.count / mapping->width;
    mapping->sources = g_new(size_t, mapping->width);
    for (size_t i = 0; i < mapping->width; i++)
        mapping->sources[i] = i;

    bool lanes = type->kind == TYPE_VECTOR && type->element == stored->type && !from->leaves[0].swapped;
    bool transposed = stored->column_major && stored->shape.rank > 1;
    mapping->direct = !transposed && (lanes || layout_equal(from, &mapping->target));
    return named ? match_fields(mapping, from, error) : 0;
}

static int cut_off(int64_t found, int64_t size, struct error *error) {
    return error_set(error, PP_EINVAL, "is cut off: it has %" PRId64 " of %" PRId64 " bytes of data", found,
                     size);
}

// Any byte but 0 is true to NumPy, but kernels count on 1.
static void normalize_truths(const struct layout *layout, unsigned char *data, size_t size) {
    for (size_t k = 0; k < layout->count; k++)
        if (layout->leaves[k].type == SCALAR_TYPE(BOOL))
            for (size_t at = layout->leaves[k].offset; at < size; at += layout->size)
                data[at] = data[at] != 0;
}

static int read_direct(struct source *source, const struct mapping *mapping, struct tensor *tensor,
                       struct error *error) {
    int64_t size = tensor_bytes(tensor), found = source_read(source, tensor->data, size, error);
    if (found < size)
        return found < 0 ? error->code : cut_off(found, size, error);
    normalize_truths(&mapping->target, tensor->data, size);
    return 0;
}

// Goes through row-major positions in the order in which a file holds them.
struct walk {
    int64_t position;
    int axes; // 0 for a file in row-major order
    int64_t index[MAX_FILE_RANK], stride[MAX_FILE_RANK];
};

static void walk_init(struct walk *walk, const struct stored *stored) {
    *walk = (struct walk){.axes = stored->column_major ? stored->shape.rank : 0};
    int64_t stride = 1;
    for (int axis = walk->axes; axis-- > 0; stride *= stored->shape.lengths[axis])
        walk->stride[axis] = stride;
}

static void walk_next(struct walk *walk, const struct shape *shape) {
    walk->position += walk->axes == 0;
    for (int axis = 0; axis < walk->axes; axis++) {
        walk->position += walk->stride[axis];
        if (++walk->index[axis] < shape->lengths[axis])
            break;
        walk->position -= walk->stride[axis] * shape->lengths[axis];
        walk->index[axis] = 0;
    }
}

static int convert_item(const struct mapping *mapping, const struct layout *from, const char *item,
                        int64_t position, char *data, struct error *error) {
    int64_t element = position / mapping->parts;
    const struct leaf *leaves = &mapping->target.leaves[position % mapping->parts * mapping->width];
    for (size_t k = 0; k < mapping->width; k++)
        if (leaf_convert(&from->leaves[mapping->sources[k]], item, &leaves[k],
                         data + element * mapping->target.size, error) < 0)
            return error_locate(error, "element %" PRId64, element);
    return 0;
}

static int read_converting(struct source *source, const struct stored *stored, const struct mapping *mapping,
                           struct tensor *tensor, struct error *error) {
    int64_t item = stored->layout.size, size = shape_volume(&stored->shape) * item;
    int64_t step = (CHUNK_SIZE / item + 1) * item;
    g_autofree char *chunk = g_malloc(step);
    struct walk walk;
    walk_init(&walk, stored);
    for (int64_t done = 0; done < size; done += step) {
        int64_t length = MIN(step, size - done), found = source_read(source, chunk, length, error);
        if (found < length)
            return found < 0 ? error->code : cut_off(done + found, size, error);
        for (int64_t at = 0; at < length; at += item, walk_next(&walk, &stored->shape))
            if (convert_item(mapping, &stored->layout, chunk + at, walk.position, tensor->data, error) < 0)
                return error->code;
    }
    return 0;
}

static int fit(const struct stored *stored, const struct wanted *wanted, struct mapping *mapping,
               struct tensor *tensor, struct error *error) {
    const struct type *type = wanted->type ?: wanted->input_type;
    if (type)
        return mapping_init(mapping, stored, type, error) < 0
                   ? error->code
                   : tensor_fit(tensor, type, mapping->parts, &stored->shape, wanted->rank, error);
    // A result that is a vector asks for vectors, whatever their scalars are.
    bool vectors = wanted->hint && wanted->hint->kind == TYPE_VECTOR && stored->shape.rank > 1;
    int rank = vectors && stored->type->kind == TYPE_SCALAR ? stored->shape.rank - 1 : wanted->rank;
    if (tensor_fit_open(tensor, stored->type, &stored->shape, rank > MAX_RANK ? wanted->rank : rank, error) <
        0)
        return error->code;
    return mapping_init(mapping, stored, tensor->type, error);
}

int binary_read(struct source *source, const struct stored *stored, const struct wanted *wanted,
                struct tensor *tensor, struct error *error) {
    __attribute__((cleanup(mapping_done))) struct mapping mapping = {0};
    if (fit(stored, wanted, &mapping, tensor, error) < 0)
        return error->code;
    int64_t size, remaining = source_remaining(source);
    if (__builtin_mul_overflow(shape_volume(&stored->shape), stored->layout.size, &size))
        return error_set(error, PP_ELIMIT, "has too many elements");
    if (remaining >= 0 && remaining < size)
        return cut_off(remaining, size, error);

    if (tensor_allocate(tensor, wanted->client, error) < 0 || tensor_map(tensor, PP_WRITE, error) < 0 ||
        (mapping.direct ? read_direct(source, &mapping, tensor, error)
                        : read_converting(source, stored, &mapping, tensor, error)) < 0)
        return error->code;
    char extra;
    if (source_read(source, &extra, 1, error) != 0) {
        g_autofree char *shape = shape_text(&stored->shape);
        return error_set(error, PP_EINVAL, "goes on after the %" PRId64 " bytes of an array of shape %s",
                         size, shape);
    }
    return tensor_unmap(tensor, error);
}

// A pipe's length is known only at its end, so its bytes are on the heap by then: they become the tensor.
static int take_buffer(struct source *source, const struct stored *stored, int rank, struct tensor *tensor,
                       struct error *error) {
    if (tensor_fit(tensor, stored->type, 1, &stored->shape, rank, error) < 0)
        return error->code;
    tensor->data = g_string_free(g_steal_pointer(&source->buffer), false);
    normalize_truths(&stored->layout, tensor->data, tensor_bytes(tensor));
    return 0;
}

int raw_read(struct source *source, const char *shape, const struct wanted *wanted, struct tensor *tensor,
             struct error *error) {
    const struct type *type = wanted->input_type ?: wanted->type;
    if (!type)
        return error_set(error, PP_EINVAL,
                         "holds raw bytes of an unknown type: add --input-type, such as f32");
    SCOPED_STORED stored = {type_copy(type)};
    layout_init(&stored.layout, type);
    if (shape)
        return shape_parse(shape, &stored.shape, error) < 0
                   ? error->code
                   : binary_read(source, &stored, wanted, tensor, error);
    if (wanted->rank > 1)
        return error_set(error, PP_EINVAL,
                         "raw bytes have no shape: write it after the name, as in data.bin:30x40");

    bool piped = source_remaining(source) < 0;
    if (piped && source_fetch_all(source, error) < 0)
        return error->code;
    // Scalars make up vectors: the count must be a whole number of those.
    bool lanes = type->kind == TYPE_SCALAR && wanted->type && wanted->type->kind == TYPE_VECTOR;
    int64_t parts = lanes ? wanted->type->count : 1, unit = parts * type->size,
            size = source_remaining(source);
    if (size % unit)
        return error_set(error, PP_EINVAL,
                         "is cut off or of another type: %" PRId64
                         " bytes do not divide into elements of %" PRId64,
                         size, unit);
    stored.shape = (struct shape){1 + lanes, {size / unit, parts}};
    if (piped && (!wanted->type || type_equal(wanted->type, type)))
        return take_buffer(source, &stored, wanted->rank, tensor, error);
    return binary_read(source, &stored, wanted, tensor, error);
}
