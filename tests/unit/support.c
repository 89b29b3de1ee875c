#include "tests/unit/support.h"

#include <string.h>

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
