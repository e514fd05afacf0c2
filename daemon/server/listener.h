// The listening socket: systemd's, or one bound here.
#pragma once

#include "proto/error.h"

struct listener {
    int socket;
    char *path; // to remove; NULL if the socket is systemd's
};

// `path` may be NULL, for the default.
int listener_open(struct listener *listener, const char *path, struct error *error);
void listener_close(struct listener *listener); // may be repeated
