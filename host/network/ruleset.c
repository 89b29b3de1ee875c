#include "host/network/ruleset.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_conntrack_tuple_common.h>
#include <netinet/icmp6.h>
#include <netinet/tcp.h>

#include "engine/engine.h"

#define OUT "out"
#define IN "in"

#define LOOPBACK_INDEX 1
#define MLD2_REPORT 143
#define SOURCE_PORT 0
#define DESTINATION_PORT 2
#define TCP_FLAGS 13
#define NFT_TYPE_PORT 13
#define NFT_TYPE_PAIR(first, second) ((first) << 6 | (second))

static const struct ip_version {
	int family;
	uint8_t nfproto;
	uint16_t ethertype;
	uint32_t source, destination, size; /* Of the addresses in its header. */
	uint32_t nft_type;
	const char *name;
} versions[] = {
	{ AF_INET, NFPROTO_IPV4, ETH_P_IP, 12, 16, 4, 7, "ipv4" },
	{ AF_INET6, NFPROTO_IPV6, ETH_P_IPV6, 8, 24, 16, 8, "ipv6" },
};

static const struct transport {
	uint8_t protocol;
	uint64_t reply_ms;
	const char *name;
} transports[] = {
	{ IPPROTO_TCP, 24 * 3600 * 1000, "tcp" },
	{ IPPROTO_UDP, 120 * 1000, "udp" },
};

static void match_ethertype(struct nft_batch *batch, uint16_t ethertype)
{
	nft_load_meta(batch, NFT_META_PROTOCOL);
	nft_compare(batch, NFT_CMP_EQ, &(uint16_t){ htons(ethertype) }, 2);
}

static void match_version(struct nft_batch *batch, const struct ip_version *version)
{
	if (batch->family == NFPROTO_NETDEV) {
		match_ethertype(batch, version->ethertype);
		return;
	}
	nft_load_meta(batch, NFT_META_NFPROTO);
	nft_compare(batch, NFT_CMP_EQ, &version->nfproto, 1);
}

static void match_protocol(struct nft_batch *batch, uint8_t protocol)
{
	nft_load_meta(batch, NFT_META_L4PROTO);
	nft_compare(batch, NFT_CMP_EQ, &protocol, 1);
}

static void match_range(struct nft_batch *batch, const void *first, const void *last, uint32_t size)
{
	nft_compare(batch, NFT_CMP_GTE, first, size);
	nft_compare(batch, NFT_CMP_LTE, last, size);
}

static void match_address(struct nft_batch *batch, const struct egress_target *target)
{
	const struct ip_version *version = &versions[target->family == AF_INET6];
	uint8_t mask[16] = { 0 };

	if (target->family == AF_UNSPEC)
		return;
	match_version(batch, version);
	if (target->prefix == 0)
		return;
	for (unsigned bit = 0; bit < target->prefix; bit++)
		mask[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
	nft_load_payload(batch, NFT_PAYLOAD_NETWORK_HEADER, version->destination, version->size, 0);
	if (target->prefix < 8 * version->size)
		nft_mask(batch, mask, version->size);
	nft_compare(batch, NFT_CMP_EQ, target->address, version->size);
}

static void decide(struct nft_batch *batch, bool allow)
{
	nft_verdict(batch, allow ? NF_ACCEPT : NFT_GOTO, allow ? NULL : RULESET_BLOCKED);
}

static void add_rule(struct nft_batch *batch, const struct egress_target *target, bool allow)
{
	uint16_t first = htons(target->first_port), last = htons(target->last_port);

	for (size_t i = 0; i < (first ? LENGTH(transports) : 1); i++) {
		nft_rule(batch, OUT);
		match_address(batch, target);
		if (first) {
			match_protocol(batch, transports[i].protocol);
			nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER, DESTINATION_PORT, 2,
			                 0);
			if (first == last)
				nft_compare(batch, NFT_CMP_EQ, &first, 2);
			else
				match_range(batch, &first, &last, 2);
		}
		decide(batch, allow);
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
		nft_rule(batch, OUT);
		match_version(batch, &versions[1]);
		match_protocol(batch, IPPROTO_ICMPV6);
		nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER, 0, 1, 0);
		if (types[i][0] == types[i][1])
			nft_compare(batch, NFT_CMP_EQ, &types[i][0], 1);
		else
			match_range(batch, &types[i][0], &types[i][1], 1);
		decide(batch, true);
	}
}

/* The rest is allowed for IP alone. */
static void add_rules(struct nft_batch *batch, const struct egress_rules *rules)
{
	allow_discovery(batch);
	array_each(rule, rules)
		add_rule(batch, &rule->target, rule->allow);
	for (size_t i = 0; i < LENGTH(versions) && rules->allow_rest; i++)
		add_rule(batch, &(struct egress_target){ .family = versions[i].family }, true);
	nft_rule(batch, OUT);
	decide(batch, false);
}

static void start_table(struct nft_batch *batch, uint8_t family, const char *comment)
{
	nft_table(batch, family, comment);
	nft_counter(batch, RULESET_BLOCKED);
	nft_chain(batch, RULESET_BLOCKED);
	nft_rule(batch, RULESET_BLOCKED);
	nft_count(batch, RULESET_BLOCKED);
}

void ruleset_add_inet(struct nft_batch *batch, const struct egress_rules *rules,
                      const char *comment)
{
	struct egress_target resolver = { .family = AF_INET, .prefix = 32 };

	start_table(batch, NFPROTO_INET, comment);
	nft_rule(batch, RULESET_BLOCKED);
	match_protocol(batch, IPPROTO_TCP);
	nft_reject(batch, NFT_REJECT_TCP_RST);
	nft_rule(batch, RULESET_BLOCKED);
	nft_reject(batch, NFT_REJECT_ICMPX_UNREACH);

	nft_base_chain(batch, OUT, NF_INET_LOCAL_OUT, NULL);
	nft_rule(batch, OUT);
	nft_load_direction(batch);
	nft_compare(batch, NFT_CMP_EQ, &(uint8_t){ IP_CT_DIR_REPLY }, 1);
	decide(batch, true);
	if (rules->block_docker_resolver &&
	    inet_pton(AF_INET, engine_docker.resolver.address, resolver.address))
		add_rule(batch, &resolver, false);
	nft_rule(batch, OUT);
	nft_load_meta(batch, NFT_META_OIF);
	nft_compare(batch, NFT_CMP_EQ, &(uint32_t){ LOOPBACK_INDEX }, 4);
	decide(batch, true);
	add_rules(batch, rules);
}

/* Loads the peer's address and our port, and for TCP whether the packet opens a connection. */
static void start_reply_rule(struct nft_batch *batch, const struct ip_version *version,
                             uint8_t protocol, bool inbound)
{
	nft_rule(batch, inbound ? IN : OUT);
	match_version(batch, version);
	match_protocol(batch, protocol);
	if (protocol == IPPROTO_TCP) {
		nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER, TCP_FLAGS, 1, 0);
		nft_mask(batch, &(uint8_t){ TH_SYN | TH_ACK }, 1);
		nft_compare(batch, inbound ? NFT_CMP_EQ : NFT_CMP_NEQ, &(uint8_t){ TH_SYN }, 1);
	}
	nft_load_payload(batch, NFT_PAYLOAD_NETWORK_HEADER,
	                 inbound ? version->source : version->destination, version->size, 0);
	nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER,
	                 inbound ? DESTINATION_PORT : SOURCE_PORT, 2, version->size / 4);
	if (protocol == IPPROTO_UDP)
		nft_load_payload(batch, NFT_PAYLOAD_TRANSPORT_HEADER,
		                 inbound ? SOURCE_PORT : DESTINATION_PORT, 2,
		                 version->size / 4 + 1);
}

/* A netdev chain has no connection tracking, so a set remembers who called. */
static void allow_replies(struct nft_batch *batch, const struct ip_version *version,
                          const struct transport *transport)
{
	const char *set =
	        arena_printf(batch->arena, "%s_%s_callers", version->name, transport->name);
	uint32_t type = NFT_TYPE_PAIR(version->nft_type, NFT_TYPE_PORT), size = version->size + 4;
	bool udp = transport->protocol == IPPROTO_UDP;

	/* For UDP the peer's port too, or a resolver's answer would open all of its ports. */
	nft_timed_set(batch, set, udp ? NFT_TYPE_PAIR(type, NFT_TYPE_PORT) : type,
	              udp ? size + 4 : size, transport->reply_ms);
	start_reply_rule(batch, version, transport->protocol, true);
	nft_update_set(batch, set);
	start_reply_rule(batch, version, transport->protocol, false);
	nft_in_set(batch, set);
	nft_update_set(batch, set);
	decide(batch, true);
}

void ruleset_add_netdev(struct nft_batch *batch, const struct egress_rules *rules,
                        const struct strv *interfaces, const char *comment)
{
	start_table(batch, NFPROTO_NETDEV, comment);
	nft_rule(batch, RULESET_BLOCKED);
	nft_verdict(batch, NF_DROP, NULL);

	nft_base_chain(batch, IN, NF_NETDEV_INGRESS, interfaces);
	nft_base_chain(batch, OUT, NF_NETDEV_EGRESS, interfaces);
	nft_rule(batch, OUT);
	match_ethertype(batch, ETH_P_ARP);
	decide(batch, true);
	for (size_t v = 0; v < LENGTH(versions); v++)
		for (size_t t = 0; t < LENGTH(transports); t++)
			allow_replies(batch, &versions[v], &transports[t]);
	add_rules(batch, rules);
}
