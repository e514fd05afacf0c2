#include "daemon/server/listener.h"

#include "daemon/log.h"
#include "proto/address.h"
#include "proto/descriptor.h"

#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

// Whether this is a socket that a daemon left behind when it was killed.
static bool is_stale(const struct sockaddr_un *address) {
    struct stat file;
    SCOPED_DESCRIPTOR probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return lstat(address->sun_path, &file) == 0 && S_ISSOCK(file.st_mode) &&
           connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 && errno == ECONNREFUSED;
}

static int bind_socket(struct listener *listener, const struct sockaddr_un *address) {
    g_autofree char *directory = g_path_get_dirname(address->sun_path);
    if (g_mkdir_with_parents(directory, 0755) < 0 || (is_stale(address) && unlink(address->sun_path) < 0))
        return errno;
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->socket < 0)
        return errno;
    // Users are told apart by their credentials; the directory decides who may connect.
    mode_t mask = umask(0111);
    int code = bind(listener->socket, (const struct sockaddr *)address, sizeof *address) < 0 ? errno : 0;
    umask(mask);
    if (code)
        return code;
    listener->path = g_strdup(address->sun_path);
    return listen(listener->socket, SOMAXCONN) < 0 ? errno : 0;
}

int listener_open(struct listener *listener, const char *path, struct error *error) {
    *listener = (struct listener){.socket = -1};
    int passed = sd_listen_fds(true);
    if (passed > 0) {
        if (passed > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, true, NULL, 0) <= 0)
            return error_set(error, PP_EINVAL, "systemd must pass one listening Unix stream socket");
        listener->socket = SD_LISTEN_FDS_START;
        return 0;
    }
    struct sockaddr_un address;
    int status = socket_choose(path, &address, error);
    if (status < 0)
        return status;
    int code = bind_socket(listener, &address);
    if (code) {
        listener_close(listener);
        return error_set(error, PP_ESYSTEM, "cannot listen on %s: %s", address.sun_path,
                         code == EADDRINUSE ? "another daemon or file is there" : strerror(code));
    }
    log_line(LOG_INFO, "listening on %s", address.sun_path);
    return 0;
}

void listener_close(struct listener *listener) {
    if (listener->path)
        unlink(listener->path);
    g_clear_pointer(&listener->path, g_free);
    descriptor_close(&listener->socket);
}
