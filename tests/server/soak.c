// A crowd of clients that check their results, while others are killed, cancel and send nonsense.
// $PPD_SOAK_SECONDS makes it longer.
#include "proto/descriptor.h"
#include "tests/server/probe.h"

#include <sys/socket.h>

enum { PROCESSES = 10, CLIENTS_EACH = 100 };

static void cancel_something(pp_client *client) {
    pp_job *job;
    REQUIRE(launch_endless(client, &job) == 0);
    REQUIRE(pp_job_wait(job, 1) == PP_EPENDING && pp_job_cancel(job) == 0 &&
            pp_job_wait(job, PP_FOREVER) == PP_ECANCELED);
    pp_job_free(job);
}

static void ask_for_nonsense(pp_client *client) {
    pp_array *x, *indices;
    pp_program *program;
    REQUIRE(pp_program_new(client, "bad.pp", "kernel (", 8, &program) == PP_ECOMPILE);
    REQUIRE(pp_array_new(client, PP_I32, 8, &x) == 0 &&
            pp_array_from(client, PP_I64, 1, &(int64_t){8}, &indices) == 0);
    REQUIRE(pp_fill_selected(x, indices, &(int32_t){1}) == PP_EFAULT);
    pp_array_free(x);
    pp_array_free(indices);
}

static void be_a_crowd(pp_client *first) {
    GRand *random = g_rand_new_with_seed((guint32)getpid());
    pp_client *clients[CLIENTS_EACH] = {first};
    for (int i = 1; i < CLIENTS_EACH; i++) {
        REQUIRE(pp_connect(test_daemon.socket, &clients[i]) == 0);
        pp_client_set_device(clients[i], test_device);
    }
    for (;; g_usleep(500)) {
        pp_client *client = clients[g_rand_int_range(random, 0, CLIENTS_EACH)];
        int dice = g_rand_int_range(random, 0, 100);
        if (dice == 0)
            cancel_something(client);
        else if (dice < 10)
            ask_for_nonsense(client);
        else
            REQUIRE(sum_to_100(client) == 5050);
    }
}

static void send_noise(GRand *random) {
    SCOPED_DESCRIPTOR raw = raw_connect();
    uint32_t noise[32];
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        noise[i] = g_rand_int(random);
    memcpy(noise, REQUESTER_GREETING "\x01\0\0\0\0\0\0\0\x20\x80", GREETING_SIZE + 10);
    send(raw, noise, (size_t)g_rand_int_range(random, 0, sizeof noise), MSG_NOSIGNAL);
}

OWN_DEVICE_TEST(soak, a_thousand_clients, "") {
    const char *seconds = getenv("PPD_SOAK_SECONDS");
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_clear_pointer(&test_client, pp_disconnect);
    struct holdings start = holdings();
    pid_t crowds[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        crowds[i] = child_start(getuid(), be_a_crowd);
    EVENTUALLY(STATUS("connections") > PROCESSES * CLIENTS_EACH && STATUS("users.0.jobs_done") > 100);

    int64_t end =
        g_get_monotonic_time() + G_USEC_PER_SEC * (seconds ? g_ascii_strtoll(seconds, NULL, 10) : 3);
    for (; g_get_monotonic_time() < end; g_usleep(200000)) {
        pid_t *victim = &crowds[g_rand_int_range(random, 0, PROCESSES)];
        child_kill(*victim);
        *victim = child_start(getuid(), be_a_crowd);
        send_noise(random);
    }
    int64_t done = STATUS("users.0.jobs_done");
    EVENTUALLY(STATUS("users.0.jobs_done") > done + 100);
    for (int i = 0; i < PROCESSES; i++)
        child_kill(crowds[i]);
    expect_holdings(start);
}
