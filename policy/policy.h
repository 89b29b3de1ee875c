/* The node's policy: the built-in table with the operator's file merged over it. */
#pragma once

#include "policy/tier.h"

/* What a runtime declares about itself. */
struct runtime_traits {
	const char *name;
	bool own_kernel;
	unsigned enforces;  /* Those that reach the workload, by name: a new one is nobody's. */
	unsigned stands_in; /* Those that it does not apply, because its own kernel stands in. */
	const struct key *keys; /* Its own policy keys, all KEY_UNSTORED; or NULL. */
};

/* The tier's controls that the runtime neither enforces nor stands in for, waived or not. */
unsigned policy_lacking_controls(const struct tier *tier, const struct runtime_traits *runtime);

/* The runtimes that a policy may name: returns NULL past the last. */
typedef const struct runtime_traits *runtime_catalog(size_t index);

struct runtime_config {
	const struct runtime_traits *traits;
	const char *path; /* NULL until it is found, if the policy names none. */
	unsigned waived;
	struct json *settings; /* Its object in the policy. A record stores it. */
};

struct policy {
	const char *path;          /* NULL for the built-in table alone. */
	const struct json *merged; /* Every key with its value. */
	enum tier_level default_tier, minimum_tier;
	const struct json *namespaces;
	const char *audit_log; /* NULL for none. */
	struct tier tiers[TIER_COUNT];
	struct {
		struct runtime_config *items;
		size_t count;
	} runtimes;
};

/* `text` is the policy file, or NULL. The arena owns the result. */
struct policy *policy_parse(struct arena *arena, const struct buffer *text,
                            runtime_catalog *catalog, struct error *err);

/* NULL for an unknown name. */
const struct runtime_config *policy_runtime(const struct policy *policy, const char *name);
