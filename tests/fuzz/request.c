// A whole server, fed through one connection. An input is a mode, then pieces between "\xc1\xc1", which no
// msgpack object starts with. Seeds are in seeds/request.
#include "daemon/server/connection.h"
#include "proto/descriptor.h"
#include "proto/page.h"

#include <sys/mman.h>
#include <unistd.h>

enum mode {
    BODIES_ON_SOCKET,
    BODIES_IN_PAGE,
    BYTES_ON_SOCKET, // after the greeting
    BYTES_IN_PAGE,   // the first piece goes over the counters and flags, and the others into the ring
    MODE_COUNT,
};

enum { TURNS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct server *start_server(void) {
    static struct services services;
    static struct listener listener;
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "ppd", NULL);
    settings_read(NULL, &services.settings, NULL);
    services.settings.threads = 1;
    services.settings.limit[RESOURCE_HOST] = 64 << 20;
    if (services_start(&services, cache, false, NULL) < 0)
        abort();
    // Without a listener the server would end with its first connection. This one has no address.
    listener.socket = socket(AF_UNIX, SOCK_DGRAM, 0);
    return server_new(&services, &listener);
}

static void run_a_little(struct server *server) {
    for (int i = 0; i < TURNS; i++)
        uv_run(server->services->loop, UV_RUN_NOWAIT);
}

static void send_queue(struct server *server, int socket, struct queue *queue) {
    send(socket, queue_front(queue), queue_size(queue), MSG_NOSIGNAL);
    queue_done(queue);
    run_a_little(server);
}

static struct page *attach(struct server *server, int socket) {
    struct queue hello = {0};
    message_encode(&hello, &(struct route){0}, &(struct message){VERB_ATTACH, .version = PROTOCOL_VERSION});
    send_queue(server, socket, &hello);
    SCOPED_DESCRIPTOR memory = -1;
    while (memory < 0)
        if (receive_with_descriptor(socket, (char[256]){0}, 256, &memory) <= 0)
            abort();
    return mmap(NULL, sizeof(struct page), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
}

static void scribble(struct page *page, const uint8_t *bytes, size_t size) {
    void *words[] = {&page->requests.written, &page->requests.read, &page->requests.stalled,
                     &page->replies.written,  &page->replies.read,  &page->replies.stalled,
                     &page->daemon_asleep,    &page->client_futex};
    for (size_t i = 0; i < G_N_ELEMENTS(words) && 4 * i + 4 <= size; i++)
        memcpy(words[i], bytes + 4 * i, 4);
}

static void feed(struct server *server, int socket, enum mode mode, const uint8_t *at, const uint8_t *end) {
    struct page *page = mode == BODIES_IN_PAGE || mode == BYTES_IN_PAGE ? attach(server, socket) : NULL;
    struct ring_end ring = {page ? &page->requests : NULL};
    for (uint32_t id = 1; at < end; id++) {
        const uint8_t *mark = memmem(at, (size_t)(end - at), "\xc1\xc1", 2);
        size_t size = (size_t)((mark ? mark : end) - at);
        struct queue queue = {0};
        if (mode == BYTES_IN_PAGE && id == 1) {
            scribble(page, at, size);
        } else if (mode >= BYTES_ON_SOCKET) {
            queue_append(&queue, at, size);
        } else {
            size_t frame = frame_begin(&queue, &(struct route){id});
            queue_append(&queue, at, size);
            frame_end(&queue, frame);
        }
        if (page) {
            ring_write(&ring, &queue);
            queue_append(&queue, "", 1); // the wake-up
        }
        send_queue(server, socket, &queue);
        at = mark ? mark + 2 : end;
    }
    if (page)
        munmap(page, sizeof *page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct server *server;
    int pair[2];
    if (!server)
        server = start_server();
    if (size == 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) < 0)
        return 0;
    connection_open(server, pair[0]);
    send(pair[1], REQUESTER_GREETING, GREETING_SIZE, 0);
    feed(server, pair[1], data[0] % MODE_COUNT, data + 1, data + size);
    close(pair[1]);
    while (server->connections.length > 0)
        uv_run(server->services->loop, UV_RUN_ONCE);

    g_tree_remove_all(server->names);
    struct account *account = &server_user(server, geteuid())->account;
    if (account->used[RESOURCE_JOBS] || account->used[RESOURCE_CONNECTIONS])
        abort();
    return 0;
}
