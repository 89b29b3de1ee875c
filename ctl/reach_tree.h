/*
 * Compares what two sides allow, in one pass over their entries. No I/O.
 *
 * Destinations form a tree: a range holds its two halves, and a domain the names below it. A path
 * spells the way down to one. What an entry says holds from there on, until one further down says
 * otherwise.
 */
#pragma once

#include "policy/egress/target.h"

/* The steps to the halves of a range, which leave nothing of it over. */
#define REACH_LOW '<'
#define REACH_HIGH '>'

enum reach_side {
	REACH_ONE,
	REACH_OTHER,
	REACH_SIDES,
};

struct reach_entry {
	const char *path;
	enum reach_side side;
	int rank; /* Among those with the same path, the highest decides. */
	bool allow;
	uint16_t first_port, last_port; /* Port 0 stands for protocols that have none. */
};

struct reach_tree {
	struct arena *arena;
	struct reach_entry *items;
	size_t count;
};

/* Whether REACH_ONE allows a port somewhere that REACH_OTHER does not. Both start with nothing. */
bool reach_tree_exceeds(struct reach_tree *tree);
