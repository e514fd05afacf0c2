// Requests and replies through the shared page. Any thread that waits reads the replies of all.
#include "client/client.h"
#include "proto/descriptor.h"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <time.h>

// In nanoseconds.
enum {
    SPIN = 2000000,
    YIELD_EVERY = 50000, // in case one of the daemon's threads is waiting for this very core
    NAP = 50000000,      // between looks at whether the daemon is alive
};

enum { ZONE_SIZE = 1000, FIRST_CAPACITY = 16 };

int client_check(pp_client *client) {
    const char *lost = client->lost;
    return lost ? FAIL(PP_ECONNECT, "%s", lost) : 0;
}

// After this no reply is delivered, so a request may go away unanswered. Under `lock`.
static void lose(pp_client *client, const char *why) {
    if (!client->lost)
        client->lost = why;
}

static void wake_daemon(pp_client *client) {
    _Atomic uint32_t *asleep = &client->page->daemon_asleep;
    if (atomic_load(asleep) && atomic_exchange(asleep, 0))
        send(client->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static struct request **slot_of(pp_client *client, uint32_t id) {
    return &client->waiting[id & (client->capacity - 1)];
}

static bool grow_table(pp_client *client) {
    uint32_t capacity = client->capacity ? 2 * client->capacity : FIRST_CAPACITY;
    struct request **waiting = calloc(capacity, sizeof(struct request *));
    if (!waiting)
        return false;
    for (uint32_t i = 0; i < client->capacity; i++)
        if (client->waiting[i])
            waiting[client->waiting[i]->id & (capacity - 1)] = client->waiting[i];
    free(client->waiting);
    client->waiting = waiting;
    client->capacity = capacity;
    return true;
}

// Ids are chosen so that their slots are free. 0, which is no id, means that memory ran out.
static uint32_t choose_id(pp_client *client) {
    if (2 * client->waiting_count >= client->capacity && !grow_table(client))
        return 0;
    do
        client->last_id = client->last_id % MAX_REQUEST_ID + 1;
    while (*slot_of(client, client->last_id));
    return client->last_id;
}

static void deliver(pp_client *client, const struct frame *frame) {
    struct request **slot = slot_of(client, frame->route.id), *request = *slot;
    if (!request || request->id != frame->route.id)
        return;
    *slot = NULL;
    client->waiting_count--;
    int status = msgpack_zone_init(&request->zone, ZONE_SIZE)
                     ? message_decode(frame->body, frame->body_size, &request->zone, &request->reply, NULL)
                     : PP_ENOMEM;
    if (status < 0)
        request->reply = (struct message){.code = status, .message = "cannot read the daemon's reply"};
    if (request->orphan) {
        request->next_orphan = client->orphans;
        client->orphans = request;
    }
    atomic_store_explicit(&request->answered, true, memory_order_release);
}

static void read_replies(pp_client *client) {
    pthread_mutex_lock(&client->lock);
    bool wake = false;
    if (!client->lost && ring_read(&client->replies, &client->inbox, RING_SIZE, &wake)) {
        struct frame frame;
        int found = -1;
        while (!client->inbox.failed && (found = frame_parse(&client->inbox, INT64_MAX, &frame, NULL)) > 0) {
            deliver(client, &frame);
            queue_drop(&client->inbox, frame.size);
        }
        if (found < 0)
            lose(client, "cannot read the daemon's replies");
    }
    pthread_mutex_unlock(&client->lock);
    if (wake)
        wake_daemon(client);
}

static bool has_replies(const pp_client *client) {
    const struct ring *ring = &client->page->replies;
    return ring_has_bytes(ring, atomic_load_explicit(&ring->read, memory_order_relaxed));
}

static void check_daemon(pp_client *client) {
    struct pollfd socket = {client->socket, POLLRDHUP};
    if (poll(&socket, 1, 0) <= 0)
        return;
    read_replies(client);
    pthread_mutex_lock(&client->lock);
    lose(client, "the daemon has stopped, or has closed this connection");
    pthread_mutex_unlock(&client->lock);
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

struct wait {
    int timeout_ms;
    int64_t start, yielded; // 0 before the first turn
    uint32_t ticket;        // 0 unless the next turn may sleep
    bool over;
};

// One turn of a wait, after which the caller looks at its condition again.
static void wait_a_little(pp_client *client, struct wait *wait) {
    int64_t time = now();
    if (!wait->start)
        wait->start = wait->yielded = time;
    int64_t left = wait->timeout_ms < 0 ? NAP : wait->start + wait->timeout_ms * INT64_C(1000000) - time;
    if (left <= 0) {
        read_replies(client);
        check_daemon(client);
        wait->over = true;
    } else if (wait->ticket) {
        if (!page_sleep(client->page, wait->ticket, left < NAP ? left : NAP))
            check_daemon(client);
        wait->ticket = 0;
        read_replies(client);
    } else if (has_replies(client)) {
        read_replies(client);
    } else if (time - wait->start > SPIN || atomic_load(&client->page->cores_busy)) {
        wait->ticket = page_take_ticket(client->page);
        read_replies(client);
    } else if (client->page->daemon_core == sched_getcpu() || time - wait->yielded > YIELD_EVERY) {
        sched_yield();
        wait->yielded = time;
    }
}

// Under `sending`. It reads replies meanwhile, as the daemon stops listening to a client that leaves too
// many.
static void flush(pp_client *client) {
    struct wait wait = {PP_FOREVER};
    page_note(&client->page->client_core, sched_getcpu());
    while (!client->lost) {
        if (ring_write(&client->requests, &client->outbox))
            wake_daemon(client);
        if (queue_size(&client->outbox) == 0)
            return;
        wait_a_little(client, &wait);
    }
}

// Under `sending`. `request` may be NULL. A connection that is lost meanwhile shows when the request is
// waited for.
static int post(pp_client *client, const struct message *message, struct request *request,
                struct error *error) {
    if (client->lost)
        return error_set(error, PP_ECONNECT, "%s", client->lost);
    pthread_mutex_lock(&client->lock);
    struct route route = {choose_id(client)};
    message_encode(&client->outbox, &route, message);
    int status = 0;
    if (!route.id || client->outbox.failed) {
        status = error_set(error, PP_ENOMEM, "out of memory");
    } else if (queue_size(&client->outbox) > MAX_REQUEST_SIZE) {
        status = error_set(error, PP_ELIMIT, "a request is past the limit of %d bytes", MAX_REQUEST_SIZE);
    } else if (request) {
        request->id = route.id;
        *slot_of(client, route.id) = request;
        client->waiting_count++;
    }
    pthread_mutex_unlock(&client->lock);
    if (status < 0)
        queue_done(&client->outbox);
    else
        flush(client);
    return status;
}

int request_send(pp_client *client, const struct message *message, struct request *request) {
    pthread_mutex_lock(&client->sending);
    int status = post(client, message, request, fresh_error());
    pthread_mutex_unlock(&client->sending);
    return status;
}

static void await(pp_client *client, const struct request *request, int timeout_ms) {
    struct wait wait = {timeout_ms};
    while (!request->answered && !client->lost && !wait.over)
        wait_a_little(client, &wait);
}

int request_wait(pp_client *client, struct request *request, int timeout_ms) {
    await(client, request, timeout_ms);
    if (!request->answered)
        return client->lost ? client_check(client) : FAIL(PP_EPENDING, "the job has not finished");
    int code = (int)request->reply.code;
    return code < 0 ? FAIL(code, "%s", request->reply.message) : 0;
}

static void free_orphans(pp_client *client) {
    if (!client->lost && has_replies(client))
        read_replies(client);
    if (!client->orphans)
        return;
    pthread_mutex_lock(&client->lock);
    struct request *orphan = atomic_exchange(&client->orphans, NULL);
    pthread_mutex_unlock(&client->lock);
    for (struct request *next; orphan; orphan = next) {
        next = orphan->next_orphan;
        handle_unref(orphan->orphan);
    }
}

void request_abandon(pp_client *client, struct request *request, struct handle *owner) {
    pthread_mutex_lock(&client->lock);
    bool over = request->answered || client->lost;
    request->orphan = owner;
    pthread_mutex_unlock(&client->lock);
    if (over)
        handle_unref(owner);
    free_orphans(client);
}

void request_done(struct request *request) {
    if (request->zone.chunk_list.head)
        msgpack_zone_destroy(&request->zone);
    *request = (struct request){0};
}

int client_ask(pp_client *client, const struct message *message, struct request *request) {
    SCOPED_REQUEST unwanted = {0};
    if (!request)
        request = &unwanted;
    free_orphans(client);
    int status = request_send(client, message, request);
    return status < 0 ? status : request_wait(client, request, PP_FOREVER);
}

// The daemon puts the descriptor on the socket before it replies.
int client_ask_descriptor(pp_client *client, const struct message *message, int *descriptor) {
    SCOPED_REQUEST request = {0};
    int received = -1;
    pthread_mutex_lock(&client->sending);
    int status = post(client, message, &request, fresh_error());
    if (status == 0 && (status = request_wait(client, &request, PP_FOREVER)) == 0)
        receive_with_descriptor(client->socket, &(char){0}, 1, &received);
    pthread_mutex_unlock(&client->sending);
    if (status < 0)
        return status;
    if (received < 0)
        return FAIL(PP_ESYSTEM, "cannot receive a descriptor: too many open files");
    *descriptor = received;
    return 0;
}

void client_tell(pp_client *client, const struct message *message) {
    pthread_mutex_lock(&client->sending);
    post(client, message, NULL, NULL);
    pthread_mutex_unlock(&client->sending);
}

void client_free_remote(pp_client *client, int64_t handle) {
    if (handle)
        client_tell(client, &(struct message){VERB_FREE, .handle = handle});
}

void client_sync(pp_client *client) {
    SCOPED_REQUEST request = {0};
    pthread_mutex_lock(&client->sending);
    int status = post(client, &(struct message){VERB_PING}, &request, NULL);
    pthread_mutex_unlock(&client->sending);
    if (status == 0)
        await(client, &request, PP_FOREVER);
}
