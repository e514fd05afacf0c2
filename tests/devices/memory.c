#include "daemon/memory/extents.h"
#include "tests/devices/rig.h"

#include <unistd.h>

enum { MIB = 1 << 20 };

TestSuite(memory, .timeout = 600);

static bool all_equal(const char *bytes, size_t size, char value) {
    return bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1);
}

static void fill(int device, struct buffer *buffer, size_t size, char value) {
    g_autofree char *bytes = memset(g_malloc(size), value, size);
    cr_assert_eq(rig_write(device, buffer, 0, bytes, size), 0);
}

static bool holds(int device, struct buffer *buffer, size_t size, char value) {
    g_autofree char *bytes = g_malloc(size);
    return rig_read(device, buffer, 0, bytes, size) == 0 && all_equal(bytes, size, value);
}

Test(memory, extents_match_a_flag_for_each_byte) {
    enum { SIZE = 40 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) extents = extents_new(SIZE);
    uint32_t model[SIZE] = {0};
    for (int turn = 0; turn < 5000; turn++) {
        int lo = g_rand_int_range(random, 0, SIZE), hi = g_rand_int_range(random, lo, SIZE + 1);
        uint32_t clear = g_rand_int(random) % 4, set = g_rand_int(random) % 4;
        extents_change(extents, lo, hi, clear, set);
        for (int i = lo; i < hi; i++)
            model[i] = (model[i] & ~clear) | set;
        unsigned runs = 0, wrong = 0;
        for (int i = 0; i < SIZE; i++) {
            wrong += extents_at(extents, i).flags != model[i];
            runs += !i || model[i] != model[i - 1];
        }
        if (wrong || runs != extents->len)
            cr_assert_fail("turn %d", turn);
    }
}

Test(memory, limits_are_named) {
    rig_open(NO_GPUS);
    struct account *account = &rig.accounts[0];
    account->limit[RESOURCE_HOST] = 10 * MIB;
    account->limit[RESOURCE_SEGMENTS] = 1;
    const struct {
        size_t size;
        const char *limit;
    } cases[] = {{5 * MIB, "host_bytes"}, {SIZE_MAX, "host_bytes"}, {1, "shared_segments"}};
    struct buffer *first = rig_buffer(account, 6 * MIB, true, NULL), *second;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SCOPED_ERROR error = {0};
        cr_assert_eq(buffer_new(rig.memory, account, cases[i].size, true, NULL, &second, &error), PP_ELIMIT);
        cr_assert(strstr(error.message, cases[i].limit), "%s", error.message);
    }
    // A temporary is charged when it is first used, and a spare gives way to it.
    second = rig_buffer(account, 6 * MIB, false, NULL);
    cr_assert_eq(rig_write(0, second, 0, "x", 1), PP_ELIMIT);
    buffer_unref(first);
    cr_assert_eq(rig_write(0, second, 0, "x", 1), 0);
    buffer_unref(second);
    buffer_unref(rig_buffer(account, 8 * MIB, true, NULL));
    rig_close();
}

Test(memory, small_buffers_share_a_sealed_segment_until_isolated) {
    rig_open(NO_GPUS);
    struct slab *slab = slab_new(rig.memory, rig.accounts);
    struct buffer *a = rig_buffer(rig.accounts, 1000, true, slab),
                  *b = rig_buffer(rig.accounts, 1000, true, slab);
    struct whereabouts first, second, third;
    buffer_locate(a, &first, NULL);
    buffer_locate(b, &second, NULL);
    cr_assert(first.segment == second.segment && first.offset != second.offset);
    cr_assert(ftruncate(first.descriptor, 0) < 0 && ftruncate(first.descriptor, 1 << 30) < 0);

    fill(0, b, 1000, 7);
    cr_assert_eq(buffer_isolate(b, NULL), 0);
    buffer_locate(b, &third, NULL);
    cr_assert(third.segment != first.segment && holds(0, b, 1000, 7));

    struct buffer *c = rig_buffer(rig.accounts, 1000, true, slab);
    buffer_locate(c, &third, NULL);
    cr_assert(third.offset == second.offset && holds(0, c, 1000, 0));
    slab_unref(slab);
    buffer_unref(a);
    buffer_unref(b);
    buffer_unref(c);
    rig_close();
}

Test(memory, a_large_segment_comes_back_to_its_connection_alone) {
    enum { SIZE = 3 * MIB };
    rig_open(NO_GPUS);
    struct slab *slab = slab_new(rig.memory, rig.accounts), *other = slab_new(rig.memory, rig.accounts);
    struct whereabouts first, now;
    struct buffer *buffer = rig_buffer(rig.accounts, SIZE, true, slab);
    buffer_locate(buffer, &first, NULL);
    fill(0, buffer, SIZE, 'a');
    buffer_unref(buffer);

    buffer = rig_buffer(rig.accounts, SIZE, true, other);
    cr_assert(buffer_locate(buffer, &now, NULL) == 0 && now.segment != first.segment);
    buffer_unref(buffer);
    slab_unref(other);

    // Published, it shows nothing of its past, and is not used again.
    buffer = rig_buffer(rig.accounts, SIZE - 100, true, slab);
    cr_assert(buffer_locate(buffer, &now, NULL) == 0 && now.segment == first.segment);
    cr_assert(holds(0, buffer, MIB, 0) && buffer_isolate(buffer, NULL) == 0);
    g_autofree char *bytes = g_malloc(SIZE);
    cr_assert(pread(now.descriptor, bytes, SIZE, 0) == SIZE && all_equal(bytes, SIZE, 0));
    buffer_unref(buffer);
    cr_assert_eq(rig.accounts->used[RESOURCE_SEGMENTS], 0);
    slab_unref(slab);
    rig_close();
}

// A temporary's memory comes back at once to its own user, as zeros if it is read, and never with old bytes
// to another.
static void check_reuse(enum rig_gpus gpus) {
    rig_open(gpus);
    int device = rig.devices.count - 1;
    for (size_t size = 1000; size < 8 * MIB; size *= 70) {
        struct buffer *buffer = rig_buffer(&rig.accounts[0], size, false, NULL);
        fill(device, buffer, size, 'a');
        buffer_unref(buffer);

        struct loan loan;
        buffer = rig_buffer(&rig.accounts[0], size, false, NULL);
        loan_begin(&loan, device, &rig.accounts[0], (struct claim){buffer, 0, 1, USE_OVERWRITE},
                   (struct claim){0});
        cr_assert_eq(loan.status, LEASE_READY);
        loan_end(&loan);
        g_autofree char *bytes = g_malloc(size);
        cr_assert(rig_read(device, buffer, 1, bytes, size - 1) == 0 && all_equal(bytes, size - 1, 0));
        fill(device, buffer, size, 'a');
        buffer_unref(buffer);

        buffer = rig_buffer(&rig.accounts[1], size, false, NULL);
        loan_begin(&loan, device, &rig.accounts[1], (struct claim){buffer, 0, size, USE_OVERWRITE},
                   (struct claim){0});
        cr_assert_eq(loan_wait(&loan), LEASE_READY);
        loan_end(&loan);
        cr_assert(holds(device, buffer, size, 0));
        buffer_unref(buffer);
    }
    rig_close();
}

// Random reads and writes on every device, among leases that are ended before they are ready.
static void check_against_a_model(size_t gpu_limit, size_t pinned_limit) {
    static const size_t sizes[] = {1, 3000, 100000, 700000, MIB, MIB + 13, 2 * MIB + 1, 3 * MIB};
    enum { COUNT = G_N_ELEMENTS(sizes) };
    struct account *account = rig.accounts;
    account->limit[RESOURCE_GPU] = gpu_limit;
    account->limit[RESOURCE_PINNED] = pinned_limit;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *bytes = g_malloc(3 * MIB);
    struct slab *slab = slab_new(rig.memory, account);
    struct buffer *buffers[COUNT] = {0};
    char *models[COUNT] = {0};
    for (int turn = 0; turn < 1500; turn++) {
        int k = g_rand_int_range(random, 0, COUNT), device = g_rand_int_range(random, 0, rig.devices.count);
        size_t lo = g_rand_int_range(random, 0, sizes[k]),
               size = g_rand_int_range(random, 1, sizes[k] - lo + 1);
        int action = g_rand_int_range(random, 0, 20);
        if (!buffers[k] || action == 0) {
            buffer_unref(buffers[k]);
            g_free(models[k]);
            buffers[k] = rig_buffer(account, sizes[k], g_rand_boolean(random), slab);
            models[k] = g_malloc0(sizes[k]);
        } else if (action < 5) {
            struct loan loan;
            loan_begin(&loan, device, account, (struct claim){buffers[k], lo, size, USE_READ},
                       (struct claim){0});
            for (int i = 1; i < action; i++)
                uv_run(rig.loop, UV_RUN_NOWAIT);
            loan_end(&loan);
        } else if (action < 12) {
            cr_assert_eq(rig_write(device, buffers[k], lo, memset(models[k] + lo, turn, size), size), 0,
                         "turn %d", turn);
        } else {
            cr_assert_eq(rig_read(device, buffers[k], lo, bytes, size), 0, "turn %d", turn);
            cr_assert(!memcmp(bytes, models[k] + lo, size), "turn %d", turn);
        }
    }
    for (int k = 0; k < COUNT; k++) {
        buffer_unref(buffers[k]);
        g_free(models[k]);
    }
    slab_unref(slab);
    rig_close();
}

static void check_waiting_for_room(enum rig_gpus gpus) {
    rig_open(gpus);
    struct account *account = rig.accounts;
    account->limit[RESOURCE_GPU] = 10 * MIB;
    struct buffer *buffers[4];
    struct claim claims[4];
    for (int k = 0; k < 4; k++) {
        buffers[k] = rig_buffer(account, 4 * MIB, true, NULL);
        claims[k] = (struct claim){buffers[k], 0, 4 * MIB, USE_UPDATE};
        fill(1, buffers[k], 4 * MIB, 'a' + k);
    }
    // Each has one of its buffers on the GPU, and they fit only one after the other.
    struct loan first, second;
    loan_begin(&first, 1, account, claims[0], claims[2]);
    loan_begin(&second, 1, account, claims[1], claims[3]);
    cr_assert_eq(loan_wait(&first), LEASE_READY, "%s", first.message);
    cr_assert_eq(second.status, LEASE_PENDING);
    loan_end(&first);
    cr_assert_eq(loan_wait(&second), LEASE_READY, "%s", second.message);
    loan_end(&second);
    for (int k = 0; k < 4; k++) {
        cr_assert(holds(0, buffers[k], 4 * MIB, 'a' + k));
        buffer_unref(buffers[k]);
    }
    rig_close();
}

Test(memory, reuse_on_the_host) {
    check_reuse(NO_GPUS);
}

Test(memory, reuse_on_the_double) {
    check_reuse(DOUBLE_GPUS);
}

Test(memory, reuse_on_a_gpu) {
    check_reuse(REAL_GPUS);
}

Test(memory, model_within_a_limit_on_two_doubles) {
    g_setenv("PPD_DOUBLE_GPUS", "2", true);
    rig_open(DOUBLE_GPUS);
    check_against_a_model(7 * MIB, 4 * MIB);
}

Test(memory, model_on_a_double_that_runs_out_and_cannot_pin) {
    g_setenv("PPD_DOUBLE_MEMORY", "5000000", true);
    rig_open(DOUBLE_GPUS);
    g_setenv("PPD_DOUBLE_REFUSE", "cuMemHostRegister", true);
    check_against_a_model(SIZE_MAX, SIZE_MAX);
}

Test(memory, model_within_a_limit_on_a_gpu) {
    rig_open(REAL_GPUS);
    check_against_a_model(7 * MIB, 4 * MIB);
}

Test(memory, leases_take_turns_on_the_double) {
    check_waiting_for_room(DOUBLE_GPUS);
}

Test(memory, leases_take_turns_on_a_gpu) {
    check_waiting_for_room(REAL_GPUS);
}
