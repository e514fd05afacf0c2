#include "proto/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool socket_is_named(void) {
    return variable("PPD_SOCKET");
}

static int join(const char *head, const char *tail, struct sockaddr_un *address, struct error *error) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int room = sizeof address->sun_path,
        length = snprintf(address->sun_path, (size_t)room, "%s%s", head, tail);
    if (length == 0 || length >= room)
        return error_set(error, PP_EINVAL, "a socket's path has 1 to %d bytes, unlike '%s%s'", room - 1, head,
                         tail);
    return 0;
}

static int resolve(const char *path, bool must_exist, struct sockaddr_un *address, struct error *error) {
    if (!path)
        path = variable("PPD_SOCKET");
    if (path)
        return join(path, "", address, error);
    const char *runtime = variable("XDG_RUNTIME_DIR"), *name = "/ppd/ppd.sock";
    if (runtime && join(runtime, name, address, NULL) == 0 &&
        (!must_exist || access(address->sun_path, F_OK) == 0))
        return 0;
    return join("/run", name, address, error);
}

int socket_find(const char *path, struct sockaddr_un *address, struct error *error) {
    return resolve(path, true, address, error);
}

int socket_choose(const char *path, struct sockaddr_un *address, struct error *error) {
    return resolve(path, false, address, error);
}
