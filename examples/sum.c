// Sums 1 to 100 in the daemon.
//
//     cc sum.c $(pkg-config --cflags --libs ppclient) -o sum && ./sum
#include <ppclient.h>

#include <stdio.h>

int main(void) {
    float values[100], total = 0;
    for (int i = 0; i < 100; i++)
        values[i] = (float)i + 1;

    pp_client *client = NULL;
    pp_array *x;
    int failed = pp_connect(NULL, &client) < 0 || pp_array_from(client, PP_F32, 100, values, &x) < 0 ||
                 pp_reduce(x, "+", PP_F32, &total) < 0;
    if (failed)
        fprintf(stderr, "sum: %s\n", pp_error());
    else
        printf("%g\n", total);
    pp_disconnect(client);
    return failed;
}
