// usage: mpirun -n RANKS mpi-ranks PPD CACHE_DIRECTORY
//
// Each rank starts a daemon. Every rank has the whole of each seeded array, so that it can compare its share
// of a collective with what its daemon alone makes of the whole. Rank 0 reports in TAP.
#include "ppmpi.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The join of `hash` is not even associative, so its result tells the exact shape of the tree, and where init
// was used.
static const char source[] =
    "struct state { u32 bits; u16 joins; u16 finished; };\n"
    "reducer hash {\n"
    "    state init() { return (state){12345}; }\n"
    "    state join(state a, state b) {\n"
    "        return (state){(a.bits << 7 ^ a.bits >> 3) * 2654435761u + b.bits * 40503, a.joins + b.joins + "
    "1};\n"
    "    }\n"
    "    state final(state a) { a.finished++; return a; }\n"
    "}\n"
    "reducer positive { int join(int a, int b) { assert(b >= 0, \"negative\"); return a + b; } }\n";

#define STATE "{bits:u32,joins:u16,finished:u16}"

static const struct operation {
    const char *op, *input, *output;
    size_t input_size;
} operations[] = {
    {"+", PP_F32, PP_F32, 4},
    {"hash", STATE, STATE, 8},
    {"+", PP_F32, PP_F16, 4},
};

static pp_client *client;
static pp_program *program;
static int world_rank, world_size;

#define REQUIRE(condition)                                                                          \
    do {                                                                                            \
        if (!(condition)) {                                                                         \
            printf("not ok - rank %d, line %d: %s\n# %s\n# %s\n", world_rank, __LINE__, #condition, \
                   pp_error(), pp_mpi_error());                                                     \
            MPI_Abort(MPI_COMM_WORLD, 1);                                                           \
        }                                                                                           \
    } while (0)

static void passed(const char *what) {
    static int count;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("ok %d - %s\n", ++count, what);
}

static pp_array *new_array(const char *type, int64_t length) {
    pp_array *array = NULL;
    REQUIRE(pp_array_new(client, type, length, &array) == 0);
    return array;
}

static pp_array *slice(pp_array *array, int64_t lo, int64_t hi) {
    pp_array *part = NULL;
    REQUIRE(pp_array_slice(array, lo, hi, &part) == 0);
    return part;
}

// Clearing one bit of every byte keeps floats finite, and their sums too.
static pp_array *random_array(GRand *random, const struct operation *operation, int64_t length) {
    g_autofree uint8_t *bytes = g_malloc(length * operation->input_size + 1);
    for (size_t k = 0; k < length * operation->input_size; k++)
        bytes[k] = g_rand_int(random) & ~0x40;
    pp_array *array = NULL;
    REQUIRE(pp_array_from(client, operation->input, length, bytes, &array) == 0);
    return array;
}

// `y` is a scan's output, or has one element for a reduction's.
static void run_alone(const char *name, const char *op, pp_array *x, pp_array *y) {
    g_autofree char *entry = g_strdup_printf("%s<%s>", name, op);
    bool reduces = strcmp(name, "reduce") == 0;
    pp_call *call = NULL;
    pp_job *job = NULL;
    char result[8];
    REQUIRE(pp_call_new(client, program, entry, &call) == 0 && pp_call_set_array(call, "x", x) == 0);
    REQUIRE((reduces ? pp_call_set_type(call, "result", pp_array_type(y))
                     : pp_call_set_array(call, "y", y)) == 0);
    REQUIRE(pp_call_launch(call, &job) == 0 && pp_job_wait(job, PP_FOREVER) == 0);
    if (reduces)
        REQUIRE(pp_job_result(job, "result", result, pp_array_bytes(y)) == 0 &&
                pp_array_write(y, result) == 0);
    pp_job_free(job);
    pp_call_free(call);
}

static bool holds(pp_array *array, const void *expected) {
    g_autofree char *bytes = g_malloc(pp_array_bytes(array) + 1);
    REQUIRE(pp_array_read(array, bytes) == 0);
    return memcmp(bytes, expected, pp_array_bytes(array)) == 0;
}

static void compare_scan(MPI_Comm ranks, const struct operation *operation, bool inclusive, pp_array *whole,
                         int64_t lo, int64_t hi) {
    // The inclusive scan is made in place where the types allow, and so comes last.
    bool in_place = inclusive && strcmp(operation->input, operation->output) == 0;
    pp_array *expected = new_array(operation->output, *pp_array_shape(whole));
    pp_array *x = slice(whole, lo, hi),
             *y = in_place ? slice(whole, lo, hi) : new_array(operation->output, hi - lo);
    run_alone(inclusive ? "inclusive_scan" : "exclusive_scan", operation->op, whole, expected);
    REQUIRE((inclusive ? pp_mpi_inclusive_scan : pp_mpi_exclusive_scan)(ranks, client, program, x,
                                                                        operation->op, y) == 0);
    pp_array *share = slice(expected, lo, hi);
    g_autofree char *bytes = g_malloc(pp_array_bytes(y) + 1);
    REQUIRE(pp_array_read(y, bytes) == 0 && holds(share, bytes));
    pp_array_free(share);
    pp_array_free(expected);
    pp_array_free(x);
    pp_array_free(y);
}

// Cuts fall anywhere, and a quarter of the parts are empty.
static void compare_split(MPI_Comm ranks, GRand *random, const struct operation *operation, int length) {
    int rank, size, lo = 0, hi = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
    for (int k = 0, at = 0; k < size; k++) {
        int next = k == size - 1            ? length
                   : g_rand_int(random) % 4 ? g_rand_int_range(random, at, length + 1)
                                            : at;
        lo = k == rank ? at : lo;
        hi = k == rank ? next : hi;
        at = next;
    }
    pp_array *whole = random_array(random, operation, length), *x = slice(whole, lo, hi);
    pp_array *expected = new_array(operation->output, 1);
    char result[8];
    run_alone("reduce", operation->op, whole, expected);
    REQUIRE(pp_mpi_reduce(ranks, client, program, x, operation->op, operation->output, result) == 0);
    REQUIRE(holds(expected, result));
    compare_scan(ranks, operation, false, whole, lo, hi);
    compare_scan(ranks, operation, true, whole, lo, hi);
    pp_array_free(expected);
    pp_array_free(x);
    pp_array_free(whole);
}

// The daemons share their cache, so each compiles the kernels of one operation for all.
static void warm_cache(void) {
    GRand *random = g_rand_new_with_seed(0);
    if (world_rank < (int)G_N_ELEMENTS(operations))
        compare_split(MPI_COMM_SELF, random, &operations[world_rank], 4097);
    g_rand_free(random);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
        g_usleep(1000);
}

// The world is cut in two at each rank in turn, which gives every number of ranks up to its own.
static void test_bits(const struct operation *operation) {
    static const int lengths[] = {0, 1, 2, 7, 64, 1000, 4097, 100003};
    for (int cut = 0; cut <= world_size / 2; cut++) {
        MPI_Comm ranks;
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < cut, world_rank, &ranks);
        GRand *random = g_rand_new_with_seed(cut);
        for (size_t k = 0; k < G_N_ELEMENTS(lengths); k++)
            compare_split(ranks, random, operation, lengths[k]);
        g_rand_free(random);
        MPI_Comm_free(&ranks);
    }
    g_autofree char *what =
        g_strdup_printf("%s into %s gives one machine's bits", operation->op, operation->output);
    passed(what);
}

// The last rank is the one at fault.
static void expect_failure(int status, int code, const char *text) {
    g_autofree char *start = g_strdup_printf("rank %d: ", world_size - 1);
    REQUIRE(status == code && g_str_has_prefix(pp_mpi_error(), start) && strstr(pp_mpi_error(), text));
}

static void test_failures(pid_t daemon) {
    MPI_Comm world = MPI_COMM_WORLD;
    bool last = world_rank == world_size - 1;
    int32_t total = -7, values[] = {1, last ? -1 : 1};
    pp_array *x = NULL, *y = new_array(PP_I32, 2), *longer = new_array(PP_I32, 3);
    REQUIRE(pp_array_from(client, PP_I32, 2, values, &x) == 0);

    expect_failure(pp_mpi_reduce(world, client, program, x, "positive", PP_I32, &total), PP_EFAULT,
                   "negative");
    expect_failure(pp_mpi_reduce(world, last ? NULL : client, NULL, last ? NULL : x, "+", PP_I32, &total),
                   PP_EINVAL, "NULL");
    expect_failure(pp_mpi_reduce(world, client, NULL, x, last ? "max" : "+", PP_I32, &total), PP_EINVAL,
                   "reduce<max>");
    expect_failure((last ? pp_mpi_inclusive_scan : pp_mpi_exclusive_scan)(world, client, NULL, x, "+", y),
                   PP_EINVAL, "inclusive_scan");
    expect_failure(pp_mpi_exclusive_scan(world, client, NULL, x, "+", last ? longer : y), PP_EFAULT,
                   "differ in length");
    REQUIRE(total == -7);
    REQUIRE(pp_mpi_reduce(world, client, NULL, x, "+", PP_I32, &total) == 0 && total == 2 * world_size - 2);
    passed("one rank's failure reaches all, and the next call works");

    if (last)
        REQUIRE(kill(daemon, SIGKILL) == 0);
    expect_failure(pp_mpi_reduce(world, client, NULL, x, "+", PP_I32, &total), PP_ECONNECT, "");
    passed("so does the death of one rank's daemon");
}

// The daemon is this thread's only child.
static pid_t start_daemon(const char *ppd, const char *cache) {
    REQUIRE(pp_connect_private((const char *[]){ppd, "--threads", "2", "--cache-dir", cache, NULL},
                               &client) == 0);
    g_autofree char *children = NULL;
    REQUIRE(g_file_get_contents("/proc/thread-self/children", &children, NULL, NULL));
    pid_t daemon = (pid_t)g_ascii_strtoll(children, NULL, 10);
    REQUIRE(daemon > 0);
    return daemon;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    REQUIRE(argc == 3 && world_size > 1);
    pid_t daemon = start_daemon(argv[1], argv[2]);
    int gpus = 0;
    REQUIRE(pp_client_gpus(client, &gpus) == 0);
    pp_client_set_device(client, gpus && world_rank % 2 ? PP_GPU : PP_CPU);
    REQUIRE(pp_program_new(client, "ranks.pp", source, strlen(source), &program) == 0);

    warm_cache();
    for (size_t k = 0; k < G_N_ELEMENTS(operations); k++)
        test_bits(&operations[k]);
    test_failures(daemon);
    passed(gpus ? "every second rank used a GPU" : "ranks on a GPU # SKIP there is no GPU");
    pp_disconnect(client);
    MPI_Finalize();
    return 0;
}
