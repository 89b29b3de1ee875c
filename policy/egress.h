/* A tier's egress, and the ordered rules that it comes to. host/network/firewall.h installs them.
 */
#pragma once

#include "policy/keys.h"

enum egress_mode {
	EGRESS_OPEN,
	EGRESS_PUBLIC,
	EGRESS_NONE,
};

extern const struct strv egress_mode_names;

struct egress_target {
	int family; /* AF_INET, AF_INET6, or AF_UNSPEC for any address. */
	uint8_t address[16];
	unsigned prefix;
	uint16_t first_port, last_port; /* 0 for every port and protocol. */
};

struct egress_targets {
	struct egress_target *items;
	size_t count;
};

struct egress_dns {
	bool pinned; /* If so, `resolvers` is the whole list, and empty turns DNS off. */
	struct strv resolvers;
};

struct egress_policy {
	enum egress_mode mode;
	struct egress_targets allow, deny;
	struct egress_dns dns;
};

/* Of two rules that are equally specific, the one with the earlier origin decides. */
enum egress_origin {
	ORIGIN_DNS,
	ORIGIN_DENY,
	ORIGIN_ALLOW,
	ORIGIN_BUILT_IN,
};

extern const struct strv egress_origin_names;

struct egress_rule {
	bool allow;
	struct egress_target target;
	enum egress_origin origin;
};

/* Loopback and replies pass. Then the first rule that matches decides, or else `allow_rest`. */
struct egress_rules {
	struct egress_rule *items;
	size_t count;
	bool allow_rest;
	bool block_docker_resolver; /* It listens on loopback, and can forward from the host. */
};

/* Whether the policy needs any rules at all. */
bool egress_restricts(const struct egress_policy *policy);

/* `resolvers` are the container's own; entries that are no address are left out. */
struct egress_rules egress_make_rules(struct arena *arena, const struct egress_policy *policy,
                                      const struct strv *resolvers);

/* Adds the resolvers that the text of a resolv.conf names. */
void egress_find_resolvers(struct arena *arena, const char *text, struct strv *resolvers);

/* ADDRESS[/PREFIX][:PORT[-PORT]] */
bool egress_parse_target(struct arena *arena, const char *text, struct egress_target *target,
                         struct error *err);
char *egress_target_text(struct arena *arena, const struct egress_target *target);

key_reader egress_key_targets; /* struct egress_targets */
key_reader egress_key_dns;     /* struct egress_dns */
