/* How large a container's VM is, and what its jail needs on top. No I/O. */
#pragma once

#include "spec/json.h"

struct size {
	int64_t workload_bytes; /* the limit inside the guest */
	int64_t guest_mib;      /* the VM's memory */
	int64_t jail_bytes;     /* the limit on the host; 0 if the container has none */
	int64_t cpus;
	int64_t jail_tasks;
};

struct size_defaults {
	int64_t memory, cpus; /* for a container that has no limit */
	int64_t host_cpus;
	bool emulated;
};

struct size size_for(const struct json *spec, const struct size_defaults *defaults);
