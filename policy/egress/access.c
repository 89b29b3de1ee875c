#include "policy/egress/access.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

static const struct egress_target web_ports[] = {
	{ .first_port = PORT_HTTP, .last_port = PORT_HTTP },
	{ .first_port = PORT_HTTPS, .last_port = PORT_HTTPS },
};

/* The last has ::1, and IPv4 addresses as an IPv6 socket writes them. */
static struct egress_target local_ranges[] = {
	{ AF_INET, { 0 }, .prefix = 8 },
	{ AF_INET, { 127 }, .prefix = 8 },
	{ AF_INET6, { 0 }, .prefix = 80 },
};

struct access access_make(struct arena *arena, const struct egress_policy *policy,
                          const struct egress_place *place)
{
	return (struct access){ policy, place, rules_make(arena, policy, place),
		                rules_for_names(arena, policy, place),
		                rules_for_internal(arena, policy, place) };
}

bool access_is_local(const struct egress_target *address)
{
	return egress_any_covers(&(struct egress_targets){ local_ranges, LENGTH(local_ranges) },
	                         address);
}

static bool opens_port(const struct egress_name *name, uint16_t port)
{
	if (port == ACCESS_ANY_PORT)
		return true;
	return name->ports.first_port ? egress_has_port(&name->ports, port)
	                              : port == PORT_HTTP || port == PORT_HTTPS;
}

static bool closes_port(const struct egress_name *name, uint16_t port)
{
	return egress_has_port(&name->ports, port);
}

/* A whole name beats a wildcard, one with more labels beats another, and then fewer ports do. */
static int rank_of(const struct egress_name *name)
{
	int labels = name->pattern[0] == '*' ? 1 : NAME_MAX_LENGTH;

	for (const char *dot = name->pattern; (dot = strchr(dot + 1, '.'));)
		labels++;
	return (labels + 1) * (UINT16_MAX + 1) - egress_port_count(&name->ports);
}

/* That of the most specific entry for the host and port, or 0. */
static int best_rank(const struct access *access, const struct egress_names *names,
                     bool (*has_port)(const struct egress_name *, uint16_t), const char *host,
                     uint16_t port)
{
	int best = 0;

	array_each(name, names)
		if (has_port(name, port) &&
		    name_matches(name->pattern, access->place->namespace, host))
			best = MAX(best, rank_of(name));
	return best;
}

struct listing access_list(const struct access *access, const char *host, uint16_t port)
{
	const struct egress_policy *policy = access->policy;
	int denied = best_rank(access, &policy->deny.names, closes_port, host, port);
	struct listing listing = {
		.allowed = best_rank(access, &policy->allow.names, opens_port, host, port) > denied,
		.internal =
		        best_rank(access, &policy->internal.names, opens_port, host, port) > denied,
	};

	listing.denied = denied && !listing.allowed && !listing.internal;
	return listing;
}

static bool can_open(const struct egress_rules *rules, const struct egress_target *to)
{
	if (access_is_local(to))
		return false;
	return to->first_port == ACCESS_ANY_PORT ? rules_allow_some_port(rules, to)
	                                         : rules_allow(rules, to);
}

bool access_allows_address(const struct access *access, const struct egress_target *to)
{
	return can_open(&access->direct, to);
}

enum access_verdict access_judge(const struct access *access, const char *chain,
                                 const struct egress_target *to)
{
	bool allowed = false, internal = *chain;
	char host[NAME_MAX_LENGTH + 1];

	for (const char *at = chain, *end; (end = strchr(at, ' ')); at = end + 1) {
		struct listing listing = name_read_host(at, (size_t)(end - at), host)
		                                 ? access_list(access, host, to->first_port)
		                                 : (struct listing){ 0 };

		if (listing.denied)
			return ACCESS_DENIED;
		allowed |= listing.allowed && at == chain;
		internal &= listing.internal;
	}
	if ((allowed && can_open(&access->named, to)) ||
	    (internal && can_open(&access->internal, to)))
		return ACCESS_OPEN;
	return ACCESS_SILENT;
}

static int by_first_port(const void *left, const void *right)
{
	const struct egress_target *a = left, *b = right;

	return a->first_port - b->first_port;
}

/* Ranges that neither touch nor overlap. `unstated` is what an entry without a port means. */
static struct egress_targets ports_of(struct arena *arena, const struct egress_names *names,
                                      const struct egress_target *unstated, size_t count)
{
	struct egress_targets all = { 0 }, merged = { 0 };

	array_each(name, names)
		for (size_t i = 0; i < (name->ports.first_port ? 1 : count); i++)
			array_push(arena, &all, name->ports.first_port ? name->ports : unstated[i]);
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_first_port);
	array_each(range, &all) {
		struct egress_target *last = merged.count ? &merged.items[merged.count - 1] : NULL;

		if (last && range->first_port <= last->last_port + 1)
			last->last_port = MAX(last->last_port, range->last_port);
		else
			array_push(arena, &merged, *range);
	}
	return merged;
}

/* Adds the target on those of the ports that it has. */
static void add_overlap(struct arena *arena, const struct egress_target *target,
                        const struct egress_targets *ports, struct egress_targets *targets)
{
	array_each(range, ports) {
		struct egress_target both = *target;

		both.first_port = MAX(target->first_port, range->first_port);
		both.last_port = (uint16_t)MIN(target->first_port ? target->last_port : UINT16_MAX,
		                               range->last_port);
		if (both.first_port <= both.last_port)
			array_push(arena, targets, both);
	}
}

static struct egress_targets named_ports(struct arena *arena, const struct egress_policy *policy)
{
	static struct egress_target every_port = { .first_port = 1, .last_port = UINT16_MAX };

	if (policy->mode == EGRESS_NONE)
		return ports_of(arena, &policy->allow.names, web_ports, LENGTH(web_ports));
	return policy->learn ? (struct egress_targets){ &every_port, 1 }
	                     : ports_of(arena, &policy->deny.names, &every_port, 1);
}

struct diversion access_diversion(struct arena *arena, const struct egress_policy *policy)
{
	struct diversion diversion = { .undecided = named_ports(arena, policy) };
	struct egress_targets ports =
	        ports_of(arena, &policy->internal.names, web_ports, LENGTH(web_ports));

	array_each(range, &policy->internal_ranges)
		add_overlap(arena, range, &ports, &diversion.internal);
	return diversion;
}
