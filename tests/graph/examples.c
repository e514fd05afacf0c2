// The examples, against answers that are worked out here.
#include "tests/graph/common.h"

#include <inttypes.h>
#include <math.h>

static char *example(const char *path) {
    char *source;
    cr_assert(g_file_get_contents(path, &source, NULL, NULL), "cannot read %s", path);
    return source;
}

static char *output_of(const char *name) {
    g_autofree char *program = build_path(name);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PPD_SOCKET", test_daemon.socket, true);
    char *output;
    int status;
    cr_assert(g_spawn_sync(NULL, (char *[]){program, NULL}, environment, 0, NULL, NULL, &output, NULL,
                           &status, NULL));
    cr_assert_eq(status, 0);
    return output;
}

GRAPH_TEST(examples, conjugate_gradients) {
    enum { SIDE = 12 };
    g_autofree char *source = example("examples/cg.pp");
    pp_array *solution;
    int64_t steps;
    OK(RUN(source, NULL, ARG_INT("side", SIDE), ARG_RESULT_ARRAY("x", &solution),
           ARG_RESULT("steps", &steps)));
    cr_assert(steps > 5 && steps < 100, "%ld steps", steps);
    const double(*x)[SIDE][SIDE] = contents(solution);
    for (int row = 0; row < SIDE * SIDE * SIDE; row++) {
        int at[3] = {row / (SIDE * SIDE), row / SIDE % SIDE, row % SIDE};
        double product = 27 * x[at[0]][at[1]][at[2]];
        for (int k = 0; k < 27; k++) {
            unsigned a = at[0] + k / 9 - 1, b = at[1] + k / 3 % 3 - 1, c = at[2] + k % 3 - 1;
            product -= a < SIDE && b < SIDE && c < SIDE ? x[a][b][c] : 0;
        }
        cr_assert(fabs(product - 1) < 1e-7, "row %d gives %g", row, product);
    }
}

static int by_pair(const void *a, const void *b) {
    const int32_t *p = a, *q = b;
    return p[0] != q[0] ? p[0] - q[0] : p[1] - q[1];
}

GRAPH_TEST(examples, contact_search) {
    enum { COUNT = 3000 };
    static float at[COUNT][3];
    const float diameter = 0.06F;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int k = 0; k < 3 * COUNT; k++)
        at[k / 3][k % 3] = (float)g_rand_double(random);
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(int32_t[2]));
    for (int i = 0; i < COUNT; i++) {
        for (int j = i + 1; j < COUNT; j++) {
            float x = at[j][0] - at[i][0], y = at[j][1] - at[i][1], z = at[j][2] - at[i][2];
            if (x * x + y * y + z * z < diameter * diameter)
                g_array_append_vals(expected, (int32_t[]){i, j}, 1);
        }
    }
    g_autofree char *source = example("examples/contacts.pp");
    pp_array *pairs;
    OK(RUN(source, NULL, ARG_ARRAY("at", make_shaped(PP_F32, 2, (int64_t[]){COUNT, 3}, at)),
           ARG_FLOAT("diameter", diameter), ARG_RESULT_ARRAY("pairs", &pairs)));
    cr_assert(expected->len > COUNT && pp_array_shape(pairs)[0] == expected->len);
    void *found = contents(pairs);
    qsort(found, expected->len, sizeof(int32_t[2]), by_pair);
    cr_assert_arr_eq(found, expected->data, pp_array_bytes(pairs));
}

GRAPH_TEST(examples, a_producer_and_its_consumers) {
    enum { CONSUMERS = 3, PART = 100000, ROUNDS = 20 };
    g_autofree char *output = output_of("bin/example-shared_field");
    for (int k = 0; k < CONSUMERS; k++) {
        int64_t total = 0;
        for (int i = k * PART; i < (k + 1) * PART; i++)
            for (int round = 0, x = 0; round < ROUNDS; round++)
                total += x = (3 * x + i) % 1000;
        g_autofree char *line = g_strdup_printf("consumer %d saw %" PRId64 "\n", k, total);
        cr_assert(strstr(output, line), "%s lacks %s", output, line);
    }
}

CPU_TEST(examples, sum) {
    g_autofree char *output = output_of("bin/example-sum");
    cr_assert_str_eq(output, "5050\n");
}
