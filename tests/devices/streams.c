// Operations on a GPU keep the order that `after` asks for, however many are in flight.
#include "tests/devices/rig.h"

enum { CELLS = 40, CELL_SIZE = 1024, COPIES = 6000 };

struct copy {
    struct operation operation;
    struct operation *after[2];
    bool finished;
};

static int finished;

static void note_finished(struct operation *operation) {
    struct copy *copy = CONTAINER_OF(operation, struct copy, operation);
    for (int i = 0; i < operation->after_count; i++)
        if (!CONTAINER_OF(copy->after[i], struct copy, operation)->finished)
            cr_assert_fail("an operation finished before one that it follows");
    if (operation->error.code)
        cr_assert_fail("%s", operation->error.message);
    copy->finished = true;
    finished++;
}

static void check_random_copies(enum rig_gpus gpus) {
    rig_open(gpus);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    static char model[CELLS][CELL_SIZE], seen[CELLS][CELL_SIZE];
    for (size_t i = 0; i < sizeof model; i++)
        model[i / CELL_SIZE][i % CELL_SIZE] = g_rand_int(random);
    struct buffer *buffer = rig_buffer(rig.accounts, sizeof model, false, NULL);
    cr_assert_eq(rig_write(0, buffer, 0, model, sizeof model), 0);
    struct loan loan;
    loan_begin(&loan, 1, rig.accounts, (struct claim){buffer, 0, sizeof model, USE_UPDATE},
               (struct claim){0});
    cr_assert_eq(loan_wait(&loan), LEASE_READY, "%s", loan.message);
    char(*cells)[CELL_SIZE] = loan.claims[0].address;

    static struct copy copies[COPIES];
    struct copy *last_to_touch[CELLS] = {0};
    for (struct copy *copy = copies; copy < copies + COPIES; copy++) {
        int from = g_rand_int_range(random, 0, CELLS),
            to = (from + g_rand_int_range(random, 1, CELLS)) % CELLS;
        int source = g_rand_int(random) % (CELL_SIZE / 2), target = g_rand_int(random) % (CELL_SIZE / 2);
        memcpy(model[to] + target, model[from] + source, CELL_SIZE / 2);
        copy->operation = (struct operation){
            OPERATION_COPY, .move = {cells[to] + target, cells[from] + source, CELL_SIZE / 2},
            .after = copy->after, .estimate = g_rand_int(random) % 8 ? 5e-6 : 1e-3, .done = note_finished};
        for (int side = 0; side < 2; side++) {
            struct copy **last = &last_to_touch[side ? to : from];
            if (*last && !(*last)->finished)
                copy->after[copy->operation.after_count++] = &(*last)->operation;
            *last = copy;
        }
        cr_assert(!loan.lease.device->backend->submit(loan.lease.device, &copy->operation));
        // The second half goes in at once, which is more than the streams hold.
        if (copy < copies + COPIES / 2 && g_rand_int(random) % 10 == 0)
            uv_run(rig.loop, UV_RUN_NOWAIT);
    }
    RUN_UNTIL(finished == COPIES);
    loan_end(&loan);
    cr_assert(rig_read(0, buffer, 0, seen, sizeof seen) == 0 && !memcmp(seen, model, sizeof model));
    buffer_unref(buffer);
    rig_close();
}

Test(streams, random_copies_on_the_double, .timeout = 600) {
    check_random_copies(DOUBLE_GPUS);
}

Test(streams, random_copies_on_a_gpu, .timeout = 600) {
    check_random_copies(REAL_GPUS);
}
