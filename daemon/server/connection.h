// What the server's files share.
#pragma once

#include "daemon/server/channel.h"
#include "daemon/server/server.h"

struct tally {
    uint64_t done, failed; // jobs
};

struct user {
    struct account account;
    struct tally tally;
    unsigned connections;
    GQueue programs; // recently checked, newest first
    GQueue tokens;   // of recent jobs, newest first
};

struct server {
    const struct services *services;
    struct switchboard *switchboard;
    struct listener *listener; // NULL for a private daemon
    uv_poll_t accepting;
    uv_timer_t timer; // for accepting again, or for draining

    msgpack_zone *zone; // for one reply at a time
    GHashTable *users;  // by uid
    GTree *names;
    GQueue connections;
    size_t jobs;
    int64_t last_connection, last_job;

    enum { SERVING, DRAINING, CLOSING, ENDED } state;
    uint64_t started, drain_started, last_busy; // by uv_now
};

// A request that is being served. Its message lasts until its verb returns.
struct request {
    struct connection *connection;
    struct route route;
    struct message message;
    msgpack_zone *zone; // for the reply
};

enum { MAX_KEPT_REQUEST = 1024 };

struct connection {
    struct channel_owner owner;
    struct channel *channel;
    struct server *server;
    struct user *user;
    struct ucred peer;
    GArray *groups; // the peer's other gids
    int64_t id;
    GList link;
    bool closed;

    GHashTable *handles;
    int64_t last_handle;
    GHashTable *tickets; // by request id
    struct tally tally;
    struct slab *slab;
    struct program *library; // empty: what this client makes of the standard library goes when it does

    // The latest request. A prepared call sends the same bytes again and again, and they are decoded once.
    struct request request;
    msgpack_zone *request_zone;
    size_t kept_size; // 0 unless `request` is what `kept` decodes to
    char kept[MAX_KEPT_REQUEST];
};

// A verb that returns 0 has replied, or will. For one that fails, the error is the reply.
typedef int verb_handler(const struct request *request, struct error *error);
#define VERB_HANDLER(id, name) verb_handler serve_##name;
VERBS(VERB_HANDLER)
#undef VERB_HANDLER

// Both return 0.
int request_reply(const struct request *request, const struct message *message);
int request_reply_tree(const struct request *request, msgpack_object tree);
void connection_fail(struct connection *connection, const struct route *route, const struct error *error);

// Takes the socket.
void connection_open(struct server *server, int socket);
// Frees a connection that has closed, once its last ticket has ended.
void connection_settle(struct connection *connection);
// Whether the peer may see and cancel what is this user's.
bool connection_oversees(const struct connection *connection, uid_t user);

struct user *server_user(struct server *server, uid_t uid);
GList *visible_users(const struct connection *viewer); // by uid; free the list alone
void server_settle(struct server *server);             // after a connection has gone

// Handles: the numbers by which a client knows its arrays, programs and mappings

struct handle_class {
    const char *noun;
    GDestroyNotify free;
};

// Takes the object, even on failure, and charges `size` to the user while it lasts. Returns the handle or an
// error.
int64_t handle_add(struct connection *connection, const struct handle_class *class_, void *object,
                   size_t size, struct error *error);
void *handle_find(struct connection *connection, const struct handle_class *class_, int64_t id,
                  struct error *error);
void handle_remove(struct connection *connection, int64_t id);
unsigned handle_count(const struct connection *connection, const struct handle_class *class_);
GHashTable *handles_new(void);

// Arrays

struct array {
    struct view view;       // with a reference to the buffer, and its own type
    bool opened, read_only; // by its name
};

extern const struct handle_class array_class;
struct array *array_new(struct connection *connection, const char *type, const wire_integers *shape,
                        struct error *error);
struct array *array_of_view(const struct view *view);
void array_free(void *array);
int64_t array_add(struct connection *connection, struct array *array, struct error *error); // as handle_add
int array_reply(const struct request *request, struct array *array, struct error *error);   // takes the array
int array_view(const struct array *array, const wire_integers *rows, struct view *view, struct error *error);

const struct type *type_of_text(const char *text, struct error *error); // for type_free
// For replies; the text lasts as long as the zone's contents.
const char *spell_type(const struct type *type, msgpack_zone *zone);
size_t type_footprint(const struct type *type); // the bytes that describe it
wire_integers shape_of(const struct view *view);

struct name {
    struct array *array;
    uid_t user;
    gid_t group;
    unsigned mode;
    struct account *account;
    size_t charged;
};

GTree *names_new(void);
// What the mode lets this client do; 0 for nothing.
enum use name_access(const struct name *name, const struct connection *connection);

// Programs and calls

// A new reference to the request's program: its source, its handle, or else the standard library.
struct program *program_find(const struct request *request, struct error *error);
int program_reply(const struct request *request, struct program *program,
                  struct error *error); // takes the program
void programs_forget(struct user *user);

// These are pp_role's values.
enum wire_role { WIRE_VALUE, WIRE_INPUT, WIRE_UPDATED, WIRE_FILLED, WIRE_RESULT, WIRE_RESULT_ARRAY };

// What a `run` or `describe` names. It points into the request.
struct call {
    struct program *program;
    const char *entry;
    int count;
    struct argument arguments[MAX_PARAMETERS];
    struct array *inlined[MAX_PARAMETERS]; // by argument: an array that came in the request
};

// It always leaves the call fit for call_done.
int call_read(const struct request *request, struct call *call, struct error *error);
void call_done(struct call *call);
#define SCOPED_CALL __attribute__((cleanup(call_done))) struct call
int call_describe(const struct call *call, struct variable *parameters,
                  struct error *error); // as program_describe

// Sets the job's `axes` and `range`.
int read_range(const struct message *message, struct job_request *job, struct error *error);

// Jobs

// A `run` that has not been answered yet.
struct ticket {
    struct connection *connection;
    struct route route;
    struct job *job;
    int64_t id;
    uint64_t started;
    size_t charged;
    enum placement placement;
    int priority;
    bool needs_cores;
    int watcher; // closed at the end, which its other end sees
    uv_timer_t *deadline;
    struct parcel *parcel; // NULL if the client is attached
};

void tickets_cancel(struct connection *connection, const char *why);
// Replies, and frees the ticket and its job. `error` is NULL on success.
void ticket_end(struct ticket *ticket, const struct error *error);

// Gathers arrays for the reply to a client that has no shared memory.
int parcel_new(const struct call *call, struct parcel **parcel, struct error *error);
void parcel_gather(struct ticket *ticket); // after a job's success; it ends the ticket
void parcel_unpack(const struct parcel *parcel, wire_items *results, msgpack_zone *zone); // appends them
void parcel_free(struct parcel *parcel);
