// Running jobs for clients, and telling them the outcome.
#include "daemon/server/connection.h"
#include "proto/descriptor.h"

#include <errno.h>
#include <inttypes.h>

enum { MAX_TOKEN = 64, KEPT_TOKENS = 1024 };
enum { JOB_SIZE = 4096 }; // roughly what the daemon spends on a queued job

static int list_results(struct ticket *ticket, wire_items *items, msgpack_zone *zone, struct error *error) {
    int count;
    const struct result *results = job_results(ticket->job, &count);
    for (int i = 0; i < count; i++) {
        const struct result *result = &results[i];
        const struct view *view = &result->view;
        if (view->buffer && ticket->parcel)
            continue;
        struct item item = {result->name, spell_type(view->type, zone)};
        if (view->buffer) {
            item.shape = shape_of(view);
            item.array = array_add(ticket->connection, array_of_view(view), error);
            if (item.array < 0)
                return error->code;
        } else {
            item.data = (wire_bytes){result->value, view->type->size};
        }
        items->at[items->count++] = item;
    }
    if (ticket->parcel)
        parcel_unpack(ticket->parcel, items, zone);
    return 0;
}

// Returns whether it reported success.
static bool reply(struct ticket *ticket, const struct error *failure) {
    struct connection *connection = ticket->connection;
    msgpack_zone *zone = connection->server->zone;
    struct item items[MAX_PARAMETERS];
    struct message message = {.results.at = items};
    SCOPED_ERROR error = {0};
    if (!failure && list_results(ticket, &message.results, zone, &error) < 0) {
        for (int i = 0; i < message.results.count; i++)
            handle_remove(connection, items[i].array);
        failure = &error;
    }
    if (failure)
        message = message_of_error(failure);
    const char *printed = job_printed(ticket->job);
    message.printed = printed && *printed ? printed : NULL;
    message.explanation = job_explanation(ticket->job);
    channel_reply(connection->channel, &ticket->route, &message);
    msgpack_zone_clear(zone);
    return !failure;
}

static void count_outcome(struct tally *tally, bool success) {
    tally->done += success;
    tally->failed += !success;
}

static void free_timer(uv_handle_t *timer) {
    g_free(timer);
}

static void ticket_free(struct ticket *ticket) {
    struct account *account = &ticket->connection->user->account;
    if (ticket->watcher >= 0)
        account_refund(account, RESOURCE_CONNECTIONS, 1);
    descriptor_close(&ticket->watcher);
    if (ticket->deadline)
        uv_close((uv_handle_t *)ticket->deadline, free_timer);
    g_clear_pointer(&ticket->parcel, parcel_free);
    g_clear_pointer(&ticket->job, job_free);
    account_refund(account, RESOURCE_HOST, ticket->charged);
    account_refund(account, RESOURCE_JOBS, 1);
    g_free(ticket);
}

void ticket_end(struct ticket *ticket, const struct error *error) {
    struct connection *connection = ticket->connection;
    bool success = reply(ticket, error);
    count_outcome(&connection->tally, success);
    count_outcome(&connection->user->tally, success);
    if (ticket->needs_cores)
        channel_count_busy(connection->channel, -1);
    g_hash_table_remove(connection->tickets, &ticket->route.id);
    connection->server->jobs--;
    ticket_free(ticket);
    connection_settle(connection);
}

static void on_done(struct job *job, void *data) {
    struct ticket *ticket = data;
    if (ticket->parcel && !job_error(job))
        parcel_gather(ticket);
    else
        ticket_end(ticket, job_error(job));
}

static void on_needs_cores(struct job *job, void *data) {
    (void)job;
    struct ticket *ticket = data;
    if (!ticket->needs_cores)
        channel_count_busy(ticket->connection->channel, 1);
    ticket->needs_cores = true;
}

static void on_deadline(uv_timer_t *timer) {
    job_cancel(((struct ticket *)timer->data)->job, PP_EDEADLINE, "the job did not finish by its deadline");
}

static int check_run(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    const char *token = request->message.token;
    if (connection->server->state != SERVING)
        return error_set(error, PP_ECONNECT, "the daemon is stopping, and takes no new jobs");
    if (g_hash_table_contains(connection->tickets, &request->route.id))
        return error_set(error, PP_EPROTO, "request %u is still running", request->route.id);
    if (request->message.deadline_ms < 0)
        return error_set(error, PP_EINVAL, "a deadline cannot be negative");
    if (request->message.priority != (int)request->message.priority)
        return error_set(error, PP_EINVAL, "a priority has 32 bits");
    if (token && strlen(token) > MAX_TOKEN)
        return error_set(error, PP_ELIMIT, "a token has at most %d bytes", MAX_TOKEN);
    if (token && g_queue_find_custom(&connection->user->tokens, token, (GCompareFunc)strcmp))
        return error_set(error, PP_EBUSY, "a job with the token '%s' was started before", token);
    return 0;
}

static struct ticket *ticket_new(const struct request *request) {
    struct server *server = request->connection->server;
    struct ticket *ticket = g_new(struct ticket, 1);
    *ticket = (struct ticket){request->connection,
                              request->route,
                              .id = ++server->last_job,
                              .started = uv_now(server->services->loop),
                              .placement = request->message.device,
                              .priority = (int)request->message.priority,
                              .watcher = -1};
    return ticket;
}

// A queued job holds a copy of its values.
static int charge(struct ticket *ticket, const struct call *call, struct error *error) {
    size_t size = JOB_SIZE;
    for (const struct argument *argument = call->arguments; argument < call->arguments + call->count;
         argument++)
        size += type_footprint(argument->view.type) + (argument->view.buffer ? 0 : argument->view.type->size);
    struct connection *connection = ticket->connection;
    int status = services_charge(connection->server->services, &connection->user->account, size, error);
    ticket->charged = status < 0 ? 0 : size;
    return status;
}

static void track(struct ticket *ticket, const struct message *message) {
    struct connection *connection = ticket->connection;
    g_hash_table_insert(connection->tickets, &ticket->route.id, ticket);
    connection->server->jobs++;
    if (message->deadline_ms) {
        uv_loop_t *loop = connection->server->services->loop;
        ticket->deadline = g_new(uv_timer_t, 1);
        uv_update_time(loop);
        uv_timer_init(loop, ticket->deadline);
        ticket->deadline->data = ticket;
        uv_timer_start(ticket->deadline, on_deadline, (uint64_t)message->deadline_ms, 0);
    }
    GQueue *tokens = &connection->user->tokens;
    if (message->token)
        g_queue_push_head(tokens, g_strdup(message->token));
    if (tokens->length > KEPT_TOKENS)
        g_free(g_queue_pop_tail(tokens));
}

int serve_run(const struct request *request, struct error *error) {
    struct connection *connection = request->connection;
    SCOPED_CALL call;
    if (call_read(request, &call, error) < 0 || check_run(request, error) < 0)
        return error->code;
    struct job_request job = {
        .account = &connection->user->account,
        .slab = connection->slab,
        .program = call.program,
        .entry = call.entry,
        .arguments = call.arguments,
        .argument_count = call.count,
        .placement = request->message.device,
        .unfused = request->message.unfused,
        .explain = request->message.explain,
        .priority = (int)request->message.priority,
        .done = on_done,
        .needs_cores = on_needs_cores,
    };
    if (read_range(&request->message, &job, error) < 0 ||
        account_charge(job.account, RESOURCE_JOBS, 1, error) < 0)
        return error->code;
    struct ticket *ticket = job.data = ticket_new(request);
    job.id = ticket->id;
    if (charge(ticket, &call, error) < 0 ||
        (!channel_is_attached(connection->channel) && parcel_new(&call, &ticket->parcel, error) < 0) ||
        job_submit(connection->server->services->scheduler, &job, &ticket->job, error) < 0) {
        count_outcome(&connection->tally, false);
        count_outcome(&connection->user->tally, false);
        ticket_free(ticket);
        return error->code;
    }
    track(ticket, &request->message);
    return 0;
}

static void cancel_ticket(void *id, void *ticket, void *why) {
    (void)id;
    job_cancel(((struct ticket *)ticket)->job, PP_ECANCELED, why);
}

void tickets_cancel(struct connection *connection, const char *why) {
    g_hash_table_foreach(connection->tickets, cancel_ticket, (void *)why);
}

static struct ticket *own_ticket(const struct request *request) {
    return g_hash_table_lookup(request->connection->tickets, &(uint32_t){(uint32_t)request->message.request});
}

static gboolean has_id(void *request_id, void *ticket, void *id) {
    (void)request_id;
    return ((struct ticket *)ticket)->id == *(const int64_t *)id;
}

static struct ticket *visible_ticket(const struct request *request) {
    struct ticket *ticket = NULL;
    for (GList *link = request->connection->server->connections.head; link && !ticket; link = link->next) {
        struct connection *other = link->data;
        if (connection_oversees(request->connection, other->peer.uid))
            ticket = g_hash_table_find(other->tickets, has_id, (void *)&request->message.job);
    }
    return ticket;
}

int serve_cancel(const struct request *request, struct error *error) {
    const struct message *message = &request->message;
    struct ticket *ticket = message->request ? own_ticket(request) : visible_ticket(request);
    if (!ticket)
        return error_set(error, PP_ENOENT, "this user has no job %" PRId64,
                         message->request ? message->request : message->job);
    cancel_ticket(NULL, ticket, "the job was cancelled");
    return request_reply(request, &(struct message){0});
}

// The client's end polls readable once the daemon's is closed: when the job ends, and also if the daemon
// dies.
int serve_watch(const struct request *request, struct error *error) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_set(error, PP_ESYSTEM, "cannot make a job's descriptor: %s", strerror(errno));
    SCOPED_DESCRIPTOR ours = pair[0];
    SCOPED_DESCRIPTOR theirs = pair[1];
    shutdown(ours, SHUT_RD);
    struct ticket *ticket = own_ticket(request);
    if (ticket && ticket->watcher >= 0)
        return error_set(error, PP_EBUSY, "the job has a descriptor already");
    struct account *account = &request->connection->user->account;
    if (ticket && account_charge(account, RESOURCE_CONNECTIONS, 1, error) < 0)
        return error->code;
    if (channel_pass(request->connection->channel, theirs, error) < 0) {
        account_refund(account, RESOURCE_CONNECTIONS, ticket != NULL);
        return error->code;
    }
    if (ticket) {
        ticket->watcher = ours;
        ours = -1;
    }
    descriptor_close(&ours);
    return request_reply(request, &(struct message){0});
}
