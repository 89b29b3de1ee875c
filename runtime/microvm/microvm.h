/*
 * The microvm runtime's operations. runc runs a jail whose first process is the supervisor
 * (libexec/vmm), and in the VM the guest's init (libexec/guest) has crun run the workload.
 * docs/microvm.md has the rest.
 */
#pragma once

#include "runtime/runtime.h"

/* In the container's directory: what becomes the jail's root. */
#define MICROVM_JAIL "/jail"

void microvm_check(const struct runtime_check *check);
int microvm_call(struct call *call, struct error *err);

/* Covers, on the host, whatever one of the spec's mounts hides in a bind. */
bool microvm_cover_hidden(const struct record *record, struct json *spec, struct error *err);

/* The part of the check that asks nothing of the node's programs. */
void microvm_refuse_unsupported(struct plan *plan);
