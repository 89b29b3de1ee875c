/* What an engine calls a container. It is read from the engine's files: the engine is never asked.
 */
#pragma once

#include "base/arena.h"

/* The arena's. NULL where the engine does not say. Their author chose them, so they are cut short.
 */
struct identity {
	const char *name, *image;
};

/* `bundle` may be NULL. */
struct identity identity_find(struct arena *arena, const char *id, const char *bundle);
