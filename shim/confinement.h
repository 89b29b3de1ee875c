/*
 * What the host does to hold a container to its tier, beyond the spec: it checks the real cgroup,
 * caps the pod and installs the egress rules. Nothing of the workload runs before this step.
 */
#pragma once

#include "shim/shim.h"

bool confinement_is_needed(const struct record *record);

/* Needs the container's process. On success the record is RECORD_CONFINED, and saved. */
bool confinement_set_up(const struct shim *shim, struct record *record, struct error *err);

/* For a container that has ended, at any point of its life. Removes what would outlast it. */
void confinement_tear_down(const struct record *record);
