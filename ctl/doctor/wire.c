#include "ctl/doctor/wire.h"

#include <arpa/inet.h>
#include <net/if.h>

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
	return (wire->listener >= 0 &&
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

void wire_close(struct wire *wire)
{
	file_close(&wire->listener);
	file_close(&wire->peer);
	file_close(&wire->container);
}
