#include "client/client.h"

static _Thread_local struct error last_error;
static pthread_key_t cleanup;

static void thread_ends(void *error) {
    error_done(error);
}

__attribute__((constructor)) static void register_cleanup(void) {
    pthread_key_create(&cleanup, thread_ends);
}

struct error *fresh_error(void) {
    pthread_setspecific(cleanup, &last_error);
    error_done(&last_error);
    return &last_error;
}

const char *pp_error(void) {
    return last_error.message ? last_error.message : "";
}
