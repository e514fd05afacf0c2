// Bytes on a Unix socket, with at most one descriptor beside them. Both return as send(2) and recv(2) do.
#pragma once

#include <sys/types.h>

// Never blocks or raises SIGPIPE.
ssize_t send_with_descriptor(int socket, const void *bytes, size_t size, int descriptor);

// Sets `descriptor`, close-on-exec, only if one came.
ssize_t receive_with_descriptor(int socket, void *bytes, size_t size, int *descriptor);

void descriptor_close(int *descriptor); // and sets it to -1, which it also takes
#define SCOPED_DESCRIPTOR __attribute__((cleanup(descriptor_close))) int
