/* A connection's life: judged, carried on, and ended. */
#include "libexec/gateway/connection.h"

#include <string.h>

#define NAMING_S 30     /* To name a host in. */
#define CONNECTING_S 10 /* For each address. */
#define PARTING_S 5     /* For a server to finish, or a client to read its refusal. */
#define MAX_ATTEMPTS 3

/* So many at once have buffers that grow for speed, as any socket's do. */
#define MAX_WIDE_CONNECTIONS 64

/* Then others get their turn. */
#define MAX_STEPS 16

static void on_event(evutil_socket_t fd, short what, void *context);

static void set_timer(struct connection *connection, int seconds)
{
	evtimer_add(connection->timer, &(struct timeval){ .tv_sec = seconds });
}

static void end(struct connection *connection, bool with_reset)
{
	side_close(&connection->client, with_reset);
	side_close(&connection->server, with_reset);
	lookup_cancel(connection->lookup);
	event_free(connection->timer);
	*connection->link = connection->next;
	if (connection->next)
		connection->next->link = connection->link;
	connection->gateway->connection_count--;
	free(connection->inbox);
	free(connection);
}

static struct verdict judge(const struct connection *connection)
{
	return verdict_for(connection->gateway, connection->on_web_port ? connection->host : NULL,
	                   &connection->to);
}

static void count_blocked(const struct connection *connection, const char *name)
{
	memory_tally(&connection->gateway->inherited.memory->blocked, name, &connection->to);
}

static void count_reached(const struct connection *connection)
{
	if (connection->gateway->policy.learn)
		memory_tally(&connection->gateway->inherited.memory->reached,
		             judge(connection).name, &connection->to);
}

void connection_retire_server(struct connection *connection)
{
	if (connection->server.fd < 0 || connection->retiring)
		return;
	side_end(&connection->server);
	connection->retiring = true;
	set_timer(connection, PARTING_S);
}

void connection_refuse(struct connection *connection, const char *name, const char *reason)
{
	count_blocked(connection, name);
	if (!connection->on_web_port) {
		connection->client.failed = true;
		return;
	}
	inspect_write_refusal(connection, reason);
	connection->reading = READING_REFUSED;
	connection->cleared = 0;
	connection_retire_server(connection);
	set_timer(connection, PARTING_S);
}

static void settle(struct connection *connection, const struct verdict *verdict)
{
	if (verdict->outcome == VERDICT_UNKNOWN)
		connection_refuse(connection, "",
		                  "that name does not have the address that was used");
	else if (verdict->outcome == VERDICT_REFUSE)
		connection_refuse(connection, verdict->name,
		                  "the container's egress does not allow it");
	else if (connection->server.fd >= 0 && !connection->retiring)
		count_reached(connection);
	if (verdict->outcome == VERDICT_PASS && connection->reading == READING_HELLO)
		connection->reading = READING_NOTHING;
}

/* Once leases have been dropped, the client's address may have been one: the name's own will do. */
static void on_lookup(void *context, const ldns_pkt *reply)
{
	struct connection *connection = context;
	struct gateway *gateway = connection->gateway;

	connection->lookup = NULL;
	if (reply)
		dns_take_reply(gateway, connection->host,
		               ldns_rr_get_type(ldns_rr_list_rr(ldns_pkt_question(reply), 0)),
		               reply, NULL);
	if (judge(connection).outcome == VERDICT_UNKNOWN && connection->server.fd < 0 &&
	    gateway->inherited.memory->has_dropped)
		verdict_find_other(gateway, connection->host, &connection->other_addresses,
		                   &connection->to);

	struct verdict verdict = judge(connection);

	settle(connection, &verdict);
	on_event(-1, 0, connection);
}

void connection_admit(struct connection *connection)
{
	verdict_complete_host(connection->gateway, connection->host, &connection->to);

	struct verdict verdict = judge(connection);

	if (verdict.outcome == VERDICT_UNKNOWN)
		connection->lookup = lookup_start(
		        connection->gateway, ROUTE_DOCKER, connection->host,
		        connection->to.family == AF_INET ? LDNS_RR_TYPE_A : LDNS_RR_TYPE_AAAA,
		        on_lookup, connection);
	if (!connection->lookup)
		settle(connection, &verdict);
}

/* The client has been told that its address answers, so the others of its name are tried for it. */
static void give_up_address(struct connection *connection)
{
	side_close(&connection->server, true);
	connection->connecting = false;
	if (++connection->attempts == MAX_ATTEMPTS ||
	    !verdict_find_other(connection->gateway, connection->host, &connection->other_addresses,
	                        &connection->to))
		connection->client.failed = true;
}

static bool connect_to_server(struct connection *connection)
{
	struct gateway *gateway = connection->gateway;
	int fd = gateway_connect(gateway, &connection->to, SOCK_STREAM);

	if (fd < 0) {
		give_up_address(connection);
		return true;
	}
	side_open(&connection->server, gateway->events, fd, on_event, connection);
	if (gateway->connection_count > MAX_WIDE_CONNECTIONS)
		side_narrow(&connection->server);
	connection->connecting = true;
	set_timer(connection, CONNECTING_S);
	return true;
}

static bool finish_connecting(struct connection *connection)
{
	int failure = 0;

	if (!connection->server.writable)
		return false;
	if (getsockopt(connection->server.fd, SOL_SOCKET, SO_ERROR, &failure,
	               &(socklen_t){ sizeof(failure) }) < 0 ||
	    failure) {
		give_up_address(connection);
		return true;
	}
	connection->connecting = false;
	evtimer_del(connection->timer);
	count_reached(connection);
	return true;
}

static bool finish_retiring(struct connection *connection)
{
	if (side_pump(&connection->server, &connection->client))
		return true;
	if (!connection->server.ended)
		return false;
	side_close(&connection->server, false);
	connection->retiring = false;
	set_timer(connection, PARTING_S);
	return true;
}

static bool send_inbox(struct connection *connection, struct side *to, size_t size)
{
	size_t sent = side_send(to, connection->inbox, size);

	connection->size -= sent;
	connection->cleared -= to == &connection->server ? sent : 0;
	memmove(connection->inbox, connection->inbox + sent, connection->size);
	return sent > 0;
}

/* To close with bytes unread would be a reset, which could overtake the refusal. */
static bool deliver_refusal(struct connection *connection)
{
	if (connection->size)
		return send_inbox(connection, &connection->client, connection->size);
	side_end(&connection->client);
	return side_receive(&connection->client, connection->inbox, HEAD_ROOM, MSG_TRUNC) > 0;
}

static bool carry_down(struct connection *connection)
{
	if (connection->server.fd < 0)
		return false;
	if (connection->reading == READING_UPGRADE && !connection->server.ended)
		return inspect_upgrade(connection);

	bool moved = side_pump(&connection->server, &connection->client);

	if (connection->server.ended && !connection->server.failed)
		side_end(&connection->client);
	return moved;
}

static bool carry_up(struct connection *connection)
{
	bool moved = false;

	if (connection->cleared)
		return send_inbox(connection, &connection->server, connection->cleared);
	if (connection->reading == READING_NOTHING) {
		free(connection->inbox);
		connection->inbox = NULL;
		moved = side_pump(&connection->client, &connection->server);
	} else if (connection->reading != READING_UPGRADE) {
		moved = inspect_requests(connection);
	}
	if (!moved && connection->client.ended)
		side_end(&connection->server);
	return moved;
}

/* Returns whether it got anywhere. */
static bool step(struct connection *connection)
{
	if (connection->lookup)
		return false;
	if (connection->retiring)
		return finish_retiring(connection);
	if (connection->reading == READING_REFUSED)
		return deliver_refusal(connection);
	if (connection->connecting)
		return finish_connecting(connection);
	if (connection->server.fd < 0 &&
	    (connection->cleared || connection->reading == READING_NOTHING))
		return connect_to_server(connection);

	bool moved_down = carry_down(connection);

	return carry_up(connection) || moved_down;
}

static bool has_failed(const struct connection *connection)
{
	return connection->client.failed ||
	       (connection->server.failed && connection->server.ended && !connection->retiring);
}

static bool is_over(const struct connection *connection)
{
	const struct side *client = &connection->client, *server = &connection->server;

	if (connection->lookup || connection->retiring)
		return false;
	if (server->fd < 0)
		return client->ended;
	return server->ended &&
	       (client->ended || server->deaf || connection->reading == READING_UPGRADE);
}

/* One that named nothing is a scan, unless the address is one that it was given. */
static void count_if_unnamed(const struct connection *connection)
{
	struct leased lease = { 0 };

	if (connection->reading == READING_FIRST && judge(connection).outcome != VERDICT_PASS &&
	    !memory_find(connection->gateway->inherited.memory, NULL, &connection->to, &lease))
		count_blocked(connection, "");
}

static void time_out(struct connection *connection)
{
	if (connection->connecting)
		give_up_address(connection);
	else if (connection->retiring)
		connection->server.ended = true;
	else
		connection->client.failed = true;
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct connection *connection = context;
	int steps = 0;

	if (what & EV_TIMEOUT)
		time_out(connection);
	if (fd >= 0)
		side_note(fd == connection->client.fd ? &connection->client : &connection->server,
		          what);
	while (steps < MAX_STEPS && !has_failed(connection) && step(connection))
		steps++;
	if (has_failed(connection) || (steps < MAX_STEPS && is_over(connection))) {
		count_if_unnamed(connection);
		end(connection, has_failed(connection));
	} else if (steps == MAX_STEPS) {
		/* Adding it again has the kernel tell of it again, behind the others. */
		event_del(connection->client.event);
		event_add(connection->client.event, NULL);
	}
}

void connection_open(struct gateway *gateway, int fd, const struct egress_target *asked)
{
	struct connection *connection = arena_must(malloc(sizeof(*connection)));
	bool on_web_port = asked->first_port == PORT_HTTP || asked->first_port == PORT_HTTPS;

	*connection =
	        (struct connection){ gateway,
		                     gateway->connections,
		                     &gateway->connections,
		                     .server = SIDE_CLOSED,
		                     .to = *asked,
		                     .on_web_port = on_web_port,
		                     .reading = on_web_port ? READING_FIRST : READING_NOTHING };
	if (connection->next)
		connection->next->link = &connection->next;
	gateway->connections = connection;
	connection->timer = arena_must(evtimer_new(gateway->events, on_event, connection));
	side_open(&connection->client, gateway->events, fd, on_event, connection);
	if (++gateway->connection_count > MAX_CONNECTIONS) {
		end(connection, true);
		return;
	}
	if (gateway->connection_count > MAX_WIDE_CONNECTIONS)
		side_narrow(&connection->client);
	set_timer(connection, NAMING_S);
	if (on_web_port)
		connection->inbox = arena_must(malloc(HEAD_ROOM));
	else
		connection_admit(connection);
}

/* One that has not got as far as a verdict will be judged when it does. */
void connections_review(struct gateway *gateway)
{
	for (struct connection *connection = gateway->connections, *next; connection;
	     connection = next) {
		struct verdict verdict = judge(connection);
		bool admitted = connection->server.fd >= 0 || connection->cleared ||
		                connection->reading == READING_NOTHING;

		next = connection->next;
		if (!admitted || verdict.outcome == VERDICT_PASS ||
		    (verdict.outcome == VERDICT_UNKNOWN && gateway->inherited.memory->has_dropped))
			continue;
		count_blocked(connection, verdict.name);
		end(connection, true);
	}
}
