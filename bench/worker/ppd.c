#include "bench/worker/worker.h"
#include "ppclient.h"

#include <err.h>
#include <string.h>

static pp_call *call;

static void ok(int status) {
    if (status < 0)
        errx(1, "%s", pp_error());
}

void worker_start(const char *device, const float *values) {
    pp_client *client;
    pp_array *x;
    ok(pp_connect(NULL, &client));
    pp_client_set_device(client, !strcmp(device, "gpu") ? PP_GPU : !strcmp(device, "cpu") ? PP_CPU : PP_AUTO);
    ok(pp_array_from(client, PP_F32, LENGTH, values, &x));
    ok(pp_call_new(client, NULL, "sum", &call));
    ok(pp_call_set_array(call, "x", x));
}

float worker_sum(void) {
    pp_job *job;
    float sum;
    ok(pp_call_launch(call, &job));
    ok(pp_job_result(job, "result", &sum, sizeof sum));
    pp_job_free(job);
    return sum;
}
