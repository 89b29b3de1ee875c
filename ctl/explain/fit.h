/* The profile or tier that would admit a container, and leave it what it has been seen to use. */
#pragma once

#include "ctl/explain/needs.h"

/* One container, or those of a pod, which has one profile for them all. */
struct group {
	struct member {
		const struct container *container;
		struct plan plan;
		struct needs needs;
	} * items;
	size_t count;
};

struct candidates {
	const struct tier **items;
	size_t count;
};

/* The policy's tiers, and its profiles but those for trial runs. The policy's arena owns them. */
struct candidates fit_candidates(const struct policy *policy);

/* The value of the report's `fit`, which is `null` if nothing does. */
struct json *fit_find(struct arena *arena, const struct rehearsal *rehearsal,
                      const struct candidates *candidates, const struct group *group);
