#include "libexec/wire/link.h"

#include <errno.h>

struct pollfd link_poll(const struct link *link)
{
	return (struct pollfd){ .fd = link->fd,
		                .events = link->out.size > 0 ? POLLIN | POLLOUT : POLLIN };
}

void link_read(struct link *link)
{
	ssize_t got = queue_read(&link->in, link->fd);

	if (got == 0 || (got < 0 && errno != EAGAIN))
		link->state = LINK_CLOSED;
}

bool link_next(struct link *link, struct frame *frame)
{
	if (link->state != LINK_UP)
		return false;

	enum frame_result result =
	        frame_decode(queue_front(&link->in), link->in.size, link->peer, frame);

	if (result == FRAME_COMPLETE)
		queue_drop(&link->in, frame_size(frame));
	else if (result == FRAME_INVALID)
		link->state = LINK_INVALID;
	return result == FRAME_COMPLETE;
}

bool link_has_room(const struct link *link)
{
	return queue_room(&link->out) >= 2 * (size_t)FRAME_DATA_MAX;
}

void link_send(struct link *link, struct frame frame)
{
	uint8_t header[FRAME_HEADER_SIZE];

	frame_encode_header(&frame, header);
	if (!queue_add(&link->out, header, sizeof(header)) ||
	    !queue_add(&link->out, frame.payload, frame_size(&frame) - sizeof(header)))
		link->state = LINK_STUCK;
}

/* A failure is left for link_read() to find, after whatever the peer said last. */
void link_write(struct link *link)
{
	while (link->out.size > 0 && queue_write(&link->out, link->fd, SIZE_MAX) > 0)
		;
}
