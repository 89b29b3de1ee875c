/*
 * The requests on a plain HTTP connection, through http-parser. Whatever a server could take for
 * another host, or end in another place, is refused. No I/O.
 */
#pragma once

#include <http_parser.h>

#include "policy/egress/name.h"

/* Starts out zeroed. */
struct http_reader {
	http_parser parser;
	bool in_body;
	char owed; /* In a body, the CR or LF that must come next unless data does; or 0. */
};

struct http_part {
	enum {
		HTTP_PART_MORE, /* Call again with the same bytes, and more. */
		HTTP_PART_BAD,
		HTTP_PART_HEAD,
		HTTP_PART_BODY,
	} kind;
	size_t size;

	/* Of a head. */
	char host[NAME_MAX_LENGTH + 1]; /* "" for an address, or for none. */
	bool opens_websocket;
};

/* The next part of the bytes. It renames an Upgrade header for anything but a WebSocket. */
struct http_part http_read(struct http_reader *reader, char *bytes, size_t size);
