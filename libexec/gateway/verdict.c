/* What the policy and the leases together say of a connection. */
#include "libexec/gateway/gateway.h"

#include <stdio.h>
#include <string.h>

static struct verdict make(int outcome, const char *name)
{
	struct verdict verdict = { .outcome = outcome };

	snprintf(verdict.name, sizeof(verdict.name), "%s", name);
	return verdict;
}

/* One name that opens the address is enough, as the workload could have meant that one. */
static struct verdict by_address(struct gateway *gateway, const struct egress_target *to,
                                 bool names_open)
{
	bool allowed = access_allows_address(&gateway->access, to), denied = false;
	struct verdict verdict = make(allowed ? VERDICT_PASS : VERDICT_REFUSE, "");

	for (struct leased lease = { 0 };
	     memory_find(gateway->inherited.memory, NULL, to, &lease);) {
		enum access_verdict said = access_judge(&gateway->access, lease.chain, to);

		if (said == ACCESS_OPEN && names_open)
			return make(VERDICT_PASS, lease.name);
		if (said == ACCESS_DENIED)
			verdict = make(VERDICT_REFUSE, lease.name);
		else if (names_open && !denied)
			verdict = make(verdict.outcome, lease.name);
		denied |= said == ACCESS_DENIED;
	}
	return verdict;
}

struct verdict verdict_for(struct gateway *gateway, const char *host,
                           const struct egress_target *to)
{
	/* On a web port one address serves many sites, so only a name that is given opens it. */
	if (!host || !*host)
		return by_address(gateway, to, !host);

	struct listing listing = access_list(&gateway->access, host, to->first_port);
	struct leased lease = { 0 };
	bool leased = memory_find(gateway->inherited.memory, host, to, &lease);
	enum access_verdict said =
	        leased ? access_judge(&gateway->access, lease.chain, to) : ACCESS_SILENT;

	if (listing.denied || said == ACCESS_DENIED)
		return make(VERDICT_REFUSE, host);
	if (said == ACCESS_OPEN || access_allows_address(&gateway->access, to))
		return make(VERDICT_PASS, leased ? host : "");
	return make(!leased && (listing.allowed || listing.internal) ? VERDICT_UNKNOWN
	                                                             : VERDICT_REFUSE,
	            host);
}

/* A host with a dot could be anyone's site at a shared address, so that has to be an internal one.
 */
static bool may_be_short_for(const struct gateway *gateway, const char *host, const char *whole,
                             const struct egress_target *to)
{
	return !strchr(host, '.') ||
	       (access_list(&gateway->access, whole, to->first_port).internal &&
	        rules_allow(&gateway->access.internal, to));
}

void verdict_complete_host(struct gateway *gateway, char host[NAME_MAX_LENGTH + 1],
                           const struct egress_target *to)
{
	struct listing listing = access_list(&gateway->access, host, to->first_port);
	char whole[NAME_MAX_LENGTH + 1];

	if (!*host || listing.allowed || listing.internal || listing.denied)
		return;
	strv_each(domain, &gateway->place.search) {
		if (snprintf(whole, sizeof(whole), "%s.%s", host, domain) <= NAME_MAX_LENGTH &&
		    may_be_short_for(gateway, host, whole, to) &&
		    memory_find(gateway->inherited.memory, whole, to, &(struct leased){ 0 })) {
			memcpy(host, whole, sizeof(whole));
			return;
		}
	}
}

bool verdict_find_other(struct gateway *gateway, const char *host, size_t *cursor,
                        struct egress_target *to)
{
	struct leased lease = { .next = *cursor };

	while (*host && memory_find(gateway->inherited.memory, host, NULL, &lease)) {
		struct egress_target other =
		        egress_host(lease.address.family, lease.address.address, to->first_port);

		if (egress_covers(&other, to) ||
		    verdict_for(gateway, host, &other).outcome != VERDICT_PASS)
			continue;
		*cursor = lease.next;
		*to = other;
		return true;
	}
	return false;
}
