#include "client/ppctl/formats/tensor.h"

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int shape_parse(const char *text, struct shape *shape, struct error *error) {
    shape->rank = 0;
    for (const char *at = text; shape->rank < MAX_RANK; at++) {
        if (!number_scan_extent(&at, &shape->lengths[shape->rank++]))
            break;
        if (!*at && shape_volume(shape) >= 0)
            return 0;
        if (*at != 'x')
            break;
    }
    return error_about(error, text, "is not a shape: write N or NxM, with up to 4 lengths and 2^48 elements");
}

int64_t shape_volume(const struct shape *shape) {
    int64_t volume = 1;
    bool empty = false;
    for (int i = 0; i < shape->rank; i++)
        if (shape->lengths[i] == 0)
            empty = true;
        else if (__builtin_mul_overflow(volume, shape->lengths[i], &volume) || volume > MAX_EXTENT)
            return -1;
    return empty ? 0 : volume;
}

char *shape_text(const struct shape *shape) {
    GString *text = g_string_new("(");
    for (int i = 0; i < shape->rank; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? ", " : "", shape->lengths[i]);
    g_string_append(text, shape->rank == 1 ? ",)" : ")");
    return g_string_free(text, false);
}

static bool drop_parts(struct shape *shape, size_t parts) {
    size_t dropped = 1;
    while (dropped && dropped < parts && shape->rank > 0)
        dropped *= shape->lengths[--shape->rank];
    return dropped == parts;
}

static void drop_dimension(struct shape *shape, int axis) {
    shape->rank--;
    memmove(&shape->lengths[axis], &shape->lengths[axis + 1], (shape->rank - axis) * sizeof *shape->lengths);
}

static bool reach_rank(struct shape *shape, int rank) {
    if (shape->rank == 0 && (rank == 1 || rank == ANY_RANK))
        *shape = (struct shape){1, {1}};
    if (rank == ANY_RANK) {
        for (; shape->rank > MAX_RANK; drop_dimension(shape, 1))
            shape->lengths[0] *= shape->lengths[1];
        return true;
    }
    for (int axis = shape->rank - 1; axis >= 0 && shape->rank > rank; axis--)
        if (shape->lengths[axis] == 1)
            drop_dimension(shape, axis);
    return shape->rank == rank;
}

int tensor_fit(struct tensor *tensor, const struct type *type, size_t parts, const struct shape *found,
               int rank, struct error *error) {
    g_autofree char *shown = shape_text(found);
    g_autofree char *name = type_text(type);
    int64_t volume = shape_volume(found), bytes;
    if (volume < 0 || __builtin_mul_overflow(volume, type->size, &bytes))
        return error_set(error, PP_ELIMIT, "the shape %s has too many elements", shown);
    tensor->shape = *found;
    if (!drop_parts(&tensor->shape, parts))
        return error_set(error, PP_EINVAL, "the shape is %s, but %s needs a last dimension of %zu", shown,
                         name, parts);
    if (reach_rank(&tensor->shape, rank)) {
        tensor->type = type_copy(type);
        return 0;
    }
    if (rank == 0)
        return error_set(error, PP_EINVAL, "the shape is %s, but a single %s is needed", shown, name);
    return error_set(error, PP_EINVAL, "the shape is %s, but an array of %s with %d dimension%s is needed",
                     shown, name, rank, rank == 1 ? "" : "s");
}

int tensor_fit_open(struct tensor *tensor, const struct type *type, const struct shape *found, int rank,
                    struct error *error) {
    struct shape plain = *found;
    bool one_more = rank != ANY_RANK && found->rank == rank + 1 && !reach_rank(&plain, rank);
    if (type->kind != TYPE_SCALAR || !one_more || found->lengths[rank] < 2 ||
        found->lengths[rank] > MAX_LANES)
        return tensor_fit(tensor, type, 1, found, rank, error);
    g_autofree char *text = g_strdup_printf("vec<%s,%" PRId64 ">", type->name, found->lengths[rank]);
    SCOPED_TYPE *vector = NULL;
    if (type_read(text, &vector, error) < 0)
        return error->code;
    return tensor_fit(tensor, vector, vector->count, found, rank, error);
}

size_t tensor_bytes(const struct tensor *tensor) {
    return shape_volume(&tensor->shape) * tensor->type->size;
}

int tensor_allocate(struct tensor *tensor, pp_client *client, struct error *error) {
    if (!client || tensor->shape.rank == 0) {
        tensor->data = g_try_malloc0(tensor_bytes(tensor) + 1);
        return tensor->data ? 0
                            : error_set(error, PP_ENOMEM, "no memory for %zu bytes", tensor_bytes(tensor));
    }
    g_autofree char *type = type_text(tensor->type);
    return error_from_client(
        error, pp_array_new_shaped(client, type, tensor->shape.rank, tensor->shape.lengths, &tensor->array));
}

int tensor_adopt(struct tensor *tensor, pp_array *array, struct error *error) {
    tensor->array = array;
    tensor->shape.rank = pp_array_rank(array);
    memcpy(tensor->shape.lengths, pp_array_shape(array), tensor->shape.rank * sizeof(int64_t));
    return type_read(pp_array_type(array), &tensor->type, error);
}

int tensor_map(struct tensor *tensor, pp_access access, struct error *error) {
    return tensor->array ? error_from_client(error, pp_array_map(tensor->array, access, &tensor->data)) : 0;
}

int tensor_unmap(struct tensor *tensor, struct error *error) {
    if (!tensor->array)
        return 0;
    tensor->data = NULL;
    return error_from_client(error, pp_array_unmap(tensor->array));
}

static void move_bytes(char *to, char *from, size_t size) {
    enum { STEP = 4 << 20 };
    size_t page = getpagesize();
    size_t done = MIN(size, -(uintptr_t)from % page);
    memcpy(to, from, done);
    for (; size - done >= STEP; done += STEP) {
        memcpy(to + done, from + done, STEP);
        madvise(from + done, STEP, MADV_DONTNEED);
    }
    memcpy(to + done, from + done, size - done);
}

int tensor_share(struct tensor *tensor, pp_client *client, struct error *error) {
    if (tensor->array)
        return 0;
    g_autofree char *heap = g_steal_pointer(&tensor->data);
    if (tensor_allocate(tensor, client, error) < 0 || tensor_map(tensor, PP_WRITE, error) < 0)
        return error->code;
    if (tensor->data)
        move_bytes(tensor->data, heap, tensor_bytes(tensor));
    return tensor_unmap(tensor, error);
}

int tensor_convert(const struct tensor *tensor, const struct type *type, struct tensor *converted,
                   struct error *error) {
    SCOPED_LAYOUT from, to;
    layout_init(&from, tensor->type);
    layout_init(&to, type);
    if (from.count != to.count) {
        g_autofree char *found = type_text(tensor->type), *needed = type_text(type);
        return error_set(error, PP_EINVAL, "%s does not convert to %s", found, needed);
    }
    *converted = (struct tensor){type_copy(type), tensor->shape};
    if (tensor_allocate(converted, NULL, error) < 0)
        return error->code;
    int64_t count = shape_volume(&tensor->shape);
    for (int64_t i = 0; i < count; i++)
        for (size_t k = 0; k < to.count; k++)
            if (leaf_convert(&from.leaves[k], (const char *)tensor->data + i * from.size, &to.leaves[k],
                             (char *)converted->data + i * to.size, error) < 0)
                return error_locate(error, "element %" PRId64, i);
    return 0;
}

void tensor_done(struct tensor *tensor) {
    if (!tensor->array)
        g_free(tensor->data);
    else if (tensor->data)
        pp_array_unmap(tensor->array);
    pp_array_free(tensor->array);
    type_free(tensor->type);
    *tensor = (struct tensor){0};
}
