/* The verbs and flags of runc's command line, as data. Private to command.c. */
#pragma once

#include "command/command.h"

enum flag_kind {
	FLAG_SWITCH,
	FLAG_VALUE, /* The last one counts. */
	FLAG_LIST,  /* Each one counts. */
};

struct flag {
	const char *name; /* NULL ends a table. */
	enum flag_kind kind;
	char letter;
};

struct grammar {
	const char *name;
	const struct flag *flags, *more_flags;
	bool takes_id;
	bool governed;
	bool flags_end_at_id; /* What follows belongs to another program. */
	size_t max_operands;
};

extern const struct flag grammar_globals[];
extern const struct grammar grammar_verbs[VERB_COUNT];
