// Connections, and the handles that they own.
#include "client/client.h"
#include "proto/address.h"
#include "proto/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A daemon that is started on demand opens its GPUs before it answers.
enum { GREETING_SECONDS = 60 };

// Held while a socket is made or closed, so that a child knows of every one that it inherits.
static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
static pp_client clients = {&clients, &clients};

static void before_fork(void) {
    pthread_mutex_lock(&clients_lock);
    for (pp_client *client = clients.next; client != &clients; client = client->next)
        pthread_mutex_lock(&client->lock);
}

static void after_fork(void) {
    for (pp_client *client = clients.next; client != &clients; client = client->next)
        pthread_mutex_unlock(&client->lock);
    pthread_mutex_unlock(&clients_lock);
}

// The child's copy of a socket would keep the parent's jobs alive after the parent's death.
static void after_fork_in_child(void) {
    for (pp_client *client = clients.next; client != &clients; client = client->next) {
        descriptor_close(&client->socket);
        client->private_daemon = 0;
        client->lost = "this connection belongs to the parent process; connect again after fork()";
        if (pthread_mutex_trylock(&client->sending) != 0)
            client->outbox = (struct queue){0}; // a thread that is not here was changing it
        pthread_mutex_init(&client->sending, NULL);
    }
    after_fork();
}

__attribute__((constructor)) static void register_fork_handlers(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

// With `far_end` its socket is one of a pair. The socket is -1 if there is none to be had.
static pp_client *client_new(int *far_end) {
    pp_client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    pthread_mutex_init(&client->sending, NULL);
    pthread_mutex_init(&client->lock, NULL);
    client->handles.previous = client->handles.next = &client->handles;
    pthread_mutex_lock(&clients_lock);
    int pair[2] = {-1, -1};
    if (far_end && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0)
        *far_end = pair[1];
    client->socket = far_end ? pair[0] : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    client->previous = &clients;
    client->next = clients.next;
    clients.next = clients.next->previous = client;
    pthread_mutex_unlock(&clients_lock);
    return client;
}

// Reads the daemon's greeting and first reply, and the page's descriptor if that comes too.
static int receive_welcome(pp_client *client, struct queue *inbox, struct frame *frame, int *page) {
    enum { PIECE = 512 };
    for (bool greeted = false;;) {
        char *room = queue_reserve(inbox, PIECE);
        if (!room)
            return NO_MEMORY();
        ssize_t count = receive_with_descriptor(client->socket, room, PIECE, page);
        if (count <= 0)
            return FAIL(PP_ECONNECT, "the daemon %s",
                        count < 0 && errno == EAGAIN ? "does not answer" : "hung up");
        inbox->end += (size_t)count;
        if (!greeted && queue_size(inbox) >= GREETING_SIZE) {
            if (memcmp(queue_front(inbox), REPLIER_GREETING, GREETING_SIZE) != 0)
                return FAIL(PP_EPROTO, "what listens on that socket is not ppd");
            queue_drop(inbox, GREETING_SIZE);
            greeted = true;
        }
        int status = frame_parse(inbox, MAX_REQUEST_SIZE, frame, fresh_error());
        if (status != 0)
            return status < 0 ? status : 0;
    }
}

static int attach(pp_client *client) {
    __attribute__((cleanup(queue_done))) struct queue hello = {0}, welcome = {0};
    queue_append(&hello, REQUESTER_GREETING, GREETING_SIZE);
    message_encode(&hello, &(struct route){0}, &(struct message){VERB_ATTACH, .version = PROTOCOL_VERSION});
    SCOPED_REQUEST request = {0};
    if (hello.failed || !msgpack_zone_init(&request.zone, 512))
        return NO_MEMORY();
    // If this fails, the daemon has refused us already, and its reason is waiting.
    TEMP_FAILURE_RETRY(send(client->socket, queue_front(&hello), queue_size(&hello), MSG_NOSIGNAL));

    SCOPED_DESCRIPTOR page = -1;
    struct frame frame;
    int status = receive_welcome(client, &welcome, &frame, &page);
    if (status == 0)
        status = message_decode(frame.body, frame.body_size, &request.zone, &request.reply, fresh_error());
    request.answered = true;
    if (status < 0 || (status = request_wait(client, &request, 0)) < 0)
        return status;
    void *address = mmap(NULL, sizeof(struct page), PROT_READ | PROT_WRITE, MAP_SHARED, page, 0);
    if (address == MAP_FAILED)
        return FAIL(PP_ESYSTEM, "cannot map the daemon's page: %s", strerror(page < 0 ? EMFILE : errno));
    client->page = address;
    client->requests.ring = &client->page->requests;
    client->replies.ring = &client->page->replies;
    return 0;
}

static int dial(int socket, const struct sockaddr_un *address) {
    struct timeval patience = {.tv_sec = GREETING_SECONDS};
    if (socket < 0 || setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        TEMP_FAILURE_RETRY(connect(socket, (const struct sockaddr *)address, sizeof *address)) < 0) {
        const char *cause = strerror(errno);
        return FAIL(PP_ECONNECT, "cannot reach ppd at %s: %s", address->sun_path, cause);
    }
    return 0;
}

// The daemon gets a process group of its own, so that Ctrl-C is the caller's to handle.
static int spawn(const char *const command[], int socket, pid_t *pid) {
    size_t count = 0;
    while (command[count])
        count++;
    char *arguments[count + 2];
    memcpy(arguments, command, count * sizeof *arguments);
    arguments[count] = "--private";
    arguments[count + 1] = NULL;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int code = socket < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, socket, PRIVATE_SOCKET);
    for (int stream = STDIN_FILENO; code == 0 && stream <= STDOUT_FILENO; stream++)
        code = posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    if (code == 0)
        code = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code ? FAIL(PP_ECONNECT, "cannot start %s: %s", arguments[0], strerror(code)) : 0;
}

static int finish_connecting(pp_client *made, int status, pp_client **client) {
    if (status == 0 && (status = attach(made)) == 0)
        *client = made;
    else
        pp_disconnect(made);
    return status;
}

int pp_connect(const char *path, pp_client **client) {
    struct sockaddr_un address;
    int status = socket_find(path, &address, fresh_error());
    if (status < 0)
        return status;
    pp_client *made = client_new(NULL);
    return made ? finish_connecting(made, dial(made->socket, &address), client) : NO_MEMORY();
}

int pp_connect_private(const char *const command[], pp_client **client) {
    int far_end = -1;
    pp_client *made = client_new(&far_end);
    if (!made)
        return NO_MEMORY();
    int status = spawn(command, far_end, &made->private_daemon);
    descriptor_close(&far_end);
    return finish_connecting(made, status, client);
}

static void handle_free(struct handle *handle) {
    if (handle->class_->done)
        handle->class_->done(handle);
    free(handle);
}

void pp_disconnect(pp_client *client) {
    if (!client)
        return;
    pthread_mutex_lock(&clients_lock);
    client->previous->next = client->next;
    client->next->previous = client->previous;
    descriptor_close(&client->socket);
    pthread_mutex_unlock(&clients_lock);
    if (client->private_daemon)
        TEMP_FAILURE_RETRY(waitpid(client->private_daemon, NULL, 0));

    for (struct handle *handle = client->handles.next, *next; handle != &client->handles; handle = next) {
        next = handle->next;
        handle_free(handle);
    }
    if (client->page)
        munmap(client->page, sizeof *client->page);
    queue_done(&client->inbox);
    queue_done(&client->outbox);
    free(client->waiting);
    free(client);
}

void pp_client_set_device(pp_client *client, pp_device device) {
    client->device = device;
}

int pp_client_gpus(pp_client *client, int *count) {
    SCOPED_REQUEST request = {0};
    int status = client_ask(client, &(struct message){VERB_PING}, &request);
    if (status == 0)
        *count = (int)request.reply.gpus;
    return status;
}

void *handle_new(pp_client *client, const struct handle_class *class_, size_t size) {
    struct handle *handle = malloc(size);
    if (!handle) {
        (void)NO_MEMORY();
        return NULL;
    }
    memset(handle + 1, 0, size - sizeof *handle);
    pthread_mutex_lock(&client->lock);
    *handle = (struct handle){&client->handles, client->handles.next, client, class_, 1};
    handle->previous->next = handle->next->previous = handle;
    pthread_mutex_unlock(&client->lock);
    return handle;
}

void *handle_ref(void *handle) {
    struct handle *self = handle;
    if (self)
        self->references++;
    return self;
}

void handle_unref(void *handle) {
    struct handle *self = handle;
    if (!self || --self->references > 0)
        return;
    if (self->class_->release)
        self->class_->release(self);
    pthread_mutex_lock(&self->client->lock);
    self->previous->next = self->next;
    self->next->previous = self->previous;
    pthread_mutex_unlock(&self->client->lock);
    handle_free(self);
}
