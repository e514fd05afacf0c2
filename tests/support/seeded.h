// Seeded tests repeat exactly. $PPD_TEST_SEED picks other inputs, and $PPD_TEST_SCALE multiplies their
// number.
#pragma once

#include <stdlib.h>

static inline unsigned test_setting(const char *name) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : 1;
}

static inline unsigned test_seed(void) {
    return test_setting("PPD_TEST_SEED");
}

static inline int test_count(int usual) {
    return usual * (int)test_setting("PPD_TEST_SCALE");
}
