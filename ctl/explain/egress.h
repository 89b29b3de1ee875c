/* The egress in explain's report. */
#pragma once

#include "policy/plan.h"

/* Adds the key `egress`. The plan must have its facts. */
void explain_report_egress(struct json *report, const struct plan *plan);

void explain_show_egress(struct arena *arena, const struct json *egress);
