#include "ppclient.h"

const char *pp_error(void) {
    return "";
}
