/* What a tier's egress rules let through, worked out without the kernel. No I/O. */
#pragma once

#include "policy/egress/rules.h"

/* Whether `one` lets a container reach something that `other` does not. */
bool reach_exceeds(const struct egress_policy *one, const struct egress_policy *other);
