/* For runtierctl. Each gives one line about the boot files, which belongs to the arena. */
#pragma once

#include "policy/policy.h"

/* Makes the boot files from the installed kernel. */
bool microvm_configure(struct arena *arena, const struct policy *policy, const char **summary,
                       struct error *err);

/* Fails, with the remedy, if a program or KVM is missing, or the boot files are missing or stale.
 */
bool microvm_diagnose(struct arena *arena, const struct policy *policy, const char **summary,
                      struct error *err);
