/* The chains that let a packet out, or refuse it. */
#include "host/network/ruleset_parts.h"

#include <netinet/icmp6.h>

#include "policy/egress/access.h"

#define CHAIN_OUT "out"
#define CHAIN_GATEWAY "gateway"

#define MLD2_REPORT 143

/* nft's own numbers for a set's key. */
#define TYPE_IPV4 7U
#define TYPE_IPV6 8U
#define TYPE_PROTOCOL 12U
#define TYPE_PORT 13U
#define TYPE_KEY(address) ((address) << 12 | TYPE_PROTOCOL << 6 | TYPE_PORT)

static void accept_packet(struct nft_batch *batch)
{
	nft_verdict(batch, NF_ACCEPT, NULL);
}

/* A protocol of 0 is any other, which has no ports. */
static void remember(struct nft_batch *batch, const char *chain, const char *set, int family,
                     uint8_t protocol)
{
	uint32_t slot = family == AF_INET ? 1 : 4;

	nft_rule(batch, chain);
	match_family(batch, family);
	if (protocol)
		match_protocol(batch, protocol);
	load_destination(batch, family);
	nft_load_meta(batch, NFT_META_L4PROTO, slot);
	if (protocol)
		nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER, DESTINATION_PORT, 2,
		                 slot + 1);
	else
		nft_load_value(batch, &(uint16_t){ 0 }, 2, slot + 1);
	nft_count_in_set(batch, set);
	nft_verdict(batch, NFT_RETURN, NULL);
}

/* Returns a chain to jump to, which notes the packet's destination under `name`. */
static const char *add_memory(struct nft_batch *batch, const char *name)
{
	const char *chain = arena_printf(batch->arena, "note_%s", name);
	const char *more = arena_printf(batch->arena, "%s_more", name);

	nft_counter(batch, more);
	nft_chain(batch, chain);
	for (size_t i = 0; i < LENGTH(ruleset_families); i++) {
		bool v4 = ruleset_families[i] == AF_INET;
		const char *set = arena_printf(batch->arena, "%s%d", name, v4 ? 4 : 6);

		nft_set(batch, set, TYPE_KEY(v4 ? TYPE_IPV4 : TYPE_IPV6), v4 ? 12 : 24,
		        RULESET_MOST_REMEMBERED);
		remember(batch, chain, set, ruleset_families[i], IPPROTO_TCP);
		remember(batch, chain, set, ruleset_families[i], IPPROTO_UDP);
		remember(batch, chain, set, ruleset_families[i], 0);
	}
	nft_rule(batch, chain);
	nft_count(batch, more);
	return chain;
}

/*
 * A kernel answers what comes for a closed socket with a reset or an ICMP error. That is no
 * attempt, and to reject a stray segment could reset the allowed connection that it strayed from.
 */
static void drop_leftovers(struct nft_batch *batch)
{
	nft_rule(batch, RULESET_BLOCKED);
	match_conntrack(batch, NFT_CT_STATE,
	                NF_CT_STATE_INVALID_BIT | NF_CT_STATE_BIT(IP_CT_RELATED));
	nft_verdict(batch, NF_DROP, NULL);
}

static void add_blocked(struct nft_batch *batch, const struct ruleset *ruleset)
{
	/* gVisor's own stack tells a UDP socket of no other error. */
	enum nft_reject_inet_code code =
	        ruleset->inner ? NFT_REJECT_ICMPX_PORT_UNREACH : NFT_REJECT_ICMPX_ADMIN_PROHIBITED;
	const char *note = add_memory(batch, RULESET_BLOCKED);

	nft_counter(batch, RULESET_BLOCKED);
	nft_chain(batch, RULESET_BLOCKED);
	drop_leftovers(batch);
	nft_rule(batch, RULESET_BLOCKED);
	nft_count(batch, RULESET_BLOCKED);
	nft_verdict(batch, NFT_JUMP, note);
	nft_rule(batch, RULESET_BLOCKED);
	match_protocol(batch, IPPROTO_TCP);
	nft_reject(batch, NFT_REJECT_TCP_RST, code);
	nft_rule(batch, RULESET_BLOCKED);
	nft_reject(batch, NFT_REJECT_ICMPX_UNREACH, code);
}

/* While learning: what leaves past the gateway. */
static void add_reached(struct nft_batch *batch)
{
	const char *note = add_memory(batch, RULESET_REACHED);

	nft_chain(batch, RULESET_REACHED);
	nft_rule(batch, RULESET_REACHED);
	match_conntrack(batch, NFT_CT_STATE, NF_CT_STATE_BIT(IP_CT_NEW));
	nft_verdict(batch, NFT_JUMP, note);
	nft_rule(batch, RULESET_REACHED);
	accept_packet(batch);
}

/* `allowed` is the chain that an allowed packet goes on to, or NULL. */
static void add_rule(struct nft_batch *batch, const char *chain, const struct egress_rule *rule,
                     const char *allowed)
{
	const char *next = rule->allow ? allowed : RULESET_BLOCKED;

	match_rule(batch, chain, rule, false, next ? NFT_GOTO : NF_ACCEPT, next);
}

static void block_port(struct nft_batch *batch, uint8_t protocol, const struct egress_target *ports)
{
	nft_rule(batch, CHAIN_EGRESS);
	match_protocol(batch, protocol);
	match_ports(batch, DESTINATION_PORT, ports);
	nft_verdict(batch, NFT_GOTO, RULESET_BLOCKED);
}

/* What the gateway has to see does not leave without it: neither QUIC, nor an older connection. */
static void block_undiverted(struct nft_batch *batch, const struct egress_policy *policy)
{
	struct diversion diversion = access_diversion(batch->arena, policy);

	array_each(ports, &diversion.undecided) {
		block_port(batch, IPPROTO_TCP, ports);
		if (egress_has_port(ports, PORT_HTTPS))
			block_port(batch, IPPROTO_UDP,
			           &(struct egress_target){ .first_port = PORT_HTTPS,
			                                    .last_port = PORT_HTTPS });
	}
}

static void add_egress(struct nft_batch *batch, const struct ruleset *ruleset,
                       const struct egress_rules *rules)
{
	const char *allowed = ruleset->policy->learn ? RULESET_REACHED : NULL;

	if (allowed)
		add_reached(batch);
	nft_chain(batch, CHAIN_EGRESS);
	array_each(rule, rules)
		add_rule(batch, CHAIN_EGRESS, rule, allowed);
	if (rules->allow_rest)
		block_undiverted(batch, ruleset->policy);
	add_rule(batch, CHAIN_EGRESS, &(struct egress_rule){ .allow = rules->allow_rest }, allowed);
}

/* A gateway that has been taken over still reaches nothing private or denied. */
static void add_gateway(struct nft_batch *batch, const struct ruleset *ruleset)
{
	struct egress_rules rules =
	        rules_for_gateway(batch->arena, ruleset->policy, ruleset->place);
	struct egress_targets resolvers =
	        rules_resolvers(batch->arena, ruleset->policy, ruleset->place);

	nft_chain(batch, CHAIN_GATEWAY);
	array_each(rule, &rules)
		add_rule(batch, CHAIN_GATEWAY, rule, NULL);
	nft_rule(batch, CHAIN_GATEWAY);
	accept_packet(batch);

	/* A workload could otherwise answer the gateway's queries in a resolver's name. */
	array_each(resolver, &resolvers) {
		if (access_is_local(resolver) && !rules_is_docker_resolver(resolver))
			continue;
		nft_rule(batch, CHAIN_OUT);
		match_source(batch, resolver);
		match_protocol(batch, IPPROTO_UDP);
		match_ports(batch, SOURCE_PORT, resolver);
		nft_verdict(batch, NF_DROP, NULL);
	}
	nft_rule(batch, CHAIN_OUT);
	match_number(batch, NFT_META_MARK, NFT_CMP_EQ, GATEWAY_MARK);
	nft_verdict(batch, NFT_GOTO, CHAIN_GATEWAY);

	/* What has been diverted still has the interface that it was first routed to. */
	for (size_t i = 0; i < LENGTH(ruleset_families); i++) {
		struct egress_rule own = { true, .target = gateway_address(ruleset_families[i],
			                                                   ruleset->inner) };

		add_rule(batch, CHAIN_OUT, &own, NULL);
	}
}

/* Neighbour and multicast discovery, without which IPv6 has no link. */
static void allow_discovery(struct nft_batch *batch)
{
	static const uint8_t types[][2] = {
		{ MLD_LISTENER_REPORT, ND_ROUTER_SOLICIT },
		{ ND_NEIGHBOR_SOLICIT, ND_NEIGHBOR_ADVERT },
		{ MLD2_REPORT, MLD2_REPORT },
	};

	for (size_t i = 0; i < LENGTH(types); i++) {
		nft_rule(batch, CHAIN_OUT);
		match_family(batch, AF_INET6);
		match_protocol(batch, IPPROTO_ICMPV6);
		nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER, 0, 1, 0);
		match_range(batch, &types[i][0], &types[i][1], 1);
		accept_packet(batch);
	}
}

static void add_out(struct nft_batch *batch, const struct ruleset *ruleset,
                    const struct egress_rules *rules)
{
	struct egress_target resolver = rules_docker_resolver();

	nft_base_chain(batch, CHAIN_OUT, "filter", NF_INET_LOCAL_OUT, 0);
	if (ruleset->gateway)
		add_gateway(batch, ruleset);
	nft_rule(batch, CHAIN_OUT);
	match_reply(batch);
	accept_packet(batch);
	if (rules->block_docker_resolver) {
		nft_rule(batch, CHAIN_OUT);
		match_destination(batch, &resolver);
		nft_verdict(batch, NFT_GOTO, RULESET_BLOCKED);
	}
	nft_rule(batch, CHAIN_OUT);
	match_number(batch, NFT_META_OIF, NFT_CMP_EQ, LINK_LOOPBACK);
	accept_packet(batch);
	allow_discovery(batch);
	nft_rule(batch, CHAIN_OUT);
	nft_verdict(batch, NFT_GOTO, CHAIN_EGRESS);
}

void ruleset_add(struct nft_batch *batch, const struct ruleset *ruleset)
{
	struct egress_rules rules = rules_make(batch->arena, ruleset->policy, ruleset->place);

	add_blocked(batch, ruleset);
	add_egress(batch, ruleset, &rules);
	add_out(batch, ruleset, &rules);
	if (ruleset->gateway || ruleset->inner)
		ruleset_add_divert(batch, ruleset, &rules);
	if (ruleset->inner)
		ruleset_add_inner(batch, ruleset->inner);
}
