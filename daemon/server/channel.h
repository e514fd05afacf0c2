// Frames to and from one client: over its socket, or once it has attached, through its shared page.
#pragma once

#include "daemon/services.h"
#include "proto/message.h"

struct channel;

// Polls the pages of the clients that were active lately, so that idle ones cost nothing.
struct switchboard;
struct switchboard *switchboard_new(const struct services *services);
void switchboard_free(struct switchboard *switchboard);

struct channel_owner {
    // The frame lasts until this returns.
    void (*request)(struct channel_owner *owner, const struct frame *frame);
    // From the loop, once, after the channel has closed for any reason. `why` is NULL unless it was the
    // client's fault.
    void (*closed)(struct channel_owner *owner, const struct error *why);
};

// Takes the socket. Long queues are charged to the account.
struct channel *channel_new(struct switchboard *switchboard, int socket, struct account *account,
                            struct channel_owner *owner);
void channel_close(struct channel *channel);
void channel_free(struct channel *channel); // after `closed`

// Tells a client why it is not served, and closes its socket.
void channel_refuse(int socket, const struct error *why);

// A closed channel drops these.
void channel_reply(struct channel *channel, const struct route *route, const struct message *message);
void channel_reply_object(struct channel *channel, const struct route *route, const msgpack_object *object);

// Replies with the page's descriptor. From then on, frames go through the page.
int channel_attach(struct channel *channel, const struct route *route, struct error *error);
bool channel_is_attached(const struct channel *channel);

// Sends an attached client a copy of a descriptor, ahead of the reply that speaks of it.
int channel_pass(struct channel *channel, int descriptor, struct error *error);

// Counts the client's jobs that need the core that it would spin on.
void channel_count_busy(struct channel *channel, int change);
