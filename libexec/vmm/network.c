/*
 * QEMU turns the guest's packets into ordinary sockets in the container's network namespace. So
 * the egress rules there hold, and the guest cannot put a frame of its own making on the wire.
 */
#include "libexec/vmm/vmm.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>

static void note_address(struct network *network, const struct sockaddr *address)
{
	const struct sockaddr_in *in = (const void *)address;
	const struct sockaddr_in6 *in6 = (const void *)address;

	if (address->sa_family == AF_INET && network->ipv4 == 0)
		network->ipv4 = ntohl(in->sin_addr.s_addr);
	if (address->sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&in6->sin6_addr))
		network->ipv6 = true;
}

bool network_find(struct network *network, struct error *err)
{
	struct ifaddrs *all;

	if (getifaddrs(&all) < 0)
		return error_errno(err, "cannot list the container's addresses");
	*network = (struct network){ 0 };
	for (const struct ifaddrs *one = all; one; one = one->ifa_next)
		if (one->ifa_addr && !(one->ifa_flags & IFF_LOOPBACK))
			note_address(network, one->ifa_addr);
	freeifaddrs(all);
	if (network->ipv6 && network->ipv4 == 0)
		return error_set(err, "a microVM does not support an IPv6-only network");
	return true;
}

void network_forward(const struct network *network, struct ports *ports, int monitor)
{
	char guest[INET_ADDRSTRLEN];
	uint32_t port;
	bool open;

	if (!ports_take_news(ports, &port, &open) || network->ipv4 == 0)
		return;

	const char *protocol = port >= FRAME_UDP ? "udp" : "tcp";

	port %= FRAME_UDP;
	inet_ntop(AF_INET, &(struct in_addr){ htonl(network->ipv4) }, guest, sizeof(guest));
	if (open)
		dprintf(monitor, "hostfwd_add %s::%u-%s:%u\n", protocol, port, guest, port);
	else
		dprintf(monitor, "hostfwd_remove %s::%u\n", protocol, port);
}
