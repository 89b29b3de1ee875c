#include "tests/unit/support.h"

#include "policy/egress/rules.h"

static const char *reprinted(const char *text)
{
	static struct error err;
	struct egress_target target;

	return egress_parse_target(test_arena(), text, &target, &err)
	               ? egress_target_text(test_arena(), &target)
	               : err.text;
}

Test(egress, targets_take_a_prefix_and_ports)
{
	static const char *const cases[][2] = {
		{ "192.0.2.10", "192.0.2.10/32" },
		{ "192.0.2.10:80", "192.0.2.10/32:80" },
		{ "192.0.2.0/24:80-90", "192.0.2.0/24:80-90" },
		{ "2001:db8::1:443", "2001:db8::1:443/128" },
		{ "[2001:db8::1]:443", "2001:db8::1/128:443" },
		{ "2001:db8::/32:443", "2001:db8::/32:443" },
		{ "[2001:db8::]/32:443", "2001:db8::/32:443" },
		{ "[2001:db8::/32]:443", "2001:db8::/32:443" },
		{ "example.com", "is no IP address" },
		{ "192.0.2.1/24", "has bits set beyond its prefix" },
		{ "192.0.2.0/33", "needs a prefix length" },
		{ "192.0.2.1:0", "needs a port" },
		{ "192.0.2.1:90-80", "needs a port" },
		{ "192.0.2.1:65536", "needs a port" },
		{ "::ffff:192.0.2.1", "must be written as IPv4" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_contains(reprinted(cases[i][0]), cases[i][1]);
}

/* What the rules decide for a destination, with 192.0.2.53 as the container's resolver. */
static bool reaches(const char *egress, const char *destination)
{
	const struct policy *policy = test_policy(
	        arena_printf(test_arena(), "{'tiers':{'standard':{'egress':%s}}}", egress));
	struct egress_rules rules =
	        rules_make(test_arena(), &policy->tiers[TIER_STANDARD].egress,
	                   &(struct egress_place){ .resolvers = STRV("192.0.2.53") });
	struct egress_target to;
	struct error err;

	cr_assert(egress_parse_target(test_arena(), destination, &to, &err));
	return rules_allow(&rules, &to);
}

Test(egress, the_most_specific_entry_decides)
{
	static const struct {
		const char *egress, *destination;
		bool reached;
	} cases[] = {
		{ "{}", "203.0.113.1:443", true },
		{ "{}", "172.31.255.255:443", false },
		{ "{}", "172.32.0.0:443", true },
		{ "{}", "169.254.0.1:80", false },
		{ "{}", "100.127.0.1:80", false },
		{ "{}", "[fd00::1]:80", false },
		{ "{}", "[2001:db8::1]:80", true },
		{ "{}", "168.63.129.16:80", false },
		{ "{}", "[64:ff9b::10.0.0.1]:80", false },
		{ "{}", "[64:ff9b::203.0.113.1]:80", true },
		{ "{}", "[2002:c0a8:101::1]:80", false },
		{ "{'dns':['168.63.129.16']}", "168.63.129.16:53", true },
		{ "{'deny':['192.0.2.0/24:25']}", "[64:ff9b::192.0.2.1]:25", false },
		{ "{'deny':['192.0.2.0/24:25']}", "[64:ff9b::192.0.2.1]:80", true },
		{ "{'mode':'none','allow':['::/0']}", "[64:ff9b::169.254.0.1]:80", false },
		{ "{}", "192.0.2.53:53", true },
		{ "{}", "192.0.2.54:53", false },
		{ "{'allow':['10.0.0.0/8']}", "10.0.0.1:80", true },
		{ "{'allow':['10.0.0.0/8'],'deny':['10.0.0.0/8']}", "10.0.0.1:80", false },
		{ "{'allow':['10.0.0.0/8'],'deny':['10.1.0.0/16']}", "10.1.0.1:80", false },
		{ "{'allow':['192.0.2.1:80'],'deny':['192.0.2.0/24']}", "192.0.2.1:80", true },
		{ "{'deny':['192.0.2.0/24']}", "192.0.2.53:53", true },
		{ "{'mode':'none'}", "192.0.2.53:54", false },
		{ "{'mode':'none','allow':['0.0.0.0/0:443']}", "203.0.113.1:443", true },
		{ "{'mode':'none','allow':['0.0.0.0/0:443']}", "10.0.0.1:443", false },
		{ "{'dns':'off'}", "192.0.2.53:53", false },
		{ "{'mode':'open','dns':['192.0.2.54']}", "192.0.2.53:53", false },
		{ "{'mode':'open','dns':['192.0.2.54']}", "192.0.2.54:53", true },
		{ "{'mode':'open','deny':['192.0.2.1']}", "10.0.0.1:53", true },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		cr_expect_eq(reaches(cases[i].egress, cases[i].destination), cases[i].reached,
		             "%s to %s", cases[i].egress, cases[i].destination);
}

Test(egress, resolvers_are_single_addresses_that_the_container_itself_asks)
{
	struct egress_place place = { 0 };

	place_read_resolv_conf(test_arena(),
	                       "#nameserver 192.0.2.1\nnameserver "
	                       "127.0.0.11\r\nnameserver\tfe80::1%eth0\nnameserver 0.0.0.0/0\n"
	                       "# ExtServers: [host(192.0.2.2) 192.0.2.3]\n",
	                       &place);
	cr_expect_str_eq(strv_join(test_arena(), &place.resolvers, " "),
	                 "127.0.0.11 fe80::1 192.0.2.3");
}

Test(egress, a_carriage_return_ends_no_comment_in_a_resolv_conf)
{
	struct egress_place place = { 0 };

	place_read_resolv_conf(test_arena(), "# one\rnameserver 192.0.2.1\r\n", &place);
	cr_expect_eq(place.resolvers.count, 0);
}
