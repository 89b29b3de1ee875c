/*
 * runc's command line. It is parsed from tables and written out again in one spelling, so that a
 * runtime cannot read it in another way than runtier did.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum verb {
	VERB_CREATE,
	VERB_RUN,
	VERB_RESTORE,
	VERB_START,
	VERB_EXEC,
	VERB_UPDATE,
	VERB_KILL,
	VERB_DELETE,
	VERB_STATE,
	VERB_PS,
	VERB_PAUSE,
	VERB_RESUME,
	VERB_EVENTS,
	VERB_CHECKPOINT,
	VERB_LIST,
	VERB_SPEC,
	VERB_FEATURES,
	VERB_HELP,
	VERB_VERSION,
	VERB_CHECK_START, /* Ours: the hook through which `run` gets the checks of `start`. */
	VERB_COUNT,
};

struct option_value {
	const char *name;  /* The long one, without dashes. */
	const char *value; /* NULL for a switch. */
};

struct options {
	struct option_value *items;
	size_t count;
};

struct command {
	struct arena *arena;
	struct options globals; /* With runtier's own "tier", "profile" and "policy". */
	enum verb verb;
	struct options options;
	const char *id;       /* NULL for a verb that takes none. */
	struct strv operands; /* What follows the id. */
};

/* `args` lacks the program's name. On failure `command` has what was read, so that --log works. */
bool command_parse(struct arena *arena, const char *const *args, struct command *command,
                   struct error *err);

const char *command_verb_name(enum verb verb);

/* Whether the verb could start or loosen a workload, and so is refused where in doubt. */
bool command_is_governed(enum verb verb);

bool command_is_plain_id(const char *id);

/* Another verb for the same container, with the same --root and no --log. */
struct command command_for(const struct command *like, enum verb verb);

/* Everything after the program's name, without runtier's own flags. */
void command_write(const struct command *command, struct strv *argv);

bool options_has(const struct options *options, const char *name);
const char *options_value(const struct options *options, const char *name); /* The last, or NULL. */
struct strv options_values(struct arena *arena, const struct options *options, const char *name);
void options_set(struct arena *arena, struct options *options, const char *name, const char *value);

/* Leaves a copy of the options as it was. */
void options_drop(struct arena *arena, struct options *options, const char *name);
