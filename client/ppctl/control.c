#include "client/ppctl/control.h"

#include "client/ppctl/connection.h"
#include "proto/address.h"

#include <errno.h>
#include <msgpack.h>
#include <nanomsg/nn.h>
#include <nanomsg/reqrep.h>
#include <stdio.h>

enum { PATIENCE_MS = 30000 };

static json_object *to_json(const msgpack_object *value) {
    json_object *json = NULL;
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN: return json_object_new_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return json_object_new_uint64(value->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return json_object_new_int64(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return json_object_new_double(value->via.f64);
    case MSGPACK_OBJECT_STR: return json_object_new_string_len(value->via.str.ptr, value->via.str.size);
    case MSGPACK_OBJECT_ARRAY:
        json = json_object_new_array();
        for (uint32_t i = 0; i < value->via.array.size; i++)
            json_object_array_add(json, to_json(&value->via.array.ptr[i]));
        return json;
    case MSGPACK_OBJECT_MAP:
        json = json_object_new_object();
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            g_autoptr(json_object) key = to_json(&value->via.map.ptr[i].key);
            json_object_object_add(json, json_object_get_string(key) ?: "",
                                   to_json(&value->via.map.ptr[i].val));
        }
        return json;
    default: return NULL;
    }
}

static void pack_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static int decode(const char *bytes, size_t size, json_object **reply, struct error *error) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool valid = msgpack_unpack_next(&unpacked, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    g_autoptr(json_object) json = valid ? to_json(&unpacked.data) : NULL;
    msgpack_unpacked_destroy(&unpacked);
    if (!json_object_is_type(json, json_type_object))
        return error_set(error, PP_EPROTO, "the daemon's reply is malformed");
    int code = json_object_get_int(json_object_object_get(json, "code"));
    if (code < 0)
        return error_set(error, code, "%s",
                         json_object_get_string(json_object_object_get(json, "message")) ?: "");
    *reply = g_steal_pointer(&json);
    return 0;
}

static int exchange(const char *path, const msgpack_sbuffer *request, json_object **reply,
                    struct error *error) {
    g_autofree char *url = g_strconcat("ipc://", path, NULL);
    int socket = nn_socket(AF_SP, NN_REQ), unlimited = -1, patience = PATIENCE_MS, size = -1;
    char *bytes = NULL;
    if (socket >= 0 &&
        nn_setsockopt(socket, NN_SOL_SOCKET, NN_RCVMAXSIZE, &unlimited, sizeof unlimited) == 0 &&
        nn_setsockopt(socket, NN_SOL_SOCKET, NN_RCVTIMEO, &patience, sizeof patience) == 0 &&
        nn_connect(socket, url) >= 0 && nn_send(socket, request->data, request->size, 0) >= 0)
        size = nn_recv(socket, &bytes, NN_MSG, 0);
    int status = size < 0
                     ? error_set(error, PP_ECONNECT, "no reply from %s: %s", path, nn_strerror(nn_errno()))
                     : decode(bytes, size, reply, error);
    if (bytes)
        nn_freemsg(bytes);
    nn_close(socket);
    return status;
}

int control_request(const struct command *command, const char *verb, const char *key, int64_t number,
                    json_object **reply, struct error *error) {
    // A REQ socket waits for a daemon to appear. The library tells at once that there is none, and why.
    pp_client *client;
    if (connection_open(command, "This verb needs", &client, error) < 0)
        return error->code;
    pp_disconnect(client);
    struct sockaddr_un address;
    if (socket_find(command_option(command, OPTION_SOCKET), &address, error) < 0)
        return error->code;

    msgpack_sbuffer request;
    msgpack_packer packer;
    msgpack_sbuffer_init(&request);
    msgpack_packer_init(&packer, &request, msgpack_sbuffer_write);
    msgpack_pack_map(&packer, key ? 2 : 1);
    pack_text(&packer, "verb");
    pack_text(&packer, verb);
    if (key) {
        pack_text(&packer, key);
        msgpack_pack_int64(&packer, number);
    }
    int status = exchange(address.sun_path, &request, reply, error);
    msgpack_sbuffer_destroy(&request);
    return status;
}

int control_show(const struct command *command, const char *verb, void (*print)(json_object *),
                 struct error *error) {
    g_autoptr(json_object) reply = NULL;
    if (control_request(command, verb, NULL, 0, &reply, error) < 0)
        return error->code;
    (command_option(command, OPTION_JSON) ? print_json : print)(reply);
    return 0;
}

void print_json(json_object *object) {
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
}
