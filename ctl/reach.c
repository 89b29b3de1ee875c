#include "ctl/reach.h"

#include <sys/socket.h>

static bool bit_of(const uint8_t *address, unsigned bit)
{
	return address[bit / 8] & (0x80 >> bit % 8);
}

/* The first address past the target's range. */
static struct egress_target just_past(struct egress_target target)
{
	for (unsigned bit = target.prefix; bit-- > 0;) {
		target.address[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
		if (bit_of(target.address, bit))
			break;
	}
	return target;
}

/* A verdict can change only where some rule's range of addresses or of ports begins or ends. */
struct edges {
	struct egress_targets addresses;
	struct {
		uint16_t *items;
		size_t count;
	} ports;
};

static void add_port(struct arena *arena, struct edges *edges, uint16_t port)
{
	array_each(known, &edges->ports)
		if (*known == port)
			return;
	array_push(arena, &edges->ports, port);
}

static void add_edges(struct arena *arena, struct edges *edges, const struct egress_rules *rules)
{
	array_each(rule, rules) {
		add_port(arena, edges, rule->target.first_port);
		add_port(arena, edges, (uint16_t)(rule->target.last_port + 1));
		if (rule->target.family == AF_UNSPEC)
			continue;
		array_push(arena, &edges->addresses, rule->target);
		array_push(arena, &edges->addresses, just_past(rule->target));
	}
}

bool reach_exceeds(const struct egress_policy *one, const struct egress_policy *other)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct egress_rules ones = rules_make(arena, one, &(struct egress_place){ 0 });
	struct egress_rules others = rules_make(arena, other, &(struct egress_place){ 0 });
	struct edges edges = { 0 };

	/* Unpinned, the resolvers are whichever the container names. */
	if (other->dns.pinned && !one->dns.pinned)
		return true;
	/* ...and so, on the other side, they include any that `one` pins. */
	if (one->dns.pinned && !other->dns.pinned)
		others = rules_make(arena, other,
		                    &(struct egress_place){ .resolvers = one->dns.resolvers });

	array_push(arena, &edges.addresses, (struct egress_target){ .family = AF_INET });
	array_push(arena, &edges.addresses, (struct egress_target){ .family = AF_INET6 });
	add_port(arena, &edges, 0);
	add_edges(arena, &edges, &ones);
	add_edges(arena, &edges, &others);
	array_each(to, &edges.addresses) {
		array_each(port, &edges.ports) {
			*to = egress_host(to->family, to->address, *port);
			if (rules_allow(&ones, to) && !rules_allow(&others, to))
				return true;
		}
	}
	return false;
}

bool reach_opens_private(const struct egress_policy *policy, const struct egress_target *entry)
{
	AUTO_ARENA struct arena *arena = arena_new();
	const struct egress_policy public = { .mode = EGRESS_PUBLIC };
	struct egress_rules own = rules_make(arena, policy, &(struct egress_place){ 0 });
	struct egress_rules usual = rules_make(arena, &public, &(struct egress_place){ 0 });
	struct egress_target host = *entry;

	host.first_port = host.last_port = 0;
	return policy->mode != EGRESS_OPEN && entry->family != AF_UNSPEC &&
	       rules_allow(&own, entry) && !rules_allow(&usual, &host);
}
