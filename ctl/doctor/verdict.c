#include "ctl/doctor/doctor.h"
#include "ctl/report.h"

static void add(const struct doctor *doctor, const char *name, enum verdict verdict,
                const char *detail, const char *remedy)
{
	static const char *const words[] = { "ok", "warning", "failed" };
	struct json *check = report_item(doctor->report, "checks");

	report_text(check, "name", name);
	report_text(check, "status", words[verdict]);
	report_text(check, "detail", detail);
	report_text(check, "remedy", remedy);
	if (verdict == VERDICT_FAILED)
		json_set_bool(doctor->report, "healthy", false);
}

void doctor_pass(const struct doctor *doctor, const char *name, const char *detail)
{
	add(doctor, name, VERDICT_OK, detail, NULL);
}

void doctor_fault(const struct doctor *doctor, const char *name, enum verdict verdict,
                  const struct error *err)
{
	struct refusal parts = plan_refusal_from(doctor->arena, err);

	add(doctor, name, verdict, parts.reason,
	    parts.remedy ? parts.remedy : "see troubleshooting.md in runtier's documentation");
}
