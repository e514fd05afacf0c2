#include "tests/graph/common.h"

void simulated_run(void (*body)(void)) {
    g_setenv("PPD_TEST_WRAPPER", "sh -c 'exec \"$0-simulated\" \"$@\"'", true);
    session_begin(DAEMON_START(NULL), PP_GPU);
    body();
    session_end();
}

pp_program *program_of(const char *source) {
    pp_program *program;
    OK(pp_program_new(test_client, "test.pp", source, strlen(source), &program));
    return program;
}

pp_call *call_of(pp_program *program, const char *entry) {
    pp_call *call;
    OK(pp_call_new(test_client, program, entry, &call));
    return call;
}

pp_job *finished_job(pp_call *call) {
    pp_job *job;
    OK(pp_call_launch(call, &job));
    OK(pp_job_wait(job, PP_FOREVER));
    return job;
}

int64_t result_of(pp_job *job, const char *name) {
    int64_t value;
    OK(pp_job_result(job, name, &value, sizeof value));
    return value;
}

json_object *explained(pp_call *call, pp_job **job) {
    const char *text;
    pp_call_set_explain(call, true);
    *job = finished_job(call);
    OK(pp_job_explanation(*job, &text));
    json_object *root = json_tokener_parse(text);
    cr_assert_not_null(root, "not JSON: %s", text);
    return root;
}

const char *text_at(json_object *root, const char *pointer) {
    json_object *found;
    return json_pointer_get(root, pointer, &found) == 0 ? json_object_get_string(found) : "";
}
