/* A container's resolv.conf, which its caller may write. It can open port 53 of a few hosts. */
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/socket.h>

#include "base/text.h"
#include "policy/egress/rules.h"

static struct egress_place read_place(struct arena *arena, const char *text)
{
	struct egress_place place = { 0 };

	place_read_resolv_conf(arena, text, &place);
	return place;
}

static const char *write_place(struct arena *arena, const struct egress_place *place)
{
	struct strv words = { 0 };

	strv_each(resolver, &place->resolvers)
		strv_add_all(arena, &words, "nameserver ", resolver, "\n", NULL);
	strv_add_all(arena, &words, "search ", strv_join(arena, &place->search, " "), NULL);
	return strv_join(arena, &words, "");
}

static void check_rules(struct arena *arena, const struct egress_place *place)
{
	struct egress_rules rules =
	        rules_make(arena, &(struct egress_policy){ .mode = EGRESS_NONE }, place);

	FUZZ_REQUIRE(rules.count == place->resolvers.count && rules.count <= 16);
	array_each(rule, &rules) {
		FUZZ_REQUIRE(rule->target.prefix == (rule->target.family == AF_INET ? 32 : 128));
		FUZZ_REQUIRE(rule->target.first_port == PORT_DNS &&
		             rule->target.last_port == PORT_DNS);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	char *text = fuzz_text(arena, data, size).data;
	struct egress_place place = read_place(arena, text);
	const char *written = write_place(arena, &place);
	struct egress_place again = read_place(arena, written);

	FUZZ_REQUIRE(text_is(write_place(arena, &again), written));
	FUZZ_REQUIRE(place.search.count <= 32);
	strv_each(domain, &place.search)
		fuzz_require_host(domain);
	check_rules(arena, &place);

	/* For libc, only a line feed ends a comment. */
	again = read_place(arena, arena_printf(arena, ";%s", strsep(&text, "\n")));
	FUZZ_REQUIRE(again.resolvers.count == 0 && again.search.count == 0);
	return 0;
}
