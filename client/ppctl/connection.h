// Finds the daemon.
#pragma once

#include "client/ppctl/command.h"

// `lasting` names what needs a daemon that outlives ppctl, as in "Named arrays need". Where it is NULL, no
// socket was named and no daemon answers, a private one is started.
int connection_open(const struct command *command, const char *lasting, pp_client **client,
                    struct error *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pp_client, pp_disconnect)
