// A value or an array as ppctl holds it: on the heap, or mapped from the daemon.
#pragma once

#include "client/ppclient.h"
#include "client/ppctl/formats/layout.h"

enum { ANY_RANK = -1, MAX_FILE_RANK = 64 };

// The shape of what a file holds, which may include the dimensions of a vector.
struct shape {
    int rank;
    int64_t lengths[MAX_FILE_RANK];
};

struct tensor {
    const struct type *type; // owned
    struct shape shape;      // of rank 0 for a value; never above MAX_RANK
    void *data;              // NULL while an array is not mapped
    pp_array *array;         // owned; NULL for data on the heap
};

// What a reader is asked for.
struct wanted {
    const char *name;              // of the parameter
    const struct type *type;       // NULL where the input decides
    int rank;                      // or ANY_RANK
    bool written;                  // the job updates it
    const struct type *input_type; // --input-type: what raw bytes hold, and the type where `type` is NULL
    const struct type *hint;       // the type of text where both are NULL
    bool raw;                      // --raw
    char decimal_mark;             // --decimal-mark: '.' or ',', or 0 for the file to tell
    pp_client *client;             // where binary data goes; NULL for the heap
};

// Reads "N" or "NxM...".
int shape_parse(const char *text, struct shape *shape, struct error *error);

// The number of elements, or -1 past MAX_EXTENT.
int64_t shape_volume(const struct shape *shape);

// As Python writes a tuple. For g_free.
char *shape_text(const struct shape *shape);

// Gives an empty tensor its type and shape, for input of the shape `found` in which `parts` items make up one
// element. Lengths of 1 are dropped to reach the wanted rank.
int tensor_fit(struct tensor *tensor, const struct type *type, size_t parts, const struct shape *found,
               int rank, struct error *error);

// The same for scalars whose parameter takes any type: one dimension too many makes them vectors.
int tensor_fit_open(struct tensor *tensor, const struct type *type, const struct shape *found, int rank,
                    struct error *error);

size_t tensor_bytes(const struct tensor *tensor);

// Zeros of the tensor's type and shape: an array that is not mapped, or the heap for a value or with no
// client.
int tensor_allocate(struct tensor *tensor, pp_client *client, struct error *error);

// Makes an empty tensor of an array, which it owns from then on, even after a failure.
int tensor_adopt(struct tensor *tensor, pp_array *array, struct error *error);

// Both do nothing to data on the heap.
int tensor_map(struct tensor *tensor, pp_access access, struct error *error);
int tensor_unmap(struct tensor *tensor, struct error *error);

// Moves data from the heap into an array that is not mapped, and gives the heap back as it goes.
int tensor_share(struct tensor *tensor, pp_client *client, struct error *error);

// A copy on the heap in another type, with as many scalars in an element. Fails if a value would change.
int tensor_convert(const struct tensor *tensor, const struct type *type, struct tensor *converted,
                   struct error *error);

void tensor_done(struct tensor *tensor);
#define SCOPED_TENSOR __attribute__((cleanup(tensor_done))) struct tensor
