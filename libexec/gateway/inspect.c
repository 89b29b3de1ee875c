/* Reading what a workload sends to a web port, for the names in it. */
#include "libexec/gateway/connection.h"

#include <string.h>

#include "libexec/gateway/tls.h"

#define SWITCHED "HTTP/1.1 101"

/* A fatal access_denied. */
static const char alert[] = { 21, 3, 3, 0, 2, 2, 49 };

void inspect_write_refusal(struct connection *connection, const char *reason)
{
	AUTO_ARENA struct arena *arena = arena_new();
	const char *host =
	        *connection->host ? connection->host : egress_host_text(arena, &connection->to);
	const char *body =
	        arena_printf(arena, "runtier blocked this request to %s: %s.\n", host, reason);

	if (connection->reading == READING_HELLO) {
		memcpy(connection->inbox, alert, sizeof(alert));
		connection->size = sizeof(alert);
		return;
	}
	connection->size = (size_t)snprintf(connection->inbox, HEAD_ROOM,
	                                    "HTTP/1.1 403 Blocked by runtier\r\nServer: runtier\r\n"
	                                    "Content-Type: text/plain\r\nContent-Length: %zu\r\n"
	                                    "Connection: close\r\n\r\n%s",
	                                    strlen(body), body);
}

static void refuse_unread(struct connection *connection)
{
	connection->host[0] = '\0';
	connection_refuse(connection, "", "it is neither HTTP/1 nor TLS as runtier can read them");
}

/* These return false if they need more bytes. */

static bool read_hello(struct connection *connection)
{
	enum tls_result result =
	        tls_read_hello(connection->inbox, connection->size, connection->host);

	if (result == TLS_BAD)
		refuse_unread(connection);
	if (result == TLS_HELLO) {
		connection->cleared = connection->size;
		connection_admit(connection);
	}
	return result != TLS_MORE;
}

/* Only on a new connection to the server is the first that it says surely about the upgrade. */
static bool read_http(struct connection *connection)
{
	struct http_part part = http_read(&connection->http, connection->inbox, connection->size);

	if (part.kind == HTTP_PART_MORE)
		return false;
	if (part.kind == HTTP_PART_BAD) {
		refuse_unread(connection);
		return true;
	}
	connection->cleared = part.size;
	if (part.kind == HTTP_PART_BODY)
		return true;
	memcpy(connection->host, part.host, sizeof(part.host));
	if (part.opens_websocket) {
		connection->reading = READING_UPGRADE;
		connection_retire_server(connection);
	}
	connection_admit(connection);
	return true;
}

bool inspect_requests(struct connection *connection)
{
	size_t size =
	        connection->size < HEAD_ROOM
	                ? side_receive(&connection->client, connection->inbox + connection->size,
	                               HEAD_ROOM - connection->size, 0)
	                : 0;

	connection->size += size;
	if (connection->size == 0 || (size == 0 && connection->wants_more))
		return false;
	if (connection->reading == READING_FIRST)
		connection->reading =
		        connection->inbox[0] == TLS_HANDSHAKE ? READING_HELLO : READING_HTTP;
	connection->wants_more = connection->reading == READING_HELLO ? !read_hello(connection)
	                                                              : !read_http(connection);
	if (connection->wants_more && connection->size == HEAD_ROOM)
		refuse_unread(connection);
	return true;
}

bool inspect_upgrade(struct connection *connection)
{
	char status[sizeof(SWITCHED) - 1];
	size_t size = side_receive(&connection->server, status, sizeof(status), MSG_PEEK);
	bool switched = memcmp(status, SWITCHED, size) == 0;

	if (switched && size < sizeof(status))
		return false;
	connection->reading = switched ? READING_NOTHING : READING_HTTP;
	if (switched)
		connection->cleared = connection->size;
	return true;
}
