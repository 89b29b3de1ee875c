/* A container's egress rules, as nftables tables in its own network namespace. */
#pragma once

#include "host/process.h"
#include "policy/egress.h"

/* `frames` says that the runtime has a network stack of its own, which the inet table never sees.
 */
bool firewall_install(struct arena *arena, const struct process *container,
                      const struct egress_rules *rules, bool frames, struct error *err);

struct firewall_state {
	bool installed;
	uint64_t blocked_packets;
};

bool firewall_read(struct arena *arena, const struct process *container,
                   struct firewall_state *state, struct error *err);
