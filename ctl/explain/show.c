#include "ctl/explain/show.h"

#include <string.h>

#include "base/text.h"
#include "ctl/explain/egress.h"
#include "ctl/output.h"
#include "ctl/report.h"

/* Longer values get lines of their own. */
#define SHORT_VALUE 40

static const char *why_this_tier(const char *source)
{
	static const char *const reasons[][2] = {
		{ "default", "the policy's default_tier" },
		{ "minimum", "the policy's minimum_tier" },
		{ "name", "the runtime name that it is started with" },
		{ "flag", "asked for with --tier" },
		{ "namespace", "the policy's rule for the pod's namespace" },
		{ "annotation", "raised by the annotation " ANNOTATION_TIER },
		{ "profile", "the tier of its profile" },
		{ "pod", "the tier of the pod's sandbox" },
	};

	for (size_t i = 0; i < LENGTH(reasons); i++)
		if (text_is(source, reasons[i][0]))
			return reasons[i][1];
	return source;
}

static void show_heading(struct arena *arena, const struct json *report)
{
	const char *ignored = json_get_text(report, "ignored_tier");

	output_line(arena, PLAIN, "Tier:     %s (%s)", json_get_text(report, "tier"),
	            why_this_tier(json_get_text(report, "tier_source")));
	if (ignored)
		output_line(arena, YELLOW,
		            "          the annotation asks for %s, and cannot lower it", ignored);
	if (json_get(report, "profile"))
		output_line(arena, PLAIN, "Profile:  %s", json_get_text(report, "profile"));
	if (json_get(report, "lifetime"))
		output_line(arena, PLAIN, "Lifetime: %s seconds",
		            output_value(json_get(report, "lifetime")));
	output_line(arena, PLAIN, "Runtime:  %s", report_runtime_text(report));
	if (json_count(json_get(report, "waived")))
		output_line(arena, YELLOW, "Waived:   %s",
		            output_value(json_get(report, "waived")));
	if (json_get(report, "pod"))
		output_line(arena, PLAIN, "Pod:      %s", report_pod_text(report));
}

static const char *compact(const struct json *value)
{
	return value ? json_print(value, JSON_COMPACT).data : "absent";
}

static void show_change(struct arena *arena, const struct json *change)
{
	const char *path = json_get_text(change, "path");
	const char *before = compact(json_get(change, "before"));
	const char *after = compact(json_get(change, "after"));

	if (strlen(before) + strlen(after) <= SHORT_VALUE) {
		output_line(arena, PLAIN, "    %s: %s -> %s", path, before, after);
		return;
	}
	output_line(arena, PLAIN, "    %s", path);
	output_line(arena, PLAIN, "      before: %s", before);
	output_line(arena, PLAIN, "      after:  %s", after);
}

static void show_changes(struct arena *arena, const struct json *changes)
{
	const char *last = NULL;

	putchar('\n');
	output_line(arena, BOLD, "Changes%s", json_count(changes) ? "" : ": none");
	json_each(change, changes) {
		const char *rule = json_get_text(change, "rule"), *reason = plan_rule_reason(rule);

		if (!text_is(rule, last))
			output_line(arena, GREEN, "  [%s] %s", rule, reason ? reason : "");
		show_change(arena, change);
		last = rule;
	}
}

static void show_verdict(struct arena *arena, const struct json *report)
{
	bool admitted = json_true(json_get(report, "admitted"));

	output_line(arena, admitted ? GREEN : RED, admitted ? "Admitted" : "Refused");
	json_each(refusal, json_get(report, "refusals")) {
		const char *remedy = json_get_text(refusal, "remedy");

		output_line(arena, RED, "  [%s] %s", json_get_text(refusal, "rule"),
		            json_get_text(refusal, "reason"));
		if (remedy)
			output_line(arena, PLAIN, "    remedy: %s", remedy);
	}
}

/* Standard output is for the spec alone. */
static void show_spec(struct arena *arena, const struct json *report)
{
	json_each(refusal, json_get(report, "refusals")) {
		const char *remedy = json_get_text(refusal, "remedy");
		const char *line = arena_printf(
		        arena, "[%s] %s%s%s", json_get_text(refusal, "rule"),
		        json_get_text(refusal, "reason"), remedy ? "; " : "", remedy ? remedy : "");

		fprintf(stderr, "runtierctl: refused: %s\n", text_printable(arena, line));
	}
	if (json_get(report, "spec"))
		fputs(json_print(json_get(report, "spec"), JSON_INDENTED).data, stdout);
}

static void show_unchecked(struct arena *arena, const struct json *report)
{
	if (json_count(json_get(report, "unchecked"))) {
		putchar('\n');
		output_line(arena, BOLD, "Not checked here");
	}
	json_each(item, json_get(report, "unchecked"))
		output_line(arena, YELLOW, "  %s", json_text(item));
}

static void show_plan(struct arena *arena, const struct json *report)
{
	if (json_get(report, "tier"))
		show_heading(arena, report);
	if (json_get(report, "egress")) {
		show_changes(arena, json_get(report, "changes"));
		putchar('\n');
		explain_show_egress(arena, json_get(report, "egress"));
	}
	show_unchecked(arena, report);
	if (json_get(report, "tier"))
		putchar('\n');
	show_verdict(arena, report);
}

void explain_show(const struct request *request, const struct json *report)
{
	struct arena *arena = request->arena;

	if (request->spec) {
		show_spec(arena, report);
	} else if (json_get(report, "containers")) {
		explain_show_containers(arena, json_get(report, "containers"));
		show_unchecked(arena, report);
	} else if (json_get(report, "id")) {
		explain_show_identity(arena, report);
		show_plan(arena, report);
		explain_show_forecast(arena, report);
	} else {
		show_plan(arena, report);
	}
}
