#include "ctl/warnings.h"

#include "base/text.h"
#include "ctl/looser.h"
#include "ctl/reach.h"
#include "ctl/report.h"
#include "engine/engine.h"

static void warn(struct json *report, const struct tier *tier, const char *key, const char *message)
{
	struct json *warning = report_item(report, "warnings");

	report_text(warning, "tier", tier_name(tier->level));
	report_text(warning, "profile", tier->profile);
	report_text(warning, "key", key);
	report_text(warning, "message", message);
}

/* Against the nearest lower tier that is stricter, so that each key is named once. */
static void warn_if_looser(struct json *report, const struct policy *policy,
                           const struct tier *tier)
{
	struct arena *arena = report->arena;
	struct strv named = { 0 };

	for (enum tier_level level = tier->level; level-- > policy->minimum_tier;) {
		struct strv keys = looser_keys(arena, policy, tier, &policy->tiers[level]);

		strv_each(key, &keys) {
			if (!strv_has(&named, key))
				warn(report, tier, key,
				     arena_printf(arena, "%s is looser than %s in %s",
				                  tier_name(tier->level), tier_name(level), key));
			strv_add(arena, &named, key);
		}
	}
}

static void warn_of_runtime(struct json *report, const struct policy *policy,
                            const struct tier *tier)
{
	struct arena *arena = report->arena;
	const struct runtime_config *runtime = policy_runtime(policy, tier->runtime);
	const struct runtime_traits *traits = runtime->traits;
	unsigned lacking = policy_lacking_controls(tier, traits);
	struct strv names = controls_to_names(arena, lacking);

	if (lacking)
		warn(report, tier, "runtime",
		     arena_printf(arena, "%s cannot enforce %s at %s, %s", traits->name,
		                  strv_join(arena, &names, ", "), tier_title(tier),
		                  lacking & ~runtime->waived ? "so every container is refused"
		                                             : "which the policy waives"));
	if (text_is(json_get_text(runtime->settings, "accelerator"), "emulated"))
		warn(report, tier, "runtime",
		     arena_printf(arena,
		                  "the microVM of %s is emulated, and is no security boundary",
		                  tier_title(tier)));
}

static void warn_of_private_ranges(struct json *report, const struct tier *tier)
{
	array_each(target, &tier->egress.allow.addresses)
		if (reach_opens_private(&tier->egress, target))
			warn(report, tier, "egress.allow",
			     arena_printf(report->arena,
			                  "%s opens the private range %s to every tenant, where a "
			                  "profile would open it to one",
			                  tier_title(tier),
			                  egress_target_text(report->arena, target)));
}

void warnings_of_tier(struct json *report, const struct policy *policy, const struct tier *tier)
{
	warn_if_looser(report, policy, tier);
	warn_of_runtime(report, policy, tier);
	warn_of_private_ranges(report, tier);
}

void warnings_of_profile(struct json *report, const struct policy *policy,
                         const struct profile *profile, const struct tier *tier)
{
	const struct tier *base = &policy->tiers[tier->level];

	/* What it has from its tier has been said there. */
	if (!text_is(tier->runtime, base->runtime) || tier_controls(tier) & ~tier_controls(base))
		warn_of_runtime(report, policy, tier);
	if (strv_has(&profile->engines, engine_podman.name))
		warn(report, tier, "grant.engines",
		     arena_printf(
		             report->arena,
		             "%s is granted to podman, where before 4.6 an image can choose it "
		             "with an annotation of its own",
		             profile->name));
}
