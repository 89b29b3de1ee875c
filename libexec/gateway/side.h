/* One of a connection's two sockets. Its events come on an edge, so it remembers what it can do. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <sys/types.h>

struct side {
	int fd; /* Or -1. */
	struct event *event;
	bool readable, writable;
	bool ended;  /* It has sent all that it will. */
	bool failed; /* ...and not in order. */
	bool deaf;   /* It takes no more. */
};

#define SIDE_CLOSED ((struct side){ .fd = -1 })

/* Takes the descriptor. The callback has to call side_note. */
void side_open(struct side *side, struct event_base *events, int fd, event_callback_fn callback,
               void *context);
void side_note(struct side *side, short what);
void side_close(struct side *side, bool with_reset);

/* Keeps the kernel's buffers for it small. */
void side_narrow(const struct side *side);

/* These return how many bytes they moved, and note why if that is none. `flags` are recv's. */
size_t side_receive(struct side *side, void *bytes, size_t room, int flags);
size_t side_send(struct side *side, const void *bytes, size_t size);

void side_end(struct side *side); /* Tells it that no more will come. */

/* Moves what one has to the other, and holds none of it. False once there is nothing to move. */
bool side_pump(struct side *from, struct side *to);
