/* Between the policy's addresses and those of sockets. */
#pragma once

#include <netinet/in.h>

#include "policy/egress/target.h"

struct address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
	socklen_t size;
};

/* Room for a call to write any into. */
#define ADDRESS_EMPTY ((struct address){ .size = sizeof(struct sockaddr_in6) })

struct address address_of(const struct egress_target *host);
struct egress_target address_host(const struct address *address);
