#include "installer/checkup.h"

#include <stdio.h>

#include "base/text.h"
#include "installer/apart.h"
#include "installer/home.h"
#include "runtime/runtime.h"

#define TIMEOUT_MS 900000
#define TRIAL_PREFIX "runtier-doctor-" /* Then the pid of the doctor that started it. */

static const char *describe(const struct json *check)
{
	const char *remedy = json_get_text(check, "remedy");

	return arena_printf(check->arena, "%s: %s%s%s", json_get_text(check, "name"),
	                    json_get_text(check, "detail"), remedy ? ERROR_SEPARATOR : "",
	                    remedy ? remedy : "");
}

/* doctor only warns about a tier that cannot have a network, but every pod has one. */
static bool lacks_network(const struct json *report, const char *name)
{
	json_each(tier, json_get(report, "tiers"))
		if (text_is(json_get_text(tier, "tier"), name))
			return !json_get(tier, "findings.network");
	return false;
}

bool checkup_judge(const struct json *report, struct error *err)
{
	struct strv reasons = { 0 };

	if (json_get_text(report, "error"))
		return error_set(err, "doctor: %s", json_get_text(report, "error"));
	json_each(check, json_get(report, "checks"))
		if (text_is(json_get_text(check, "status"), "failed") ||
		    lacks_network(report, json_get_text(check, "name")))
			strv_add(report->arena, &reasons, describe(check));
	if (reasons.count)
		return error_set(err, "doctor: %s", strv_join(report->arena, &reasons, ". "));
	return json_true(json_get(report, "healthy")) || error_set(err, "doctor gave no verdict");
}

static bool is_abandoned(const struct record *record)
{
	const char *rest = text_after(record->id, TRIAL_PREFIX);
	int64_t pid;

	return rest && record->root && text_to_int(rest, &pid) &&
	       !process_find(record->arena, pid, &(struct process){ 0 });
}

void checkup_sweep(struct arena *arena)
{
	struct records records = { 0 };
	struct buffer output;
	struct error ignored;

	record_load_all(arena, runtime_traits_at, &records, &(struct strv){ 0 }, &ignored);
	array_each(record, &records) {
		struct strv argv = STRV(HOME_RUNTIER, "--root", (*record)->root, "delete",
		                        "--force", (*record)->id);

		if (is_abandoned(*record))
			spawn_wait(arena, &(struct spawn){ &argv, TIMEOUT_MS, .output = &output },
			           &ignored);
	}
}

bool checkup_run(struct arena *arena, const char *policy, struct error *err)
{
	struct strv argv = STRV(HOME_RUNTIERCTL, "doctor", "--json", "--policy", policy);
	struct buffer said;

	checkup_sweep(arena);
	if (!apart_run(arena, &argv, TIMEOUT_MS, &said, err))
		return false;

	const struct json *report = json_parse(arena, said, JSON_STRICT, err);

	if (!report)
		return error_set(err, "doctor gave no report: %.700s",
		                 said.size ? said.data : "it was killed");
	json_each(check, json_get(report, "checks"))
		printf("doctor: %s: %s\n", json_get_text(check, "status"),
		       text_printable(arena, describe(check)));
	return checkup_judge(report, err);
}
