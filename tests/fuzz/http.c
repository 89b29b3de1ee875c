/* What a workload sends to an HTTP port. Its requests must not depend on how the bytes arrive. */
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "libexec/gateway/http.h"

struct reading {
	struct strv heads; /* Where each starts and ends, and what it asks for. */
	struct buffer passed;
	bool refused;
};

/* As a server that goes by lines would see it. */
static void check_head(struct arena *arena, const char *bytes, const struct http_part *part)
{
	struct strv lines = strv_split(arena, arena_strndup(arena, bytes, part->size), "\r\n");
	size_t hosts = 0, lengths = 0;

	for (size_t i = 1; i < lines.count; i++) {
		char *value = arena_strdup(arena, lines.items[i]), *field = strsep(&value, ":");

		FUZZ_REQUIRE(value && *field && !strpbrk(field, " \t"));
		value += strspn(value, " \t");
		lengths += !strcasecmp(field, "content-length") ||
		           !strcasecmp(field, "transfer-encoding");
		if (!strcasecmp(field, "upgrade") && *value)
			FUZZ_REQUIRE(part->opens_websocket);
		if (strcasecmp(field, "host") != 0)
			continue;
		hosts++;
		FUZZ_REQUIRE(strncasecmp(value, part->host, strlen(part->host)) == 0);
	}
	FUZZ_REQUIRE(hosts <= 1 && lengths <= 1);
	if (*part->host) {
		FUZZ_REQUIRE(hosts == 1);
		fuzz_require_host(part->host);
	}
}

/* The bytes arrive `step` at a time. */
static struct reading read_all(struct arena *arena, struct buffer input, size_t step)
{
	struct reading reading = { .passed.data = arena_strndup(arena, input.data, input.size) };
	struct http_reader reader = { 0 };

	for (size_t at = 0, arrived = 0; !reading.refused; reading.passed.size = at) {
		char *bytes = reading.passed.data + at;
		struct http_part part = http_read(&reader, bytes, arrived - at);

		reading.refused = part.kind == HTTP_PART_BAD;
		if (part.kind == HTTP_PART_MORE && arrived == input.size)
			break;
		if (part.kind == HTTP_PART_MORE)
			arrived = MIN(arrived + step, input.size);
		if (part.kind == HTTP_PART_MORE || reading.refused)
			continue;
		FUZZ_REQUIRE(part.size > 0 && part.size <= arrived - at);
		if (part.kind == HTTP_PART_HEAD) {
			check_head(arena, bytes, &part);
			strv_add(arena, &reading.heads,
			         arena_printf(arena, "%zu+%zu %s %d", at, part.size, part.host,
			                      part.opens_websocket));
		}
		at += part.size;
	}
	return reading;
}

static bool has_same_heads(struct arena *arena, const struct reading *a, const struct reading *b)
{
	return text_is(strv_join(arena, &a->heads, "\n"), strv_join(arena, &b->heads, "\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct buffer input = fuzz_text(arena, data, size);
	struct reading whole = read_all(arena, input, size);
	struct reading split = read_all(arena, input, 1 + text_hash_more(0, data, size) % 16);
	struct reading again = read_all(arena, whole.passed, size);

	FUZZ_REQUIRE(has_same_heads(arena, &split, &whole));
	FUZZ_REQUIRE(split.refused == whole.refused);

	/* What has passed reads the same again, though without its Upgrade it may be refused. */
	FUZZ_REQUIRE(again.refused ? memcmp(whole.passed.data, data, size) != 0
	                           : has_same_heads(arena, &again, &whole));
	FUZZ_REQUIRE(memcmp(again.passed.data, whole.passed.data, whole.passed.size) == 0);
	return 0;
}
