#include "libexec/wire/waiter.h"

#include "base/clock.h"

const short *waiter_add(struct waiter *waiter, struct pollfd fd)
{
	waiter->fds[waiter->count] = fd;
	return &waiter->fds[waiter->count++].revents;
}

void waiter_add_streams(struct waiter *waiter, struct stream streams[FRAME_STREAMS])
{
	for (int id = 0; id < FRAME_STREAMS; id++) {
		if (!stream_is_open(&streams[id]))
			continue;
		waiter->streams[waiter->count] = &streams[id];
		waiter->due |= stream_is_due(&streams[id]);
		waiter_add(waiter, stream_poll(&streams[id]));
	}
}

void waiter_run(struct waiter *waiter, int timeout)
{
	poll(waiter->fds, waiter->count, waiter->due ? 0 : timeout);

	/* The link has room for only a few, so which goes first must vary. */
	size_t turn = (size_t)clock_ms();

	for (size_t n = 0; n < waiter->count; n++) {
		size_t i = (turn + n) % waiter->count;
		struct stream *stream = waiter->streams[i];

		if (stream && (waiter->fds[i].revents || stream_is_due(stream)))
			stream_pump(stream);
	}
}
