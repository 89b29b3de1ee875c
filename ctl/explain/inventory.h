/*
 * The node's containers, whatever runs them. Running ones are found as `ps` finds them. For the
 * others each engine's client is asked. The arena owns everything.
 */
#pragma once

#include "engine/engine.h"
#include "host/identity.h"
#include "host/survey/layers.h"
#include "record/record.h"

/* What is not known is NULL, or pid 0. */
struct container {
	const char *id;
	const struct engine *engine;
	struct identity identity;
	struct pod pod;
	bool running;
	const char *runtime; /* As the engine knows it. */

	struct json *spec;
	const char *spec_error; /* Why there is none. */
	bool sketched;          /* The spec is made from the engine's settings for it. */
	struct layers layers;

	/* Only while it runs. */
	const char *bundle;
	struct process process;
	const struct record *record;
};

struct inventory {
	struct arena *arena;
	struct container *items; /* A pod's together, its sandbox first. */
	size_t count;
	struct strv unchecked; /* Whose containers may be missing, and why. */
};

struct inventory inventory_take(struct arena *arena);

bool inventory_same_pod(const struct container *a, const struct container *b);

/* For the sources below. */
struct container *inventory_find(const struct inventory *inventory, const char *id);
void inventory_set_spec(struct arena *arena, struct container *container, struct buffer text);
void inventory_read_spec(struct arena *arena, struct container *container, const char *path);

/* Each adds those that are not there yet. An engine that is not installed has none. */
bool inventory_ask_docker(struct inventory *inventory, struct error *err);     /* inspect.c */
bool inventory_ask_podman(struct inventory *inventory, struct error *err);     /* inspect.c */
bool inventory_ask_containerd(struct inventory *inventory, struct error *err); /* ctr.c */
