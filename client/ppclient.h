/* libppclient: run kernels, reductions and scans in the ppd daemon.
 *
 *     pp_client *client;
 *     pp_array *x;
 *     float total;
 *     if (pp_connect(NULL, &client) < 0 ||
 *         pp_array_from(client, PP_F32, count, values, &x) < 0 ||
 *         pp_reduce(x, "+", PP_F32, &total) < 0)
 *         fprintf(stderr, "%s\n", pp_error());
 *     pp_disconnect(client);
 *
 * Errors. A function that returns int gives 0, or a negative PP_E* code and a message in pp_error(). A failed
 * call leaves its outputs untouched. The library never prints.
 *
 * Threads. Any thread may use any handle, except that a pp_call is changed by one thread at a time, and that
 * nothing is freed while another thread uses it. The library starts no threads and handles no signals.
 *
 * fork(). In the child every inherited handle fails with PP_ECONNECT; connect again.
 *
 * Lifetimes. Every _free takes NULL. An array or program may be freed while jobs use it. pp_disconnect frees
 * every handle of that client.
 *
 * Order. Jobs and mappings that touch the same elements take effect in the order of their calls.
 */
#ifndef PPCLIENT_H
#define PPCLIENT_H

#include "pperror.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_client pp_client;
typedef struct pp_array pp_array;
typedef struct pp_program pp_program;
typedef struct pp_call pp_call;
typedef struct pp_job pp_job;

/* Types are text: one of these, a vector ("vec<f32,3>"), or a struct with C's layout ("{id:i64,w:f32[3]}").
 */
#define PP_BOOL "bool"
#define PP_I8 "i8"
#define PP_I16 "i16"
#define PP_I32 "i32"
#define PP_I64 "i64"
#define PP_U8 "u8"
#define PP_U16 "u16"
#define PP_U32 "u32"
#define PP_U64 "u64"
#define PP_F16 "f16"
#define PP_BF16 "bf16"
#define PP_F32 "f32"
#define PP_F64 "f64"
#define PP_C64 "c64"
#define PP_C128 "c128"

/* The message of this thread's last failed call. It lasts until the thread's next call. */
const char *pp_error(void);

/* Connections */

typedef enum { PP_AUTO, PP_CPU, PP_GPU } pp_device;

/* A NULL path means $PPD_SOCKET, else $XDG_RUNTIME_DIR/ppd/ppd.sock, else /run/ppd/ppd.sock. */
int pp_connect(const char *path, pp_client **client);

/* Starts a daemon for this client alone, which ends when the client disconnects or its process ends.
 * `command` is ppd, looked up in $PATH, and any options, up to a NULL. */
int pp_connect_private(const char *const command[], pp_client **client);

/* Cancels the client's jobs and frees all that it holds. */
void pp_disconnect(pp_client *client);

/* Where one-line operations run, and where calls made from now on start out. The default is PP_AUTO. */
void pp_client_set_device(pp_client *client, pp_device device);

/* How many working GPUs the daemon has. */
int pp_client_gpus(pp_client *client, int *count);

/* Arrays */

typedef enum {
    PP_READ = 1,
    PP_WRITE = 2, /* The old contents are not fetched: write every element. */
    PP_READ_WRITE = 3,
} pp_access;

/* A new array of zeros, or of a copy of `data`. */
int pp_array_new(pp_client *client, const char *type, int64_t length, pp_array **array);
int pp_array_new_shaped(pp_client *client, const char *type, int rank, const int64_t *shape,
                        pp_array **array);
int pp_array_from(pp_client *client, const char *type, int64_t length, const void *data, pp_array **array);

/* Rows lo to hi, hi excluded. The slice shares the array's memory and keeps it alive. */
int pp_array_slice(pp_array *array, int64_t lo, int64_t hi, pp_array **slice);

void pp_array_free(pp_array *array);

const char *pp_array_type(const pp_array *array);
int pp_array_rank(const pp_array *array);
const int64_t *pp_array_shape(const pp_array *array);
size_t pp_array_bytes(const pp_array *array);

/* Waits for earlier jobs on the array and gives its elements, in shared memory, until pp_array_unmap.
 * Meanwhile jobs that conflict with the mapping fail with PP_EBUSY. Reading what a failed job would have
 * written fails with that job's error. */
int pp_array_map(pp_array *array, pp_access access, void **data);
int pp_array_unmap(pp_array *array);

/* Map, copy pp_array_bytes(), and unmap. */
int pp_array_read(pp_array *array, void *data);
int pp_array_write(pp_array *array, const void *data);

/* Gives a whole array a name that outlives this client, until it is removed or the daemon stops. `mode` has a
 * file's read and write bits, as in 0640; the group is the caller's. */
int pp_array_publish(pp_array *array, const char *name, unsigned mode);
int pp_array_open(pp_client *client, const char *name, pp_array **array);
int pp_array_unpublish(pp_client *client, const char *name);

/* Programs */

/* Checks a program. `name` is the file name for diagnostics. */
int pp_program_new(pp_client *client, const char *name, const char *source, size_t length,
                   pp_program **program);
void pp_program_free(pp_program *program);

/* Calls: an entry and its arguments, prepared once and launched any number of times */

/* `entry` is a kernel or a graph, with any generic arguments, as in "reduce<max>"; NULL is the program's
 * last. With a NULL program it names a standard operation. */
int pp_call_new(pp_client *client, pp_program *program, const char *entry, pp_call **call);
void pp_call_free(pp_call *call);

/* Each sets or replaces one argument. Values are copied, and convert to the parameter's type where nothing is
 * lost; pp_call_set_float also rounds to a narrower float. Names and types are checked when the call is
 * described or launched. */
int pp_call_set_array(pp_call *call, const char *name, pp_array *array);
int pp_call_set_value(pp_call *call, const char *name, const char *type, const void *value);
int pp_call_set_int(pp_call *call, const char *name, int64_t value);
int pp_call_set_float(pp_call *call, const char *name, double value);

/* Chooses the type of a generic parameter that has no argument, such as a result. */
int pp_call_set_type(pp_call *call, const char *name, const char *type);

/* A kernel's range, in place of its first array's leading dimensions. A NULL `lo` is all zeros. */
int pp_call_set_range(pp_call *call, int axes, const int64_t *lo, const int64_t *hi);

void pp_call_set_device(pp_call *call, pp_device device);

/* Among one user's jobs that are ready to run, higher goes first. The default is 0. */
void pp_call_set_priority(pp_call *call, int priority);

/* A job that has not finished this long after its launch ends with PP_EDEADLINE. 0, the default, is no limit.
 */
void pp_call_set_deadline(pp_call *call, int milliseconds);

/* Fusion is on by default, and never changes a result. */
void pp_call_set_fusion(pp_call *call, int on);

/* Has jobs keep a record for pp_job_explanation. */
void pp_call_set_explain(pp_call *call, int on);

typedef enum {
    PP_VALUE,        /* T a */
    PP_INPUT,        /* const T x[] */
    PP_UPDATED,      /* T x[] */
    PP_FILLED,       /* reduce(op) T bins[]: the caller's array, overwritten */
    PP_RESULT,       /* reduce(op) T r, scan(op) T r, out T r */
    PP_RESULT_ARRAY, /* out T y[n]: an array that the job makes */
} pp_role;

typedef struct {
    const char *name;
    const char *type; /* NULL while the arguments so far leave it open */
    pp_role role;
    int rank;     /* 0 for a value; -1 for an array of any rank */
    int optional; /* it has a default */
} pp_parameter;

/* The entry's parameters, less its indices, given the arguments set so far. They last until the call is next
 * described or freed. */
int pp_call_describe(pp_call *call, const pp_parameter **parameters, int *count);

typedef enum {
    PP_SAME_SHAPE,
    PP_ONE_FEWER, /* one dimension, of one element fewer */
    PP_FIRST_N,   /* one dimension, of as many elements; the result `n` says how many are filled */
} pp_likeness;

/* For bindings that make a standard operation's output arrays: the input that decides the shape of the
 * parameter `name`, and how; or PP_ENOENT. */
int pp_output_like(const char *operation, const char *name, const char **input, pp_likeness *likeness);

/* Starts a job with the arguments as they are now, and does not wait for earlier work. A wrong argument may
 * be reported here or by the job. */
int pp_call_launch(pp_call *call, pp_job **job);

/* Jobs */

#define PP_FOREVER (-1)

/* The job's outcome, or PP_EPENDING once the timeout has passed. A timeout of 0 only tests. */
int pp_job_wait(pp_job *job, int timeout_ms);

/* A descriptor that polls readable once the job has finished. The job owns it. */
int pp_job_descriptor(pp_job *job, int *descriptor);

/* Asks the job to stop, and does not wait. It ends with PP_ECANCELED unless it finished first. */
int pp_job_cancel(pp_job *job);

/* These three wait for the job. `size` must be the result's size. An array can be taken once, and the
 * caller frees it. The text is what
 * the job's kernels printed, is there after a failure too, and lasts as long as the job. */
int pp_job_result(pp_job *job, const char *name, void *value, size_t size);
int pp_job_result_array(pp_job *job, const char *name, pp_array **array);
int pp_job_printed(pp_job *job, const char **text);

/* Like pp_job_printed: the job's steps, edges, fusion, devices and transfers, as JSON; "" unless the call
 * asked. */
int pp_job_explanation(pp_job *job, const char **json);

/* A job that is freed before it finishes still runs. */
void pp_job_free(pp_job *job);

/* One-line operations. Each waits for its job. `op` is an operator as the language writes it: "+", "max",
 * "&&". */

/* The operator's identity for a type, or PP_ENOENT where the pair has none. `value` may be NULL. */
int pp_identity(pp_client *client, const char *op, const char *type, void *value);

/* `value` and `first` point to an element of x's type. */
int pp_fill(pp_array *x, const void *value);
int pp_fill_sequence(pp_array *x, const void *first);
int pp_fill_selected(pp_array *x, pp_array *indices, const void *value);
int pp_scatter(pp_array *x, pp_array *indices, pp_array *values);
int pp_count(pp_array *x, const void *value, int64_t *n);

/* `type` is the result's, and the accumulator's. */
int pp_reduce(pp_array *x, const char *op, const char *type, void *result);
int pp_exclusive_scan(pp_array *x, const char *op, pp_array *y);
int pp_inclusive_scan(pp_array *x, const char *op, pp_array *y);

#ifdef __cplusplus
}
#endif

#endif
