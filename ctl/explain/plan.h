/* A plan as explain reports it. */
#pragma once

#include "policy/plan.h"

/* Every key is there, even if bad input stopped the plan before it had a tier. */
void explain_report_plan(struct json *report, const struct plan *plan);
