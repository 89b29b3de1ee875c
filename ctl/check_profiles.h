/* The profiles in the report of `runtierctl check`: what each loosens, and for whom. */
#pragma once

#include "policy/policy.h"

/* Fills `profiles` and `policy.profiles`, and adds to `warnings`. */
void check_profiles_report(struct json *report, const struct policy *policy);

void check_profiles_show(struct arena *arena, const struct json *profiles);
