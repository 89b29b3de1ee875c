/*
 * The gateway: one thread around libevent, with no capability and no file. All that it reads from
 * the workload, or from a resolver, may be hostile. docs/egress.md states these limits.
 */
#pragma once

#include <event2/event.h>

#include "libexec/gateway/dns_message.h"
#include "libexec/gateway/keeper.h"
#include "libexec/gateway/memory.h"

#define MAX_CONNECTIONS 2048
#define MAX_QUERIES 256      /* Being answered, for each socket that they come in on. */
#define MAX_QUERY_STREAMS 64 /* Connections to port 53. */

struct connection;

struct gateway {
	struct inheritance inherited;
	struct event_base *events;

	/* The orders, and what follows from them. The next ones free it all. */
	struct arena *arena;
	struct egress_policy policy;
	struct egress_place place;
	struct access access;
	struct egress_targets resolvers;

	struct connection *connections;
	size_t connection_count, query_streams;
};

/* gateway.c: a socket that may leave, which is connecting to the host; or -1. */
int gateway_connect(const struct gateway *gateway, const struct egress_target *host, int type);

/* dns_server.c. The second takes the descriptor, of a connection that was meant for `asked`. */
void dns_serve_datagrams(struct gateway *gateway, enum gateway_socket socket);
void dns_serve_stream(struct gateway *gateway, int fd, const struct egress_target *asked);

/* connection.c. The first takes the descriptor; the second ends those that new orders forbid. */
void connection_open(struct gateway *gateway, int fd, const struct egress_target *asked);
void connections_review(struct gateway *gateway);

/* lookup.c: one question to the resolvers. */

enum route {
	ROUTE_DOCKER,  /* Docker's resolver if the container may use it, and else the others. */
	ROUTE_OUTSIDE, /* Never Docker's, which may be who is asking. */
	ROUTE_PEERS,   /* The engine's resolver, in a way that it will not pass on. */
};

struct lookup;

/* `reply` is NULL if there was none, and is freed afterwards. So is the lookup. */
typedef void lookup_done(void *context, const ldns_pkt *reply);

/* NULL if there is nobody to ask. It never calls back before it has returned. */
struct lookup *lookup_start(struct gateway *gateway, enum route route, const char *host,
                            ldns_rr_type type, lookup_done *done, void *context);
void lookup_cancel(struct lookup *lookup);

/* The name under which ROUTE_PEERS can ask for the host. False if that would be too long. */
bool lookup_name_peer(const struct gateway *gateway, const char *host,
                      char name[NAME_MAX_LENGTH + 1]);

/* dns_answer.c: what a query gets. */

struct query {
	struct gateway *gateway;
	struct question question;
	enum route route;
	struct lookup *lookup;
	char peer[NAME_MAX_LENGTH + 1]; /* What the engine's resolver is asked for, if it is. */

	/* Called once, perhaps at once. It may free the query. */
	void (*reply)(struct query *query, ldns_pkt_rcode code, const ldns_rr_list *records);
};

void dns_answer(struct query *query);

/*
 * Leases those of a reply's addresses that the workload may have, and adds to `records`, which may
 * be NULL, what it may see. False if it may not know of the name at all.
 */
bool dns_take_reply(struct gateway *gateway, const char *host, ldns_rr_type type,
                    const ldns_pkt *reply, ldns_rr_list *records);

/* verdict.c: whether a connection may go to an address. */

struct verdict {
	enum {
		VERDICT_REFUSE,
		VERDICT_PASS,
		VERDICT_UNKNOWN, /* The name is listed, and has not been seen to have this address.
		                  */
	} outcome;
	char name[NAME_MAX_LENGTH + 1]; /* The one that it goes by, or "" if by its address. */
};

/* `host` is what the workload named on a web port, or "" if it named none; and else NULL. */
struct verdict verdict_for(struct gateway *gateway, const char *host,
                           const struct egress_target *to);

/* If the host is short for a name that led to that address, adds its search domain. */
void verdict_complete_host(struct gateway *gateway, char host[NAME_MAX_LENGTH + 1],
                           const struct egress_target *to);

/* Finds another address at which the host may be reached on that port. `cursor` starts at 0. */
bool verdict_find_other(struct gateway *gateway, const char *host, size_t *cursor,
                        struct egress_target *to);
