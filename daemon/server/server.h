// Connections and their requests. All on the loop thread.
#pragma once

#include "daemon/server/listener.h"
#include "daemon/services.h"

struct server;

// A server stops the loop once it has ended, and by then holds no job, buffer or program.
struct server *server_new(const struct services *services, struct listener *listener);
struct server *server_new_private(const struct services *services,
                                  int socket); // it ends with this connection

// With `drain`, jobs that are under way first get some time to finish, unless that was asked before.
void server_stop(struct server *server, bool drain);

// After the settings have changed.
void server_apply_limits(struct server *server);

// After services_stop, as it holds the accounts.
void server_free(struct server *server);
