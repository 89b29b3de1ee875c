#include "ctl/flags.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define FIELD(name) offsetof(struct request, name)

enum option_kind {
	OPTION_SWITCH, /* bool */
	OPTION_TEXT,   /* const char * */
	OPTION_LIST,   /* struct strv */
};

static const struct option {
	const char *name;
	enum option_kind kind;
	size_t offset;
	const char *value;
	const char *help;
} options[] = {
	{ "--tier", OPTION_LIST, FIELD(tiers), "NAME", "trusted, standard or untrusted" },
	{ "--policy", OPTION_TEXT, FIELD(policy), "FILE", "use this instead of the node's policy" },
	{ "--root", OPTION_TEXT, FIELD(root), "DIR",
	  "the --root that the engine passes; Kubernetes' ends in /k8s.io" },
	{ "--config", OPTION_TEXT, FIELD(config), "FILE", "the engine's configuration file" },
	{ "--dry-run", OPTION_SWITCH, FIELD(dry_run), NULL, "show the change, and write nothing" },
	{ "--remove", OPTION_SWITCH, FIELD(remove), NULL, "take the runtime names out again" },
	{ "--spec", OPTION_SWITCH, FIELD(spec), NULL, "print only the hardened config.json" },
	{ "--prometheus", OPTION_SWITCH, FIELD(prometheus), NULL,
	  "print metrics for node_exporter's textfile collector" },
	{ "--json", OPTION_SWITCH, FIELD(json), NULL, "print the report as JSON" },
	{ "--help", OPTION_SWITCH, FIELD(help), NULL, "print this text" },
};

static bool accepts(const struct subcommand *command, const struct option *option)
{
	return option->offset == FIELD(json) || option->offset == FIELD(help) ||
	       strv_has(&command->options, option->name);
}

static const struct option *find_option(struct arena *arena, const struct subcommand *command,
                                        const char *name, struct error *err)
{
	struct strv known = { 0 };

	for (const struct option *option = options; option < options + LENGTH(options); option++) {
		if (!accepts(command, option))
			continue;
		if (text_is(name, option->name))
			return option;
		strv_add(arena, &known, option->name);
	}
	error_set(err, "%s has no option %s; it has %s", command->name, name,
	          strv_join(arena, &known, ", "));
	return NULL;
}

/* Moves `*at` on if the option's value is a word of its own. */
static bool take_option(const struct subcommand *command, const char *const **at,
                        struct request *request, struct error *err)
{
	const char *word = text_is(**at, "-h") ? "--help" : **at;
	size_t length = strcspn(word, "=");
	const char *value = word[length] ? word + length + 1 : NULL;
	const struct option *option = find_option(request->arena, command,
	                                          arena_strndup(request->arena, word, length), err);

	if (!option)
		return false;

	void *field = (char *)request + option->offset;

	if (option->kind == OPTION_SWITCH) {
		*(bool *)field = true;
		return !value || error_set(err, "%s takes no value", option->name);
	}
	if (!value && (*at)[1])
		value = *++*at;
	/* An empty tier name is left to the policy, which refuses it as runtier would. */
	if (!value || (!*value && option->kind == OPTION_TEXT))
		return error_set(err, "%s needs a %s", option->name, option->value);
	if (option->kind == OPTION_LIST)
		strv_add(request->arena, field, value);
	else if (*(const char **)field)
		return error_set(err, "%s is given twice", option->name);
	else
		*(const char **)field = value;
	return true;
}

bool flags_parse(const struct subcommand *command, const char *const *words,
                 struct request *request, struct error *err)
{
	bool only_operands = false;

	for (const char *const *at = words; *at; at++) {
		if (!only_operands && text_is(*at, "--")) {
			only_operands = true;
		} else if (!only_operands && (*at)[0] == '-' && (*at)[1]) {
			if (!take_option(command, &at, request, err))
				return false;
		} else if (command->operand && !request->operand) {
			request->operand = *at;
		} else {
			return error_set(err, "%s did not expect \"%s\"", command->name, *at);
		}
	}
	if (request->help)
		return true;
	if (command->operand && !command->operand_optional && !request->operand)
		return error_set(err, "%s needs %s", command->name, command->operand);
	if (request->json && (request->spec || request->prometheus))
		return error_set(err, "choose one of --json and %s",
		                 request->spec ? "--spec" : "--prometheus");
	return true;
}

void flags_show_help(struct arena *arena, const struct subcommand *command)
{
	printf("Usage: runtierctl %s [OPTION...]", command->name);
	if (command->operand)
		printf(command->operand_optional ? " [%s]" : " %s", command->operand);
	printf("\n\n%s.\n\nOptions:\n", command->summary);
	for (const struct option *option = options; option < options + LENGTH(options); option++) {
		const char *value = option->value ? option->value : "";

		if (accepts(command, option))
			printf("  %-15s %s\n", arena_printf(arena, "%s %s", option->name, value),
			       option->help);
	}
	printf("\n%s", command->help);
}
