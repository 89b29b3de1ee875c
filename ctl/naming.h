/* How an operand names containers: by an id or its prefix, an engine's name, or NAMESPACE/POD. */
#pragma once

#include "record/record.h"

#define NAMING_HELP "CONTAINER is an id or its prefix, an engine's name for it, or NAMESPACE/POD.\n"

/* The better way wins, so that a name is never taken for the prefix of another's id. */
enum naming {
	NAMING_NONE,
	NAMING_PREFIX,
	NAMING_NAME,
	NAMING_ID,
};

/* All but `id` may be NULL. A pod's containers are also NAMESPACE/POD/NAME. */
struct named {
	const char *id, *name, *namespace, *pod;
};

enum naming naming_match(const char *operand, const struct named *container);

/* Adds those of `all` that it names, unless they are there. Fails for none, and for an ambiguous
 * prefix. */
bool naming_find(const char *operand, const struct records *all, struct records *found,
                 struct error *err);

/* An id as engines show it. */
const char *naming_short_id(struct arena *arena, const char *id);
