#include "ctl/looser.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "ctl/reach.h"

typedef bool comparison(const void *higher, const void *lower);

static bool lifts(const void *higher, const void *lower)
{
	return *(const bool *)lower && !*(const bool *)higher;
}

static bool grants(const void *higher, const void *lower)
{
	return lifts(lower, higher);
}

static bool is_larger(const void *higher, const void *lower)
{
	return *(const int64_t *)higher > *(const int64_t *)lower;
}

/* 0 is no limit. */
static bool raises_limit(const void *higher, const void *lower)
{
	return *(const int64_t *)lower && (!*(const int64_t *)higher || is_larger(higher, lower));
}

static bool lists_more(const void *higher, const void *lower)
{
	strv_each(entry, (const struct strv *)higher)
		if (!strv_matches(lower, entry))
			return true;
	return false;
}

static bool covers_tree(const char *tree, const char *path)
{
	AUTO_ARENA struct arena *arena = arena_new();
	char *outer = path_clean(arena, tree), *inner = path_clean(arena, path);

	if (text_ends(outer, ":ro") && !text_ends(inner, ":ro"))
		return false;
	if (text_ends(outer, ":ro"))
		*strrchr(outer, ':') = '\0';
	if (text_ends(inner, ":ro"))
		*strrchr(inner, ':') = '\0';
	return text_is(tree, "*") || (!text_is(path, "*") && path_within(inner, outer));
}

static bool lists_more_trees(const void *higher, const void *lower)
{
	strv_each(path, (const struct strv *)higher) {
		bool covered = false;

		strv_each(tree, (const struct strv *)lower)
			covered |= covers_tree(tree, path);
		if (!covered)
			return true;
	}
	return false;
}

static bool lists_fewer_trees(const void *higher, const void *lower)
{
	return lists_more_trees(lower, higher);
}

static bool reaches_more(const void *higher, const void *lower)
{
	return reach_exceeds(higher, lower);
}

#define KEY(field) #field, offsetof(struct tier, field)
#define READ_ONLY CONTROL(READ_ONLY_ROOT)

static const struct {
	const char *key;
	size_t offset;
	comparison *is_looser;
	unsigned needs; /* The control without which the lower tier's value means nothing. */
} keys[] = {
	{ KEY(no_new_privs), lifts, 0 },
	{ KEY(capabilities), lists_more, 0 },
	{ KEY(pids), raises_limit, 0 },
	{ KEY(pod_pids), raises_limit, 0 },
	{ KEY(memory), raises_limit, 0 },
	{ "cpus", offsetof(struct tier, millicpus), raises_limit, 0 },
	{ KEY(non_root), lifts, 0 },
	{ KEY(read_only_root), lifts, 0 },
	{ KEY(mask_paths), lifts, 0 },
	{ KEY(service_account_token), grants, 0 },
	{ KEY(writable.paths), lists_more_trees, READ_ONLY },
	{ KEY(writable.home), grants, READ_ONLY },
	{ KEY(writable.size), is_larger, READ_ONLY },
	{ KEY(writable.max_extra_paths), is_larger, READ_ONLY },
	{ KEY(writable.max_extra_size), is_larger, READ_ONLY },
	{ KEY(writable.exclude), lists_fewer_trees, READ_ONLY },
	{ KEY(seccomp.narrow), lifts, 0 },
	{ KEY(seccomp.allow_32bit), grants, CONTROL(SECCOMP) },
	{ KEY(seccomp.allow), lists_more, CONTROL(SECCOMP) },
	{ KEY(egress), reaches_more, 0 },
	{ KEY(allow.privileged), grants, 0 },
	{ KEY(allow.namespaces), lists_more, 0 },
	{ KEY(allow.host_paths), lists_more_trees, 0 },
	{ KEY(allow.devices), lists_more, 0 },
	{ KEY(allow.hooks), lists_more, 0 },
	{ KEY(allow.sysctls), lists_more, 0 },
	{ KEY(allow.mount_types), lists_more, 0 },
	{ KEY(allow.spec_keys), lists_more, 0 },
	{ KEY(allow.annotations), lists_more, 0 },
};

struct strv looser_keys(struct arena *arena, const struct policy *policy, const struct tier *higher,
                        const struct tier *lower)
{
	struct strv found = { 0 };

	if (policy_runtime(policy, lower->runtime)->traits->own_kernel &&
	    !policy_runtime(policy, higher->runtime)->traits->own_kernel)
		strv_add(arena, &found, "runtime");
	for (size_t i = 0; i < LENGTH(keys); i++)
		if ((tier_controls(lower) & keys[i].needs) == keys[i].needs &&
		    keys[i].is_looser((const char *)higher + keys[i].offset,
		                      (const char *)lower + keys[i].offset))
			strv_add(arena, &found, keys[i].key);
	return found;
}
