#include "tests/server/probe.h"

#include "proto/address.h"

#include <grp.h>
#include <nanomsg/nn.h>
#include <nanomsg/reqrep.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

void child_fail(const char *condition, int line) {
    fprintf(stderr, "line %d of a child: %s is false; the last error: %s\n", line, condition, pp_error());
    _exit(1);
}

pid_t child_start(uid_t user, void (*body)(pp_client *client)) {
    if (user != getuid() && getuid() != 0) {
        session_end();
        cr_skip_test("only root can act as other users");
    }
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child > 0)
        return child;
    REQUIRE(user == getuid() ||
            (setgroups(1, &(gid_t){user + 1}) == 0 && setgid(user) == 0 && setuid(user) == 0));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pp_client *client;
    REQUIRE(pp_connect(test_daemon.socket, &client) == 0);
    pp_client_set_device(client, test_device);
    body(client);
    _exit(0);
}

void child_finish(pid_t child) {
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0, "a child ended with wait status %#x", status);
}

void child_kill(pid_t child) {
    int status;
    kill(child, SIGKILL);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(status == 0 || status == SIGKILL, "a child ended with wait status %#x", status);
}

int64_t sum_to_100(pp_client *client) {
    int32_t values[100];
    for (int i = 0; i < 100; i++)
        values[i] = i + 1;
    pp_array *x = NULL;
    int64_t sum = 0;
    int status = pp_array_from(client, PP_I32, 100, values, &x);
    if (status == 0)
        status = pp_reduce(x, "+", PP_I64, &sum);
    pp_array_free(x);
    return status < 0 ? status : sum;
}

int launch_endless(pp_client *client, pp_job **job) {
    pp_program *program = NULL;
    pp_call *call = NULL;
    pp_array *x = NULL;
    bool failed = pp_program_new(client, "test.pp", ENDLESS, strlen(ENDLESS), &program) < 0 ||
                  pp_array_new(client, PP_I64, 2, &x) < 0 ||
                  pp_call_new(client, program, "endless", &call) < 0 || pp_call_set_array(call, "x", x) < 0 ||
                  pp_call_set_range(call, 1, NULL, &(int64_t){1}) < 0 || pp_call_launch(call, job) < 0;
    pp_call_free(call);
    pp_array_free(x);
    pp_program_free(program);
    return failed ? -1 : 0;
}

static const msgpack_object *unpack(const char *bytes, size_t size) {
    static msgpack_unpacked reply;
    static char *kept;
    g_free(kept);
    kept = g_memdup2(bytes, size);
    cr_assert_eq(msgpack_unpack_next(&reply, kept, size, NULL), MSGPACK_UNPACK_SUCCESS);
    return &reply.data;
}

const msgpack_object *stock_ask_bytes(const void *request, size_t size) {
    g_autofree char *url = g_strconcat("ipc://", test_daemon.socket, NULL);
    int socket = nn_socket(AF_SP, NN_REQ);
    cr_assert_geq(nn_connect(socket, url), 0);
    cr_assert_eq(nn_send(socket, request, size, 0), (int)size);
    char *bytes;
    int count = nn_recv(socket, &bytes, NN_MSG, 0);
    cr_assert_gt(count, 0);
    const msgpack_object *reply = unpack(bytes, (size_t)count);
    nn_freemsg(bytes);
    nn_close(socket);
    return reply;
}

const msgpack_object *stock_ask(const struct message *request) {
    __attribute__((cleanup(queue_done))) struct queue queue = {0};
    struct frame frame;
    message_encode(&queue, &(struct route){0}, request);
    cr_assert_eq(frame_parse(&queue, MAX_REQUEST_SIZE, &frame, NULL), 1);
    return stock_ask_bytes(frame.body, frame.body_size);
}

static const msgpack_object *child_of(const msgpack_object *object, const char *step) {
    if (object->type == MSGPACK_OBJECT_ARRAY) {
        size_t position = g_ascii_strtoull(step, NULL, 10);
        return position < object->via.array.size ? &object->via.array.ptr[position] : NULL;
    }
    for (uint32_t i = 0; object->type == MSGPACK_OBJECT_MAP && i < object->via.map.size; i++) {
        const msgpack_object_str *key = &object->via.map.ptr[i].key.via.str;
        if (key->size == strlen(step) && memcmp(key->ptr, step, key->size) == 0)
            return &object->via.map.ptr[i].val;
    }
    return NULL;
}

const msgpack_object *look_up(const msgpack_object *object, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", 0);
    for (char **step = steps; object && *step; step++)
        object = child_of(object, *step);
    return object;
}

int64_t number_at(const msgpack_object *object, const char *path) {
    object = look_up(object, path);
    return object ? object->via.i64 : -1;
}

bool text_has(const msgpack_object *object, const char *path, const char *text) {
    object = look_up(object, path);
    return object && object->type == MSGPACK_OBJECT_STR &&
           memmem(object->via.str.ptr, object->via.str.size, text, strlen(text));
}

static int64_t count_descriptors(int64_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", (int)pid);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    int64_t count = 0;
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        count +=
            target && (g_str_has_prefix(target, "/memfd:ppd-array") || g_str_has_prefix(target, "socket:"));
    }
    return count;
}

struct holdings holdings(void) {
    const msgpack_object *status;
    EVENTUALLY(number_at(status = stock_ask(&(struct message){VERB_STATUS}), "connections") == 1);
    const msgpack_object *used = look_up(status, "users.0.resources");
    struct holdings held = {number_at(used, "0.used"), number_at(used, "2.used"), number_at(used, "3.used"),
                            number_at(used, "4.used"), number_at(used, "5.used")};
    g_usleep(20000); // for the query's own connection to go
    held.descriptors = count_descriptors(number_at(status, "pid"));
    return held;
}

void expect_holdings(struct holdings expected) {
    for (int tries = 0;; tries++) {
        struct holdings held = holdings();
        if (held.descriptors <= expected.descriptors &&
            memcmp(&held, &expected, offsetof(struct holdings, descriptors)) == 0)
            return;
        cr_assert_lt(tries, 500,
                     "left over: %ld host bytes, %ld GPU bytes, %ld segments, %ld connections, %ld jobs, %ld "
                     "descriptors",
                     held.host_bytes - expected.host_bytes, held.gpu_bytes - expected.gpu_bytes,
                     held.segments - expected.segments, held.connections - expected.connections,
                     held.jobs - expected.jobs, held.descriptors - expected.descriptors);
    }
}

int raw_connect(void) {
    struct sockaddr_un address;
    OK(socket_find(test_daemon.socket, &address, NULL));
    int raw = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(raw, (struct sockaddr *)&address, sizeof address), 0);
    return raw;
}

const char *configure(const char *config) {
    static int file = -1;
    static char path[64];
    if (file < 0)
        file = memfd_create("ppd.conf", MFD_CLOEXEC);
    cr_assert(ftruncate(file, 0) == 0 && pwrite(file, config, strlen(config), 0) == (ssize_t)strlen(config));
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    return path;
}

void own_session(const char *config, pp_device device) {
    session_begin(DAEMON_START("--config", configure(config), device == PP_CPU ? "--no-gpu" : NULL), device);
}
