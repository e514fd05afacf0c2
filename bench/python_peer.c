// The peer for a prepared call from Python: the same call from C.
#include "ppclient.h"

int repeat(pp_call *call, int times);

int repeat(pp_call *call, int times) {
    int status = 0;
    for (int i = 0; i < times && status == 0; i++) {
        pp_job *job = NULL;
        float sum;
        if ((status = pp_call_launch(call, &job)) == 0)
            status = pp_job_result(job, "result", &sum, sizeof sum);
        pp_job_free(job);
    }
    return status;
}
