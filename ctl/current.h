/* What the policy says today of a container that it admitted earlier. */
#pragma once

#include "record/record.h"

/* Its tier or profile as the policy has it now; or NULL, if that or its grant is gone. */
const struct tier *current_tier(const struct policy *policy, const struct record *record,
                                struct error *err);

/* Whether its egress differs from that. For a pod, ask of its sandbox. */
bool current_is_stale(const struct record *record, const struct tier *now);
