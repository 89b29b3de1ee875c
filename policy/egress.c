#include "policy/egress.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"
#include "engine/engine.h"

#define DNS_PORT 53

/* More than libc or Docker would ever use, so that a resolv.conf cannot open a whole network. */
#define MAX_RESOLVERS 16

const struct strv egress_mode_names = STRV("open", "public", "none");
const struct strv egress_origin_names = STRV("dns", "deny", "allow", "built-in");

static const struct strv not_public =
        STRV("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10", /* private */
             "169.254.0.0/16", "fe80::/10",     /* link-local */
             "100.64.0.0/10", "64:ff9b:1::/48", /* translated */
             "168.63.129.16",                   /* Azure's service for its machines */
             "0.0.0.0/8", "192.0.0.0/24", "198.18.0.0/15", "224.0.0.0/3", "ff00::/8");

/* IPv6 prefixes that a gateway or the node turns into the IPv4 address that follows them. */
static const struct egress_target carriers[] = {
	{ AF_INET6, { 0, 0x64, 0xff, 0x9b }, .prefix = 96 }, /* NAT64 */
	{ AF_INET6, { 0x20, 0x02 }, .prefix = 16 },          /* 6to4 */
};

bool egress_restricts(const struct egress_policy *policy)
{
	return policy->mode != EGRESS_OPEN || policy->deny.count || policy->dns.pinned;
}

/* Drops a zone, as in fe80::1%eth0. */
static void add_resolver(struct arena *arena, const char *word, struct strv *resolvers)
{
	const char *address = arena_strndup(arena, word, strcspn(word, "%"));
	struct egress_target target;
	struct error ignored;

	if (resolvers->count < MAX_RESOLVERS && !strchr(address, '/') &&
	    egress_parse_target(arena, address, &target, &ignored) && !target.first_port)
		strv_add_once(arena, resolvers, address);
}

/*
 * Docker's embedded resolver forwards from inside the container's namespace, to servers that
 * Docker lists in a comment. Those that it reaches from the host are written host(...).
 */
void egress_find_resolvers(struct arena *arena, const char *text, struct strv *resolvers)
{
	struct strv lines = strv_split(arena, text, "\r\n");

	strv_each(line, &lines) {
		struct strv words = strv_split(arena, line, " \t[]");

		if (words.count >= 2 && text_is(words.items[0], "nameserver"))
			add_resolver(arena, words.items[1], resolvers);
		else if (text_after(line, engine_docker.resolver.upstreams))
			strv_each(word, &words)
				add_resolver(arena, word, resolvers);
	}
}

static bool contains(const struct egress_target *outer, const struct egress_target *inner)
{
	for (unsigned bit = 0; bit < outer->prefix; bit++)
		if ((outer->address[bit / 8] ^ inner->address[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return outer->family == inner->family && outer->prefix < inner->prefix;
}

/* Under `none`, a built-in range matters only where a wider entry of `allow` would open it. */
static bool needs_range(const struct egress_policy *policy, const struct egress_target *range)
{
	array_each(allowed, &policy->allow)
		if (policy->mode == EGRESS_NONE && contains(allowed, range))
			return true;
	return policy->mode == EGRESS_PUBLIC;
}

static void add_denial(struct arena *arena, const struct egress_policy *policy,
                       struct egress_rule rule, struct egress_rules *rules)
{
	if (rule.origin != ORIGIN_BUILT_IN || needs_range(policy, &rule.target))
		array_push(arena, rules, rule);
}

/* An IPv4 range is closed under its IPv6 names too. */
static void deny(struct arena *arena, const struct egress_policy *policy,
                 const struct egress_target *range, enum egress_origin origin,
                 struct egress_rules *rules)
{
	add_denial(arena, policy, (struct egress_rule){ false, *range, origin }, rules);
	for (size_t i = 0; i < LENGTH(carriers) && range->family == AF_INET; i++) {
		struct egress_target carried = carriers[i];

		memcpy(carried.address + carried.prefix / 8, range->address, 4);
		carried.prefix += range->prefix;
		carried.first_port = range->first_port;
		carried.last_port = range->last_port;
		add_denial(arena, policy, (struct egress_rule){ false, carried, origin }, rules);
	}
}

static int port_count(const struct egress_target *target)
{
	return target->first_port ? target->last_port - target->first_port + 1 : 65536;
}

static int most_specific_first(const void *left, const void *right)
{
	const struct egress_rule *a = left, *b = right;
	const int differences[] = {
		a->target.family - b->target.family,
		(int)b->target.prefix - (int)a->target.prefix,
		port_count(&a->target) - port_count(&b->target),
		(int)a->origin - (int)b->origin,
		memcmp(a->target.address, b->target.address, sizeof(a->target.address)),
	};

	for (size_t i = 0; i < LENGTH(differences); i++)
		if (differences[i])
			return differences[i];
	return a->target.first_port - b->target.first_port;
}

struct egress_rules egress_make_rules(struct arena *arena, const struct egress_policy *policy,
                                      const struct strv *resolvers)
{
	const struct egress_dns *dns = &policy->dns;
	struct egress_rules rules = {
		.allow_rest = policy->mode != EGRESS_NONE,
		.block_docker_resolver =
		        dns->pinned && !strv_has(&dns->resolvers, engine_docker.resolver.address),
	};
	struct egress_target target;
	struct error ignored;

	if (!egress_restricts(policy))
		return rules;
	strv_each(resolver, dns->pinned ? &dns->resolvers : resolvers) {
		if (!egress_parse_target(arena, resolver, &target, &ignored))
			continue;
		target.first_port = target.last_port = DNS_PORT;
		array_push(arena, &rules, (struct egress_rule){ true, target, ORIGIN_DNS });
	}

	size_t lists = rules.count;

	array_each(denied, &policy->deny)
		deny(arena, policy, denied, ORIGIN_DENY, &rules);
	array_each(allowed, &policy->allow)
		array_push(arena, &rules, (struct egress_rule){ true, *allowed, ORIGIN_ALLOW });
	strv_each(range, &not_public)
		if (egress_parse_target(arena, range, &target, &ignored))
			deny(arena, policy, &target, ORIGIN_BUILT_IN, &rules);
	if (rules.count > lists)
		qsort(rules.items + lists, rules.count - lists, sizeof(*rules.items),
		      most_specific_first);

	if (rules.allow_rest && (policy->mode == EGRESS_PUBLIC || dns->pinned)) {
		target = (struct egress_target){ .first_port = DNS_PORT, .last_port = DNS_PORT };
		array_push(arena, &rules, (struct egress_rule){ false, target, ORIGIN_DNS });
	}
	return rules;
}
