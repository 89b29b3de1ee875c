/*
 * The node's running containers, whoever started them. They are found through containerd's shims,
 * Podman's conmon, and the state that runc and crun keep, so no engine's socket is needed.
 */
#pragma once

#include "base/strv.h"
#include "host/process.h"

/* What is not known is NULL, or pid 0. */
struct sighting {
	const char *id, *bundle;
	const char *runtime; /* The file name of the program that the engine calls. */
	struct process process;
	bool foreign; /* Another user's, whose records are not ours to read. */
};

struct sightings {
	struct sighting *items;
	size_t count;
};

struct sightings sightings_find(struct arena *arena);
