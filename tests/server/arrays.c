#include "tests/server/probe.h"

#include <sys/mman.h>

CPU_TEST(arrays, start_as_zeros_and_keep_what_is_written) {
    static const int64_t lengths[] = {0, 1, 1000, 70000, 3 << 20};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        size_t size = (size_t)lengths[i];
        g_autofree unsigned char *bytes = g_malloc0(size + 1);
        pp_array *x = make_array(PP_U8, lengths[i], NULL);
        EXPECT_BYTES(x, bytes, size);
        for (size_t k = 0; k < size; k++)
            bytes[k] = (unsigned char)(k * 7 + 1);
        OK(pp_array_write(x, bytes));
        EXPECT_BYTES(x, bytes, size);
        pp_array_free(x);
    }
}

CPU_TEST(arrays, large_ones_are_aligned_for_huge_pages) {
    void *data;
    OK(pp_array_map(make_array(PP_U8, 5 << 20, NULL), PP_READ, &data));
    cr_assert_eq((uintptr_t)data % (2 << 20), 0);
}

DEVICE_TEST(arrays, slices_share_memory_and_keep_it_alive) {
    pp_array *m = make_shaped("{a:i16, b:i16}", 2, (int64_t[]){4, 1}, (int16_t[]){1, 2, 3, 4, 5, 6, 7, 8});
    cr_assert_str_eq(pp_array_type(m), "{a:i16,b:i16}");
    pp_array *middle = make_slice(m, 1, 4), *row = make_slice(middle, 1, 2);
    OK(pp_fill(row, (int16_t[]){-1, -2}));
    pp_array_free(m);
    EXPECT_ARRAY(middle, int16_t, 3, 4, -1, -2, 7, 8);
    cr_assert_eq(pp_array_bytes(make_slice(middle, 3, 3)), 0);
    FAILS(pp_array_slice(middle, 2, 4, &row), PP_EINVAL, "2:4");
}

CPU_TEST(arrays, wrong_requests_name_their_cause) {
    pp_array *x;
    FAILS(pp_array_new(test_client, "float", 1, &x), PP_EINVAL, "'float' is not a type");
    FAILS(pp_array_new(test_client, NULL, 1, &x), PP_EINVAL, "type");
    FAILS(pp_array_new(test_client, PP_F32, -1, &x), PP_EINVAL, "-1");
    FAILS(pp_array_new(test_client, PP_F32, INT64_MAX, &x), PP_ELIMIT, "2^48");
    FAILS(pp_array_new(test_client, PP_F32, INT64_C(1) << 45, &x), PP_ELIMIT, "host_bytes");
    FAILS(pp_array_new_shaped(test_client, PP_F32, 5, (int64_t[]){1, 1, 1, 1, 1}, &x), PP_EINVAL,
          "dimensions");
    FAILS(pp_array_unmap(make_array(PP_F32, 1, NULL)), PP_EINVAL, "not mapped");
}

DEVICE_TEST(arrays, a_mapping_refuses_jobs_that_conflict) {
    pp_array *x = ARRAY_OF(PP_I32, int32_t, 1, 2, 3);
    void *data;
    int32_t sum;
    OK(pp_array_map(x, PP_READ, &data));
    FAILS(pp_array_map(x, PP_READ, &data), PP_EBUSY, "mapped");
    OK(pp_reduce(x, "+", PP_I32, &sum));
    FAILS(pp_fill(x, &sum), PP_EBUSY, "mapped");
    OK(pp_array_unmap(x));
    OK(pp_fill(x, &sum));
    EXPECT_ARRAY(x, int32_t, 6, 6, 6);
}

static void double_the_named_array(pp_client *client) {
    pp_array *x;
    int32_t *data;
    REQUIRE(pp_array_open(client, "shared", &x) == 0 && pp_array_map(x, PP_READ_WRITE, (void **)&data) == 0);
    for (int i = 0; i < 3; i++)
        data[i] *= 2;
    REQUIRE(pp_array_unmap(x) == 0);
}

OWN_DEVICE_TEST(names, outlive_their_client, "") {
    pp_array *x = make_array(PP_I32, 3, NULL), *again;
    pp_job *job;
    OK(START(&job, NULL, "fill_sequence", ARG_ARRAY("x", x), ARG_INT("first", 1)));
    OK(pp_array_publish(x, "shared", 0600));
    FAILS(pp_array_publish(x, "shared", 0600), PP_EBUSY, "taken");
    FAILS(pp_array_publish(make_slice(x, 0, 1), "part", 0600), PP_EINVAL, "slice");
    FAILS(pp_array_publish(x, "", 0600), PP_EINVAL, "name");
    FAILS(pp_array_publish(x, "odd", 0777), PP_EINVAL, "0777");
    child_finish(child_start(getuid(), double_the_named_array));
    EXPECT_ARRAY(x, int32_t, 2, 4, 6);

    pp_disconnect(test_client);
    OK(pp_connect(test_daemon.socket, &test_client));
    const msgpack_object *names = stock_ask(&(struct message){VERB_NAMES});
    cr_assert(text_has(names, "names.0.name", "shared") && number_at(names, "names.0.bytes") == 12 &&
              !look_up(names, "names.1"));
    OK(pp_array_open(test_client, "shared", &again));
    OK(pp_array_unpublish(test_client, "shared"));
    EXPECT_ARRAY(again, int32_t, 2, 4, 6);
    FAILS(pp_array_open(test_client, "shared", &again), PP_ENOENT, "'shared'");
}

OWN_TEST(names, a_read_only_array_cannot_be_written, "") {
    pp_array *x;
    void *data;
    OK(pp_array_publish(ARRAY_OF(PP_I32, int32_t, 1, 2, 3), "fixed", 0444));
    OK(pp_array_open(test_client, "fixed", &x));
    FAILS(pp_array_map(x, PP_READ_WRITE, &data), PP_EACCES, "read-only");
    FAILS(pp_fill(x, &(int32_t){0}), PP_EACCES, "read-only");
    FAILS(pp_array_publish(x, "loose", 0666), PP_EACCES, "again");
    OK(pp_array_map(x, PP_READ, &data));
    cr_assert_eq(mprotect(data, 12, PROT_READ | PROT_WRITE), -1);
    EXPECT_ARRAY(x, int32_t, 1, 2, 3);
}
