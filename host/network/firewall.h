/*
 * A container's egress rules, as nftables tables in its own network namespace. Each table names the
 * container's process as its owner, and nobody else's create or delete touches it while that lives.
 */
#pragma once

#include "host/process.h"
#include "policy/egress.h"

struct firewall_state {
	bool installed;
	uint64_t blocked_packets;
	const char *fingerprint; /* Changes when the rules do. The arena's. */
};

/* `frames` says that the runtime has a network stack of its own, which the inet table never sees.
 */
bool firewall_install(struct arena *arena, const struct process *owner,
                      const struct egress_rules *rules, bool frames, struct firewall_state *state,
                      struct error *err);

bool firewall_read(struct arena *arena, const struct process *owner, struct firewall_state *state,
                   struct error *err);

/* For an owner that has ended, from the namespace at `path`. */
bool firewall_remove(struct arena *arena, const char *path, const struct process *owner,
                     struct error *err);
