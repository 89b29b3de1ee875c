/* A command line, as words between spaces. What runtier writes of it must read as the same. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/text.h"
#include "command/command.h"

static bool same_text(const char *a, const char *b)
{
	return a ? text_is(a, b) : !b;
}

static void check_same_options(const struct options *a, const struct options *b)
{
	FUZZ_REQUIRE(a->count == b->count);
	for (size_t i = 0; i < a->count; i++) {
		FUZZ_REQUIRE(text_is(a->items[i].name, b->items[i].name));
		FUZZ_REQUIRE(same_text(a->items[i].value, b->items[i].value));
	}
}

static void check_same(struct command *given, const struct command *written)
{
	FUZZ_REQUIRE(written->verb == given->verb);
	FUZZ_REQUIRE(same_text(written->id, given->id));
	FUZZ_REQUIRE(written->operands.count == given->operands.count);
	for (size_t i = 0; i < given->operands.count; i++)
		FUZZ_REQUIRE(text_is(written->operands.items[i], given->operands.items[i]));
	options_drop(given->arena, &given->globals, "tier");
	options_drop(given->arena, &given->globals, "profile");
	options_drop(given->arena, &given->globals, "policy");
	check_same_options(&written->globals, &given->globals);
	check_same_options(&written->options, &given->options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	char *line = fuzz_text(arena, data, size).data;
	struct strv words = { 0 }, written = { 0 };
	struct command command, again;
	struct error err = { 0 };

	line[strcspn(line, "\n")] = '\0';
	while (line)
		strv_add(arena, &words, strsep(&line, " "));
	if (!command_parse(arena, words.items, &command, &err)) {
		FUZZ_REQUIRE(err.text[0] && text_is(err.rule, "bad-command"));
		return 0;
	}
	/* Only a verb with an id reaches a runtime. */
	if (command.verb == VERB_HELP || command.verb == VERB_VERSION || !command.id)
		return 0;
	FUZZ_REQUIRE(!strchr(command.id, '/') && command.id[0] != '-' &&
	             !text_is(command.id, ".."));

	/* An exec's command travels in its process document. */
	if (command.verb == VERB_EXEC)
		command.operands = (struct strv){ 0 };
	command_write(&command, &written);
	if (!command_parse(arena, written.items, &again, &err))
		fuzz_report(err.text);
	check_same(&command, &again);
	return 0;
}
