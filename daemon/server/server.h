// Connections and their requests. All on the loop thread.
#pragma once

#include "daemon/graph/job.h"
#include "daemon/server/listener.h"
#include "daemon/settings.h"

// The rest of the daemon.
struct services {
    uv_loop_t *loop;
    struct spinner *spinner;
    struct settings settings;
    struct devices devices;
    struct error no_gpu; // why there is none
    struct memory *memory;
    struct jit *jit;
    struct scheduler *scheduler;
    struct program *standard;
};

struct server;

// A server stops the loop once it has ended, and by then holds no job, buffer or program.
struct server *server_new(const struct services *services, struct listener *listener);
struct server *server_new_private(const struct services *services,
                                  int socket); // it ends with this connection

// With `drain`, jobs that are under way first get some time to finish, unless that was asked before.
void server_stop(struct server *server, bool drain);

// After the settings have changed.
void server_apply_limits(struct server *server);

// After memory_free, as it holds the accounts, and once the loop has run dry.
void server_free(struct server *server);
