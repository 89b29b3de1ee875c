/* Names of calls: those that a profile allows, and those on our list. */
#include "seccomp/profile.h"

#include <seccomp.h>
#include <stdlib.h>

#include "base/text.h"
#include "seccomp/allowed.h"
#include "spec/spec.h"

bool profile_knows_call(const char *name)
{
	return seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR;
}

bool profile_permits(const char *action)
{
	return text_is(action, "SCMP_ACT_ALLOW") || text_is(action, "SCMP_ACT_LOG");
}

static struct strv sorted_once(struct arena *arena, struct strv names)
{
	struct strv unique = { 0 };

	if (names.count)
		qsort(names.items, names.count, sizeof(char *), strv_compare);
	strv_each(name, &names)
		if (!unique.count || !text_is(unique.items[unique.count - 1], name))
			strv_add(arena, &unique, name);
	return unique;
}

struct strv profile_allowed_names(struct arena *arena, const struct json *profile)
{
	struct strv names = { 0 };

	json_each(rule, json_get(profile, "syscalls"))
		if (profile_permits(json_get_text(rule, "action")))
			json_each(name, json_get(rule, "names"))
				strv_add(arena, &names, name->text);
	return sorted_once(arena, names);
}

struct strv profile_our_list(struct arena *arena, const struct seccomp_policy *policy,
                             const struct json *process)
{
	struct strv names = { 0 };

	for (const struct allowed_group *group = allowed_groups; group->names; group++) {
		if ((group->only_32bit && !policy->allow_32bit) ||
		    (group->capability && !spec_holds_capability(process, group->capability)))
			continue;

		struct strv words = strv_split(arena, group->names, " ");

		strv_each(name, &words)
			strv_add(arena, &names, name);
	}
	strv_each(name, &policy->allow)
		strv_add(arena, &names, name);
	return sorted_once(arena, names);
}
