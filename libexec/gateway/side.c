#include "libexec/gateway/side.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/arena.h"

#define PUMP_ROOM (256 << 10)
#define NARROW_BUFFER (64 << 10) /* The kernel doubles it. */

void side_open(struct side *side, struct event_base *events, int fd, event_callback_fn callback,
               void *context)
{
	*side = (struct side){ .fd = fd };
	side->event = arena_must(
	        event_new(events, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, callback, context));
	if (event_add(side->event, NULL) < 0)
		side->ended = side->failed = true;
}

void side_note(struct side *side, short what)
{
	side->readable |= (what & EV_READ) != 0;
	side->writable |= (what & EV_WRITE) != 0;
}

void side_close(struct side *side, bool with_reset)
{
	const struct linger at_once = { .l_onoff = 1 };

	if (side->fd < 0)
		return;
	if (with_reset)
		setsockopt(side->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	event_free(side->event);
	close(side->fd);
	*side = SIDE_CLOSED;
}

void side_narrow(const struct side *side)
{
	setsockopt(side->fd, SOL_SOCKET, SO_RCVBUF, &(int){ NARROW_BUFFER }, sizeof(int));
	setsockopt(side->fd, SOL_SOCKET, SO_SNDBUF, &(int){ NARROW_BUFFER }, sizeof(int));
}

size_t side_receive(struct side *side, void *bytes, size_t room, int flags)
{
	if (!side->readable || side->ended)
		return 0;

	ssize_t size = recv(side->fd, bytes, room, flags);

	if (size > 0)
		return (size_t)size;
	side->readable = false;
	side->ended = size == 0 || errno != EAGAIN;
	side->failed |= side->ended && size < 0;
	return 0;
}

size_t side_send(struct side *side, const void *bytes, size_t size)
{
	if (!side->writable || side->deaf)
		return 0;

	ssize_t sent = send(side->fd, bytes, size, MSG_NOSIGNAL);

	side->writable = sent == (ssize_t)size;
	side->deaf = sent < 0 && errno != EAGAIN;
	/* The error is told only once, so a later read would take a reset for an orderly end. */
	side->failed |= side->deaf;
	return sent < 0 ? 0 : (size_t)sent;
}

void side_end(struct side *side)
{
	if (side->fd >= 0 && !side->deaf)
		shutdown(side->fd, SHUT_WR);
	side->deaf = true;
}

/* Bytes are taken from one socket only once the other has them. */
bool side_pump(struct side *from, struct side *to)
{
	static char bytes[PUMP_ROOM];

	if (!to->writable || to->deaf)
		return false;

	size_t size = side_receive(from, bytes, sizeof(bytes), MSG_PEEK);
	size_t sent = size ? side_send(to, bytes, size) : 0;

	return sent && side_receive(from, bytes, sent, MSG_TRUNC) == sent;
}
