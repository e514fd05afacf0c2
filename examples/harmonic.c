// Sums 1/1 + 1/2 + ... + 1/1000000 in single precision, across MPI ranks. It prints the same digits for any
// number of them. Each rank uses its node's daemon, or starts its own with the command that follows.
//
//     mpicc harmonic.c -lppmpi -lppclient -o harmonic && mpirun -n 3 ./harmonic [ppd OPTION...]
#include <ppmpi.h>

#include <stdio.h>

enum { TERMS = 1000000 };

static pp_array *terms(pp_client *client, int64_t first, int64_t end) {
    pp_array *x;
    float *values;
    if (pp_array_new(client, PP_F32, end - first, &x) < 0 || pp_array_map(x, PP_WRITE, (void **)&values) < 0)
        return NULL;
    for (int64_t i = first; i < end; i++)
        values[i - first] = 1 / (float)(i + 1);
    return pp_array_unmap(x) < 0 ? NULL : x;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    // A rank that fails here still takes part below, where all learn of it.
    pp_client *client = NULL;
    int status =
        argc > 1 ? pp_connect_private((const char *const *)argv + 1, &client) : pp_connect(NULL, &client);
    pp_array *x =
        status < 0 ? NULL : terms(client, (int64_t)TERMS * rank / ranks, (int64_t)TERMS * (rank + 1) / ranks);

    float sum;
    status = pp_mpi_reduce(MPI_COMM_WORLD, client, NULL, x, "+", PP_F32, &sum);
    if (rank == 0 && status < 0)
        fprintf(stderr, "harmonic: %s\n", pp_mpi_error());
    else if (rank == 0)
        printf("%.9g\n", sum);
    pp_disconnect(client);
    MPI_Finalize();
    return status < 0;
}
