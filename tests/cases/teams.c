// Teams. tests/property checks their local results bit by bit.
#include "tests/cases/cases.h"

#include <math.h>

#define PROGRAM "teams"

static pp_array *random_rows(int64_t rows, int64_t width) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    pp_array *flat = ARRAY_WITH(PP_F32, float, (rows * width), g_rand_double_range(random, -5, 5));
    return make_shaped(PP_F32, 2, (int64_t[]){rows, width}, contents(flat));
}

DEVICE_TEST(teams, softmax) {
    FOR_EACH (width, 1, 33, 1000, 70001) {
        pp_array *x = random_rows(9, width), *y = DIRTY(PP_F32, 9, width);
        OK(KERNEL("softmax", ARG_ARRAY("x", x), ARG_ARRAY("y", y)));
        const float *in = contents(x), *out = contents(y);
        for (int row = 0; row < 9; row++, in += width, out += width) {
            double sum = 0, error = 0;
            for (int64_t j = 0; j < width; j++)
                sum += exp((double)in[j]);
            for (int64_t j = 0; j < width; j++)
                error += fabs(out[j] - exp((double)in[j]) / sum);
            cr_assert_lt(error, 1e-6);
        }
    }
}

DEVICE_TEST(teams, shared_arrays_small_and_huge) {
    FOR_EACH (size, 0, 1, 33, 1000, 4099, 15000, 1000003) {
        pp_array *y = DIRTY(PP_I64, size < 2000 ? 5000 : 11);
        OK(KERNEL("scratch", ARG_ARRAY("y", y), ARG_INT("size", size)));
        EXPECT_EACH(y, int64_t, i * size + size * (size - 1) / 2 + 5);
    }
}

DEVICE_TEST(teams, statements_outside_loops_run_once) {
    enum { TEAMS = 700, TURNS = TEAMS * (TEAMS - 1) / 2 };
    pp_array *y = make_array(PP_I32, TEAMS, NULL), *cells = make_array(PP_I32, 2, NULL),
             *bins = DIRTY(PP_I32, 2);
    int64_t teams, turns, expected = 0;
    const char *printed;
    OK(KERNEL("once_for_the_team", ARG_ARRAY("y", y), ARG_ARRAY("cells", cells), ARG_ARRAY("bins", bins),
              ARG_RESULT("teams", &teams), ARG_RESULT("turns", &turns), ARG_PRINTED(&printed)));
    for (int64_t t = 0; t < TEAMS; t++)
        expected += t * (t + 9) / 2;
    cr_assert(teams == TEAMS && turns == expected);
    EXPECT_EACH(y, int32_t, 3);
    EXPECT_ARRAY(cells, int32_t, TEAMS, TURNS);
    EXPECT_ARRAY(bins, int32_t, TEAMS, TURNS);
    cr_assert_str_eq(printed, "team 1\n");
}

DEVICE_TEST(teams, branches_and_loops_around_parallel_for) {
    static const int64_t totals[] = {0, 0, 0, 200, 500, 900, 900};
    pp_array *y = ARRAY_WITH(PP_I64, int64_t, 3000, -1);
    OK(KERNEL("paths", ARG_ARRAY("y", y)));
    EXPECT_EACH(y, int64_t, i % 5 == 4 ? -1 : totals[i % 7]);
}

DEVICE_TEST(teams, each_loop_ends_with_a_barrier) {
    FOR_EACH (size, 1, 31, 1025, 40001) {
        pp_array *y = DIRTY(PP_I64, 70);
        OK(KERNEL("halve", ARG_ARRAY("y", y), ARG_INT("size", size)));
        EXPECT_EACH(y, int64_t, i * size + size * (size - 1) / 2);
    }
}

DEVICE_TEST(teams, dependent_local_scans) {
    FOR_EACH (width, AWKWARD_LENGTHS) {
        pp_array *y = DIRTY(PP_I32, 5, width), *counts = DIRTY(PP_I32, 5);
        OK(KERNEL("pack_rows", ARG_ARRAY("y", y), ARG_ARRAY("counts", counts)));
        EXPECT_EACH(counts, int32_t, (width + 2) / 3);
        if (width > 0)
            EXPECT_EACH(y, int32_t, i % width * 3 < width ? i % width * 4 : -1);
    }
}

DEVICE_TEST(teams, atomics_on_a_shared_array) {
    FOR_EACH (bins, 3, 100000) {
        pp_array *y = DIRTY(PP_I32, 6, bins);
        OK(KERNEL("histogram_rows", ARG_ARRAY("y", y), ARG_INT("width", 300000)));
        EXPECT_EACH(y, int32_t, 300000 / bins);
    }
}

// Overwrites x.
static float tree_sum(float *x, int64_t length) {
    for (int64_t step = 1; step < length; step *= 2)
        for (int64_t i = 0; i + step < length; i += 2 * step)
            x[i] += x[i + step];
    return x[0];
}

DEVICE_TEST(teams, a_result_over_teams_follows_the_tree) {
    FOR_EACH (rows, 1, 3, 33, 1025, 20001) {
        enum { WIDTH = 37 };
        pp_array *x = random_rows(rows, WIDTH);
        float total, *values = contents(x);
        OK(KERNEL("sum_of_sums", ARG_ARRAY("x", x), ARG_RESULT("total", &total)));
        for (int64_t row = 0; row < rows; row++)
            values[row] = tree_sum(values + row * WIDTH, WIDTH);
        cr_assert_eq(total, tree_sum(values, rows), "over %ld rows", (long)rows);
    }
}

DEVICE_TEST(teams, a_scan_over_teams) {
    FOR_EACH (teams, 0, 70, 7000) {
        pp_array *y = DIRTY(PP_I64, teams * 69 / 2);
        int64_t total;
        OK(KERNEL("expand", ARG_RANGE(teams), ARG_ARRAY("y", y), ARG_RESULT("total", &total)));
        cr_assert_eq(total, teams * 69 / 2);
        EXPECT_EACH(y, int64_t, i);
    }
}

DEVICE_TEST(teams, turns_read_the_teams_variables) {
    pp_array *y = make_shaped(PP_I64, 2, (int64_t[]){3000, 40}, NULL);
    OK(KERNEL("team_variables", ARG_ARRAY("y", y)));
    EXPECT_EACH(y, int64_t, i % 40 * 8 + i / 40 * 2 + 3000);
}

DEVICE_TEST(teams, joins_before_a_local_scan_count_once) {
    pp_array *bins = DIRTY(PP_I32, 2);
    int32_t n;
    OK(KERNEL("before_local_scan", ARG_RANGE(3), ARG_ARRAY("bins", bins), ARG_RESULT("n", &n)));
    EXPECT_EACH(bins, int32_t, 1500);
    cr_assert_eq(n, 3000);
}
