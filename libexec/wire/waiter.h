/* The poll() set of one turn of an event loop, on either side of the link. */
#pragma once

#include "libexec/wire/stream.h"

enum {
	WAITER_MAX = FRAME_SESSIONS * (FRAME_STREAMS + 1) + 8
};

/* All zeros is an empty set. */
struct waiter {
	size_t count;
	bool due;
	struct pollfd fds[WAITER_MAX];
	struct stream *streams[WAITER_MAX];
};

/* Returns where the descriptor's events will be. */
const short *waiter_add(struct waiter *waiter, struct pollfd fd);

void waiter_add_streams(struct waiter *waiter, struct stream streams[FRAME_STREAMS]);

/* Waits for at most timeout milliseconds (-1: for ever), and pumps the streams that are ready. */
void waiter_run(struct waiter *waiter, int timeout);
