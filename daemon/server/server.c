// Accepting connections, the users behind them, and stopping.
#include "daemon/log.h"
#include "daemon/server/connection.h"

#include <errno.h>
#include <fcntl.h>

enum {
    ACCEPTS_PER_TURN = 32,
    ACCEPT_PAUSE_MS = 100,
    DRAIN_TICK_MS = 10,
    LINGER_MS = 1000, // after the last job of a drain, for its client to read the results
};

static void apply_limits(void *uid, void *user, void *server) {
    (void)uid;
    struct account *account = &((struct user *)user)->account;
    memcpy(account->limit, ((struct server *)server)->services->settings.limit, sizeof account->limit);
}

void server_apply_limits(struct server *server) {
    g_hash_table_foreach(server->users, apply_limits, server);
}

struct user *server_user(struct server *server, uid_t uid) {
    struct user *user = g_hash_table_lookup(server->users, &uid);
    if (!user) {
        user = g_new0(struct user, 1);
        user->account.user = uid;
        apply_limits(&uid, user, server);
        g_hash_table_insert(server->users, &user->account.user, user);
    }
    return user;
}

static void accept_some(uv_poll_t *poll, int status, int events);

static void resume_accepting(uv_timer_t *timer) {
    uv_poll_start(&((struct server *)timer->data)->accepting, UV_READABLE, accept_some);
}

static void accept_some(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    struct server *server = poll->data;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int socket = accept4(server->listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0) {
            connection_open(server, socket);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            log_line(LOG_WARNING, "cannot accept a connection: %s", strerror(errno));
            uv_poll_stop(poll);
            uv_timer_start(&server->timer, resume_accepting, ACCEPT_PAUSE_MS, 0);
            return;
        }
    }
}

struct server *server_new(const struct services *services, struct listener *listener) {
    struct server *server = g_new(struct server, 1);
    uv_update_time(services->loop);
    *server = (struct server){
        .services = services,
        .switchboard = switchboard_new(services),
        .listener = listener,
        .zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE),
        .users = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free),
        .names = names_new(),
        .started = uv_now(services->loop),
    };
    uv_timer_init(services->loop, &server->timer);
    if (listener)
        uv_poll_init(services->loop, &server->accepting, listener->socket);
    server->timer.data = server->accepting.data = server;
    if (listener)
        resume_accepting(&server->timer);
    return server;
}

struct server *server_new_private(const struct services *services, int socket) {
    struct server *server = server_new(services, NULL);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    connection_open(server, socket);
    server_settle(server);
    return server;
}

static void forget_history(void *uid, void *user, void *data) {
    (void)uid, (void)data;
    programs_forget(user);
    g_queue_clear_full(&((struct user *)user)->tokens, g_free);
}

void server_settle(struct server *server) {
    if (server->connections.length > 0 || server->state == ENDED ||
        (server->state == SERVING && server->listener))
        return;
    server->state = ENDED;
    g_tree_destroy(server->names);
    g_hash_table_foreach(server->users, forget_history, NULL);
    switchboard_free(server->switchboard);
    uv_close((uv_handle_t *)&server->timer, NULL);
    uv_stop(server->services->loop);
}

static void close_connections(struct server *server) {
    server->state = CLOSING;
    uv_timer_stop(&server->timer);
    for (GList *link = server->connections.head; link; link = link->next)
        channel_close(((struct connection *)link->data)->channel);
    server_settle(server);
}

static void check_drain(uv_timer_t *timer) {
    struct server *server = timer->data;
    uint64_t now = uv_now(timer->loop);
    if (server->jobs > 0)
        server->last_busy = now;
    if (now - server->last_busy > LINGER_MS ||
        now - server->drain_started > 1000 * server->services->settings.drain_seconds)
        close_connections(server);
}

void server_stop(struct server *server, bool drain) {
    if (server->state >= CLOSING)
        return;
    if (server->state == SERVING && server->listener) {
        uv_close((uv_handle_t *)&server->accepting, NULL);
        listener_close(server->listener);
    }
    if (!drain || server->state == DRAINING || server->jobs == 0) {
        close_connections(server);
        return;
    }
    log_line(LOG_INFO, "stopping once %zu jobs have finished", server->jobs);
    server->state = DRAINING;
    server->drain_started = server->last_busy = uv_now(server->services->loop);
    uv_timer_start(&server->timer, check_drain, DRAIN_TICK_MS, DRAIN_TICK_MS);
}

void server_free(struct server *server) {
    msgpack_zone_free(server->zone);
    g_hash_table_unref(server->users);
    g_free(server);
}
