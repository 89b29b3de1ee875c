#include "ctl/check_profiles.h"

#include "base/text.h"
#include "ctl/looser.h"
#include "ctl/output.h"
#include "ctl/report.h"
#include "ctl/warnings.h"
#include "policy/profiles.h"

/* A namespace's rule is a grant too. */
static struct strv granted_namespaces(struct arena *arena, const struct policy *policy,
                                      const struct profile *profile)
{
	struct strv all = { 0 };

	strv_each(pattern, &profile->namespaces)
		strv_add_once(arena, &all, pattern);
	json_each(rule, policy->namespaces)
		if (text_is(policy_rule_profile(rule), profile->name))
			strv_add_once(arena, &all, rule->key);
	return all;
}

void check_profiles_report(struct json *report, const struct policy *policy)
{
	struct arena *arena = report->arena;
	struct json *sources = json_new(arena, JSON_OBJECT);

	json_put(json_member(report, "policy"), "profiles", sources);
	json_ensure(report, "profiles", JSON_ARRAY);
	array_each(profile, &policy->profiles) {
		const struct tier *tier = profiles_tier(policy, profile);
		struct strv loosens = looser_keys(arena, policy, tier, &policy->tiers[tier->level]);
		struct strv namespaces = granted_namespaces(arena, policy, profile);
		struct json *item = report_item(report, "profiles");

		json_put(sources, profile->name, json_copy(arena, profile->source));
		report_text(item, "name", profile->name);
		report_text(item, "tier", tier_name(profile->level));
		report_text(item, "extends", profile->parent ? profile->parent->name : NULL);
		json_put(item, "loosens", json_from_strv(arena, &loosens));
		json_put(item, "engines", json_from_strv(arena, &profile->engines));
		json_put(item, "namespaces", json_from_strv(arena, &namespaces));
		warnings_of_profile(report, policy, profile, tier);
	}
}

static void show_list(struct arena *arena, const char *lead, const struct json *list)
{
	struct strv items = json_to_strv(list);

	if (items.count)
		output_line(arena, PLAIN, "  %s %s", lead, strv_join(arena, &items, ", "));
}

void check_profiles_show(struct arena *arena, const struct json *profiles)
{
	json_each(profile, profiles) {
		const char *name = json_get_text(profile, "name");
		const char *parent = json_get_text(profile, "extends");

		putchar('\n');
		output_line(arena, BOLD, "Profile %s, of %s%s%s", name,
		            json_get_text(profile, "tier"), parent ? ", extends " : "",
		            parent ? parent : "");
		show_list(arena, "loosens", json_get(profile, "loosens"));
		output_line(arena, PLAIN,
		            "  for whoever can name the runtime runtier-%s, outside Kubernetes",
		            name);
		show_list(arena, "for an annotation under", json_get(profile, "engines"));
		show_list(arena, "for pods in", json_get(profile, "namespaces"));
	}
}
