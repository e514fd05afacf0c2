// A producer advances a field in a named array, and consumer processes each watch a part of it.
//
// Nobody locks anything or waits for another's job. They only tell each other when they have launched, and
// the daemon orders the jobs by what they read and write.
//
//     cc shared_field.c $(pkg-config --cflags --libs ppclient) -o shared_field && ./shared_field
#include <ppclient.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONSUMERS = 3, PART = 100000, ROUNDS = 20 };

static const char source[] = "kernel advance(index i, long x[]) { x[i] = (3 * x[i] + i) % 1000; }";

static void check(int status) {
    if (status < 0) {
        fprintf(stderr, "shared_field: %s\n", pp_error());
        exit(1);
    }
}

static void nudge(int peer) {
    if (write(peer, "", 1) != 1)
        exit(1);
}

static void await_nudge(int peer) {
    char byte;
    if (read(peer, &byte, 1) != 1)
        exit(1);
}

static void consume(const char *name, int number, int producer) {
    pp_client *client;
    pp_array *field, *part;
    pp_call *sum;
    pp_job *jobs[ROUNDS];
    await_nudge(producer);
    check(pp_connect(NULL, &client));
    check(pp_array_open(client, name, &field));
    check(pp_array_slice(field, number * PART, (number + 1) * PART, &part));
    check(pp_call_new(client, NULL, "sum", &sum));
    check(pp_call_set_array(sum, "x", part));
    for (int round = 0; round < ROUNDS; round++) {
        await_nudge(producer);
        check(pp_call_launch(sum, &jobs[round]));
        nudge(producer);
    }
    int64_t total = 0, result;
    for (int round = 0; round < ROUNDS; round++) {
        check(pp_job_result(jobs[round], "result", &result, sizeof result));
        total += result;
    }
    printf("consumer %d saw %" PRId64 "\n", number, total);
    pp_disconnect(client);
}

static void produce(const char *name, const int *consumers) {
    pp_client *client;
    pp_array *field;
    pp_program *program;
    pp_call *advance;
    pp_job *job;
    check(pp_connect(NULL, &client));
    check(pp_array_new(client, PP_I64, CONSUMERS * PART, &field));
    check(pp_array_publish(field, name, 0600));
    check(pp_program_new(client, "field.pp", source, strlen(source), &program));
    check(pp_call_new(client, program, "advance", &advance));
    check(pp_call_set_array(advance, "x", field));
    for (int k = 0; k < CONSUMERS; k++)
        nudge(consumers[k]);
    for (int round = 0; round < ROUNDS; round++) {
        check(pp_call_launch(advance, &job));
        for (int k = 0; k < CONSUMERS; k++)
            nudge(consumers[k]);
        for (int k = 0; k < CONSUMERS; k++)
            await_nudge(consumers[k]);
    }
    check(pp_job_wait(job, PP_FOREVER));
    check(pp_array_unpublish(client, name));
    pp_disconnect(client);
}

int main(void) {
    char name[32];
    snprintf(name, sizeof name, "field-%d", getpid());
    int consumers[CONSUMERS];
    for (int k = 0; k < CONSUMERS; k++) {
        int ends[2];
        pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
        if (child < 0) {
            perror("shared_field");
            return 1;
        }
        close(ends[child != 0]);
        if (child == 0) {
            consume(name, k, ends[1]);
            return 0;
        }
        consumers[k] = ends[0];
    }
    produce(name, consumers);
    int failed = 0;
    for (int status; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
