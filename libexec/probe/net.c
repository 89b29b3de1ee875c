/*
 * Both ends of a reachability test, over TCP or UDP. An address is numeric, IPv4 or IPv6, or is the
 * path of a Unix socket, for which the port is ignored.
 */
#include "libexec/probe/probe.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <errno.h>
#include <poll.h>
#include <resolv.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum {
	DEFAULT_WAIT_MS = 3000,
	MAX_WAIT_MS = 600000
};

struct endpoint {
	int type;
	socklen_t size;
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	};
};

static bool parse_path(const char *path, struct endpoint *end)
{
	if (strlen(path) >= sizeof(end->local.sun_path)) {
		fprintf(stderr, "runtier-probe: '%s' is too long for a socket\n", path);
		return false;
	}
	end->local.sun_family = AF_UNIX;
	memcpy(end->local.sun_path, path, strlen(path) + 1);
	end->size = sizeof(end->local);
	return true;
}

static bool parse_endpoint(const char *protocol, const char *address, const char *port_word,
                           struct endpoint *end)
{
	int port;

	*end = (struct endpoint){ .type = strcmp(protocol, "tcp") == 0 ? SOCK_STREAM : SOCK_DGRAM };
	if (end->type == SOCK_DGRAM && strcmp(protocol, "udp") != 0) {
		fprintf(stderr, "runtier-probe: expected tcp or udp, not '%s'\n", protocol);
		return false;
	}
	if (address[0] == '/')
		return parse_path(address, end);
	if (!probe_number(port_word, UINT16_MAX, &port))
		return false;
	if (inet_pton(AF_INET, address, &end->v4.sin_addr) == 1) {
		end->v4.sin_family = AF_INET;
		end->v4.sin_port = htons((uint16_t)port);
		end->size = sizeof(end->v4);
	} else if (inet_pton(AF_INET6, address, &end->v6.sin6_addr) == 1) {
		end->v6.sin6_family = AF_INET6;
		end->v6.sin6_port = htons((uint16_t)port);
		end->size = sizeof(end->v6);
	} else {
		fprintf(stderr, "runtier-probe: '%s' is not a numeric address\n", address);
		return false;
	}
	return true;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns 0 once the socket is ready, or the error that it met. */
static int await(int fd, short event, int wait_ms)
{
	struct pollfd watch = { .fd = fd, .events = event };
	socklen_t size = sizeof(int);
	int error = 0, ready = poll(&watch, 1, wait_ms);

	if (ready == 0)
		return ETIMEDOUT;
	if (ready < 0 || getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
		return errno;
	return error;
}

/* TCP has reached its peer when the handshake ends, and UDP when a datagram comes back. */
static int reach(int fd, const struct endpoint *peer, int wait_ms)
{
	if (connect(fd, &peer->any, peer->size) < 0 && errno != EINPROGRESS)
		return errno;
	if (peer->type == SOCK_STREAM)
		return await(fd, POLLOUT, wait_ms);
	if (send(fd, "probe\n", strlen("probe\n"), 0) < 0)
		return errno;
	return await(fd, POLLIN, wait_ms);
}

int probe_connect(char **args)
{
	struct endpoint peer;
	int fd, error, wait_ms = DEFAULT_WAIT_MS;
	long start = now_ms();

	if (!parse_endpoint(args[0], args[1], args[2], &peer) ||
	    (args[3] && !probe_number(args[3], MAX_WAIT_MS, &wait_ms)))
		return PROBE_USAGE;
	fd = socket(peer.any.sa_family, peer.type | SOCK_NONBLOCK, 0);
	error = fd < 0 ? errno : reach(fd, &peer, wait_ms);
	printf("connect=%s\nelapsed_ms=%ld\n", probe_outcome(error), now_ms() - start);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Sends the query, and replaces it with the header of the reply. Returns 0, or the error. */
static int ask(const struct endpoint *resolver, uint8_t *message, size_t size, int wait_ms)
{
	int fd = socket(resolver->any.sa_family, SOCK_DGRAM, 0);

	if (fd < 0 || connect(fd, &resolver->any, resolver->size) < 0 ||
	    send(fd, message, size, 0) < 0)
		return errno;

	int error = await(fd, POLLIN, wait_ms);

	if (error)
		return error;
	return recv(fd, message, NS_HFIXEDSZ, 0) == NS_HFIXEDSZ ? 0 : EBADMSG;
}

int probe_resolve(char **args)
{
	static const char *const codes[16] = { "ok",       "FORMERR", "SERVFAIL",
		                               "NXDOMAIN", "NOTIMP",  "REFUSED" };
	uint8_t message[NS_PACKETSZ];
	int size = res_mkquery(ns_o_query, args[0], ns_c_in, ns_t_a, NULL, 0, NULL, message,
	                       sizeof(message));
	int wait_ms = DEFAULT_WAIT_MS;
	struct endpoint resolver;

	if (!parse_endpoint("udp", args[1], "53", &resolver) ||
	    (args[2] && !probe_number(args[2], MAX_WAIT_MS, &wait_ms)))
		return PROBE_USAGE;

	int error = size < 0 ? EINVAL : ask(&resolver, message, (size_t)size, wait_ms);
	const char *outcome = error ? probe_outcome(error) : codes[message[3] & 0xf];

	printf("resolve=%s\n", outcome ? outcome : "unknown");
	return EXIT_SUCCESS;
}

/* Greets one TCP client, or echoes one datagram. */
static void serve(int fd, int type)
{
	struct endpoint peer = { .size = sizeof(peer.v6) };
	char data[512];

	if (type == SOCK_STREAM) {
		int client = accept(fd, NULL, NULL);

		if (client < 0)
			return;
		send(client, "probe\n", strlen("probe\n"), MSG_NOSIGNAL);
		close(client);
	} else {
		ssize_t size = recvfrom(fd, data, sizeof(data), 0, &peer.any, &peer.size);

		if (size < 0)
			return;
		sendto(fd, data, (size_t)size, 0, &peer.any, peer.size);
	}
	puts("served=1");
}

static int open_listener(const struct endpoint *self)
{
	int fd = socket(self->any.sa_family, self->type, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, &self->any, self->size) < 0 ||
	    (self->type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0))
		return -1;
	return fd;
}

static void leave(int signal_number)
{
	(void)signal_number;
	_exit(EXIT_SUCCESS);
}

int probe_listen(char **args)
{
	struct endpoint self;
	int fd;

	if (!parse_endpoint(args[0], args[2] ? args[2] : "0.0.0.0", args[1], &self))
		return PROBE_USAGE;
	signal(SIGTERM, leave);
	fd = open_listener(&self);
	printf("listen=%s\n", probe_outcome(fd < 0 ? errno : 0));
	if (fd < 0)
		return EXIT_FAILURE;
	for (;;)
		serve(fd, self.type);
}
