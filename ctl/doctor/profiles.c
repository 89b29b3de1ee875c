/* Which profiles get a trial. Each takes three or four containers, and a policy may have a
 * thousand. */
#include "policy/profiles.h"
#include "ctl/doctor/doctor.h"

#define MOST_PROFILES 8

bool doctor_knows_profiles(const struct policy *policy, const struct strv *names, struct error *err)
{
	strv_each(name, names)
		if (!profiles_find(policy, name))
			return profiles_unknown(policy, name, err);
	return true;
}

/* One below minimum_tier is always refused, so like its tier it is left out unless it is named. */
static bool is_wanted(const struct policy *policy, const struct profile *profile,
                      const struct strv *names, size_t tried)
{
	if (names->count)
		return strv_has(names, profile->name);
	return profile->level >= policy->minimum_tier && tried < MOST_PROFILES;
}

void doctor_check_profiles(const struct doctor *doctor, const struct strv *names)
{
	const struct policy *policy = doctor->policy;
	struct json *untried = json_get(doctor->report, "untried_profiles");
	size_t tried = 0;

	array_each(profile, &policy->profiles) {
		if (is_wanted(policy, profile, names, tried)) {
			doctor_check_tier(doctor, profiles_tier(policy, profile));
			tried++;
		} else {
			json_append_text(untried, profile->name);
		}
	}
	if (json_count(untried) && !names->count)
		doctor_pass(doctor, "profiles",
		            arena_printf(doctor->arena,
		                         "tried %zu of %zu (at most %d, and none below "
		                         "minimum_tier); name others with --profile",
		                         tried, policy->profiles.count, MOST_PROFILES));
}
