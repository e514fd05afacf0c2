// An element seen as a flat row of scalars, which is how files hold it.
#pragma once

#include "proto/type.h"

#include <glib.h>

struct leaf {
    const struct type *type; // a scalar
    size_t offset;
    char *name;   // as in "position[2]" or "cell.id"; empty for an element that is a scalar
    bool swapped; // big-endian
};

struct layout {
    struct leaf *leaves;
    size_t count;
    size_t size; // of the element, padding included
};

// As C lays the type out.
void layout_init(struct layout *layout, const struct type *type);
void layout_done(struct layout *layout);
#define SCOPED_LAYOUT __attribute__((cleanup(layout_done))) struct layout

// Whether elements can be copied as they are.
bool layout_equal(const struct layout *a, const struct layout *b);

// Copies a scalar from one element to another. Fails if its value would change.
int leaf_convert(const struct leaf *from, const void *source, const struct leaf *to, void *target,
                 struct error *error);

// A type as users write it: proto/type.h's text, or a name from C or NumPy, such as `float3` or `uint8`.
int type_read(const char *text, const struct type **type, struct error *error);

void type_clear(const struct type **type);
#define SCOPED_TYPE __attribute__((cleanup(type_clear))) const struct type
