#include "ctl/doctor/wire.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <net/if.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/rtnetlink.h>

#include "host/namespace.h"
#include "host/network/link.h"

#define INTERFACE "eth0"
#define CONTAINER_ADDRESS "192.0.2.1"
#define PREFIX 24

static bool bring_up(const char *text, struct error *err)
{
	struct egress_target address = { AF_INET, .prefix = PREFIX };
	int index = (int)if_nametoindex(INTERFACE);

	inet_pton(AF_INET, text, address.address);
	return link_set_up(LINK_LOOPBACK, err) && link_set_up(index, err) &&
	       link_add_address(index, &address, err) &&
	       link_add_route(index, &(struct link_route){ .to = egress_subnet(address, PREFIX) },
	                      RT_TABLE_MAIN, NULL, err);
}

static bool set_up_container(void *context, struct error *err)
{
	const struct wire *wire = context;
	const struct link own = { .name = INTERFACE, .mtu = ETH_DATA_LEN, .mac = { 2, [5] = 1 } },
	                  peer = { .name = INTERFACE, .mtu = ETH_DATA_LEN, .mac = { 2, [5] = 2 } };

	return link_add_pair(&own, &peer, wire->peer, err) && bring_up(CONTAINER_ADDRESS, err);
}

/* The kernel completes a connection by itself, so nobody has to accept it. */
static bool set_up_peer(void *context, struct error *err)
{
	struct wire *wire = context;
	struct sockaddr_in own = { AF_INET, htons(WIRE_PORT),
		                   .sin_addr = { inet_addr(WIRE_PEER) } };

	if (!bring_up(WIRE_PEER, err))
		return false;
	wire->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	wire->queries = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return (wire->listener >= 0 && wire->queries >= 0 &&
	        bind(wire->queries, (struct sockaddr *)&own, sizeof(own)) == 0 &&
	        bind(wire->listener, (struct sockaddr *)&own, sizeof(own)) == 0 &&
	        listen(wire->listener, 1) == 0) ||
	       error_errno(err, "cannot listen on " WIRE_PEER);
}

bool wire_make(struct arena *arena, struct wire *wire, struct error *err)
{
	return (wire->container = namespace_new_network(err)) >= 0 &&
	       (wire->peer = namespace_new_network(err)) >= 0 &&
	       namespace_run_in_network(file_fd_link(arena, wire->container), set_up_container,
	                                wire, err) &&
	       namespace_run_in_network(file_fd_link(arena, wire->peer), set_up_peer, wire, err);
}

/* It leaves the query in the socket, as evidence. */
static _Noreturn void answer(int queries)
{
	union {
		HEADER header;
		char bytes[NS_PACKETSZ];
	} message;
	struct sockaddr_in client;
	socklen_t length = sizeof(client);

	prctl(PR_SET_PDEATHSIG, SIGKILL);

	ssize_t size = recvfrom(queries, &message, sizeof(message), MSG_PEEK,
	                        (struct sockaddr *)&client, &length);

	message.header.qr = 1;
	if (size > 0)
		sendto(queries, &message, (size_t)size, 0, (struct sockaddr *)&client, length);
	_exit(0);
}

bool wire_start_resolver(struct wire *wire, struct error *err)
{
	wire->resolver = fork();
	if (wire->resolver == 0)
		answer(wire->queries);
	return wire->resolver > 0 || error_errno(err, "cannot start a resolver for the probe");
}

bool wire_was_asked(const struct wire *wire)
{
	return recv(wire->queries, &(char){ 0 }, 1, MSG_PEEK | MSG_DONTWAIT) >= 0;
}

void wire_close(struct wire *wire)
{
	if (wire->resolver > 0 && kill(wire->resolver, SIGKILL) == 0)
		waitpid(wire->resolver, NULL, 0);
	wire->resolver = 0;
	file_close(&wire->queries);
	file_close(&wire->listener);
	file_close(&wire->peer);
	file_close(&wire->container);
}
