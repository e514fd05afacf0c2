// The daemons do all the arithmetic, in kernels/std/parts.pp; this file moves subtree totals between them.
//
// No rank leaves early on its own. What can fail on one rank is followed by agree(), after which all go on or
// all return.
#include "client/mpi/ppmpi.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 2048, REQUEST_SIZE = 256 };

enum kind { REDUCE, EXCLUSIVE_SCAN, INCLUSIVE_SCAN };

// What each rank tells the others before its totals.
struct part {
    int64_t length; // of its x
    int64_t count;  // of its totals
    int64_t size;   // of one
};

struct collective {
    enum kind kind;
    MPI_Comm ranks;
    pp_client *client;
    pp_program *program;
    const char *op;
    pp_array *x, *y;

    int rank, rank_count;
    struct part own, *parts;
    int *sizes, *offsets; // of each rank's totals, in bytes
    char *bytes;          // all of them
    pp_array *own_totals;
    void *result; // a reduction's y, mapped
};

static _Thread_local struct failure {
    int code;
    char message[MESSAGE_SIZE];
} failure;

const char *pp_mpi_error(void) {
    return failure.message;
}

// The first cause is kept. Returns false.
__attribute__((format(printf, 3, 4))) static bool fail(const struct collective *c, int code,
                                                       const char *format, ...) {
    if (failure.code)
        return false;
    va_list arguments;
    va_start(arguments, format);
    int length = snprintf(failure.message, MESSAGE_SIZE, "rank %d: ", c->rank);
    vsnprintf(failure.message + length, MESSAGE_SIZE - length, format, arguments);
    va_end(arguments);
    failure.code = code;
    return false;
}

static bool pp_ok(const struct collective *c, int status) {
    return status == 0 || fail(c, status, "%s", pp_error());
}

// MPI returns an error only where the communicator's handler lets it.
static bool mpi_ok(const struct collective *c, int status) {
    char text[MPI_MAX_ERROR_STRING] = "";
    if (status != MPI_SUCCESS)
        MPI_Error_string(status, text, &(int){0});
    return status == MPI_SUCCESS || fail(c, PP_ECONNECT, "%s", text);
}

// MPI's own waits spin, on cores that the daemon may need for a slower rank of this node.
static bool wait_idly(const struct collective *c, MPI_Request *request) {
    enum { SPIN_MICROSECONDS = 50 };
    double start = MPI_Wtime();
    for (int done = 0; mpi_ok(c, MPI_Test(request, &done, MPI_STATUS_IGNORE));) {
        if (done)
            return true;
        if ((MPI_Wtime() - start) * 1e6 > SPIN_MICROSECONDS)
            usleep(SPIN_MICROSECONDS);
    }
    return false;
}

// Whether no rank has failed. Otherwise all take the failure of the lowest that has.
static bool agree(const struct collective *c) {
    int lowest = failure.code ? c->rank : c->rank_count;
    MPI_Request request;
    if (!mpi_ok(c, MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, c->ranks, &request)) ||
        !wait_idly(c, &request))
        return false;
    if (lowest < c->rank_count)
        mpi_ok(c, MPI_Bcast(&failure, sizeof failure, MPI_BYTE, lowest, c->ranks));
    return lowest == c->rank_count;
}

static void compare_requests(const struct collective *c) {
    static const char *const names[] = {"reduce", "exclusive_scan", "inclusive_scan"};
    char own[REQUEST_SIZE] = "", first[REQUEST_SIZE];
    if (!failure.code)
        snprintf(own, sizeof own, "%s<%s> into %s", names[c->kind], c->op, pp_array_type(c->y));
    memcpy(first, own, sizeof own);
    if (mpi_ok(c, MPI_Bcast(first, sizeof first, MPI_CHAR, 0, c->ranks)) && strcmp(own, first) != 0)
        fail(c, PP_EINVAL, "this rank asks for %s, but rank 0 for %s", own, first);
}

static int64_t element_count(const pp_array *array) {
    int64_t count = 1;
    for (int d = 0; d < pp_array_rank(array); d++)
        count *= pp_array_shape(array)[d];
    return count;
}

// An array, or a number.
struct argument {
    const char *name;
    pp_array *array;
    int64_t number;
};

// Runs `operation<op more>` to its end. The arguments end with one that has no name.
static bool run(struct collective *c, const char *operation, const char *more,
                const struct argument *arguments, pp_array **totals) {
    char *entry;
    if (asprintf(&entry, "%s<%s%s>", operation, c->op, more) < 0)
        return fail(c, PP_ENOMEM, "out of memory");
    pp_call *call = NULL;
    pp_job *job = NULL;
    bool ok = pp_ok(c, pp_call_new(c->client, c->program, entry, &call));
    for (const struct argument *a = arguments; ok && a->name; a++)
        ok = pp_ok(c, a->array ? pp_call_set_array(call, a->name, a->array)
                               : pp_call_set_int(call, a->name, a->number));
    ok = ok && pp_ok(c, pp_call_launch(call, &job)) &&
         pp_ok(c, totals ? pp_job_result_array(job, "totals", totals) : pp_job_wait(job, PP_FOREVER));
    pp_job_free(job);
    pp_call_free(call);
    free(entry);
    return ok;
}

static bool total_own_part(struct collective *c) {
    int64_t first = 0;
    c->own.length = c->x ? element_count(c->x) : 0;
    mpi_ok(c, MPI_Exscan(&c->own.length, &first, 1, MPI_INT64_T, MPI_SUM, c->ranks));
    compare_requests(c);
    c->parts = calloc(c->rank_count, sizeof *c->parts);
    c->sizes = calloc(c->rank_count, sizeof *c->sizes);
    c->offsets = calloc(c->rank_count, sizeof *c->offsets);
    if (!c->parts || !c->sizes || !c->offsets)
        fail(c, PP_ENOMEM, "out of memory");

    const struct argument arguments[] = {
        {"x", c->x}, {"first", .number = c->rank ? first : 0}, {"y", c->y}, {0}};
    if (!failure.code && run(c, "part_totals", "", arguments, &c->own_totals)) {
        c->own.count = element_count(c->own_totals);
        c->own.size = c->own.count ? (int64_t)pp_array_bytes(c->own_totals) / c->own.count : 0;
    }
    return agree(c);
}

// Makes room for every rank's totals, with this rank's in their place.
static bool make_room(struct collective *c) {
    int64_t total = 0, size = 0;
    for (int rank = 0; rank < c->rank_count; rank++) {
        const struct part *part = &c->parts[rank];
        if (part->size && size && part->size != size)
            return fail(c, PP_EINVAL, "the result's type on rank %d is not that of the ranks before it",
                        rank);
        size = part->size ?: size;
        c->offsets[rank] = (int)total;
        c->sizes[rank] = (int)(part->count * part->size);
        if ((total += part->count * part->size) > INT_MAX)
            return fail(c, PP_ELIMIT, "the ranks' totals take more than 2 GiB");
    }
    c->bytes = malloc(total + 1);
    return c->bytes ? pp_ok(c, pp_array_read(c->own_totals, c->bytes + c->offsets[c->rank]))
                    : fail(c, PP_ENOMEM, "out of memory");
}

static bool exchange(struct collective *c) {
    if (mpi_ok(c,
               MPI_Allgather(&c->own, sizeof c->own, MPI_BYTE, c->parts, sizeof c->own, MPI_BYTE, c->ranks)))
        make_room(c);
    return agree(c) && mpi_ok(c, MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, c->bytes, c->sizes, c->offsets,
                                                MPI_BYTE, c->ranks));
}

static bool upload(struct collective *c, pp_array **totals, pp_array **lengths) {
    int64_t count = 0, *length;
    if (!pp_ok(c, pp_array_new(c->client, PP_I64, c->rank_count, lengths)) ||
        !pp_ok(c, pp_array_map(*lengths, PP_WRITE, (void **)&length)))
        return false;
    for (int rank = 0; rank < c->rank_count; rank++) {
        length[rank] = c->parts[rank].length;
        count += c->parts[rank].count;
    }
    return pp_ok(c, pp_array_unmap(*lengths)) &&
           pp_ok(c, pp_array_from(c->client, pp_array_type(c->own_totals), count, c->bytes, totals));
}

// A reduction's result is only mapped here, as the caller's stays untouched unless every rank succeeds.
static bool finish(struct collective *c) {
    pp_array *totals = NULL, *lengths = NULL;
    if (upload(c, &totals, &lengths)) {
        struct argument arguments[] = {{"totals", totals}, {"lengths", lengths},       {"y", c->y},
                                       {"x", c->x},        {"own", .number = c->rank}, {0}};
        if (c->kind != REDUCE) {
            run(c, "scan_part", c->kind == INCLUSIVE_SCAN ? ", 1" : ", 0", arguments, NULL);
        } else {
            arguments[3].name = NULL;
            if (run(c, "reduce_parts", "", arguments, NULL))
                pp_ok(c, pp_array_map(c->y, PP_READ, &c->result));
        }
    }
    pp_array_free(totals);
    pp_array_free(lengths);
    return agree(c);
}

static void begin(struct collective *c, bool complete) {
    failure = (struct failure){0};
    MPI_Comm_rank(c->ranks, &c->rank);
    MPI_Comm_size(c->ranks, &c->rank_count);
    if (!complete || !c->client || !c->x || !c->op)
        fail(c, PP_EINVAL, "an argument is NULL%s%s", *pp_error() ? ", after: " : "", pp_error());
}

static int perform(struct collective *c) {
    if (total_own_part(c) && exchange(c))
        finish(c);
    pp_array_free(c->own_totals);
    free(c->parts);
    free(c->sizes);
    free(c->offsets);
    free(c->bytes);
    return failure.code;
}

int pp_mpi_reduce(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                  const char *type, void *result) {
    struct collective c = {REDUCE, ranks, client, program, op, x};
    begin(&c, type && result);
    if (!failure.code)
        pp_ok(&c, pp_array_new(client, type, 1, &c.y));
    if (perform(&c) == 0 && result && c.result)
        memcpy(result, c.result, pp_array_bytes(c.y));
    pp_array_free(c.y);
    return failure.code;
}

static int scan(struct collective c) {
    begin(&c, c.y);
    return perform(&c);
}

int pp_mpi_exclusive_scan(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                          pp_array *y) {
    return scan((struct collective){EXCLUSIVE_SCAN, ranks, client, program, op, x, y});
}

int pp_mpi_inclusive_scan(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                          pp_array *y) {
    return scan((struct collective){INCLUSIVE_SCAN, ranks, client, program, op, x, y});
}
