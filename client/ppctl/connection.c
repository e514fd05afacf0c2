#include "client/ppctl/connection.h"

#include "proto/address.h"

// The ppd beside this program, else the one on PATH. For g_free.
static char *find_daemon(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = g_path_get_dirname(self ?: "/");
    g_autofree char *beside = g_build_filename(directory, "ppd", NULL);
    return g_find_program_in_path(beside) ?: g_find_program_in_path("ppd");
}

static int start_private(pp_device device, pp_client **client, struct error *error) {
    g_autofree char *program = find_daemon();
    if (!program)
        return error_set(error, PP_ECONNECT,
                         "no daemon answers, and there is no ppd beside ppctl or on PATH");
    const char *words[] = {program, device == PP_CPU ? "--no-gpu" : NULL, NULL};
    return error_from_client(error, pp_connect_private(words, client));
}

int connection_open(const struct command *command, const char *lasting, pp_client **client,
                    struct error *error) {
    const char *path = command_option(command, OPTION_SOCKET);
    int status = pp_connect(path, client);
    if (status != PP_ECONNECT || path || socket_is_named())
        return error_from_client(error, status);
    if (lasting)
        return error_set(error, status,
                         "%s\n%s a lasting daemon: start ppd, or name its socket with --socket", pp_error(),
                         lasting);
    return start_private(command->device, client, error);
}
