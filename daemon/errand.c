#include "daemon/errand.h"

static void dispatch(struct errands *queue);

static void run_errand(uv_work_t *request) {
    struct errand *errand = request->data;
    errand->run(errand);
}

static void end_errand(uv_work_t *request, int status G_GNUC_UNUSED) {
    struct errand *errand = request->data;
    errand->queue->running--;
    dispatch(errand->queue);
    errand->done(errand);
}

static void dispatch(struct errands *queue) {
    if (queue->running == queue->limit || !queue->waiting.length)
        return;
    struct errand *errand = g_queue_pop_head(&queue->waiting);
    queue->running++;
    uv_queue_work(queue->loop, &errand->request, run_errand, end_errand);
}

void errand_start(struct errands *queue, struct errand *errand, void (*run)(struct errand *),
                  void (*done)(struct errand *)) {
    *errand = (struct errand){.run = run, .done = done, .queue = queue, .request.data = errand};
    g_queue_push_tail(&queue->waiting, errand);
    dispatch(queue);
}
