/* Egress rules, written as nftables tables. */
#pragma once

#include "host/network/nft.h"
#include "policy/egress.h"

#define RULESET_BLOCKED "blocked" /* A chain, and its counter. */

/* For whatever goes through the host's network stack. */
void ruleset_add_inet(struct nft_batch *batch, const struct egress_rules *rules,
                      const char *comment);

/* For the frames of a network stack that is the runtime's own. */
void ruleset_add_netdev(struct nft_batch *batch, const struct egress_rules *rules,
                        const struct strv *interfaces, const char *comment);
