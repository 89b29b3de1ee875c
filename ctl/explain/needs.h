/* What a container has been seen to use that a tier may take away. */
#pragma once

#include "ctl/explain/rehearse.h"
#include "host/survey/writes.h"

struct needs {
	int64_t uid;       /* Its first process's. Here and below, -1 where that cannot be told. */
	int64_t processes; /* With threads: the most that it has had, or else how many it has. */
	struct writes writes;
	bool workload; /* False for a pod's sandbox, which needs nothing. */
};

/* `tier` says which writes do not count. The arena owns the results. */
struct needs needs_observe(struct arena *arena, const struct container *container,
                           const struct hold *today, const struct tier *tier);

bool needs_are_met(const struct needs *needs, const struct tier *tier);

/* Adds the keys `observed` and `concerns`. `tier` may be NULL. */
void needs_report(struct json *report, const struct needs *needs, const struct tier *tier);
