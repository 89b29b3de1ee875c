/* Addresses, prefixes and ports, as the policy writes them. */
#include "policy/egress.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

static bool parse_ports(char *text, struct egress_target *target)
{
	const char *first = strsep(&text, "-");
	uint64_t low, high;

	if (!text_to_uint(first, &low) || !text_to_uint(text ? text : first, &high) || low == 0 ||
	    low > high || high > UINT16_MAX)
		return false;
	target->first_port = (uint16_t)low;
	target->last_port = (uint16_t)high;
	return true;
}

/* Cuts the ports off. A colon starts them after a bracket or prefix, or if it is the only one. */
static char *cut_ports(char *text)
{
	char *end = strpbrk(text, "]/");
	char *colon = strchr(end ? end : text, ':');

	if (!colon || (!end && strchr(colon + 1, ':')))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static char *drop_brackets(char *text)
{
	char *close = strchr(text, ']');

	if (text[0] != '[' || !close || (close[1] && close[1] != '/'))
		return text;
	memmove(close, close + 1, strlen(close));
	return text + 1;
}

bool egress_parse_target(struct arena *arena, const char *text, struct egress_target *target,
                         struct error *err)
{
	struct egress_target parsed = { 0 };
	char *rest = arena_strdup(arena, text);
	char *ports = cut_ports(rest);

	rest = drop_brackets(rest);

	const char *address = strsep(&rest, "/");
	uint64_t bits = strchr(address, ':') ? 128 : 32, prefix = bits;

	parsed.family = bits == 128 ? AF_INET6 : AF_INET;
	if (inet_pton(parsed.family, address, parsed.address) != 1)
		return error_set(err, "\"%.100s\" is no IP address or CIDR", text);
	if (rest && (!text_to_uint(rest, &prefix) || prefix > bits))
		return error_set(err, "\"%.100s\" needs a prefix length from 0 to %d", text,
		                 (int)bits);
	if (ports && !parse_ports(ports, &parsed))
		return error_set(err, "\"%.100s\" needs a port or a range within 1-65535", text);
	for (uint64_t bit = prefix; bit < bits; bit++)
		if (parsed.address[bit / 8] & (0x80 >> bit % 8))
			return error_set(err, "\"%.100s\" has bits set beyond its prefix", text);
	/* A socket sends to such an address as IPv4, so a rule for it would never match. */
	if (bits == 128 && prefix >= 96 &&
	    !memcmp(parsed.address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12))
		return error_set(err, "\"%.100s\" must be written as IPv4", text);
	parsed.prefix = (unsigned)prefix;
	*target = parsed;
	return true;
}

char *egress_target_text(struct arena *arena, const struct egress_target *target)
{
	char address[INET6_ADDRSTRLEN];
	char *text = inet_ntop(target->family, target->address, address, sizeof(address))
	                     ? arena_printf(arena, "%s/%u", address, target->prefix)
	                     : arena_strdup(arena, "*");

	if (target->first_port)
		text = arena_printf(arena, "%s:%u", text, target->first_port);
	if (target->last_port != target->first_port)
		text = arena_printf(arena, "%s-%u", text, target->last_port);
	return text;
}

bool egress_key_targets(const struct key *key, const struct json *value, void *field,
                        struct error *err)
{
	struct egress_targets targets = { 0 };
	struct egress_target target;
	struct strv texts = { 0 };

	if (!key_texts(key, value, &texts, err))
		return false;
	strv_each(text, &texts) {
		if (!egress_parse_target(value->arena, text, &target, err))
			return false;
		array_push(value->arena, &targets, target);
	}
	*(struct egress_targets *)field = targets;
	return true;
}

bool egress_key_dns(const struct key *key, const struct json *value, void *field, struct error *err)
{
	struct egress_dns dns = { .pinned = !text_is(json_text(value), "auto") };
	struct egress_target target = { 0 };

	if (dns.pinned && !text_is(json_text(value), "off") &&
	    !key_texts(key, value, &dns.resolvers, err))
		return error_set(err, "must be \"auto\", \"off\" or a list of addresses");
	strv_each(text, &dns.resolvers) {
		if (!egress_parse_target(value->arena, text, &target, err))
			return false;
		if (strchr(text, '/') || target.first_port)
			return error_set(err, "\"%.100s\" must be a plain address", text);
	}
	*(struct egress_dns *)field = dns;
	return true;
}
