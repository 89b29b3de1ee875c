/*
 * One end of a stream: a descriptor whose bytes go over the link (a source), or come from it (a
 * sink). A source sends no more than the sink can hold, so one slow reader stalls no other stream.
 * All zeros is a closed stream.
 */
#pragma once

#include "libexec/wire/link.h"

struct stream {
	struct link *link; /* NULL when closed */
	uint16_t session;
	enum frame_stream id;
	int fd;
	bool ending;        /* close as soon as nothing more is waiting */
	size_t last_bytes;  /* how much an ending source may still send */
	size_t write_limit; /* how much a sink can write without blocking */
	uint32_t unacked;
	struct queue *held; /* NULL in a source */
};

/* The stream owns fd from here on. */
void stream_open(struct stream *stream, struct link *link, uint16_t session, enum frame_stream id,
                 int fd);

/* Closes at once, and tells the peer. */
void stream_close(struct stream *stream);

/* Closes once what is waiting has been passed on. A source's descriptor must be non-blocking. */
void stream_finish(struct stream *stream);

bool stream_is_open(const struct stream *stream);

/* Takes a DATA, ACK or END frame. A peer that oversteps the window makes the link invalid. */
void stream_receive(struct stream *stream, const struct frame *frame);

/* What to wait for; the descriptor is -1 if there is nothing. */
struct pollfd stream_poll(const struct stream *stream);

/* Whether stream_pump() has work that poll() would not announce. */
bool stream_is_due(const struct stream *stream);

/* Moves some bytes. Call it when the descriptor is ready, or the stream is due. */
void stream_pump(struct stream *stream);
