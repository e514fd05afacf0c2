#include "daemon/server/channel.h"

#include "daemon/cpu/host.h"
#include "proto/descriptor.h"
#include "proto/page.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    // What one client gets before the next has its turn: bytes read, and time to serve them.
    RING_TURN = 8 << 10,
    SOCKET_TURN = 16 << 10,
    TURN_NS = 100000,

    FREE_QUEUES = 128 << 10, // the queues are charged to the account past this size
    MAX_BACKLOG = 16 << 20,  // of unread replies, past which requests wait
    OVERDRAFT = 2 * MAX_REQUEST_SIZE,
    GREETING_MS = 5000,
    ACTIVE_MS = 3,
};

struct switchboard {
    struct watch watch;
    const struct services *services;
    GPtrArray *active;
    unsigned cores;
};

struct channel {
    struct switchboard *switchboard;
    struct channel_owner *owner;
    struct account *account;
    size_t charged;

    int socket, events;
    uv_poll_t poll;
    uv_timer_t greeting_timer;
    bool greeted, closed, held; // `held`: the inbox has requests that wait for a later turn
    struct error fault;
    struct queue inbox, outbox;

    struct page *page;
    struct ring_end requests, replies;
    bool active;
    uint64_t last_active;
    int busy_jobs;
};

// Closing

static void timer_closed(uv_handle_t *timer) {
    struct channel *channel = timer->data;
    descriptor_close(&channel->socket);
    if (channel->active)
        g_ptr_array_remove_fast(channel->switchboard->active, channel);
    if (channel->page) {
        page_wake_client(channel->page);
        munmap(channel->page, sizeof *channel->page);
    }
    queue_done(&channel->inbox);
    queue_done(&channel->outbox);
    account_refund(channel->account, RESOURCE_HOST, channel->charged);
    channel->owner->closed(channel->owner, channel->fault.code ? &channel->fault : NULL);
}

static void poll_closed(uv_handle_t *poll) {
    struct channel *channel = poll->data;
    uv_close((uv_handle_t *)&channel->greeting_timer, timer_closed);
}

void channel_close(struct channel *channel) {
    if (!channel->closed)
        uv_close((uv_handle_t *)&channel->poll, poll_closed);
    channel->closed = true;
}

void channel_free(struct channel *channel) {
    error_done(&channel->fault);
    g_free(channel);
}

static void send_farewell(int socket, struct queue *outbox, const struct error *why) {
    struct message message = message_of_error(why);
    message_encode(outbox, &(struct route){0}, &message);
    if (!outbox->failed)
        send(socket, queue_front(outbox), queue_size(outbox), MSG_DONTWAIT | MSG_NOSIGNAL);
    queue_done(outbox);
}

void channel_refuse(int socket, const struct error *why) {
    struct queue outbox = {0};
    queue_append(&outbox, REPLIER_GREETING, GREETING_SIZE);
    send_farewell(socket, &outbox, why);
    close(socket);
}

// Closes for the cause in `fault`.
static void fail(struct channel *channel) {
    if (!channel->closed && !channel->page)
        send_farewell(channel->socket, &channel->outbox, &channel->fault);
    channel_close(channel);
}

// A user at the limit may still overdraw for messages, as the only way to refuse one is to hang up.
static void charge_queues(struct channel *channel) {
    size_t size = channel->inbox.capacity + channel->outbox.capacity;
    size_t *used = &channel->account->used[RESOURCE_HOST], limit = channel->account->limit[RESOURCE_HOST];
    if (size <= FREE_QUEUES)
        size = 0;
    *used += size - channel->charged;
    if (channel->inbox.failed || channel->outbox.failed)
        error_set(&channel->fault, PP_ENOMEM, "out of memory");
    else if (size > channel->charged && *used > limit + OVERDRAFT)
        error_set(&channel->fault, PP_ELIMIT, "messages are past the limit host_bytes = %zu", limit);
    channel->charged = size;
    if (channel->fault.code)
        fail(channel);
}

// Sending

static bool is_backed_up(const struct channel *channel) {
    return queue_size(&channel->outbox) > MAX_BACKLOG;
}

static void on_socket(uv_poll_t *poll, int status, int events);

static void choose_events(struct channel *channel) {
    int events = UV_DISCONNECT | (channel->page || !channel->held ? UV_READABLE : 0) |
                 (!channel->page && queue_size(&channel->outbox) ? UV_WRITABLE : 0);
    if (events != channel->events && !channel->closed)
        uv_poll_start(&channel->poll, events, on_socket);
    channel->events = events;
}

static void advise(struct channel *channel) {
    const struct switchboard *switchboard = channel->switchboard;
    if (!channel->page || channel->closed)
        return;
    page_note(&channel->page->cores_busy,
              channel->busy_jobs > 0 || switchboard->active->len >= switchboard->cores);
    page_note(&channel->page->daemon_core, sched_getcpu());
}

static void activate(struct channel *channel) {
    struct switchboard *switchboard = channel->switchboard;
    channel->last_active = uv_now(switchboard->services->loop);
    if (!channel->active) {
        channel->active = true;
        if (channel->page)
            atomic_store(&channel->page->daemon_asleep, 0);
        g_ptr_array_add(switchboard->active, channel);
        spinner_wake(switchboard->services->spinner);
    }
    advise(channel);
}

static void flush(struct channel *channel) {
    if (channel->outbox.failed || queue_size(&channel->outbox) == 0)
        return;
    if (channel->page) {
        if (ring_write(&channel->replies, &channel->outbox))
            page_wake_client(channel->page);
        activate(channel);
        return;
    }
    ssize_t count = send(channel->socket, queue_front(&channel->outbox), queue_size(&channel->outbox),
                         MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
        queue_drop(&channel->outbox, (size_t)count);
    else if (errno != EAGAIN)
        channel_close(channel);
    choose_events(channel);
}

void channel_reply(struct channel *channel, const struct route *route, const struct message *message) {
    if (channel->closed)
        return;
    message_encode(&channel->outbox, route, message);
    flush(channel);
    charge_queues(channel);
}

void channel_reply_object(struct channel *channel, const struct route *route, const msgpack_object *object) {
    if (channel->closed)
        return;
    object_encode(&channel->outbox, route, object);
    flush(channel);
    charge_queues(channel);
}

// Descriptors in flight count against the daemon's own limit, so a client may leave only one unread.
static int send_descriptor(struct channel *channel, const void *bytes, size_t size, int descriptor,
                           struct error *error) {
    int unread = 0;
    if (channel->page && ioctl(channel->socket, SIOCOUTQ, &unread) == 0 && unread > 0)
        return error_set(error, PP_EPROTO, "the last descriptor has not been received");
    if (send_with_descriptor(channel->socket, bytes, size, descriptor) != (ssize_t)size)
        return error_set(error, PP_ESYSTEM, "cannot pass a descriptor: %s", strerror(errno));
    return 0;
}

int channel_pass(struct channel *channel, int descriptor, struct error *error) {
    if (!channel->page)
        return error_set(error, PP_EPROTO, "only an attached client is given descriptors");
    return send_descriptor(channel, "", 1, descriptor, error);
}

void channel_count_busy(struct channel *channel, int change) {
    channel->busy_jobs += change;
    advise(channel);
}

// Receiving

static bool take_greeting(struct channel *channel) {
    if (queue_size(&channel->inbox) < GREETING_SIZE)
        return false;
    if (memcmp(queue_front(&channel->inbox), REQUESTER_GREETING, GREETING_SIZE) != 0) {
        error_set(&channel->fault, PP_EPROTO, "the connection does not start with nanomsg's REQ greeting");
        return false;
    }
    queue_drop(&channel->inbox, GREETING_SIZE);
    uv_timer_stop(&channel->greeting_timer);
    return channel->greeted = true;
}

static void serve_requests(struct channel *channel) {
    struct frame frame;
    uint64_t start = 0;
    channel->held = false;
    for (int served = 0;
         !channel->closed && !channel->inbox.failed && (channel->greeted || take_greeting(channel)) &&
         frame_parse(&channel->inbox, MAX_REQUEST_SIZE, &frame, &channel->fault) > 0;
         served++) {
        if (served == 1) // a lone request is spared the clock
            start = uv_hrtime();
        channel->held = is_backed_up(channel) || (served > 1 && uv_hrtime() - start > TURN_NS);
        if (channel->held)
            break;
        channel->owner->request(channel->owner, &frame);
        queue_drop(&channel->inbox, frame.size);
    }
    charge_queues(channel);
}

static void read_socket(struct channel *channel) {
    char bytes[SOCKET_TURN];
    ssize_t count = recv(channel->socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        channel_close(channel);
    else if (channel->page)
        activate(channel);
    else if (count > 0)
        queue_append(&channel->inbox, bytes, (size_t)count);
}

static void serve_socket(struct channel *channel) {
    serve_requests(channel);
    choose_events(channel);
    if (channel->held)
        activate(channel);
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    struct channel *channel = poll->data;
    if (events & UV_WRITABLE)
        flush(channel);
    if (events & UV_READABLE)
        read_socket(channel);
    else if (status < 0 || events & UV_DISCONNECT)
        channel_close(channel);
    if (!channel->page && !channel->closed)
        serve_socket(channel);
}

static void serve_page(struct channel *channel) {
    bool wake = false;
    activate(channel);
    flush(channel);
    if (!channel->held)
        ring_read(&channel->requests, &channel->inbox, RING_TURN, &wake);
    if (wake)
        page_wake_client(channel->page);
    serve_requests(channel);
}

// Polling

static bool has_work(const struct channel *channel) {
    const struct page *page = channel->page;
    if (channel->closed)
        return false;
    if (page && queue_size(&channel->outbox) && ring_has_room(&channel->replies))
        return true;
    return !is_backed_up(channel) &&
           (channel->held || (page && ring_has_bytes(&page->requests, channel->requests.position)));
}

// Stops polling the active channel at `index`, unless work came in meanwhile.
static void try_to_rest(struct switchboard *switchboard, unsigned index) {
    struct channel *channel = switchboard->active->pdata[index];
    if (channel->page)
        atomic_store(&channel->page->daemon_asleep, 1);
    if (has_work(channel))
        return;
    channel->active = false;
    g_ptr_array_remove_index_fast(switchboard->active, index);
}

static bool wants_this_core(const struct page *page) {
    return page && page->client_core == sched_getcpu() && !(page->client_futex & 1);
}

static enum pulse poll_channels(struct watch *watch) {
    struct switchboard *switchboard = (struct switchboard *)watch;
    enum pulse pulse = PULSE_IDLE;
    bool in_the_way = false;
    for (unsigned i = switchboard->active->len; i-- > 0;) {
        struct channel *channel = switchboard->active->pdata[i];
        if (has_work(channel)) {
            (channel->page ? serve_page : serve_socket)(channel);
            pulse = PULSE_WORKED;
        } else if (uv_now(switchboard->services->loop) - channel->last_active > ACTIVE_MS) {
            try_to_rest(switchboard, i);
        } else {
            in_the_way |= wants_this_core(channel->page);
        }
    }
    if (in_the_way && pulse == PULSE_IDLE)
        sched_yield();
    return pulse;
}

static void arm_channels(struct watch *watch) {
    struct switchboard *switchboard = (struct switchboard *)watch;
    for (unsigned i = switchboard->active->len; i-- > 0;)
        try_to_rest(switchboard, i);
}

// Opening

struct switchboard *switchboard_new(const struct services *services) {
    struct switchboard *switchboard = g_new(struct switchboard, 1);
    *switchboard = (struct switchboard){
        {poll_channels, arm_channels}, services, g_ptr_array_new(), (unsigned)host_cores()};
    spinner_add(services->spinner, &switchboard->watch);
    return switchboard;
}

void switchboard_free(struct switchboard *switchboard) {
    spinner_remove(switchboard->services->spinner, &switchboard->watch);
    g_ptr_array_unref(switchboard->active);
    g_free(switchboard);
}

static void greeting_is_late(uv_timer_t *timer) {
    struct channel *channel = timer->data;
    read_socket(channel); // it may be the daemon that was slow
    if (!take_greeting(channel))
        error_set(&channel->fault, PP_EPROTO, "no greeting came within %d ms", GREETING_MS);
    serve_socket(channel);
}

struct channel *channel_new(struct switchboard *switchboard, int socket, struct account *account,
                            struct channel_owner *owner) {
    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){switchboard, owner, account, .socket = socket};
    uv_poll_init(switchboard->services->loop, &channel->poll, socket);
    uv_timer_init(switchboard->services->loop, &channel->greeting_timer);
    channel->poll.data = channel->greeting_timer.data = channel;
    uv_timer_start(&channel->greeting_timer, greeting_is_late, GREETING_MS, 0);
    queue_append(&channel->outbox, REPLIER_GREETING, GREETING_SIZE);
    flush(channel);
    return channel;
}

int channel_attach(struct channel *channel, const struct route *route, struct error *error) {
    if (channel->page || queue_size(&channel->outbox))
        return error_set(error, PP_EPROTO, "'attach' must be a connection's first request");
    SCOPED_DESCRIPTOR memory = memfd_create("ppd-page", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct page *page = MAP_FAILED;
    if (memory >= 0 && ftruncate(memory, sizeof *page) == 0 &&
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (page == MAP_FAILED)
        return error_set(error, PP_ESYSTEM, "cannot make a shared page: %s", strerror(errno));

    struct queue *outbox = &channel->outbox;
    message_encode(outbox, route, &(struct message){.version = PROTOCOL_VERSION});
    int status = send_descriptor(channel, queue_front(outbox), queue_size(outbox), memory, error);
    queue_drop(outbox, queue_size(outbox));
    if (status < 0) {
        munmap(page, sizeof *page);
        return status;
    }
    channel->page = page;
    channel->requests.ring = &page->requests;
    channel->replies.ring = &page->replies;
    activate(channel);
    return 0;
}

bool channel_is_attached(const struct channel *channel) {
    return channel->page;
}
