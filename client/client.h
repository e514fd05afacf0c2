// What the library's files share.
#pragma once

#include "ppclient.h"
#include "proto/message.h"
#include "proto/page.h"

#include <pthread.h>

// The start of everything that a client owns, so that pp_disconnect can free it all.
struct handle {
    struct handle *previous, *next;
    pp_client *client;
    const struct handle_class *class_;
    atomic_int references;
};

// Either may be NULL.
struct handle_class {
    void (*release)(
        struct handle *handle); // lets go of other handles, and of the daemon's side; not on disconnect
    void (*done)(struct handle *handle); // frees the contents
};

// A zeroed struct of `size` bytes that starts with a handle, or NULL with the error set.
void *handle_new(pp_client *client, const struct handle_class *class_, size_t size);
// Both take NULL.
void *handle_ref(void *handle);
void handle_unref(void *handle);

static inline pp_client *client_of(const void *handle) {
    return ((const struct handle *)handle)->client;
}

// A request that wants its reply. It starts as {0}.
struct request {
    uint32_t id;
    atomic_bool answered;
    struct message reply;
    msgpack_zone zone;
    struct handle *orphan; // unreferenced once the reply has come
    struct request *next_orphan;
};

struct pp_client {
    pp_client *previous, *next; // for fork()
    int socket;
    pid_t private_daemon;
    struct page *page;
    _Atomic(const char *) lost; // why the connection is of no more use
    _Atomic pp_device device;

    // Held from encoding a request until all of it is in the ring, or until its descriptor is here. Taken
    // first.
    pthread_mutex_t sending;
    struct ring_end requests;
    struct queue outbox;

    // Guards the rest, and every handle's links. Never held while waiting.
    pthread_mutex_t lock;
    struct ring_end replies;
    struct queue inbox;
    struct request **waiting; // by id, modulo `capacity`
    uint32_t capacity, waiting_count, last_id;
    _Atomic(struct request *) orphans; // answered
    struct handle handles;             // a circle
    struct segment *slab;
};

// This thread's error, emptied.
struct error *fresh_error(void);
#define FAIL(code, ...) (error_set(fresh_error(), code, __VA_ARGS__), code)
#define NO_MEMORY() FAIL(PP_ENOMEM, "out of memory")

// Fails if the connection is known to be lost.
int client_check(pp_client *client);

int request_send(pp_client *client, const struct message *message, struct request *request);
// The reply's error, if it is one; PP_EPENDING past the timeout.
int request_wait(pp_client *client, struct request *request, int timeout_ms);
// Unreferences `owner`, which holds the request, now or in some later call, once the reply has come.
void request_abandon(pp_client *client, struct request *request, struct handle *owner);
void request_done(struct request *request);
#define SCOPED_REQUEST __attribute__((cleanup(request_done))) struct request

// Send and wait. `request` may be NULL if only the outcome matters.
int client_ask(pp_client *client, const struct message *message, struct request *request);
int client_ask_descriptor(pp_client *client, const struct message *message, int *descriptor);

// These leave the thread's error alone. The first two send and forget; the last waits until the daemon has
// read all that was sent.
void client_tell(pp_client *client, const struct message *message);
void client_free_remote(pp_client *client, int64_t handle);
void client_sync(pp_client *client);

// A new reference to the memfd that a `map` reply names, mapped here. `cache` is the array's, and holds one
// too.
int segment_get(pp_client *client, int64_t array, size_t array_size, const struct message *whereabouts,
                struct segment **cache, struct segment **segment);
char *segment_address(const struct segment *segment);

// Takes over an array that the daemon has made.
int array_adopt(pp_client *client, int64_t id, const char *type, const wire_integers *shape,
                pp_array **array);
// Refers to the array in a request, and gives the whole array, which owns the daemon's side.
pp_array *array_refer(pp_array *array, wire_integer *id, wire_integers *rows);
bool array_is_named(const pp_array *array);

// Takes over a program that the daemon has made.
int program_adopt(pp_client *client, int64_t id, pp_program **program);
int64_t program_id(const pp_program *program);

// The `run` that a launch would send now.
const struct message *call_message(const pp_call *call);

// Sends a `run`.
int job_start(pp_client *client, const struct message *message, pp_job **job);

// The size of a type that is given as text.
int size_of_type(const char *text, size_t *size);
