/* What is valid in a policy, but may not be meant. No I/O. */
#pragma once

#include "policy/policy.h"

/* Each adds to the report's `warnings`. */
void warnings_of_tier(struct json *report, const struct policy *policy, const struct tier *tier);
void warnings_of_profile(struct json *report, const struct policy *policy,
                         const struct profile *profile, const struct tier *tier);
