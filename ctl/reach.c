#include "ctl/reach.h"

#include <string.h>
#include <sys/socket.h>

#include "ctl/reach_tree.h"

#define PATH_IPV4 "4"
#define PATH_IPV6 "6"

/* For @network: a subnet that is not public, and that no policy has a reason to name. */
static struct egress_target some_subnet = { AF_INET, { 240 }, .prefix = 24 };

static void add(struct reach_tree *tree, struct reach_entry entry,
                const struct egress_target *ports)
{
	entry.first_port = ports->first_port;
	entry.last_port = ports->first_port ? ports->last_port : UINT16_MAX;
	array_push(tree->arena, tree, entry);
}

/* With a gateway, port 53 is its alone, whatever an entry says. Rank 0 is the highest. */
static void close_dns(struct reach_tree *tree, enum reach_side side, const char *path)
{
	array_push(tree->arena, tree,
	           (struct reach_entry){ path, side, 0, false, PORT_DNS, PORT_DNS });
}

static const char *path_of_range(struct arena *arena, const struct egress_target *range)
{
	char *path = arena_alloc(arena, range->prefix + 2);

	if (range->family != AF_UNSPEC)
		path[0] = *(range->family == AF_INET ? PATH_IPV4 : PATH_IPV6);
	for (unsigned bit = 0; bit < range->prefix; bit++)
		path[bit + 1] =
		        range->address[bit / 8] & (0x80 >> bit % 8) ? REACH_HIGH : REACH_LOW;
	return path;
}

/* A name is taken for some public address, and is read from its end. */
static const char *path_of_name(struct arena *arena, const char *pattern)
{
	char *path = arena_printf(arena, PATH_IPV4 "/%s", pattern), *at = strchr(path, '/') + 1;

	for (size_t left = strlen(pattern); left > 0 && pattern[left - 1] != '*'; left--)
		*at++ = pattern[left - 1];
	*at = '\0';
	return pattern[0] == '*' ? path : arena_printf(arena, "%s$", path);
}

static void add_rules(struct reach_tree *tree, enum reach_side side,
                      const struct egress_rules *rules, bool has_gateway)
{
	int rank = 0;

	array_each(rule, rules) {
		const char *path = path_of_range(tree->arena, &rule->target);

		add(tree, (struct reach_entry){ path, side, --rank, .allow = rule->allow },
		    &rule->target);
		if (has_gateway && rule->allow && egress_has_port(&rule->target, PORT_DNS))
			close_dns(tree, side, path);
	}
	add(tree, (struct reach_entry){ "", side, --rank, .allow = rules->allow_rest },
	    &(struct egress_target){ 0 });
}

static void add_names(struct reach_tree *tree, enum reach_side side,
                      const struct egress_names *names, bool allow)
{
	static const struct egress_target web_ports[] = {
		{ .first_port = PORT_HTTP, .last_port = PORT_HTTP },
		{ .first_port = PORT_HTTPS, .last_port = PORT_HTTPS },
	};

	array_each(name, names) {
		struct reach_entry entry = { path_of_name(tree->arena, name->pattern), side,
			                     -2 * egress_port_count(&name->ports) + !allow,
			                     .allow = allow };

		if (!allow || name->ports.first_port)
			add(tree, entry, &name->ports);
		else
			for (size_t i = 0; i < LENGTH(web_ports); i++)
				add(tree, entry, &web_ports[i]);
		if (allow)
			close_dns(tree, side, entry.path);
	}
}

static void add_policy(struct reach_tree *tree, enum reach_side side,
                       const struct egress_policy *policy, const struct egress_place *place)
{
	struct egress_rules rules = rules_make(tree->arena, policy, place);

	add_rules(tree, side, &rules, egress_needs_gateway(policy));
	add_names(tree, side, &policy->allow.names, true);
	add_names(tree, side, &policy->deny.names, false);
}

static bool connects_to_more(struct arena *arena, const struct egress_policy *one,
                             const struct egress_policy *other)
{
	struct egress_place place = { .subnets = { &some_subnet, 1 } };
	struct reach_tree tree = { .arena = arena };

	add_policy(&tree, REACH_ONE, one, &place);
	/* Unpinned, the resolvers are whichever the container names, and so any that `one` pins. */
	place.resolvers = one->dns.resolvers;
	add_policy(&tree, REACH_OTHER, other, &place);
	return reach_tree_exceeds(&tree);
}

/* By the names in `allow`, or in `internal`, and by nothing else. */
static bool lists_more(struct arena *arena, const struct egress_policy *one,
                       const struct egress_policy *other, bool internal)
{
	struct reach_tree tree = { .arena = arena };

	for (enum reach_side side = 0; side < REACH_SIDES; side++) {
		const struct egress_policy *policy = side == REACH_ONE ? one : other;

		add_names(&tree, side, internal ? &policy->internal.names : &policy->allow.names,
		          true);
		add_names(&tree, side, &policy->deny.names, false);
	}
	return reach_tree_exceeds(&tree);
}

static bool resolves_more(struct arena *arena, const struct egress_policy *one,
                          const struct egress_policy *other)
{
	bool filtered = egress_filters_dns(one);

	if (egress_has_no_dns(one) ||
	    (filtered && !one->allow.names.count && !one->internal.names.count))
		return false;
	if (other->dns.pinned && (!one->dns.pinned || egress_has_no_dns(other)))
		return true;
	return egress_filters_dns(other) && (!filtered || lists_more(arena, one, other, false));
}

static bool rules_exceed(struct arena *arena, struct egress_rules one, struct egress_rules other)
{
	struct reach_tree tree = { .arena = arena };

	add_rules(&tree, REACH_ONE, &one, true);
	add_rules(&tree, REACH_OTHER, &other, true);
	return reach_tree_exceeds(&tree);
}

/* Not if the other reaches those ranges by address, or by the same names. */
static bool opens_more_inside(struct arena *arena, const struct egress_policy *one,
                              const struct egress_policy *other)
{
	const struct egress_place place = { 0 };
	struct egress_rules ranges = rules_for_internal(arena, one, &place);

	return one->internal.names.count &&
	       rules_exceed(arena, ranges, rules_make(arena, other, &place)) &&
	       (lists_more(arena, one, other, true) ||
	        rules_exceed(arena, ranges, rules_for_internal(arena, other, &place)));
}

bool reach_exceeds(const struct egress_policy *one, const struct egress_policy *other)
{
	AUTO_ARENA struct arena *arena = arena_new();

	return resolves_more(arena, one, other) || connects_to_more(arena, one, other) ||
	       opens_more_inside(arena, one, other);
}
