// Control requests, over a stock nanomsg REQ socket. Replies are handled as JSON, whether or not they are
// shown so.
#pragma once

#include "client/ppctl/command.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

// Sends {"verb": verb}, with `key` and `number` too unless the key is NULL. The caller puts the reply.
int control_request(const struct command *command, const char *verb, const char *key, int64_t number,
                    json_object **reply, struct error *error);

// Sends a verb, and prints the reply as JSON or with `print`.
int control_show(const struct command *command, const char *verb, void (*print)(json_object *),
                 struct error *error);

void print_json(json_object *object);
