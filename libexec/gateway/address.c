#include "libexec/gateway/address.h"

#include <string.h>

struct address address_of(const struct egress_target *host)
{
	struct address address = ADDRESS_EMPTY;

	if (host->family == AF_INET) {
		address.v4 = (struct sockaddr_in){ AF_INET, .sin_port = htons(host->first_port) };
		address.size = sizeof(address.v4);
		memcpy(&address.v4.sin_addr, host->address, sizeof(address.v4.sin_addr));
	} else {
		address.v6 =
		        (struct sockaddr_in6){ AF_INET6, .sin6_port = htons(host->first_port) };
		memcpy(&address.v6.sin6_addr, host->address, sizeof(address.v6.sin6_addr));
	}
	return address;
}

struct egress_target address_host(const struct address *address)
{
	if (address->any.sa_family == AF_INET)
		return egress_host(AF_INET, &address->v4.sin_addr, ntohs(address->v4.sin_port));
	return egress_host(AF_INET6, &address->v6.sin6_addr, ntohs(address->v6.sin6_port));
}
