// What expressions mean, by example. tests/property compares random ones with a reference.
#include "tests/cases/cases.h"

#define PROGRAM "values"

#define SELF_CHECKING(kernel)                                                    \
    DEVICE_TEST(values, kernel) {                                                \
        OK(KERNEL(#kernel, ARG_RANGE(40), ARG_INT("one", 1)));                   \
        FAILS(KERNEL(#kernel, ARG_RANGE(40), ARG_INT("one", 2)), PP_EFAULT, ""); \
    }

SELF_CHECKING(integers)
SELF_CHECKING(floats)
SELF_CHECKING(halves)
SELF_CHECKING(complex_numbers)
SELF_CHECKING(vectors)
SELF_CHECKING(structs)
SELF_CHECKING(order)
