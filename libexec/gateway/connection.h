/* A workload's TCP connection, and the gateway's own that carries it on. */
#pragma once

#include "libexec/gateway/gateway.h"
#include "libexec/gateway/http.h"
#include "libexec/gateway/side.h"

#define HEAD_ROOM (32 << 10) /* For a request's head, or a ClientHello. */

/* What the bytes from the workload are taken for. */
enum reading {
	READING_FIRST,   /* On a web port, before there are any. */
	READING_HELLO,   /* TLS, until its name is known. */
	READING_HTTP,    /* Requests. */
	READING_UPGRADE, /* None, until the server has said whether a WebSocket follows. */
	READING_NOTHING, /* They pass unread. */
	READING_REFUSED, /* They are thrown away. */
};

struct connection {
	struct gateway *gateway;
	struct connection *next, **link;
	struct side client, server;
	struct event *timer;

	struct egress_target to;
	bool on_web_port;
	char host[NAME_MAX_LENGTH + 1]; /* What the workload has named there, or "". */
	struct lookup *lookup;          /* For that host. */

	bool connecting;
	unsigned attempts;
	size_t other_addresses; /* A cursor for verdict_find_other. */
	bool retiring;          /* The server is to finish its answers, and then be let go. */

	enum reading reading;
	struct http_reader http;
	char *inbox; /* What has been read from the workload; the first `cleared` bytes may pass. */
	size_t size, cleared;
	bool wants_more; /* Those that are there have been read, and are not yet whole. */
};

/* inspect.c. Each returns whether it got anywhere. */
bool inspect_requests(struct connection *connection);
bool inspect_upgrade(struct connection *connection);

/* connection.c, for inspect.c */

/* The bytes that are `cleared` are for `host`: finds out whether they may pass. */
void connection_admit(struct connection *connection);

/* Counts it as blocked, and tells the workload. */
void connection_refuse(struct connection *connection, const char *name, const char *reason);
void connection_retire_server(struct connection *connection);

/* inspect.c: puts the words for such a refusal in the inbox. */
void inspect_write_refusal(struct connection *connection, const char *reason);
