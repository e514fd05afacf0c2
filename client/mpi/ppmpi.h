/* libppmpi: reductions and scans across MPI ranks, each of which uses its own node's ppd.
 *
 * The whole array is every rank's `x`, flat and in the order of the ranks. Any may be empty. Results have the
 * bits that one daemon gives for the whole array, however it is split.
 *
 * Each function is collective: every rank of `ranks` calls it, with the same operator and result type, and it
 * blocks. `op` is as in pp_reduce, or a reducer of `program`, which is otherwise NULL.
 *
 * Errors. If one rank fails, all return its negative PP_E* code, with its message in pp_mpi_error(). A rank
 * that could not connect or make its arrays must still call, with NULL for them, so that the others do not
 * wait.
 */
#ifndef PPMPI_H
#define PPMPI_H

#include "ppclient.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The message of this thread's last failed call, which names the rank. */
const char *pp_mpi_error(void);

/* Every rank gets the result. `type` is the result's, and the accumulator's. */
int pp_mpi_reduce(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                  const char *type, void *result);

/* `y` has as many elements as this rank's `x`, and may be `x`. After a failure it may be written in part. */
int pp_mpi_exclusive_scan(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                          pp_array *y);
int pp_mpi_inclusive_scan(MPI_Comm ranks, pp_client *client, pp_program *program, pp_array *x, const char *op,
                          pp_array *y);

#ifdef __cplusplus
}
#endif

#endif
