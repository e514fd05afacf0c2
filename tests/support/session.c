#include "tests/support/harness.h"

struct daemon test_daemon;
pp_client *test_client;
pp_device test_device;
static GPtrArray *kept; // freed when the session ends

static void *keep(void *memory) {
    g_ptr_array_add(kept, memory);
    return memory;
}

void session_begin(struct daemon daemon, pp_device device) {
    test_daemon = daemon;
    test_device = device;
    kept = g_ptr_array_new_with_free_func(g_free);
    OK(pp_connect(daemon.socket, &test_client));
    pp_client_set_device(test_client, device);
    int gpus;
    OK(pp_client_gpus(test_client, &gpus));
    if (device == PP_GPU && gpus == 0) {
        session_end();
        cr_skip_test("there is no GPU");
    }
}

void session_end(void) {
    g_clear_pointer(&kept, g_ptr_array_unref);
    g_clear_pointer(&test_client, pp_disconnect);
    daemon_stop(&test_daemon);
}

void session_run(pp_device device, void (*body)(void)) {
    struct daemon daemon = {0};
    const char *running = getenv("PPD_TEST_SOCKET");
    if (running)
        g_strlcpy(daemon.socket, running, sizeof daemon.socket);
    else
        daemon = DAEMON_START(device == PP_CPU ? "--no-gpu" : NULL);
    session_begin(daemon, device);
    body();
    session_end();
}

pp_array *make_shaped(const char *type, int rank, const int64_t *shape, const void *data) {
    pp_array *array;
    OK(pp_array_new_shaped(test_client, type, rank, shape, &array));
    if (data)
        OK(pp_array_write(array, data));
    return array;
}

pp_array *make_array(const char *type, int64_t length, const void *data) {
    return make_shaped(type, 1, &length, data);
}

pp_array *make_slice(pp_array *array, int64_t lo, int64_t hi) {
    pp_array *slice;
    OK(pp_array_slice(array, lo, hi, &slice));
    return slice;
}

void *contents(pp_array *array) {
    void *data = keep(g_malloc(pp_array_bytes(array) + 1));
    OK(pp_array_read(array, data));
    return data;
}

static char *hex(const unsigned char *bytes, size_t size) {
    GString *text = g_string_new("0x");
    while (size--)
        g_string_append_printf(text, "%02x", bytes[size]);
    return keep(g_string_free(text, false));
}

void expect_bytes(const char *file, int line, pp_array *array, const void *expected, size_t size) {
    cr_assert_eq(pp_array_bytes(array), size, "%s:%d: the array has %zu bytes, not %zu", file, line,
                 pp_array_bytes(array), size);
    g_autofree unsigned char *got = g_malloc(size + 1);
    OK(pp_array_read(array, got));
    if (size == 0 || memcmp(got, expected, size) == 0)
        return;
    size_t step = size, at = 0;
    for (int axis = 0; axis < pp_array_rank(array); axis++)
        step /= (size_t)pp_array_shape(array)[axis];
    const unsigned char *wanted = expected;
    while (memcmp(got + at, wanted + at, step) == 0)
        at += step;
    cr_assert_fail("%s:%d: element %zu is %s, not %s", file, line, at / step, hex(got + at, step),
                   hex(wanted + at, step));
}

static int give(pp_call *call, const struct test_argument *a) {
    switch (a->kind) {
    case GIVE_ARRAY: return pp_call_set_array(call, a->name, a->out);
    case GIVE_INT: return pp_call_set_int(call, a->name, a->integer);
    case GIVE_FLOAT: return pp_call_set_float(call, a->name, a->real);
    case GIVE_VALUE: return pp_call_set_value(call, a->name, a->type, a->in);
    case GIVE_TYPE: return pp_call_set_type(call, a->name, a->type);
    case GIVE_RANGE: return pp_call_set_range(call, (int)a->integer, a->lo, a->hi);
    default: return 0;
    }
}

static int take(pp_job *job, const struct test_argument *a) {
    const char *text;
    switch (a->kind) {
    case TAKE_RESULT: return pp_job_result(job, a->name, a->out, (size_t)a->integer);
    case TAKE_ARRAY: return pp_job_result_array(job, a->name, a->out);
    case TAKE_PRINTED:
        OK(pp_job_printed(job, &text));
        *(const char **)a->out = keep(g_strdup(text));
        return 0;
    default: return 0;
    }
}

int start_job(pp_job **job, const char *source, const char *entry, const struct test_argument *arguments) {
    pp_program *program = NULL;
    pp_call *call = NULL;
    int status = source ? pp_program_new(test_client, "test.pp", source, strlen(source), &program) : 0;
    if (status == 0)
        status = pp_call_new(test_client, program, entry, &call);
    for (; status == 0 && arguments->kind != GIVE_END; arguments++)
        status = give(call, arguments);
    if (status == 0)
        status = pp_call_launch(call, job);
    pp_call_free(call);
    pp_program_free(program);
    return status;
}

int run_job(const char *source, const char *entry, const struct test_argument *arguments) {
    pp_job *job = NULL;
    int status = start_job(&job, source, entry, arguments);
    if (status < 0)
        return status;
    status = pp_job_wait(job, PP_FOREVER);
    for (; arguments->kind != GIVE_END; arguments++)
        if (status == 0)
            status = take(job, arguments);
        else if (arguments->kind == TAKE_PRINTED)
            take(job, arguments);
    pp_job_free(job);
    return status;
}
