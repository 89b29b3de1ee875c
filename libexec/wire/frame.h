/*
 * The messages between the host's supervisor and the guest's init. No I/O.
 *
 * A frame is an eight-byte header (type, stream, session, value; little-endian) and, for some
 * types, a payload whose length is the value. A session is one process in the guest: session 0 is
 * the container's, and each exec has another. The guest is hostile, so frame_decode() admits
 * only what its sender may say, within fixed bounds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/microvm/layout.h"

enum {
	FRAME_VERSION = 1,
	FRAME_HEADER_SIZE = 8,
	FRAME_DATA_MAX = 32 * 1024,
	FRAME_TEXT_MAX = 512,
	FRAME_HOSTNAME_MAX = 64,
	FRAME_SIGNAL_MAX = 64,
	FRAME_WINDOW = 128 * 1024, /* bytes of one stream that may await an acknowledgement */
	FRAME_SESSIONS = JAIL_SESSIONS,
	FRAME_PORTS = 2 * 65536, /* a TCP port is its number; a UDP port is FRAME_UDP more */
	FRAME_UDP = 65536,
};

enum frame_sender {
	FROM_HOST = 1,
	FROM_GUEST = 2,
};

enum frame_type {
	FRAME_HELLO,      /* guest: it is up; value is its FRAME_VERSION */
	FRAME_HOSTNAME,   /* host: the guest's name */
	FRAME_IPV4,       /* host: bring the network up; value is the container's address */
	FRAME_IPV6,       /* host: the container can reach IPv6 too */
	FRAME_OPEN,       /* host: a session begins; value is 1 if it has a terminal */
	FRAME_SIGNAL,     /* host: value is the signal */
	FRAME_SIGNAL_ALL, /* host: the same, for every process */
	FRAME_RESIZE,     /* host: value is rows << 16 | columns */
	FRAME_STARTED,    /* guest: the process runs, and its standard streams are open */
	FRAME_FAILED,     /* guest: the session is over, for the reason in the payload */
	FRAME_EXITED,     /* guest: the session is over; value is a shell's exit status */
	FRAME_LISTEN,     /* guest: something listens on the port in value */
	FRAME_UNLISTEN,   /* guest: no longer */
	FRAME_DATA,       /* a stream's source: bytes */
	FRAME_ACK,        /* a stream's sink: value bytes have been passed on */
	FRAME_END,        /* either end of a stream: it is closed */
	FRAME_TYPES,
};

/* The first three are the descriptors that they carry. */
enum frame_stream {
	STREAM_STDIN,
	STREAM_STDOUT,
	STREAM_STDERR,
	STREAM_DOCUMENT, /* config.json, or an exec's process; its end starts the process */
	FRAME_STREAMS,
};

struct frame {
	enum frame_type type;
	enum frame_stream stream;
	uint16_t session;
	uint32_t value;
	const void *payload; /* borrowed; NULL for a type that has none */
};

enum frame_result {
	FRAME_COMPLETE,
	FRAME_PARTIAL,
	FRAME_INVALID,
};

/* Reads the frame at the start of bytes. *frame is set only if complete, and points into bytes. */
enum frame_result frame_decode(const uint8_t *bytes, size_t size, enum frame_sender sender,
                               struct frame *frame);

void frame_encode_header(const struct frame *frame, uint8_t header[FRAME_HEADER_SIZE]);

/* Header and payload together. */
size_t frame_size(const struct frame *frame);

/* The side that sends a stream's data. */
enum frame_sender frame_source(enum frame_stream stream);

/* Copies a guest's text as one line of printable ASCII, cut to fit. */
void frame_clean_text(const void *text, size_t size, char line[FRAME_TEXT_MAX + 1]);
