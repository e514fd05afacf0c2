// Where the daemon listens.
#pragma once

#include "proto/error.h"

#include <stdbool.h>
#include <sys/un.h>

// The descriptor on which `ppd --private` finds its one connection.
enum { PRIVATE_SOCKET = 3 };

// Whether $PPD_SOCKET is set.
bool socket_is_named(void);

// `path`, else $PPD_SOCKET, else the user's socket under $XDG_RUNTIME_DIR, else the system's. A client passes
// over a user's socket that does not exist; a daemon chooses it.
int socket_find(const char *path, struct sockaddr_un *address, struct error *error);
int socket_choose(const char *path, struct sockaddr_un *address, struct error *error);
