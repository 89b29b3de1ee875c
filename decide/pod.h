/* The pod that a container is in. Private to decide/. */
#pragma once

#include "decide/decide.h"

/* Sets plan->pod and, for a member, gives its sandbox's record, which a dry run may lack. */
bool pod_find(struct plan *plan, const struct decision *decision, const struct record **sandbox,
              struct error *err);
