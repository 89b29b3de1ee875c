#include "tests/unit/support.h"

#include <stdlib.h>

#include "runtime/runtime.h"

struct arena *test_arena(void)
{
	static struct arena *arena;

	if (!arena)
		arena = arena_new();
	return arena;
}

struct buffer test_text(const char *text)
{
	char *copy = arena_strdup(test_arena(), text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	return (struct buffer){ copy, strlen(copy) };
}

struct json *test_json(const char *text)
{
	struct error err;
	struct json *value = json_parse(test_arena(), test_text(text), JSON_STRICT, &err);

	cr_assert(value, "%s in %s", err.text, text);
	return value;
}

struct buffer test_fixture(const char *name)
{
	const char *path = arena_printf(test_arena(), SRCDIR "/tests/fixtures/%s", name);
	struct buffer text;
	struct error err;

	cr_assert(file_read(test_arena(), path, JSON_MAX_SIZE, &text, &err), "%s", err.text);
	return text;
}

const struct policy *test_policy(const char *text)
{
	struct buffer file = test_text(text ? text : "{}");
	struct error err;
	const struct policy *policy = policy_parse(test_arena(), &file, runtime_traits_at, &err);

	cr_assert(policy, "%s", err.text);
	return policy;
}

unsigned test_random(unsigned below)
{
	static unsigned short state[3];
	static bool seeded;

	if (!seeded) {
		const char *seed = getenv("RUNTIER_SEED");

		state[1] = seed ? (unsigned short)strtoul(seed, NULL, 10) : 1;
		seeded = true;
	}
	return (unsigned)(nrand48(state) >> 8) % below;
}
