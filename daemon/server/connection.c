// A connection from start to end, and the way from a frame to its verb.
#include "daemon/server/connection.h"

#include "daemon/log.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { REQUEST_ZONE_SIZE = 4096 };

int request_reply(const struct request *request, const struct message *message) {
    channel_reply(request->connection->channel, &request->route, message);
    return 0;
}

int request_reply_tree(const struct request *request, msgpack_object tree) {
    channel_reply_object(request->connection->channel, &request->route, &tree);
    return 0;
}

void connection_fail(struct connection *connection, const struct route *route, const struct error *error) {
    struct message message = message_of_error(error);
    channel_reply(connection->channel, route, &message);
}

int serve_attach(const struct request *request, struct error *error) {
    if (request->message.version != PROTOCOL_VERSION)
        return error_set(error, PP_EPROTO,
                         "the client speaks version %" PRId64 " of the protocol, and the daemon %d",
                         request->message.version, PROTOCOL_VERSION);
    return channel_attach(request->connection->channel, &request->route, error);
}

int serve_ping(const struct request *request, struct error *error) {
    (void)error;
    const struct devices *devices = &request->connection->server->services->devices;
    struct message reply = {.version = PROTOCOL_VERSION};
    for (int i = 1; i < devices->count; i++)
        reply.gpus += !devices->list[i]->lost.code;
    return request_reply(request, &reply);
}

// A stock REQ socket sends its request again when the reply is slow.
static bool is_repeat(struct connection *connection, const struct route *route) {
    const struct route *last = &connection->request.route;
    bool repeat = route->id == last->id && route->hop_count == last->hop_count &&
                  memcmp(route->hops, last->hops, route->hop_count * sizeof *route->hops) == 0;
    connection->request.route = *route;
    return repeat;
}

static int decode(struct connection *connection, const struct frame *frame, struct error *error) {
    size_t size = frame->body_size;
    if (size > 0 && size == connection->kept_size && memcmp(frame->body, connection->kept, size) == 0)
        return 0;
    msgpack_zone_clear(connection->request_zone);
    int status =
        message_decode(frame->body, size, connection->request_zone, &connection->request.message, error);
    connection->kept_size = status == 0 && size <= MAX_KEPT_REQUEST ? size : 0;
    memcpy(connection->kept, frame->body, connection->kept_size);
    return status;
}

static void on_request(struct channel_owner *owner, const struct frame *frame) {
#define VERB_ROW(id, name) [VERB_##id] = serve_##name,
    static verb_handler *const verbs[VERB_COUNT] = {VERBS(VERB_ROW)};
    struct connection *connection = (struct connection *)owner;
    if (is_repeat(connection, &frame->route))
        return;
    const struct request *request = &connection->request;
    SCOPED_ERROR error = {0};
    int status = decode(connection, frame, &error);
    if (status == 0)
        status = request->message.verb ? verbs[request->message.verb](request, &error)
                                       : error_set(&error, PP_EPROTO, "a request needs a 'verb'");
    if (status < 0)
        connection_fail(connection, &request->route, &error);
    msgpack_zone_clear(request->zone);
    if (!connection->kept_size)
        msgpack_zone_clear(connection->request_zone);
}

void connection_settle(struct connection *connection) {
    if (!connection->closed || g_hash_table_size(connection->tickets) > 0)
        return;
    struct server *server = connection->server;
    struct user *user = connection->user;
    g_hash_table_unref(connection->handles);
    g_hash_table_unref(connection->tickets);
    g_array_unref(connection->groups);
    g_clear_pointer(&connection->library, program_unref);
    slab_unref(connection->slab);
    msgpack_zone_free(connection->request_zone);
    channel_free(connection->channel);
    g_queue_unlink(&server->connections, &connection->link);
    g_free(connection);
    account_refund(&user->account, RESOURCE_CONNECTIONS, 1);
    if (--user->connections == 0)
        memory_trim(server->services->memory, &user->account);
    server_settle(server);
}

static void on_closed(struct channel_owner *owner, const struct error *why) {
    struct connection *connection = (struct connection *)owner;
    if (why)
        log_line(LOG_INFO, "dropped process %d of user %u: %s", connection->peer.pid, connection->peer.uid,
                 why->message);
    connection->closed = true;
    tickets_cancel(connection, "the job's client went away");
    g_hash_table_remove_all(connection->handles);
    connection_settle(connection);
}

static GArray *peer_groups(int socket) {
    GArray *groups = g_array_new(false, true, sizeof(gid_t));
    socklen_t size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) < 0 && errno == ERANGE) {
        g_array_set_size(groups, size / sizeof(gid_t));
        if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups->data, &size) < 0)
            g_array_set_size(groups, 0);
    }
    return groups;
}

static struct user *admit(struct server *server, int socket, struct ucred *peer, struct error *error) {
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) < 0) {
        error_set(error, PP_ESYSTEM, "cannot tell whose connection this is: %s", strerror(errno));
        return NULL;
    }
    struct user *user = server_user(server, peer->uid);
    return account_charge(&user->account, RESOURCE_CONNECTIONS, 1, error) < 0 ? NULL : user;
}

void connection_open(struct server *server, int socket) {
    SCOPED_ERROR error = {0};
    struct ucred peer;
    struct user *user = admit(server, socket, &peer, &error);
    if (!user) {
        channel_refuse(socket, &error);
        return;
    }
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .owner = {on_request, on_closed},
        .server = server,
        .user = user,
        .peer = peer,
        .groups = peer_groups(socket),
        .id = ++server->last_connection,
        .link.data = connection,
        .handles = handles_new(),
        .tickets = g_hash_table_new(g_int_hash, g_int_equal),
        .request = {connection, {UINT32_MAX}, .zone = server->zone},
        .request_zone = msgpack_zone_new(REQUEST_ZONE_SIZE),
        .slab = slab_new(server->services->memory, &user->account),
    };
    user->connections++;
    g_queue_push_tail_link(&server->connections, &connection->link);
    connection->channel = channel_new(server->switchboard, socket, &user->account, &connection->owner);
}

bool connection_oversees(const struct connection *connection, uid_t user) {
    uid_t peer = connection->peer.uid;
    return peer == user || peer == 0 || peer == geteuid();
}
