#include "ctl/explain/plan.h"

#include "ctl/explain/egress.h"
#include "ctl/report.h"

static void report_value(struct json *object, const char *key, const struct json *value)
{
	json_put(object, key,
	         value ? json_copy(object->arena, value) : json_new(object->arena, JSON_NULL));
}

static void report_lists(struct json *report, const struct plan *plan)
{
	json_ensure(report, "changes", JSON_ARRAY);
	array_each(edit, &plan->edits) {
		struct json *item = report_item(report, "changes");

		report_text(item, "rule", edit->rule);
		report_text(item, "path", edit->path);
		report_value(item, "before", edit->before);
		report_value(item, "after", edit->after);
	}
	json_ensure(report, "refusals", JSON_ARRAY);
	array_each(refusal, &plan->refusals) {
		struct json *item = report_item(report, "refusals");

		report_text(item, "rule", refusal->rule);
		report_text(item, "reason", refusal->reason);
		report_text(item, "remedy", refusal->remedy);
	}
	json_put(report, "unchecked", json_from_strv(report->arena, &plan->unchecked));
}

void explain_report_plan(struct json *report, const struct plan *plan)
{
	const struct strv keys =
	        STRV("tier", "tier_source", "ignored_tier", "profile", "profile_source", "lifetime",
	             "pod", "runtime", "accelerator", "waived", "egress");

	json_set_bool(report, "admitted", plan->refusals.count == 0);
	strv_each(key, &keys)
		report_text(report, key, NULL);
	if (plan->tier) {
		report_text(report, "tier", tier_name(plan->tier->level));
		report_text(report, "tier_source", plan->choice.source);
		report_text(report, "ignored_tier", plan->choice.ignored);
		report_text(report, "profile", plan->tier->profile);
		report_text(report, "profile_source", plan->choice.profile_source);
		report_count(report, "lifetime", plan->lifetime ? plan->lifetime : -1);
		report_pod(report, &plan->pod);
		report_runtime(report, plan->tier, &plan->runtime);
	}
	if (plan->facts)
		explain_report_egress(report, plan);
	report_lists(report, plan);
}
