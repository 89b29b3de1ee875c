/* One end of the connection between host and guest: frames over a non-blocking descriptor. */
#pragma once

#include "libexec/wire/queue.h"

#include <poll.h>

enum link_state {
	LINK_UP,
	LINK_CLOSED,
	LINK_INVALID, /* the peer sent something that it may not */
	LINK_STUCK,   /* the peer has stopped reading */
};

struct link {
	int fd;
	enum frame_sender peer;
	enum link_state state;
	struct queue in, out;
};

struct pollfd link_poll(const struct link *link);

/* Reads what has come, which ends the life of earlier frames' payloads. */
void link_read(struct link *link);

/* False when no whole frame is left. */
bool link_next(struct link *link, struct frame *frame);

/* Whether bulk traffic may be sent. It leaves room for the frames that cannot wait. */
bool link_has_room(const struct link *link);

/* Queues a frame, for link_write(). */
void link_send(struct link *link, struct frame frame);
void link_write(struct link *link);
