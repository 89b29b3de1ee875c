/* Where one container's egress applies: what the policy's words stand for there. */
#pragma once

#include "policy/egress/target.h"

struct egress_place {
	const char *namespace;         /* Its pod's, or NULL. */
	struct strv resolvers;         /* Its own, as plain addresses. */
	struct strv search;            /* Its search domains. */
	struct egress_targets subnets; /* What @network stands for, */
	struct egress_targets hosts;   /* less these, which are the node's. */
};

/* Adds the resolvers and the search domains that the text of a resolv.conf names. */
void place_read_resolv_conf(struct arena *arena, const char *text, struct egress_place *place);
