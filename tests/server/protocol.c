// The wire, as clients other than the library use it, well and badly.
#include "proto/descriptor.h"
#include "proto/page.h"
#include "tests/server/probe.h"

#include <sys/mman.h>
#include <sys/socket.h>

#define BYTES(literal) (literal), sizeof(literal) - 1

static bool data_is(const msgpack_object *reply, const char *path, const void *bytes, size_t size) {
    const msgpack_object *data = look_up(reply, path);
    return data && data->via.bin.size == size && memcmp(data->via.bin.ptr, bytes, size) == 0;
}

CPU_TEST(stock, runs_a_standard_operation) {
    // {verb: run, entry: sum, arguments: [{name: x, type: u8, shape: [3], data: 01 02 03}]}
    const msgpack_object *reply = stock_ask_bytes(BYTES("\x83\xa4"
                                                        "verb\xa3run\xa5"
                                                        "entry\xa3sum\xa9"
                                                        "arguments\x91"
                                                        "\x84\xa4name\xa1x\xa4type\xa2u8\xa5shape\x91\x03\xa4"
                                                        "data\xc4\x03\x01\x02\x03"));
    cr_assert(text_has(reply, "results.0.name", "result") && text_has(reply, "results.0.type", "u64"));
    cr_assert(data_is(reply, "results.0.data", &(uint64_t){6}, 8));
    cr_assert_null(look_up(reply, "results.1"));
}

DEVICE_TEST(stock, runs_source_and_gets_arrays_back) {
    static const char source[] =
        "kernel k(index i, const int x[], int y[], int z[], int a) { y[i] += a * x[i]; z[i] = -y[i]; }\n"
        "graph g(const int x[], int y[], int a, out int z[len(x)]) { k(x, y, z, a); }";
    struct item arguments[] = {
        {"x", "i32", .shape = {1, {2}}, .data = {(int32_t[]){1, 2}, 8}},
        {"y", "i32", .shape = {1, {2}}},
        {"a", .value = {MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = 10}},
    };
    g_autofree char *token = g_uuid_string_random();
    struct message run = {VERB_RUN, .arguments = {arguments, 3}, .device = test_device,
                          .source = {BYTES(source)}, .token = token};
    const msgpack_object *reply = stock_ask(&run);
    cr_assert(text_has(reply, "results.0.name", "y") &&
              data_is(reply, "results.0.data", (int32_t[]){10, 20}, 8));
    cr_assert(text_has(reply, "results.1.name", "z") &&
              data_is(reply, "results.1.data", (int32_t[]){-10, -20}, 8));
    cr_assert_eq(number_at(stock_ask(&run), "code"), PP_EBUSY);
    arguments[0].data.size = 7;
    cr_assert(text_has(stock_ask(&run), "message", "7 bytes, not 8"));
}

CPU_TEST(stock, is_told_why_there_is_no_gpu) {
    const msgpack_object *status = stock_ask(&(struct message){VERB_STATUS});
    cr_assert(text_has(status, "devices.0.name", "cpu"));
    cr_assert(look_up(status, "devices.1") || text_has(status, "no_gpu", ""));
}

CPU_TEST(malformed, messages_get_an_error) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *cause;
    } rows[] = {
        {BYTES("\x80"), "needs a 'verb'"},
        {BYTES("\x01"), "msgpack map"},
        {BYTES("\xc1"), "msgpack map"},
        {BYTES("\x81\xa4verb"), "msgpack map"},
        {BYTES("\x80\x80"), "msgpack map"},
        {BYTES("\xdd\xff\xff\xff\xff"), "msgpack map"},
        {BYTES("\x81\xa1x\xdb\xff\xff\xff\xff"), "msgpack map"},
        {BYTES("\x81\x01\x01"), "keys must be text"},
        {BYTES("\x81\xa4vreb\x01"), "unknown key 'vreb'"},
        {BYTES("\x81\xa4verb\xa3zap"), "'verb' must be"},
        {BYTES("\x81\xa4name\xa1\0"), "NUL"},
        {BYTES("\x81\xa5shape\x95\x01\x01\x01\x01\x01"), "up to 4"},
        {BYTES("\x81\xa7results\x91\x01"), "maps"},
        {BYTES("\x81\xa4verb\xa3map"), "no array 0"},
        {BYTES("\x81\xa4verb\xa3run"), "needs a program"},
        {BYTES("\x81\xa4verb\xa6"
               "attach"),
         "version 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        cr_assert(text_has(stock_ask_bytes(rows[i].bytes, rows[i].size), "message", rows[i].cause), "row %zu",
                  i);
}

static void send_all(int raw, const void *bytes, size_t size) {
    cr_assert_eq(send(raw, bytes, size, MSG_NOSIGNAL), (ssize_t)size);
}

CPU_TEST(malformed, frames_end_that_connection_alone) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *cause;
    } rows[] = {
        {BYTES("GET / HTTP/1.1\r\n\r\n"), "greeting"},
        {BYTES(REQUESTER_GREETING "\x02\0\0\0\0\0\0\0\0"), "starts with byte 2"},
        {BYTES(REQUESTER_GREETING "\x01\x7f\0\0\0\0\0\0\0"), "past the limit"},
        {BYTES(REQUESTER_GREETING "\x01\0\0\0\0\0\0\0\x04\0\0\0\x01"), "no request id"},
        {BYTES("\0SP"), "no greeting came"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        SCOPED_DESCRIPTOR raw = raw_connect();
        send_all(raw, rows[i].bytes, rows[i].size);
        char answer[512];
        ssize_t size = recv(raw, answer, sizeof answer, MSG_WAITALL);
        cr_assert(size > 0 && memmem(answer, (size_t)size, rows[i].cause, strlen(rows[i].cause)), "row %zu",
                  i);
    }
    cr_assert_eq(sum_to_100(test_client), 5050);
}

CPU_TEST(raw, a_slow_reader_gets_each_reply_once) {
    enum { COUNT = 20000 };
    SCOPED_DESCRIPTOR raw = raw_connect();
    __attribute__((cleanup(queue_done))) struct queue out = {0}, in = {0};
    queue_append(&out, REQUESTER_GREETING, GREETING_SIZE);
    for (uint32_t i = 0; i < 2 * COUNT; i++)
        message_encode(&out, &(struct route){i / 2, 1, {77}}, &(struct message){VERB_PING});
    send_all(raw, queue_front(&out), queue_size(&out));

    cr_assert_eq(recv(raw, (char[GREETING_SIZE]){0}, GREETING_SIZE, MSG_WAITALL), GREETING_SIZE);
    int wrong = 0;
    for (uint32_t id = 0; id < COUNT; id++) {
        struct frame frame;
        while (frame_parse(&in, MAX_REQUEST_SIZE, &frame, NULL) == 0) {
            ssize_t count = recv(raw, queue_reserve(&in, 8192), 8192, 0);
            cr_assert_gt(count, 0);
            in.end += (size_t)count;
        }
        wrong += frame.route.id != id || frame.route.hops[0] != 77;
        queue_drop(&in, frame.size);
    }
    cr_assert_eq(wrong, 0);
}

CPU_TEST(raw, a_scribbled_page_harms_nobody_else) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20; round++) {
        SCOPED_DESCRIPTOR raw = raw_connect();
        SCOPED_DESCRIPTOR memory = -1;
        __attribute__((cleanup(queue_done))) struct queue out = {0};
        queue_append(&out, REQUESTER_GREETING, GREETING_SIZE);
        message_encode(&out, &(struct route){0}, &(struct message){VERB_ATTACH, .version = PROTOCOL_VERSION});
        send_all(raw, queue_front(&out), queue_size(&out));
        while (memory < 0)
            cr_assert_gt(receive_with_descriptor(raw, (char[256]){0}, 256, &memory), 0);
        cr_assert_eq(ftruncate(memory, 0), -1);

        uint32_t *words = mmap(NULL, sizeof(struct page), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
        for (size_t i = 0; i < sizeof(struct page) / sizeof *words; i++)
            words[i] = g_rand_int(random);
        send(raw, "", 1, MSG_NOSIGNAL);
        cr_assert_eq(sum_to_100(test_client), 5050);
        munmap(words, sizeof(struct page));
    }
}
