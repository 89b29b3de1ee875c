/* Descriptors over a Unix socket, as engines and runtimes pass a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	FDS_MAX = 4
};

bool fds_send(int socket, const int *fds, size_t count);

/* Succeeds only with exactly count descriptors, which the caller then owns. */
bool fds_receive(int socket, int *fds, size_t count);
