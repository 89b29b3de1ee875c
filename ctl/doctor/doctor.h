/* The parts of `runtierctl doctor`. Each adds its findings to the report. */
#pragma once

#include "policy/policy.h"

struct doctor {
	struct arena *arena;
	const struct policy *policy;
	struct json *report;
};

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING,
	VERDICT_FAILED,
};

/* verdict.c: these add one of the report's `checks`. An error's text ends with its remedy. */
void doctor_pass(const struct doctor *doctor, const char *name, const char *detail);
void doctor_fault(const struct doctor *doctor, const char *name, enum verdict verdict,
                  const struct error *err);

/* node.c: cgroups, nftables, KVM, the runtimes and the engines. */
void doctor_check_node(const struct doctor *doctor);

/* tier.c: runs the probe at the tier, and holds what it found against the policy. */
void doctor_check_tier(const struct doctor *doctor, const struct tier *tier);
