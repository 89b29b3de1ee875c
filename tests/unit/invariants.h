/* The design's invariants as a check of one input, for the property tests and the fuzzer. */
#pragma once

#include "policy/plan.h"

/* The plan for a spec that is judged by its text alone. */
struct plan *invariants_plan(const struct policy *policy, enum tier_level level, struct json *spec);

/* Returns the invariant that hardening this text breaks, or NULL. Text that is refused breaks none.
 */
const char *invariants_check(struct arena *arena, const struct policy *policy,
                             enum tier_level level, struct buffer text);

/* The same plan, before its rules have run. */
struct plan *invariants_survey(const struct policy *policy, enum tier_level level,
                               struct json *spec);
