#include "ctl/reach_tree.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define WORD_BITS 64U
#define WORDS ((UINT16_MAX + 1) / WORD_BITS)

/* What each side allows at one place in the tree. */
struct ports {
	uint64_t open[REACH_SIDES][WORDS];
	bool exceeds;
};

static void apply(struct ports *ports, const struct reach_entry *entry)
{
	for (unsigned port = entry->first_port, last; port <= entry->last_port; port = last + 1) {
		uint64_t *word = &ports->open[entry->side][port / WORD_BITS];

		last = MIN(port | (WORD_BITS - 1), entry->last_port);

		uint64_t bits = UINT64_MAX >> (WORD_BITS - 1 - (last - port)) << port % WORD_BITS;

		*word = entry->allow ? *word | bits : *word & ~bits;
	}
}

static bool exceeds(const struct ports *ports)
{
	for (size_t i = 0; i < WORDS; i++)
		if (ports->open[REACH_ONE][i] & ~ports->open[REACH_OTHER][i])
			return true;
	return false;
}

/* The entries from `entry` to `end` are those whose paths share their first `depth` steps. */
static bool walk(const struct reach_entry *entry, const struct reach_entry *end, size_t depth,
                 const struct ports *ports)
{
	AUTO_ARENA struct arena *arena = NULL;
	unsigned halves = 0;

	if (entry < end && !entry->path[depth]) {
		arena = arena_new();

		struct ports *own = memcpy(arena_alloc(arena, sizeof(*own)), ports, sizeof(*own));

		for (; entry < end && !entry->path[depth]; entry++)
			apply(own, entry);
		own->exceeds = exceeds(own);
		ports = own;
	}
	for (const struct reach_entry *next = entry; entry < end; entry = next) {
		char step = entry->path[depth];

		while (next < end && next->path[depth] == step)
			next++;
		if (walk(entry, next, depth + 1, ports))
			return true;
		halves += step == REACH_LOW || step == REACH_HIGH;
	}
	return ports->exceeds && halves < 2;
}

static int by_path_then_rank(const void *left, const void *right)
{
	const struct reach_entry *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : a->rank - b->rank;
}

bool reach_tree_exceeds(struct reach_tree *tree)
{
	if (tree->count == 0)
		return false;
	qsort(tree->items, tree->count, sizeof(*tree->items), by_path_then_rank);
	return walk(tree->items, tree->items + tree->count, 0,
	            arena_alloc(tree->arena, sizeof(struct ports)));
}
