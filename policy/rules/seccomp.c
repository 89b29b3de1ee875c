/* The system calls that a container may make. */
#include "policy/rule.h"

/* A whole profile is too long to read as before and after. */
static struct json *summarize(struct arena *arena, const struct json *profile,
                              const struct strv *names)
{
	struct json *summary = json_new(arena, JSON_OBJECT);

	json_set_text(summary, "defaultAction", json_get_text(profile, "defaultAction"));
	json_set(summary, "architectures", json_copy(arena, json_get(profile, "architectures")));
	json_set_int(summary, "allowedCalls", (int64_t)names->count);
	return profile ? summary : NULL;
}

static void set_profile(struct plan *plan, const struct json *asked, struct json *narrowed)
{
	struct strv before = profile_allowed_names(plan->arena, asked);
	struct strv after = profile_allowed_names(plan->arena, narrowed);

	edit_set_described(plan, "linux.seccomp", narrowed, NULL,
	                   summarize(plan->arena, asked, &before),
	                   summarize(plan->arena, narrowed, &after));
}

static void narrow_profile(struct plan *plan, struct json *spec)
{
	const struct json *asked = json_get(spec, "linux.seccomp");
	struct error err;

	if (!plan->tier->seccomp.narrow)
		return;

	struct json *narrowed = profile_narrow(plan->arena, asked, &plan->tier->seccomp,
	                                       json_get(spec, "process"), &err);

	if (!narrowed) {
		plan_refuse(plan,
		            rule_remedy(plan, "use a profile that lists what it allows", NULL),
		            "the container's seccomp profile cannot be narrowed: %s", err.text);
	} else if (!json_equal(asked, narrowed)) {
		set_profile(plan, asked, narrowed);
	}
}

const struct rule rule_seccomp = {
	"seccomp",
	"every system call that a workload does not need is attack surface",
	.container = narrow_profile,
};
